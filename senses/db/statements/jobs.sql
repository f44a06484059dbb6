-- A job's rows of record. In each statement, job, shelf, document and passage in braces stand for
-- the job's id, its shelf's number and that shelf's two tables.

-- name: lock_shelves
-- Held while a job chooses its shelf, so that no shelf is dropped under it.
SELECT pg_advisory_xact_lock(x'53454E53'::integer, 0);

-- name: named
SELECT id, shelf FROM senses.job WHERE name = %s;

-- name: shelves
-- The best to share comes first: one where nothing is running, and that holds little.
SELECT shelf FROM senses.job WHERE name IS NOT NULL OR replaces IS NOT NULL
GROUP BY shelf ORDER BY bool_or(finished_at IS NULL), sum(words + 1000), shelf;

-- name: create
-- A new shelf takes the number of its first job.
INSERT INTO senses.job (id, shelf, name, replaces, settings, corpus, reordered)
SELECT id, coalesce(shelf, id), name, replaces, settings, corpus,
       EXISTS (SELECT FROM senses.job old WHERE old.id = new.replaces AND old.reordered)
FROM nextval(pg_get_serial_sequence('senses.job', 'id')) id,
     (VALUES (%s::integer, %s::text, %s::integer, %s::jsonb, %s::text[])) new (shelf, name, replaces, settings, corpus)
RETURNING id, shelf;

-- name: note_revision
-- A new job has met all the words that lexicons hold.
INSERT INTO senses.job_revision SELECT {job}, revision FROM senses.wordnet WHERE revision > 0;

-- name: add_keys
-- A publication needs the replica identities. Statistics of arrays take long to gather, and tempt
-- the planner to scan.
CREATE UNIQUE INDEX document_{shelf}_by_id ON {document} (job, id);
CREATE UNIQUE INDEX document_{shelf}_by_name ON {document} (job, name);
CREATE UNIQUE INDEX passage_{shelf}_by_start ON {passage} (job, document, start_char);
ALTER TABLE {document} REPLICA IDENTITY USING INDEX document_{shelf}_by_id;
ALTER TABLE {passage} REPLICA IDENTITY USING INDEX passage_{shelf}_by_start,
    ALTER synsets SET STATISTICS 0, ALTER details SET STATISTICS 0, ALTER text SET STATISTICS 0;

-- name: claim
-- The view `jobs` looks for this lock.
SET LOCAL lock_timeout = {milliseconds};
SELECT pg_advisory_xact_lock(x'53454E53'::integer, {job});

-- name: describe
SELECT name, settings, corpus, documents, words, run, (SELECT relation FROM senses.followed WHERE job = {job})
FROM senses.job WHERE id = {job};

-- name: start
WITH cleared AS (DELETE FROM senses.failure WHERE job = {job})
UPDATE senses.job SET run = run + 1, finished_at = NULL, settings = %s, corpus = %s WHERE id = {job}
RETURNING run;

-- name: resume
UPDATE senses.job SET run = run + 1, settings = %s,
       finished_at = CASE WHEN run = 0 OR finished_at IS NOT NULL THEN now() END
WHERE id = {job} RETURNING run;

-- name: mark_progress
UPDATE senses.job SET documents = documents + %s, words = words + %s, annotations = annotations + %s
WHERE id = {job} AND run = %s
RETURNING CASE WHEN name IS NOT NULL
               THEN pg_notify('senses', json_build_object('job', name, 'documents', documents)::text) END;

-- name: finish
UPDATE senses.job SET finished_at = now() WHERE id = {job};

-- name: merge_counts
WITH merged AS (DELETE FROM senses.sense_tally WHERE job = {job} RETURNING *)
INSERT INTO senses.sense_count AS stored
SELECT {job}, synset, sum(change)
FROM (SELECT unnest(synsets) AS synset, unnest(counts) AS change FROM merged) changes
GROUP BY synset ORDER BY synset
ON CONFLICT (job, synset) DO UPDATE SET count = stored.count + excluded.count;

-- name: wear
UPDATE senses.job SET wear = wear + %s WHERE id = {job} RETURNING wear, documents;

-- name: forget_wear
UPDATE senses.job SET wear = 0 WHERE id = {job};

