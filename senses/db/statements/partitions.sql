-- The tables that a shelf of jobs or a model owns. See senses/db/partitions.py.

-- name: job_owners
-- The shelves that hold a job which readers see, or one that will replace such a job.
SELECT DISTINCT shelf FROM senses.job WHERE name IS NOT NULL OR replaces IS NOT NULL ORDER BY 1;

-- name: model_owners
SELECT id FROM senses.model ORDER BY 1;

-- name: search_owners
SELECT i.id FROM senses.search_index i JOIN senses.job j ON j.id = i.job WHERE j.name IS NOT NULL ORDER BY 1;

-- name: key_column
SELECT attname FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
WHERE partrelid = %s::regclass;

-- name: create
-- The check spares ATTACH a scan; the target keeps whatever fits a page out of TOAST.
CREATE TABLE {table} (LIKE {parent}, CHECK ({key} = {owner})) WITH (toast_tuple_target = 8160);

-- name: attach
ALTER TABLE {parent} ATTACH PARTITION {table} FOR VALUES IN ({owner});

-- name: analyse
ANALYZE {table} ({columns});

-- name: ownerless
-- The last column is NULL for a table that is detached, and true for one whose detaching was cut short.
SELECT named[1], named[2]::integer, inhdetachpending
FROM pg_class LEFT JOIN pg_inherits ON inhrelid = oid, regexp_match(relname, '^(.*)_([0-9]+)$') AS named
WHERE relnamespace = 'senses'::regnamespace AND relkind = 'r' AND named[1] = ANY (%s)
  AND named[2]::integer NOT IN ({owners})
ORDER BY inhdetachpending DESC NULLS LAST;

-- name: holders
-- The other transactions that have locked any of some tables, or written to any of some others, each with words that name it.
SELECT DISTINCT virtualtransaction,
       coalesce('process ' || l.pid, 'a prepared transaction') || coalesce(' of ' || usename, '')
       || coalesce(' (' || nullif(application_name, '') || ')', '')
FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
WHERE granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (relation IN (SELECT to_regclass(name) FROM unnest(%s::text[]) name)
       OR relation IN (SELECT to_regclass(name) FROM unnest(%s::text[]) name)
          AND mode NOT IN ('AccessShareLock', 'RowShareLock'))
  AND l.pid IS DISTINCT FROM pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker';

-- name: detach
ALTER TABLE {parent} DETACH PARTITION {table} CONCURRENTLY;

-- name: finish_detaching
ALTER TABLE {parent} DETACH PARTITION {table} FINALIZE;

-- name: drop
DROP TABLE IF EXISTS {table};
