-- How far each job is behind the table that it follows. The view `jobs` shows this.

CREATE OR REPLACE VIEW senses._following AS
SELECT f.job, f.relation AS follows, waiting.pending,
       coalesce(extract(epoch FROM clock_timestamp() - waiting.oldest), 0)::float8 AS lag,
       CASE WHEN EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                         WHERE locktype = 'advisory' AND classid = x'53454E46'::integer AND objid = f.id
                           AND objsubid = 2 AND granted AND datname = current_database())
            THEN 'following' ELSE 'paused' END AS state
FROM senses.followed f,
     LATERAL (SELECT count(*) AS pending, min(queued_at) AS oldest
              FROM (SELECT * FROM senses.queued_change UNION ALL SELECT * FROM senses.queued_row) queued
              WHERE followed = f.id) waiting;
