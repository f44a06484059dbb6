-- name: settle_session
-- Our connections idle while workers annotate, and psycopg reads only ISO dates. A pooler tells its
-- clients a process id of its own; behind one, a setting would stay on a session that others share.
SELECT set_config('idle_session_timeout', '0', false), set_config('datestyle', 'ISO', false)
WHERE pg_backend_pid() = %s;

-- name: lift_timeouts
-- SET takes no snapshot, so the transaction can still choose its isolation level.
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = 0;

-- name: lift_transaction_timeout
-- PostgreSQL 17 and later.
SET LOCAL transaction_timeout = 0;

-- name: has_database
SELECT FROM pg_database WHERE datname = 'senses';

-- name: create_database
CREATE DATABASE senses;

-- name: pgvector
-- Its schema and its version.
SELECT nspname, extversion FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
WHERE extname = 'vector';

-- name: halfvec_type
SELECT t.oid::bigint, t.typarray::bigint FROM pg_type t JOIN pg_extension e ON e.extnamespace = t.typnamespace
WHERE e.extname = 'vector' AND t.typname = 'halfvec';

-- name: describe
-- The version, where it listens for TCP, and the database's size in bytes.
SELECT split_part(current_setting('server_version'), ' ', 1),
       nullif(current_setting('listen_addresses'), '') || ':' || current_setting('port'),
       pg_database_size(current_database());

-- name: contents
SELECT (SELECT count(name) FROM senses.job), (SELECT count(*) FROM senses.model);
