-- Jobs and what they stored. A job without a name is being redone or removed, and no view shows it.
-- A condition on `shelf` adds no meaning to one on `job`, but spares a look into the other partitions.

CREATE OR REPLACE VIEW senses.jobs AS
SELECT name, settings ->> 'method' AS method,
       CASE WHEN w.job IS NOT NULL THEN w.state
            WHEN finished_at IS NOT NULL THEN 'finished'
            WHEN EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                         WHERE locktype = 'advisory' AND classid = x'53454E53'::integer AND objid = job.id
                           AND objsubid = 2 AND datname = current_database()) THEN 'running'
            ELSE 'interrupted' END AS state,
       documents, words, annotations, (SELECT count(*) FROM senses.failure f WHERE f.job = job.id) AS failures,
       settings, corpus, created_at, finished_at, w.follows, w.pending, w.lag
FROM senses.job LEFT JOIN senses._following w ON w.job = job.id WHERE name IS NOT NULL;
COMMENT ON VIEW senses.jobs IS
    'A row a job. state is running, interrupted or finished; the counts are of what is committed. A job that '
    'follows a table is following or paused, with some changes pending, of which the oldest is lag seconds old.';

CREATE OR REPLACE VIEW senses.failures AS
SELECT j.name AS job, f.file, f.line, f.cause FROM senses.failure f JOIN senses.job j ON j.id = f.job
WHERE j.name IS NOT NULL;
COMMENT ON VIEW senses.failures IS 'The files and records that the latest run of a job could not read.';

CREATE OR REPLACE VIEW senses.documents AS
SELECT j.name AS job, d.name,
       (SELECT coalesce(string_agg(p.text, '' ORDER BY p.start_char), '')
        FROM senses.passage p WHERE p.shelf = d.shelf AND p.job = d.job AND p.document = d.id) AS text,
       d.metadata, d.words, d.annotations, d.file
FROM senses.document d JOIN senses.job j ON j.shelf = d.shelf AND j.id = d.job WHERE j.name IS NOT NULL;
COMMENT ON VIEW senses.documents IS 'A row a document, with its text as it was annotated.';

-- What a synset counts for in a document's vector. A common one says little about the topic.
-- Python reads these weights when it sums a long document's vector.
CREATE OR REPLACE FUNCTION senses._topic_weight(synset integer) RETURNS float8
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT 1 / (1 + sum(tag_count) / 30::float8) FROM senses.sense WHERE synset = $1
$$;

-- The vector of a document that is too short to store one.
CREATE OR REPLACE FUNCTION senses._document_vector(job integer, document integer) RETURNS pgvector.halfvec
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10000 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    home integer := (SELECT shelf FROM senses.job WHERE id = $1);
BEGIN
    RETURN (SELECT pgvector.l2_normalize(pgvector.sum(senses._scaled(v.embedding, weight)))
            FROM senses.passage p, unnest(p.synsets) used, senses._topic_weight(used) weight,
                 LATERAL (SELECT embedding FROM senses.synset_vector_1 WHERE id = used OFFSET 0) v
            WHERE p.shelf = home AND p.job = $1 AND p.document = $2);
END $$;

CREATE OR REPLACE VIEW senses.document_vectors AS
SELECT j.name AS job, d.name AS document,
       coalesce(d.embedding, senses._document_vector(d.job, d.id))::pgvector.halfvec(384) AS embedding
FROM senses.document d JOIN senses.job j ON j.shelf = d.shelf AND j.id = d.job
WHERE d.signs IS NOT NULL AND j.name IS NOT NULL;
COMMENT ON VIEW senses.document_vectors IS
    'The mean of each document''s senses, in the space of the default model.';

