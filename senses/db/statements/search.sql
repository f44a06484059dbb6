-- Keeping a job's search index. In each statement, index, passage and posting in braces stand for
-- the index's id and its two tables.

-- name: find
SELECT id FROM senses.search_index WHERE job = %s;

-- name: is_ready
SELECT FROM senses.search_index WHERE id = {index} AND ready;

-- name: share_job
-- A transaction that changes documents takes this lock before it looks for an index...
SELECT FROM senses.job WHERE id = %s FOR KEY SHARE;

-- name: hold_job
-- ...so one that creates an index waits for those that found none.
SELECT id FROM senses.job WHERE name = %s FOR UPDATE;

-- name: create
INSERT INTO senses.search_index (job) VALUES (%s) RETURNING id;

-- name: add_keys
-- A publication needs the replica identities. Postings don't shrink enough to repay compression.
CREATE UNIQUE INDEX search_passage_{index}_by_id ON {passage} (id);
CREATE INDEX search_passage_{index}_by_start ON {passage} (document, start_char);
CREATE INDEX search_posting_{index}_by_stem ON {posting} (stem);
ALTER TABLE {passage} REPLICA IDENTITY USING INDEX search_passage_{index}_by_id,
    ALTER embedding SET STATISTICS 0, ALTER words SET STATISTICS 0;
ALTER TABLE {posting} REPLICA IDENTITY FULL, ALTER postings SET STATISTICS 0, ALTER postings SET STORAGE EXTERNAL;

-- name: unindexed
-- The documents that have no passage yet, with their words. Blank ones never get one.
SELECT d.id, d.words FROM senses.search_index i JOIN senses.job j ON j.id = i.job
JOIN senses.document d ON d.shelf = j.shelf AND d.job = j.id
WHERE i.id = {index} AND NOT EXISTS (SELECT FROM {passage} WHERE document = d.id) ORDER BY d.id;

-- name: home
SELECT j.id, j.shelf FROM senses.search_index i JOIN senses.job j ON j.id = i.job WHERE i.id = {index};

-- name: texts
SELECT d.id, d.digest,
       (SELECT coalesce(string_agg(text, '' ORDER BY start_char), '') FROM {texts} WHERE job = d.job AND document = d.id)
FROM unnest(%b::integer[]) wanted, LATERAL (SELECT * FROM {documents} WHERE job = {job} AND id = wanted OFFSET 0) d;

-- name: digests
SELECT d.id, d.digest
FROM unnest(%b::integer[]) wanted, LATERAL (SELECT * FROM {documents} WHERE job = {job} AND id = wanted OFFSET 0) d;

-- name: stems
SELECT tsvectorsend(senses._stems(text)) FROM unnest(%b::text[]) text;

-- name: share_own_job
-- Updating the index's row would take this lock too, but in the opposite order to other commands.
SELECT FROM senses.job WHERE id = (SELECT job FROM senses.search_index WHERE id = {index}) FOR KEY SHARE;

-- name: reserve
-- Writers take turns, by this row's lock. It gives the first of some new passages' ids.
UPDATE senses.search_index SET last_passage = last_passage + %(count)s WHERE id = {index}
RETURNING last_passage - %(count)s + 1;

-- name: steer
-- The tables change too quickly for their statistics. Only a plain index scan clears dead entries.
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL jit = off;

