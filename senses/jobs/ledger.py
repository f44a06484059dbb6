"""A job's rows of record: claiming it, marking progress, finishing it, removing it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from senses.corpus.documents import Failure
from senses.db import copy, partitions
from senses.db.connection import Connection, connect, long_transaction
from senses.db.schema import vector_schema
from senses.errors import InputError, SensesError

_LOCK_CLASS = 0x53454E53  # the view `jobs` looks for this lock


class Run(NamedTuple):
    job: int
    number: int


def find(connection: Connection, name: str) -> int:
    return int(connection.execute("SELECT senses._job_id(%s)", [name]).fetchall()[0][0])


def _execute(
    connection: Connection, job: int, statement: str, *parameters: Any
) -> psycopg.Cursor[Any]:
    """Run a statement in which {passage} and its like name the job's own tables."""
    tables = {parent: partitions.table(parent, job) for parent in partitions.OWNED["job"]}
    return connection.execute(sql.SQL(statement).format(job=job, **tables), parameters)


def create(
    connection: Connection,
    name: str,
    settings: Mapping[str, Any],
    corpus: Sequence[str],
) -> int:
    """Create a job unless it exists, and return its id."""
    if not re.fullmatch(r"[^\x00-\x1f\ud800-\udfff]{1,200}", name):
        raise InputError("A job's name has 1 to 200 characters, and no control characters.")
    with connection.transaction():
        new = connection.execute(
            """INSERT INTO senses.job (name, settings, corpus) VALUES (%s, %s, %s)
               ON CONFLICT DO NOTHING RETURNING id""",
            [name, Jsonb(settings), list(corpus)],
        ).fetchone()
        if new:
            partitions.create(connection, "job", new[0])
            publish(connection, new[0])
    return find(connection, name)


def publish(connection: Connection, job: int) -> None:
    """Give a job's tables their keys, and attach them."""
    for key in [
        "{document} (id)",
        "{document} (name)",
        "{passage} (document, start_char)",
    ]:
        _execute(connection, job, f"CREATE UNIQUE INDEX ON {key}")
    # Statistics of arrays take long to gather, and tempt the planner to scan.
    for column in ("synsets", "details", "text"):
        _execute(connection, job, f"ALTER TABLE {{passage}} ALTER {column} SET STATISTICS 0")
    partitions.attach(connection, "job", job)


@contextmanager
def claimed(url: str, job: int) -> Iterator[None]:
    """Hold a job against other commands. The lock is a transaction's, which poolers honour."""
    with connect(url) as connection, long_transaction(connection):
        connection.execute("SET LOCAL lock_timeout = '1s'")  # a killed command's lock goes quickly
        try:
            connection.execute(
                sql.SQL("SELECT pg_advisory_xact_lock({}, {})").format(_LOCK_CLASS, job)
            )
        except psycopg.errors.LockNotAvailable:
            raise SensesError("Another command is running this job.") from None
        yield


def start(
    connection: Connection,
    job: int,
    settings: Mapping[str, Any],
    corpus: Sequence[str],
    *,
    named: bool,
) -> Run:
    """Begin a run. From here on, stragglers of earlier runs can't commit."""
    with connection.transaction():
        query = "SELECT name, settings, corpus, documents, run FROM senses.job WHERE id = %s FOR NO KEY UPDATE"
        [(name, stored, stored_corpus, documents, last_run)] = connection.execute(query, [job])
        if documents:  # a job that stored nothing, for want of --text-field say, may start afresh
            _check_settings(name, stored, settings)
            if not named and stored_corpus != list(corpus):
                raise InputError(
                    f"The job {name!r} was made from {', '.join(stored_corpus)}. Name a new job with "
                    f"--job, or pass --job {name} to update that one from this corpus."
                )
        connection.execute(
            """UPDATE senses.job SET run = run + 1, finished_at = NULL, settings = %s, corpus = %s
               WHERE id = %s""",
            [Jsonb(settings), list(corpus), job],
        )
        connection.execute("DELETE FROM senses.failure WHERE job = %s", [job])
    return Run(job, last_run + 1)


