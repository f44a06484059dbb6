"""Give each document its source and its place, and let jobs share their tables."""

import re
from itertools import cycle, takewhile
from pathlib import PurePosixPath
from typing import Any

from alembic import op

revision = "0002"
down_revision = "0001"

_MOST_SHELVES = 20

_TABLES = """
ALTER TABLE senses.job ALTER name DROP NOT NULL, ADD shelf integer, ADD hidden_name text COLLATE "C",
    ADD replaces integer, ADD reordered boolean NOT NULL DEFAULT false;
UPDATE senses.job SET shelf = id;
ALTER TABLE senses.job ALTER shelf SET NOT NULL;
COMMENT ON COLUMN senses.job.name IS 'NULL hides the job from readers';
COMMENT ON COLUMN senses.job.hidden_name IS 'The name of a job that is being removed';
COMMENT ON COLUMN senses.job.replaces IS 'The job that this one redoes, and whose name it will take';
COMMENT ON COLUMN senses.job.reordered IS 'Whether any of its documents has a place';
COMMENT ON TABLE senses.job IS 'Annotation jobs. Each is on a shelf: a partition of document and of passage.';

CREATE TABLE senses.source (
    job integer NOT NULL REFERENCES senses.job ON DELETE CASCADE,
    id integer NOT NULL,
    address text NOT NULL,
    root text NOT NULL,
    name text NOT NULL,
    PRIMARY KEY (job, id));
COMMENT ON TABLE senses.source IS 'The files, queries and streams that a job''s documents came from.';
COMMENT ON COLUMN senses.source.root IS 'The folder that a file was found in or below';

ALTER TABLE senses.document RENAME job TO shelf;
ALTER TABLE senses.passage RENAME job TO shelf;

-- A publication refuses updates and deletions in a table whose rows it can't identify.
ALTER TABLE senses.sense_count DROP CONSTRAINT sense_count_job_synset_key, ADD PRIMARY KEY (job, synset);
ALTER TABLE senses.failure REPLICA IDENTITY FULL;
ALTER TABLE senses.sense_tally REPLICA IDENTITY FULL;
ALTER TABLE senses.release REPLICA IDENTITY FULL;
ALTER TABLE senses.wordnet REPLICA IDENTITY FULL;
ALTER TABLE senses.relation REPLICA IDENTITY FULL;
ALTER TABLE senses.information_content REPLICA IDENTITY FULL;

-- The function gains an argument. The old one is dropped with the other private functions, unless
-- a user's view calls it.
DO $$ BEGIN
    IF to_regprocedure('senses.similar_documents(text, text, integer, text)') IS NOT NULL THEN
        ALTER FUNCTION senses.similar_documents(text, text, integer, text) RENAME TO _similar_documents_0001;
    END IF;
END $$;
"""

_COLUMNS = """
ALTER TABLE senses.passage ADD job integer NOT NULL;
ALTER TABLE senses.document ADD job integer NOT NULL, ADD source integer NOT NULL,
    ADD key text COLLATE "C", ADD place double precision;
COMMENT ON COLUMN senses.document.key IS 'What its source calls it, where another document has that name';
COMMENT ON COLUMN senses.document.place IS 'Its place in the order of reading, where that isn''t its id';
"""

# A column with a constant default is added without rewriting the table.
_MAKE_SHELF = """
DROP INDEX IF EXISTS senses.passage_{shelf}_document_start_char_idx;
ALTER TABLE senses.passage_{shelf} ADD job integer NOT NULL DEFAULT {shelf};
ALTER TABLE senses.passage_{shelf} ALTER job DROP DEFAULT;
ALTER TABLE senses.document_{shelf} RENAME TO old_document_{shelf};
CREATE TABLE senses.document_{shelf} (LIKE senses.document, CHECK (shelf = {shelf})) WITH (toast_tuple_target = 8160);
"""

# The second document called "1" was named "1#2", even where the first was in another file.
_MOVE_DOCUMENTS = """
WITH repeated AS (
    SELECT d.id, d.file, first.name AS given, first.file AS first_file
    FROM senses.{table} d JOIN senses.{table} first ON first.name = regexp_replace(d.name, '#[0-9]+$', '')
    WHERE d.name ~ '#[0-9]+$'
), numbered AS (
    SELECT id, given,
           (file = first_file)::integer + row_number() OVER (PARTITION BY file, given ORDER BY id) AS number
    FROM repeated
)
INSERT INTO senses.document_{shelf}
    (shelf, job, id, words, annotations, digest, name, file, metadata, signs, embedding, source, key)
SELECT {shelf}, {job}, d.id, words, annotations, digest, d.name, file, metadata, signs, embedding, s.id,
       nullif(given || CASE number WHEN 1 THEN '' ELSE '#' || number END, d.name)
FROM senses.{table} d JOIN unnest(%s::text[], %s::integer[]) s (file, id) USING (file)
LEFT JOIN numbered ON numbered.id = d.id ORDER BY d.id
"""

_MOVE_PASSAGES = """
INSERT INTO senses.passage_{shelf} (shelf, job, document, start_char, token_index, sentence, synsets, details, text)
SELECT {shelf}, {job}, document, start_char, token_index, sentence, synsets, details, text FROM senses.passage_{job};
UPDATE senses.job SET shelf = {shelf} WHERE id = {job};
"""

