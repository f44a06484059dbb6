-- name: exists
SELECT to_regclass('senses.release') IS NOT NULL;

-- name: release
-- The revision of the tables, and the release and digest of the views and functions.
SELECT version_num, version, routines FROM senses.alembic_version LEFT JOIN senses.release ON true;

-- name: edition
SELECT edition FROM senses.wordnet;

-- name: lock
-- The key spells SENS, and then counts our locks.
SELECT pg_advisory_xact_lock(x'53454E530001'::bigint);

-- name: create_extension
CREATE EXTENSION IF NOT EXISTS vector;

-- name: create_schema
-- IF NOT EXISTS would ask for the right to create, even where the schema is there.
DO $$ BEGIN
    IF to_regnamespace('senses') IS NULL THEN
        CREATE SCHEMA senses;
    END IF;
END $$;

-- name: use_pgvector
-- The cast loads its library, so that any role may SET hnsw.*.
SET LOCAL search_path = {schema};
SELECT '[1]'::vector;

-- name: record_release
WITH former AS (DELETE FROM senses.release) INSERT INTO senses.release VALUES (%s, %s);
