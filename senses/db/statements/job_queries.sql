-- What `Store` asks about jobs, beyond plain calls of the public functions.

-- name: compare
SELECT *, (SELECT definition FROM senses.synset WHERE name = item)
FROM (SELECT * FROM senses.compare(%s, %s, %s, %s, %s, %s, %s::jsonb, %s::jsonb) LIMIT %s) first;

-- name: find_passages
SELECT * FROM senses.find_passages(%s::text[], %s, %s, %s, %s, %s, %s::text[], %s::jsonb, %s);

-- name: find_documents
SELECT * FROM senses.find_documents(%s::text[], %s, %s, %s, %s, %s::jsonb, %s, %s);

-- name: collocates
SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = c.synset)
FROM senses.collocates(%s, %s, %s, %s, %s, %s, %s, %s, %s, %s::jsonb) c;

-- name: trend
SELECT * FROM senses.trend(%s, %s, %s, %s, %s::numeric, %s, %s, %s::jsonb, %s);

-- name: sense_shares
SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = s.synset)
FROM senses.sense_shares(%s, %s, %s, %s, %s::numeric, %s, %s, %s::jsonb, %s) s;

-- name: document_text
-- The second column raises an error if there is no such job.
SELECT (SELECT text FROM senses.documents WHERE job = %s AND name = %s), senses._job_id(%s);

-- name: some_documents
SELECT name FROM senses.documents WHERE job = %s LIMIT 3;

-- name: annotations
SELECT {columns}
FROM (SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = a.synset) FROM senses.annotations a) defined
WHERE job = %s AND document = %s ORDER BY start_char;

-- name: jobs
SELECT {columns} FROM senses.jobs ORDER BY created_at;

-- name: failures
SELECT {columns} FROM senses.failures WHERE job = %s ORDER BY file, line LIMIT %s;
