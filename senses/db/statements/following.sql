-- Following a user's table. A name of the user's may hold a percent sign, so parameters are $1 and $2 here.

-- name: resolve
-- As SQL reads a name or, failing that, as it is spelled.
SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = to_regclass($2) OR (relname = $1 AND pg_table_is_visible(c.oid)) OR nspname || '.' || relname = $1
ORDER BY c.oid = to_regclass($2) DESC LIMIT 1;

-- name: describe
-- The table of a name or, if there is none, the one that has the triggers of a function. It locks no table.
-- A part's stamp changes when its rows may have changed unseen: it was truncated or rewritten, its
-- trigger was disabled, or it is unlogged and the server has restarted.
WITH RECURSIVE root AS (
    SELECT coalesce(to_regclass($1)::oid,
                    (SELECT min(tgrelid) FROM pg_trigger WHERE tgfoid = to_regproc($2) AND tgparentid = 0)) AS oid
), tree AS (
    TABLE root UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
)
SELECT c.oid::bigint, format('%s.%I', relnamespace::regnamespace, relname),
       (SELECT coalesce(jsonb_agg(jsonb_build_array(attnum, attname, quote_ident(attname),
                                                    format_type(atttypid, atttypmod), typname, typcategory = 'S')
                                  ORDER BY attnum), '[]')
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
       (SELECT coalesce(jsonb_object_agg(
                   concat_ws(' ', p.oid, relfilenode,
                             (SELECT string_agg(t.xmin::text, ' ' ORDER BY tgname) FROM pg_trigger t
                              WHERE tgrelid = p.oid AND tgfoid = to_regproc($2)),
                             CASE relpersistence WHEN 'u' THEN extract(epoch FROM pg_postmaster_start_time()) END),
                   CASE WHEN has_table_privilege(p.oid, 'SELECT') THEN p.oid ELSE c.oid END::regclass::text), '{}')
        FROM tree JOIN pg_class p USING (oid) WHERE relkind <> 'p'),
       (SELECT count(*) = 2 FROM pg_trigger WHERE tgrelid = c.oid AND tgfoid = to_regproc($2)),
       pg_has_role(relowner, 'USAGE'),
       CASE WHEN relkind NOT IN ('r', 'p')
                THEN 'is no table. Follow the table that it reads, or use `senses annotate --query`'
            WHEN relpersistence = 't' THEN 'is temporary'
            WHEN relkind = 'r' AND (SELECT count(*) > 1 FROM tree)
                THEN 'has tables that inherit from it, whose changes its triggers would miss. Follow each of those'
            WHEN NOT has_table_privilege(c.oid, 'SELECT') OR closed IS NOT NULL
                THEN format('is closed to this role. Have its owner run `GRANT SELECT, TRIGGER ON %s TO %I`',
                            coalesce(closed, c.oid::regclass::text), current_user)
            WHEN row_security_active(c.oid)
                THEN 'hides rows from this role by row-level security. Follow it as a role that sees them all'
       END
FROM root JOIN pg_class c USING (oid),
     (SELECT string_agg(oid::regclass::text, ', ') AS closed FROM tree
      WHERE NOT has_table_privilege(oid, 'TRIGGER')
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tree.oid AND starts_with(tgname, 'senses_follow_'))) rights;

-- name: indexes
-- The columns of each plain index, whether it is the primary key, and whether it is unique.
SELECT ARRAY(SELECT attname::text FROM unnest(indkey[:indnkeyatts - 1]) WITH ORDINALITY k (number, place)
             JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place),
       indisprimary, indisunique
FROM pg_index WHERE indrelid = $1 AND indisvalid AND indpred IS NULL AND indexprs IS NULL;

-- name: sample
SELECT to_jsonb(sampled.*) FROM (SELECT {columns} FROM {table} LIMIT {count}) sampled;

-- name: begin_reading
-- A user who has locked the table is given way to, long before either of us could be taken for deadlocked.
SET LOCAL lock_timeout = '100ms';
SET LOCAL jit = off;

-- name: spelling
-- The settings that decide how a key is written as text.
SET {scope} datestyle = 'ISO, YMD'{end}
SET {scope} timezone = 'UTC'{end}
SET {scope} intervalstyle = 'postgres'{end}
SET {scope} extra_float_digits = 1{end}
SET {scope} bytea_output = 'hex'{end}
SET {scope} lc_monetary = 'C';

-- name: read_rows
-- Each row's name and whether it is within a budget of bytes; if so, its text and metadata too.
SELECT name, before < {budget},
       CASE WHEN before < {budget} THEN text END,
       CASE WHEN before < {budget} THEN (SELECT to_jsonb(fields.*) FROM (SELECT {fields}) fields)::text END