def _check_settings(name: str, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    for key in ["method", *sorted({*stored, *settings})]:
        if stored.get(key) != settings.get(key):
            raise InputError(
                f"The job {name!r} has other settings: its {key} is {stored.get(key)!s:.40}, not "
                f"{settings.get(key)!s:.40}. Choose another name with --job, or remove that job."
            )


def holds(connection: Connection, job: int, document: int, digest: bytes) -> bool:
    query = "SELECT FROM {document} WHERE id = %s AND digest = %s"
    return bool(_execute(connection, job, query, document, digest).rowcount)


def stored_documents(connection: Connection, job: int) -> Iterable[tuple[str, int, bytes]]:
    query = sql.SQL("SELECT name, id, digest FROM {}").format(partitions.table("document", job))
    return connection.execute(query, binary=True).fetchall()


def add_failures(connection: Connection, job: int, failures: Sequence[Failure]) -> None:
    def storable(text: str) -> str:
        return text.replace("\0", "\ufffd").encode(errors="replace").decode()

    rows = ((job, storable(file), line, storable(cause)) for file, line, cause in failures)
    copy.copy_rows(connection, "failure", ["job", *Failure._fields], rows)


def mark_progress(
    connection: Connection, run: Run, documents: int, words: int, annotations: int
) -> None:
    """Count a batch and tell listeners. It locks the job's row, so it comes last in a transaction."""
    marked = connection.execute(
        """UPDATE senses.job
           SET documents = documents + %s, words = words + %s, annotations = annotations + %s
           WHERE id = %s AND run = %s
           RETURNING pg_notify('senses', json_build_object('job', name, 'documents', documents)::text)""",
        [documents, words, annotations, *run],
    )
    if not marked.rowcount:
        raise SensesError("Another command has taken over this job.")


def remove_documents(connection: Connection, run: Run, ids: Sequence[int]) -> None:
    """Delete documents within the caller's transaction, and take them out of the counts."""
    if not ids:
        return
    _execute(
        connection,
        run.job,
        """WITH gone AS (DELETE FROM {passage} WHERE document = ANY (%s) RETURNING synsets),
                tally AS (SELECT synset, -count(*) AS change FROM gone, unnest(synsets) synset GROUP BY 1)
           INSERT INTO senses.sense_tally
           SELECT {job}, array_agg(synset), array_agg(change) FROM tally HAVING count(*) > 0""",
        ids,
    )
    statement = "DELETE FROM {document} WHERE id = ANY (%s) RETURNING -1, -words, -annotations"
    removed = _execute(connection, run.job, statement, ids).fetchall()
    mark_progress(connection, run, *map(sum, zip((0, 0, 0), *removed, strict=True)))


def prune(
    connection: Connection, run: Run, absent: Sequence[int], failed_files: Iterable[str]
) -> int:
    """Remove absent documents, but for those whose file or folder couldn't be read whole."""
    statement = """SELECT id FROM {document} WHERE id = ANY (%s) AND NOT EXISTS (
                       SELECT FROM unnest(%s::text[]) failed
                       WHERE failed IN (file, name, '') OR starts_with(file, failed || '/'))"""
    ids = [id for (id,) in _execute(connection, run.job, statement, absent, list(failed_files))]
    with long_transaction(connection):
        remove_documents(connection, run, ids)
    return len(ids)


def index_passages(connection: Connection, job: int) -> None:
    with long_transaction(connection):
        connection.execute("SET LOCAL maintenance_work_mem = '256MB'")
        _execute(
            connection,
            job,
            f"CREATE INDEX IF NOT EXISTS passage_{job}_by_synset ON {{passage}} USING gin (synsets)",
        )
        connection.execute("SELECT gin_clean_pending_list(%s)", [f"senses.passage_{job}_by_synset"])


def summarise(connection: Connection, job: int) -> None:
    """Merge the batches' counts, index the documents' vectors, and gather statistics."""
    with long_transaction(connection):
        connection.execute("SET LOCAL maintenance_work_mem = '256MB'")
        _execute(
            connection,
            job,
            """WITH merged AS (DELETE FROM senses.sense_tally WHERE job = {job} RETURNING *)
               INSERT INTO senses.sense_count AS stored
               SELECT {job}, synset, sum(change)
               FROM (SELECT unnest(synsets) AS synset, unnest(counts) AS change FROM merged) changes
               GROUP BY synset ORDER BY synset
               ON CONFLICT (job, synset) DO UPDATE SET count = stored.count + excluded.count""",
        )
        _index_documents(connection, job)
    partitions.analyse(connection, "passage", job, ["job", "document", "start_char"])
    partitions.analyse(connection, "document", job, ["job", "id", "name"])
    connection.execute("ANALYZE senses.job")


def _index_documents(connection: Connection, job: int) -> None:
    """Index the vectors' signs by IVFFlat: HNSW would take longer than a job of short documents."""
    name = f"document_{job}_by_signs"
    documents, options = connection.execute(
        """SELECT documents, (SELECT reloptions FROM pg_class WHERE oid = to_regclass(%s))
           FROM senses.job WHERE id = %s""",
        [f"senses.{name}", job],
    ).fetchall()[0]
    lists = min(4 ** int(math.log(max(documents / 100, 1), 4)), 64)
    if options != [f"lists={lists}"]:  # a job that has grown gets new lists
        connection.execute(
            sql.SQL("""DROP INDEX IF EXISTS senses.{name}; CREATE INDEX {name} ON {table} USING ivfflat
                       (signs {pgvector}.bit_hamming_ops)
                       WITH (lists = {lists})""").format(
                name=sql.Identifier(name),
                table=partitions.table("document", job),
                pgvector=vector_schema(connection),
                lists=lists,
            )
        )


def finish(connection: Connection, run: Run) -> None:
    with connection.transaction():
        connection.execute("UPDATE senses.job SET finished_at = now() WHERE id = %s", [run.job])
        mark_progress(connection, run, 0, 0, 0)


def remove(url: str, name: str) -> None:
    with connect(url) as connection:
        job = find(connection, name)
        with claimed(url, job), connection.transaction():
            connection.execute("DELETE FROM senses.sense_count WHERE job = %s", [job])
            connection.execute("DELETE FROM senses.job WHERE id = %s", [job])
        partitions.drop_ownerless(connection, "job")
