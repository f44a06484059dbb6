"""A job's rows of record: creating it, claiming it, marking progress, indexing and removing it.

A job's documents and passages lie on a shelf: one partition of each of those tables. A query over
all jobs locks every partition and index, and a server has few locks, so the shelves are few. Each
job has its own until there are too many; later jobs share.
"""

import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from senses.corpus.documents import Failure
from senses.db import copy, partitions
from senses.db.connection import Connection, connect, long_transaction
from senses.db.schema import vector_schema
from senses.db.statements import statements
from senses.errors import InputError, SensesError
from senses.search import tables as search_tables

_SQL = statements("jobs")
# A shelf costs such a query 7 or 8 locks, and a default server has some 150 for each connection.
# Small jobs stop short of the limit, so that large ones, which gain most, still get their own.
_MOST_SHELVES, _SHELVES_FOR_SMALL_JOBS = 20, 8
_MADE_BY = re.compile(".*_weights|tokeniser|encoder|model_digest")


class BusyError(SensesError):
    """Another command holds a job, or has just replaced it."""


class Job(NamedTuple):
    id: int
    shelf: int

    def statement(self, name: str, **more: Any) -> sql.Composed:
        """Fill in a statement of jobs.sql for this job."""
        tables = {parent: self.table(parent) for parent in partitions.OWNED["job"]}
        return _SQL[name].format(job=self.id, shelf=self.shelf, **tables, **more)

    def execute(
        self, connection: Connection, name: str, *parameters: Any, **more: Any
    ) -> psycopg.Cursor[Any]:
        return connection.execute(self.statement(name, **more), parameters or None)

    def table(self, parent: str) -> sql.Identifier:
        return partitions.table(parent, self.shelf)


class Record(NamedTuple):
    name: str
    settings: dict[str, Any]
    corpus: list[str]
    documents: int
    words: int
    runs: int
    follows: str | None  # a table


class Run(NamedTuple):
    job: Job
    number: int


def find(connection: Connection, name: str) -> int:
    return int(connection.execute("SELECT senses._job_id(%s)", [name]).fetchall()[0][0])


def existing(connection: Connection, name: str) -> Job | None:
    row = connection.execute(_SQL["named"], [name]).fetchone()
    return Job(*row) if row else None


def named(connection: Connection, name: str) -> Job:
    while not (job := existing(connection, name)):
        find(connection, name)  # raises the error that lists the jobs
    return job


@contextmanager
def shelves_locked(connection: Connection) -> Iterator[None]:
    with long_transaction(connection):
        connection.execute(_SQL["lock_shelves"])
        yield


def create(
    connection: Connection,
    name: str,
    settings: Mapping[str, Any],
    corpus: Sequence[str],
    *,
    is_small: bool,
) -> Job:
    """Create a job unless it exists."""
    if not re.fullmatch(r"[^\x00-\x1f\ud800-\udfff]{1,200}", name):
        raise InputError("A job's name has 1 to 200 characters, and no control characters.")
    if job := existing(connection, name):
        return job
    with shelves_locked(connection):
        values = [name, None, Jsonb(settings), list(corpus)]
        return existing(connection, name) or _shelve(connection, values, is_small)


def successor(
    connection: Connection, job: Job, settings: Mapping[str, Any], *, is_small: bool
) -> Job:
    """Return the hidden job that redoes `job` with these settings, which is created if need be."""
    with shelves_locked(connection):
        if row := job.execute(connection, "successor", Jsonb(settings)).fetchone():
            return Job(*row)
        job.execute(connection, "abandon_successor")
        return _shelve(connection, [None, job.id, Jsonb(settings), []], is_small)


def _shelve(connection: Connection, values: list[Any], is_small: bool) -> Job:
    shelves = connection.execute(_SQL["shelves"]).fetchall()
    must_share = len(shelves) >= (_SHELVES_FOR_SMALL_JOBS if is_small else _MOST_SHELVES)
    [row] = connection.execute(_SQL["create"], [shelves[0][0] if must_share else None, *values])
    job = Job(*row)
    job.execute(connection, "note_revision")
    if not must_share:
        partitions.create(connection, "job", job.shelf)
        publish(connection, job.shelf)
    return job