FROM (SELECT {name} AS name, t.{text}::text AS text, {aliases}
             coalesce(sum({size}) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS before
      FROM {table} t WHERE ({keys}) IN (SELECT {wanted} FROM unnest({arrays}) q ({parts}))) found;

-- name: absent
-- The documents and failures whose rows are gone. EXCEPT is never run as a loop within a loop.
SELECT name FROM {document} WHERE job = {job}
UNION ALL SELECT document COLLATE "C" FROM senses.failure WHERE job = {job} AND document IS NOT NULL
EXCEPT SELECT {name} COLLATE "C" FROM {table} t;

-- name: row_after
SELECT FROM {table} OFFSET {count} LIMIT 1;

-- name: queue_rows
INSERT INTO senses.queued_row (followed, key)
SELECT {id}, key FROM (SELECT {key} AS key FROM {table} t ORDER BY {order}) ordered;

-- name: clear_rows
DELETE FROM senses.queued_row WHERE followed = $1;

-- name: clear_queues
DELETE FROM senses.queued_change WHERE followed NOT IN (SELECT id FROM senses.followed);
DELETE FROM senses.queued_row WHERE followed NOT IN (SELECT id FROM senses.followed);

-- name: take
-- A row's place identifies it only until its table is rewritten, and so gets another file.
SELECT ctid::text, pg_relation_filenode(tableoid)::bigint, key,
       CASE WHEN cardinality(key) = 1 THEN key[1] ELSE ROW({parts})::text END
FROM {queue} WHERE followed = $1 AND {condition} ORDER BY queued_at LIMIT $2;

-- name: acknowledge
DELETE FROM {queue} WHERE ctid = ANY ($2::tid[]) AND followed + 0 = $1 AND (SELECT pg_relation_filenode({name})) = $3;

-- name: count_pending
SELECT pending FROM senses._following WHERE job = $1;

-- name: vacuum_queues
VACUUM (SKIP_LOCKED) senses.queued_change, senses.queued_row;

-- name: forget_failures
DELETE FROM senses.failure WHERE job = $1 AND document = ANY ($2::text[]);

-- name: add_failures
INSERT INTO senses.failure (job, file, document, cause) SELECT $1, $2, * FROM unnest($3::text[], $4::text[]);

-- name: followed
SELECT f.id, j.id, j.shelf, f.relation, f.key_columns, f.text_column, f.fields, f.layout, j.name,
       (SELECT revision FROM senses.wordnet) > coalesce((SELECT revision FROM senses.job_revision WHERE job = j.id), 0)
FROM senses.followed f JOIN senses.job j ON j.id = f.job WHERE f.id = $1 OR j.name = $2;

-- name: register
-- The entry shows the job to be behind until the table's rows have been queued.
WITH added AS (INSERT INTO senses.followed (job, relation, key_columns, text_column, fields)
               VALUES ($1, $2, $3, $4, $5) RETURNING id)
INSERT INTO senses.queued_change (followed) TABLE added;

-- name: record_review
WITH reviewed AS (UPDATE senses.followed SET relation = $2, key_columns = $3, text_column = $4, fields = $5, layout = $7
                  WHERE id = $1 RETURNING job),
     renamed AS (UPDATE senses.job SET corpus = ARRAY[$2] WHERE id = (TABLE reviewed) AND corpus <> ARRAY[$2])
UPDATE senses.source SET address = $6, name = $2 WHERE job = (TABLE reviewed);

-- name: hold
SELECT FROM senses.followed WHERE id = $1 FOR UPDATE;

-- name: forget
DELETE FROM senses.followed WHERE id = $1;

-- name: attend
-- The view `_following` looks for this lock. A killed follower's goes within a second.
SET LOCAL lock_timeout = {milliseconds};
SELECT pg_advisory_xact_lock(x'53454E46'::integer, {id});

-- name: trigger_body
-- This runs within users' writes. It reads no table and sends no NOTIFY, so it can't cause a serialization
-- failure, hold up a commit, or keep a transaction from being prepared.
DECLARE
    old_key text[];
    new_key text[];
BEGIN
    -- If the key's column has been renamed, dropped or changed, NULL asks for every row to be read.
    -- The block writes nothing, and so takes no transaction id of its own.
    BEGIN
        IF TG_OP IN ('UPDATE', 'DELETE') THEN
            old_key := {old};
        END IF;
        IF TG_OP IN ('INSERT', 'UPDATE') THEN
            new_key := {new};
        END IF;
    EXCEPTION WHEN OTHERS THEN
        old_key := NULL;
    END;
    IF old_key <> new_key THEN
        INSERT INTO senses.queued_change (followed, key) VALUES ({id}, old_key);
    END IF;
    INSERT INTO senses.queued_change (followed, key) VALUES ({id}, coalesce(new_key, old_key));
    RETURN NULL;
END

-- name: create_function
-- It runs as its owner, so that writers need no rights in our schema. Whoever adds a partition must be
-- allowed to execute it. An upgrade spares it, because the triggers depend on it.
CREATE OR REPLACE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp {spelling} AS {body};
GRANT EXECUTE ON FUNCTION {function} TO PUBLIC;

-- name: create_triggers
-- Partitions inherit a trigger for each row, and wouldn't one for each statement.
CREATE TRIGGER {rows} AFTER INSERT OR UPDATE OR DELETE ON {table} FOR EACH ROW EXECUTE FUNCTION {function}();
CREATE TRIGGER {truncation} AFTER TRUNCATE ON {table} FOR EACH STATEMENT EXECUTE FUNCTION {function}();

-- name: fire_always
-- Logical replication, and loaders that set session_replication_role, pass over other triggers.
ALTER TABLE {table} ENABLE ALWAYS TRIGGER {rows}, ENABLE ALWAYS TRIGGER {truncation};

-- name: triggered
SELECT DISTINCT tgrelid::regclass::text FROM pg_trigger WHERE tgfoid = to_regproc($1);

-- name: drop_function
-- The triggers go with it, even from a table that is another role's.
DROP FUNCTION IF EXISTS {function} CASCADE;

-- name: wait_briefly
-- Writers queue behind a request for a table's lock, so it is soon withdrawn.
SET LOCAL lock_timeout = '50ms';