-- The bit fields of a passage's detail. This is their one definition: annotations/layout.py reads each
-- field's shift and mask from these two functions. Bit 63 is free.
CREATE OR REPLACE FUNCTION senses._annotation(detail bigint)
RETURNS TABLE (start integer, length integer, token integer, sentence integer, member integer,
    confidence float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1 AS $$
    SELECT (detail >> 0 & 2047)::integer AS start,
           (detail >> 11 & 1023)::integer AS length,
           (detail >> 21 & 2047)::integer AS token,
           (detail >> 32 & 2047)::integer AS sentence,
           (detail >> 43 & 255)::integer AS member,
           nullif(detail >> 51 & 1023, 1023) / 1000::float8 AS confidence
$$;

CREATE OR REPLACE FUNCTION senses._origin(detail bigint) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE detail >> 61 & 3 WHEN 0 THEN 'method' WHEN 1 THEN 'pin' ELSE 'correction' END AS origin
$$;

-- Two views have the same columns, and differ in how they get to an annotation. The planner has no
-- statistics across jobs, so OFFSET 0 holds it to the way through GIN, and + 0 keeps it off the key.
DO $$
DECLARE
    view text;
    name text;
    route text;
BEGIN
    FOR view, name, route IN VALUES
        ('annotations', 's.synset_name',
         'JOIN senses.document d ON d.shelf = j.shelf AND d.job = j.id
          JOIN senses.passage p ON p.shelf = d.shelf AND p.job = d.job AND p.document = d.id
          CROSS JOIN LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found'),
        ('occurrences', 'y.name',
         'CROSS JOIN senses.synset y
          CROSS JOIN LATERAL (SELECT * FROM senses.passage
                              WHERE shelf = j.shelf AND job + 0 = j.id AND synsets @> ARRAY[y.id] OFFSET 0) p
          CROSS JOIN LATERAL (SELECT name FROM senses.document
                              WHERE shelf = j.shelf AND job = j.id AND id = p.document OFFSET 0) d
          CROSS JOIN LATERAL (SELECT y.id, p.details[unnest(array_positions(p.synsets, y.id))] AS detail) found')
    LOOP
        EXECUTE format($view$
            CREATE OR REPLACE VIEW senses.%I AS
            SELECT j.name AS job, d.name AS document, p.sentence + a.sentence AS sentence,
                   p.token_index + a.token AS token_index, p.start_char + a.start AS start_char,
                   p.start_char + a.start + a.length AS end_char, substr(p.text, a.start + 1, a.length) AS word,
                   s.lemma, s.pos, %s AS synset, s.sense_key, a.confidence, senses._origin(found.detail) AS origin
            FROM senses.job j %s
            CROSS JOIN LATERAL senses._annotation(found.detail) a
            LEFT JOIN senses.sense s ON s.synset = found.id AND s.member = a.member
            WHERE j.name IS NOT NULL$view$, view, name, route);
    END LOOP;
END $$;
COMMENT ON VIEW senses.annotations IS
    'A row an annotated word; quick by job and document. Spans count code points from 0, end exclusive. '
    'origin is method, pin or correction.';
COMMENT ON VIEW senses.occurrences IS 'The rows of annotations; quick by synset.';

CREATE OR REPLACE VIEW senses._count_changes AS
SELECT job, synset, count FROM senses.sense_count
UNION ALL
SELECT job, synset, count FROM senses.sense_tally, unnest(synsets, counts) change (synset, count);

CREATE OR REPLACE VIEW senses._counts AS
SELECT job, synset, sum(count)::bigint AS count FROM senses._count_changes GROUP BY job, synset HAVING sum(count) > 0;

CREATE OR REPLACE VIEW senses.sense_counts AS
SELECT j.name AS job, y.name AS synset, c.count
FROM senses._counts c JOIN senses.job j ON j.id = c.job JOIN senses.synset y ON y.id = c.synset
WHERE j.name IS NOT NULL;
COMMENT ON VIEW senses.sense_counts IS 'How often a job chose each synset.';

-- Characters of a document. No row of `passage` is longer than 2,048.
CREATE OR REPLACE FUNCTION senses._stretch(job integer, document integer, first integer, after integer)
RETURNS text LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    home integer := (SELECT shelf FROM senses.job WHERE id = $1);
BEGIN
    RETURN (SELECT coalesce(string_agg(substring(p.text FROM first - p.start_char + 1 FOR after - first), ''
                                       ORDER BY p.start_char), '')
            FROM senses.passage p
            WHERE p.shelf = home AND p.job = $1 AND p.document = $2
              AND p.start_char > first - 2048 AND p.start_char < after);
END $$;

-- The same, on one line.
CREATE OR REPLACE FUNCTION senses._excerpt(job integer, document integer, first integer, after integer)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT translate(senses._stretch(job, document, first, after), E'\n\r\t', '   ')
$$;