_ATTACH = """
DROP TABLE senses.old_document_{shelf};
CREATE UNIQUE INDEX document_{shelf}_by_id ON senses.document_{shelf} (job, id);
CREATE UNIQUE INDEX document_{shelf}_by_name ON senses.document_{shelf} (job, name);
CREATE UNIQUE INDEX passage_{shelf}_by_start ON senses.passage_{shelf} (job, document, start_char);
ALTER TABLE senses.document_{shelf} REPLICA IDENTITY USING INDEX document_{shelf}_by_id;
ALTER TABLE senses.passage_{shelf} REPLICA IDENTITY USING INDEX passage_{shelf}_by_start;
CREATE INDEX document_{shelf}_by_signs_{lists} ON senses.document_{shelf}
    USING ivfflat (signs bit_hamming_ops) WITH (lists = {lists});
ALTER TABLE senses.document ATTACH PARTITION senses.document_{shelf} FOR VALUES IN ({shelf});
ALTER TABLE senses.passage ATTACH PARTITION senses.passage_{shelf} FOR VALUES IN ({shelf});
ANALYZE senses.document_{shelf} (shelf, job, id, name), senses.passage_{shelf} (shelf, job, document, start_char);
"""


def upgrade() -> None:
    """Keep the largest jobs' tables as shelves, and move the other jobs onto those.

    The tables that they leave are dropped by a later command: here, hundreds of them would take
    more locks than a server has.
    """
    connection: Any = op.get_bind().connection.driver_connection
    connection.execute("SET LOCAL statement_timeout = 0; SET LOCAL maintenance_work_mem = '256MB'")
    connection.execute(_TABLES)
    jobs = dict(connection.execute("SELECT id, corpus FROM senses.job ORDER BY words DESC, id"))
    attached = """SELECT inhparent::regclass::text, inhrelid::regclass::text, inhdetachpending FROM pg_inherits
                  WHERE inhparent IN ('senses.document'::regclass, 'senses.passage'::regclass)"""
    for parent, table, is_pending in connection.execute(attached).fetchall():
        connection.execute(
            f"ALTER TABLE {parent} DETACH PARTITION {table}{' FINALIZE' * is_pending}"
        )
    connection.execute(_COLUMNS)
    shelves, others = list(jobs)[:_MOST_SHELVES], list(jobs)[_MOST_SHELVES:]
    for shelf in shelves:
        _make_shelf(connection, shelf)
        _move_documents(connection, f"old_document_{shelf}", shelf, shelf, jobs[shelf])
    for job, shelf in zip(others, cycle(shelves[_MOST_SHELVES // 2 :]), strict=False):
        _move_documents(connection, f"document_{job}", job, shelf, jobs[job])
        connection.execute(_MOVE_PASSAGES.format(job=job, shelf=shelf))
    for shelf in shelves:
        [(documents,)] = connection.execute(f"SELECT count(*) FROM senses.document_{shelf}")
        lists = max(lists for lists in (1, 4, 16, 64) if lists == 1 or 100 * lists <= documents)
        connection.execute(_ATTACH.format(shelf=shelf, lists=lists))


def _make_shelf(connection: Any, shelf: int) -> None:
    """Keep a job's passages, and put an empty table in the place of its documents."""
    connection.execute(_MAKE_SHELF.format(shelf=shelf))
    grants = """SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
                FROM pg_class, aclexplode(relacl) WHERE oid = %s::regclass"""
    for right, role in connection.execute(grants, [f"senses.passage_{shelf}"]).fetchall():
        connection.execute(f"GRANT {right} ON senses.document_{shelf} TO {role}")


def _move_documents(connection: Any, table: str, job: int, shelf: int, origins: list[str]) -> None:
    query = f"SELECT file FROM senses.{table} GROUP BY file ORDER BY min(id)"
    files = [file for (file,) in connection.execute(query)]
    by_name = {PurePosixPath(origin).name: origin for origin in reversed(origins)}
    sources = [_source(file, origins, by_name) for file in files]
    ids = {source: id for id, source in enumerate(dict.fromkeys(sources), 1)}
    with connection.cursor().copy("COPY senses.source FROM STDIN") as copy:
        for source, id in ids.items():
            copy.write_row((job, id, *source))
    statement = _MOVE_DOCUMENTS.format(table=table, job=job, shelf=shelf)
    connection.execute(statement, [files, [ids[source] for source in sources]])


def _source(file: str, origins: list[str], by_name: dict[str, str]) -> tuple[str, str, str]:
    """Return the address, root and name of a document's source, by the job's latest corpus.

    Where that is wrong, the file seems to have moved, and a run knows it again by its content.
    """
    if file == "stdin":
        return "-", "", file
    if not file or not origins:
        return "", "", ""
    top, _, below = file.partition("/")
    origin = by_name.get(top) or next((o for o in origins if re.search("[*?[]", o)), origins[0])
    if not origin.startswith("/"):
        return (origin, "", file) if file == "query" else (f"/{file}", "/", file)
    if top in by_name and not below:
        return origin, origin.removesuffix(file), file
    if top in by_name and len(origins) > 1:
        return f"{origin}/{below}", f"{origin}/", file
    parts = PurePosixPath(origin).parts
    root = PurePosixPath(*takewhile(lambda part: not re.search("[*?[]", part), parts))
    is_prefixed = len(origins) > 1 and top == root.name and below
    return str(root / (below if is_prefixed else file)), str(root).rstrip("/") + "/", file
