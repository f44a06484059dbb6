-- Which revision of the lexicons a job has met.

-- name: revision
SELECT coalesce((SELECT revision FROM senses.job_revision WHERE job = %s), 0);

-- name: record
INSERT INTO senses.job_revision VALUES (%s, %s) ON CONFLICT (job) DO UPDATE SET revision = excluded.revision;

-- name: documents
-- The fields of `Stored`, and then the file, the metadata and the text.
SELECT d.name, d.id, d.digest, d.source, d.key, d.place, d.file, d.metadata::text,
       (SELECT coalesce(string_agg(text, '' ORDER BY start_char), '') FROM {passage}
        WHERE job = {job} AND document = d.id)
FROM {document} d WHERE d.job = {job} AND d.id = ANY ({ids}::integer[]) ORDER BY d.id;