def publish(connection: Connection, shelf: int) -> None:
    """Give a shelf's tables their keys, and attach them."""
    Job(shelf, shelf).execute(connection, "add_keys")
    partitions.attach(connection, "job", shelf)


@contextmanager
def claimed(url: str, job: Job, *, patience: float = 1) -> Iterator[Record]:
    """Hold a job against other commands, after waiting `patience` seconds at most for them.

    The lock is a transaction's, which poolers honour. A killed command's goes within a second.
    """
    with connect(url) as connection, long_transaction(connection):
        try:
            job.execute(connection, "claim", milliseconds=round(1000 * patience))
        except psycopg.errors.LockNotAvailable:
            raise BusyError("Another command is running this job.") from None
        with connect(url) as brief:  # a table that the claim read would stay locked as long
            row = job.execute(brief, "describe").fetchone()
        if not row or row[0] is None:
            raise BusyError("Another command has just removed or redone this job. Try again.")
        yield Record(*row)


def check_unfollowed(record: Record) -> None:
    if record.follows:
        raise InputError(
            f"The job {record.name!r} follows the table {record.follows}. Change that table, or "
            f"first run `senses unfollow {shlex.quote(record.name)}`."
        )


def check_update(
    record: Record, settings: Mapping[str, Any], corpus: Sequence[str], *, is_named: bool
) -> None:
    """Refuse a run whose rows wouldn't belong with those that the job has."""
    if not record.documents:  # for want of --text-field, say; it may start afresh
        return
    name, stored = record.name, record.settings
    keys = ["method", *sorted({*stored, *settings})]
    changed = [key for key in keys if stored.get(key) != settings.get(key)]
    for key in changed:
        if not _MADE_BY.fullmatch(key):
            raise InputError(
                f"The job {name!r} has other settings: its {key} is {stored.get(key)!s:.40}, not "
                f"{settings.get(key)!s:.40}. Choose another name with --job, or remove that job."
            )
    if not is_named and record.corpus != list(corpus):
        raise InputError(
            f"The job {name!r} was made from {', '.join(record.corpus)}. Name a new job with "
            f"--job, or pass --job {shlex.quote(name)} to update that one from this corpus."
        )
    if changed:
        raise InputError(
            f"The job {name!r} was made with other weights or another tokeniser (it differs in "
            f"{', '.join(changed)}), so it can be read but not updated. Redo it from its stored text "
            f"with `senses annotate --job {shlex.quote(name)} --reannotate`, and run this again. If "
            "you tuned its weights yourself, pass that file as --weights instead."
        )


def start(
    connection: Connection, job: Job, settings: Mapping[str, Any], corpus: Sequence[str]
) -> Run:
    """Begin a run. From here on, stragglers of earlier runs can't commit."""
    with connection.transaction():
        job.execute(connection, "abandon_successor")  # it would miss what this run changes
        [(number,)] = job.execute(connection, "start", Jsonb(settings), list(corpus))
    return Run(job, number)


def resume(connection: Connection, job: Job, settings: Mapping[str, Any]) -> Run:
    """Begin a run that changes some documents, and leaves the job's state and failures be."""
    with connection.transaction():
        job.execute(connection, "abandon_successor")
        [(number,)] = job.execute(connection, "resume", Jsonb(settings))
    return Run(job, number)


def add_failures(connection: Connection, job: Job, failures: Sequence[Failure]) -> None:
    def storable(text: str) -> str:
        return text.replace("\0", "\ufffd").encode(errors="replace").decode()

    rows = ((job.id, storable(file), line, storable(cause)) for file, line, cause in failures)
    copy.copy_rows(connection, "failure", ["job", *Failure._fields], rows)


def mark_progress(
    connection: Connection, run: Run, documents: int, words: int, annotations: int
) -> None:
    """Count a batch and tell listeners. It locks the job's row, so it comes last in a transaction."""
    counts = (documents, words, annotations)
    if not run.job.execute(connection, "mark_progress", *counts, run.number).rowcount:
        raise BusyError("Another command has taken over this job.")


def finish(connection: Connection, run: Run) -> None:
    with connection.transaction():
        run.job.execute(connection, "finish")
        mark_progress(connection, run, 0, 0, 0)