-- name: post
-- Remove some documents' old passages, and bring the postings in line with that and with the new ones.
-- A stem's new postings absorb each of its rows that isn't several times as large as all that is
-- smaller. So a stem has few rows, a posting is rewritten a few times, and few await their undoing.
WITH gone AS (
    DELETE FROM {passage} WHERE document = ANY (%(documents)b::integer[]) AND id + 0 < %(first)s RETURNING id, words
), changed AS MATERIALIZED (
    SELECT -1 AS sign, * FROM gone UNION ALL SELECT 1, id, words FROM {passage} WHERE id >= %(first)s
), counted AS (
    UPDATE senses.search_index
    SET (passages, length) = (SELECT passages + coalesce(sum(sign), 0), length + coalesce(sum(sign * length(words)), 0)
                              FROM changed)
    WHERE id = {index} RETURNING greatest(length, 1)::float8 / greatest(passages, 1) AS mean_length
), new AS MATERIALIZED (
    SELECT lexeme COLLATE "C" AS stem, sign, senses._posting(id, cardinality(positions), length(words)) AS posting
    FROM changed, unnest(words)
), absorbed AS (
    DELETE FROM {posting} WHERE ctid = ANY (ARRAY(
        SELECT old.ctid FROM (SELECT stem, count(*) AS size FROM new GROUP BY 1 ORDER BY 1) more,
             LATERAL (SELECT ctid, abs(count) AS size, sum(abs(count)) OVER (ORDER BY abs(count)) AS so_far
                      FROM {posting} WHERE stem = more.stem) old
        WHERE old.size <= 3 * (more.size + old.so_far - old.size)))
    RETURNING stem, sign(count)::integer AS sign, postings
)
INSERT INTO {posting} (index, count, stem, postings)
SELECT {index}, sum(sign), stem, array_agg(posting ORDER BY senses._impact(posting, (SELECT mean_length FROM counted)) DESC, posting)
FROM (SELECT stem, posting, sum(sign) AS sign
      FROM (SELECT * FROM new UNION ALL SELECT stem, sign, unnest(postings) FROM absorbed) either GROUP BY 1, 2) net
WHERE sign <> 0 GROUP BY stem, sign ORDER BY stem;

-- name: finish
UPDATE senses.search_index SET ready = true WHERE id = {index} RETURNING passages;

-- name: size
SELECT id, passages FROM senses.search_index WHERE job = %s;

-- name: searchable
SELECT j.name FROM senses.search_index i JOIN senses.job j ON j.id = i.job
WHERE i.ready AND j.name IS NOT NULL ORDER BY j.created_at;

-- name: index_vectors
CREATE INDEX IF NOT EXISTS {name} ON {passage} USING ivfflat (embedding {pgvector}.halfvec_ip_ops) WITH (lists = {lists});

-- name: vacuum
VACUUM (ANALYZE) {passage}, {posting};

-- name: remove
DELETE FROM senses.search_index WHERE job = senses._job_id(%s);

-- name: search
SELECT * FROM senses.search_documents(%s, %s, %s, %s, %s::jsonb, %s);

-- name: search_in_sql_alone
SELECT document FROM senses.search_documents(%s, %s, %s);

-- name: document_names
SELECT name FROM senses.documents WHERE job = %s;

-- name: baselines
-- The best documents, each by its best passage: by BM25, by the encoder, and by the two together,
-- each standardised over all passages and the encoder weighted 1.5. This reads every passage.
-- It has no joins, which the planner might misjudge.
WITH scored AS MATERIALIZED (
    SELECT max(document) AS document, sum(words) AS words, sum(vector) AS vector
    FROM senses._search_index(senses._job_named(%(job)s)) i, LATERAL (
        SELECT id, document, 0 AS words, senses._cosine(embedding, %(embedding)s) AS vector
        FROM senses.search_passage WHERE index = i.id
        UNION ALL
        SELECT id, NULL, score, 0 FROM senses._by_words(i, senses._stems(%(query)s), i.passages, NULL, i.passages)
        OFFSET 0) either
    GROUP BY either.id
), spread AS (
    SELECT greatest(stddev_pop(words::float8), 1) AS words, greatest(stddev_pop(vector), 1e-9) AS vector FROM scored
), best AS (
    SELECT document, max(s.words) AS words, max(s.vector) AS vector,
           max(s.words / spread.words + 1.5 * s.vector / spread.vector) AS together
    FROM scored s, spread GROUP BY document
)
SELECT ARRAY(SELECT (SELECT name FROM senses.document WHERE shelf = j.shelf AND job = j.id AND id = wanted)
             FROM unnest(ranking.documents) WITH ORDINALITY listed (wanted, place) ORDER BY place)
FROM senses._job_named(%(job)s) j, (VALUES
    (1, ARRAY(SELECT document FROM best WHERE words > 0 ORDER BY words DESC, document LIMIT %(k)s)),
    (2, ARRAY(SELECT document FROM best ORDER BY vector DESC, document LIMIT %(k)s)),
    (3, ARRAY(SELECT document FROM best ORDER BY together DESC, document LIMIT %(k)s))) ranking (number, documents)
ORDER BY number;