-- name: vacuum
-- To shorten a table, VACUUM would lock its readers out for a moment.
VACUUM (SKIP_LOCKED, TRUNCATE false) {document}, {passage}, senses.job, senses.sense_count, senses.sense_tally;

-- name: shelf_of
-- Nothing for a job that is being removed. The last column counts the documents on its shelf.
SELECT shelf, reordered, (SELECT sum(documents)::bigint FROM senses.job WHERE shelf = j.shelf) FROM senses.job j
WHERE id = %s AND (name IS NOT NULL OR replaces IS NOT NULL);

-- name: analyse_jobs
ANALYZE senses.job;

-- name: indexes
SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = %s::regclass;

-- name: prepare_to_index
-- Jobs that share a shelf build an index in turn. The lock on a table lets readers go on.
SET LOCAL maintenance_work_mem = '256MB';
LOCK {table} IN SHARE ROW EXCLUSIVE MODE;

-- name: index_synsets
CREATE INDEX IF NOT EXISTS {index} ON {table} USING gin (synsets);

-- name: clean_synsets
SELECT gin_clean_pending_list(to_regclass(%s));

-- name: index_signs
CREATE INDEX IF NOT EXISTS {index} ON {table} USING ivfflat (signs {pgvector}.bit_hamming_ops) WITH (lists = {lists});

-- name: index_places
CREATE INDEX IF NOT EXISTS {index} ON {table} (job, coalesce(place, id));

-- name: drop_index_if_unused
-- Without NOWAIT, every later reader would queue behind this statement.
LOCK {table} IN ACCESS EXCLUSIVE MODE NOWAIT;
DROP INDEX IF EXISTS senses.{index};

-- name: documents
SELECT name, id, digest, source, key, place FROM {document} WHERE job = {job};

-- name: documents_named
-- OFFSET 0 holds the planner to the index, however old its statistics are.
SELECT d.* FROM unnest(%b::text[]) wanted,
     LATERAL (SELECT name, id, digest, source, key, place FROM {document} WHERE job = {job} AND name = wanted OFFSET 0) d;

-- name: next_id
-- After the last document, by id and in the order of reading.
SELECT floor(greatest(0, (SELECT max(id) FROM {document} WHERE job = {job}),
                      CASE WHEN reordered THEN (SELECT max(coalesce(place, id)) FROM {document} WHERE job = {job}) END)
             )::integer + 1
FROM senses.job WHERE id = {job};

-- name: holds
SELECT FROM {document} WHERE job = {job} AND id = %s AND digest = %s;

-- name: remove_passages
WITH gone AS (DELETE FROM {passage} WHERE job = {job} AND document = ANY (%b::integer[]) RETURNING synsets),
     tally AS (SELECT synset, -count(*) AS change FROM gone, unnest(synsets) synset GROUP BY 1)
INSERT INTO senses.sense_tally
SELECT {job}, array_agg(synset), array_agg(change) FROM tally HAVING count(*) > 0;

-- name: remove_documents
WITH gone AS (DELETE FROM {document} WHERE job = {job} AND id = ANY (%b::integer[]) RETURNING words, annotations)
SELECT -count(*), -coalesce(sum(words), 0), -coalesce(sum(annotations), 0) FROM gone;

-- name: relabel
UPDATE {document} d SET digest = new.digest, metadata = new.metadata::jsonb
FROM unnest(%b::integer[], %b::bytea[], %b::text[], %b::bytea[]) new (id, digest, metadata, text_digest)
WHERE d.job = {job} AND d.id = new.id
  AND new.text_digest = (SELECT sha256(convert_to(coalesce(string_agg(text, '' ORDER BY start_char), ''), 'UTF8'))
                         FROM {passage} WHERE job = {job} AND document = new.id)
RETURNING d.id;

-- name: move_documents
UPDATE {document} d SET source = s.id, file = s.name
FROM unnest(%b::integer[], %b::integer[]) moved (document, source), senses.source s
WHERE d.job = {job} AND d.id = moved.document AND s.job = {job} AND s.id = moved.source;

-- name: place_documents
WITH marked AS (UPDATE senses.job SET reordered = true WHERE id = {job})
UPDATE {document} d SET place = moved.place FROM unnest(%b::integer[], %b::float8[]) moved (document, place)
WHERE d.job = {job} AND d.id = moved.document;