def merge_counts(connection: Connection, job: Job) -> None:
    """Add the batches' tallies to the job's counts, which queries then read more quickly."""
    with long_transaction(connection):
        job.execute(connection, "merge_counts")


def index_passages(connection: Connection, shelf: int) -> None:
    if not clean_passage_index(connection, shelf):
        _build(connection, "index_synsets", "passage", shelf, f"passage_{shelf}_by_synset")


def clean_passage_index(connection: Connection, shelf: int) -> bool:
    """Empty GIN's list of new rows, which each look-up reads whole. Tell if there is an index."""
    with long_transaction(connection):
        found = connection.execute(_SQL["clean_synsets"], [f"senses.passage_{shelf}_by_synset"])
        return found.fetchall()[0][0] is not None


def summarise(connection: Connection, job: int) -> None:
    """Merge the batches' counts, index the documents, and gather statistics."""
    if not (row := connection.execute(_SQL["shelf_of"], [job]).fetchone()):
        return
    shelf, is_reordered, documents = row
    merge_counts(connection, Job(job, shelf))
    _index_vectors(connection, shelf, documents)
    search_tables.index_vectors(connection, job)
    if is_reordered:
        _build(connection, "index_places", "document", shelf, f"document_{shelf}_by_place")
    partitions.analyse(connection, "passage", shelf, ["shelf", "job", "document", "start_char"])
    partitions.analyse(connection, "document", shelf, ["shelf", "job", "id", "name"])
    connection.execute(_SQL["analyse_jobs"])


def _index_vectors(connection: Connection, shelf: int, documents: int) -> None:
    """Index the vectors' signs by IVFFlat: HNSW would take longer than a job of short documents.

    A shelf that has grown gets a new index. The old one goes when no reader holds the table.
    """
    lists = min(4 ** int(math.log(max(documents / 100, 1), 4)), 64)
    stem = f"document_{shelf}_by_signs"
    name, pgvector = f"{stem}_{lists}", vector_schema(connection)
    _build(connection, "index_signs", "document", shelf, name, pgvector=pgvector, lists=lists)
    for other in _indexes(connection, "document", shelf) - {name}:
        if other.startswith(stem):
            names = {"table": partitions.table("document", shelf), "index": sql.Identifier(other)}
            with suppress(psycopg.errors.LockNotAvailable), connection.transaction():
                connection.execute(_SQL["drop_index_if_unused"].format(**names))


def _indexes(connection: Connection, parent: str, shelf: int) -> set[str]:
    return {name for (name,) in connection.execute(_SQL["indexes"], [f"senses.{parent}_{shelf}"])}


def _build(
    connection: Connection, statement: str, parent: str, shelf: int, name: str, **more: Any
) -> None:
    """Build an index unless it exists."""
    if name in _indexes(connection, parent, shelf):
        return
    table = partitions.table(parent, shelf)
    with long_transaction(connection):
        connection.execute(_SQL["prepare_to_index"].format(table=table))
        connection.execute(_SQL[statement].format(table=table, index=sql.Identifier(name), **more))


def remove(url: str, name: str) -> None:
    """Remove a job, or finish that. It is hidden at once, and its rows go when readers let go."""
    with connect(url) as connection:
        is_begun = connection.execute(_SQL["is_being_removed"], [name]).rowcount
        if not is_begun or existing(connection, name):
            job = named(connection, name)
            with claimed(url, job) as record:
                check_unfollowed(record)
                hide(connection, job)
        clear(connection, patience=math.inf)


def hide(connection: Connection, job: Job) -> None:
    with shelves_locked(connection):
        job.execute(connection, "abandon_successor")
        job.execute(connection, "hide")


def clear(connection: Connection, *, patience: float) -> None:
    """Free the space of removed jobs, but for tables that readers hold over `patience` seconds."""
    for kind in ("job", "search"):
        partitions.drop_ownerless(connection, kind, patience)
    for id, shelf, is_shared, is_dropped in connection.execute(_SQL["removed"]).fetchall():
        job = Job(id, shelf)
        with long_transaction(connection):
            if is_shared:
                job.execute(connection, "clear_from_shelf")
            if is_shared or is_dropped:
                job.execute(connection, "forget")
