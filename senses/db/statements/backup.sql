-- name: take_snapshot
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;

-- name: jobs
SELECT id FROM senses.job ORDER BY id;

-- name: keep_tables
-- A snapshot doesn't keep a table from being dropped; a removal must wait for the backup.
LOCK {tables} IN ACCESS SHARE MODE;

-- name: copy_out
COPY {table} ({columns}) TO STDOUT (FORMAT binary);

-- name: copy_in
COPY {table} ({columns}) FROM STDIN (FORMAT binary);

-- name: keep_loaders_out
LOCK senses.wordnet IN EXCLUSIVE MODE;

-- name: views
SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('v', 'm') AND relpersistence <> 't';

-- name: drop_tables
DROP TABLE {tables}, senses.alembic_version CASCADE;

-- name: detach
ALTER TABLE {parent} DETACH PARTITION {table};

-- name: drop_index
DROP INDEX {index};

-- name: analyse
ANALYZE {table};

-- name: identity_columns
SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attidentity <> '';

-- name: continue_identity
SELECT setval(pg_get_serial_sequence({name}, {column_name}), coalesce(max({column}), 0) + 1) FROM {table};