-- name: sources
SELECT id, address, root, name FROM senses.source WHERE job = {job} ORDER BY id;

-- name: source_at
WITH found AS (SELECT id, address, root, name FROM senses.source WHERE job = {job} AND address = %(address)s),
     added AS (INSERT INTO senses.source
               SELECT {job}, (SELECT coalesce(max(id), 0) + 1 FROM senses.source WHERE job = {job}), %(address)s, '', %(name)s
               WHERE NOT EXISTS (TABLE found) RETURNING id, address, root, name)
TABLE found UNION ALL TABLE added;

-- name: save_sources
INSERT INTO senses.source SELECT {job}, * FROM unnest(%b::integer[], %b::text[], %b::text[], %b::text[])
ON CONFLICT (job, id) DO UPDATE SET address = excluded.address, root = excluded.root, name = excluded.name;

-- name: rename_files
UPDATE {document} d SET file = s.name FROM senses.source s
WHERE d.job = {job} AND s.job = {job} AND s.id = d.source AND s.id = ANY (%b::integer[]);

-- name: remove_sources
DELETE FROM senses.source WHERE job = {job} AND id = ANY (%b::integer[]);

-- name: successor
SELECT id, shelf FROM senses.job WHERE replaces = {job} AND settings = %s;

-- name: abandon_successor
UPDATE senses.job SET replaces = NULL, run = run + 1 WHERE replaces = {job};

-- name: left_to_redo
SELECT d.name, d.id, d.digest, d.source, d.key, d.place, d.file, d.metadata::text,
       (SELECT coalesce(string_agg(text, '' ORDER BY start_char), '') FROM {passage}
        WHERE job = {job} AND document = d.id)
FROM {document} d
WHERE d.job = {job} AND NOT EXISTS (SELECT FROM {redone} WHERE job = {successor} AND id = d.id) ORDER BY d.id;

-- name: hand_over
-- Whatever else is kept by job must pass to the successor here too.
SELECT FROM senses.job WHERE id = {job} FOR UPDATE;
UPDATE senses.source SET job = {successor} WHERE job = {job};
UPDATE senses.failure SET job = {successor} WHERE job = {job};
UPDATE senses.catalogue SET job = {successor} WHERE job = {job};
UPDATE senses.search_index SET job = {successor} WHERE job = {job};
UPDATE senses.followed SET job = {successor} WHERE job = {job};
UPDATE senses.job SET hidden_name = name, name = NULL, run = run + 1 WHERE id = {job};
UPDATE senses.job new
SET name = old.hidden_name, replaces = NULL, corpus = old.corpus, created_at = old.created_at,
    finished_at = CASE WHEN old.finished_at IS NOT NULL THEN now() END
FROM senses.job old WHERE new.id = {successor} AND old.id = {job};
UPDATE senses.job SET hidden_name = NULL WHERE id = {job};

-- name: hide
UPDATE senses.job SET hidden_name = name, name = NULL, run = run + 1 WHERE id = {job} AND name IS NOT NULL;

-- name: is_followed
SELECT f.id FROM senses.followed f JOIN senses.job j ON j.id = f.job WHERE name = %s;

-- name: is_being_removed
SELECT FROM senses.job WHERE hidden_name = %s;

-- name: removed
-- With each, whether another job keeps its shelf in use, and whether the shelf's tables are gone.
SELECT id, shelf,
       EXISTS (SELECT FROM senses.job WHERE shelf = j.shelf AND (name IS NOT NULL OR replaces IS NOT NULL)),
       to_regclass('senses.document_' || shelf) IS NULL AND to_regclass('senses.passage_' || shelf) IS NULL
FROM senses.job j WHERE name IS NULL AND replaces IS NULL;

-- name: clear_from_shelf
DELETE FROM {passage} WHERE job = {job};
DELETE FROM {document} WHERE job = {job};

-- name: forget
DELETE FROM senses.sense_count WHERE job = {job};
DELETE FROM senses.job WHERE id = {job};

-- name: unique_column
-- The full name of a table's column, if no two rows can have the same value in it.
SELECT format('%%I.%%I.%%I', nspname, relname, attname)
FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = relnamespace
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
WHERE indrelid = %s AND attnum = %s AND indisunique AND indnkeyatts = 1 AND indpred IS NULL;

-- name: read_only
SET TRANSACTION READ ONLY;
