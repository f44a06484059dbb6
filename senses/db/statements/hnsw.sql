-- Building the HNSW indexes of models.

-- name: sizes
-- The dimensions and the rank of the last indexed word; then the rows of each index.
SELECT dimensions, indexed_words, synsets, least(words, indexed_words), word_senses
FROM senses.model WHERE id = %s;

-- name: create
CREATE INDEX ON {table} USING hnsw ((embedding::{pgvector}.halfvec({dimensions})) {pgvector}.halfvec_cosine_ops)
WITH (ef_construction = {effort}) {some};

-- name: commonest_words
WHERE rank <= {indexed_words};

-- name: large_topics
-- The lexicographer files of nouns that are too large to scan quickly, where their ids are adjacent.
SELECT min(id), max(id) FROM senses.synset WHERE pos = 'n' AND lexicon IS NULL
GROUP BY lexname HAVING count(*) >= 10000 AND count(*) = max(id) - min(id) + 1;

-- name: some_ids
-- senses._indexed_range finds the index by this condition.
WHERE id >= {low} AND id <= {high};

-- name: allow_memory
SET LOCAL maintenance_work_mem = {megabytes};

-- name: use_one_process
SET LOCAL max_parallel_maintenance_workers = 0;

-- name: unindexed
-- The default model's tables that lack their index. A database with no store has none.
SELECT parent FROM unnest('{synset_vector,word_vector,sense_vector}'::text[]) parent,
                   to_regclass(format('senses.%s_1', parent)) partition
WHERE partition IS NOT NULL AND NOT EXISTS (
    SELECT FROM pg_index JOIN pg_class index ON index.oid = indexrelid JOIN pg_am am ON am.oid = index.relam
    WHERE indrelid = partition AND amname = 'hnsw');

-- name: try_lock
SELECT pg_try_advisory_lock(%s);

-- name: lock
SELECT pg_advisory_xact_lock(%s);

-- name: unattended
-- The server would give up on noticing that its client has gone, so it must neither look nor send a
-- notice. One process leaves the other cores to the user, and needs no shared memory.
SET client_connection_check_interval = 0;
SET client_min_messages = error;
SET statement_timeout = 0;
SET max_parallel_maintenance_workers = 0;
SET maintenance_work_mem = {megabytes};
BEGIN;
{create};
COMMIT;
