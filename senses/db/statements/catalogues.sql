-- Metadata from users' tables. In braces, job is the job's id, and document its shelf's table.

-- name: has_any
SELECT FROM senses.catalogue WHERE job = {job} LIMIT 1;

-- name: names
SELECT name FROM {document} WHERE job = {job};

-- name: tables
-- A job that isn't named is known by its corpus. A file that gave documents stays in the corpus.
SELECT file
FROM (SELECT DISTINCT job, file FROM senses.catalogue
      WHERE job IN (SELECT id FROM senses.job WHERE coalesce(name = %s, corpus = %s::text[]))) given
WHERE file IS NOT NULL AND NOT EXISTS (SELECT FROM senses.source s WHERE s.job = given.job AND s.address = file);

-- name: empty
UPDATE senses.catalogue SET fields = '{{}}' WHERE job = {job};

-- name: add
INSERT INTO senses.catalogue AS stored (job, document, fields, file)
SELECT {job}, name, fields::jsonb, %s FROM unnest(%b::text[], %b::text[]) given (name, fields)
ON CONFLICT (job, document) DO UPDATE
SET fields = stored.fields || excluded.fields, file = coalesce(excluded.file, stored.file);

-- name: apply_all
ANALYZE senses.catalogue;
UPDATE senses.catalogue c SET own = d.metadata FROM {document} d
WHERE c.job = {job} AND d.job = {job} AND d.name = c.document AND c.own IS NULL;
UPDATE {document} d SET metadata = c.own || jsonb_strip_nulls(c.fields) FROM senses.catalogue c
WHERE c.job = {job} AND d.job = {job} AND d.name = c.document AND d.metadata <> c.own || jsonb_strip_nulls(c.fields);
DELETE FROM senses.catalogue WHERE job = {job} AND jsonb_strip_nulls(fields) = '{{}}';

-- name: apply_to_new
-- A document that was written again from its stored text has the fields already, and is left alone.
WITH noted AS (
    UPDATE senses.catalogue c SET own = d.metadata FROM {document} d
    WHERE d.job = {job} AND d.id = ANY (%b::integer[]) AND c.job = {job} AND c.document = d.name
      AND d.metadata IS DISTINCT FROM c.own || jsonb_strip_nulls(c.fields)
    RETURNING d.id, c.fields)
UPDATE {document} d SET metadata = d.metadata || jsonb_strip_nulls(noted.fields) FROM noted
WHERE d.job = {job} AND d.id = noted.id;
