-- Two jobs side by side.

CREATE OR REPLACE FUNCTION senses.compare(
    job_a text, job_b text, by text DEFAULT 'synset', under text DEFAULT NULL, word text DEFAULT NULL,
    min_confidence float8 DEFAULT 0)
RETURNS TABLE (item text, count_a bigint, count_b bigint, per_million_a float8, per_million_b float8,
    log_likelihood float8)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off AS $$
    WITH pair AS MATERIALIZED (
        SELECT a.id AS a, b.id AS b, a.shelf AS shelf_a, b.shelf AS shelf_b, greatest(a.words, 1)::float8 AS words_a,
               greatest(b.words, 1)::float8 AS words_b, senses._synset_id(under) AS top
        FROM senses._job_id(job_a) i, senses._job_id(job_b) j, senses.job a, senses.job b
        WHERE a.id = i AND b.id = j
          AND CASE WHEN by IN ('synset', 'ancestor', 'lexname') THEN true
                   ELSE senses._invalid('compare by synset, ancestor or lexname') END
    ), counted AS (
        SELECT c.synset, CASE c.job WHEN a THEN c.count ELSE 0 END AS a, CASE c.job WHEN b THEN c.count ELSE 0 END AS b
        FROM pair, LATERAL (SELECT * FROM senses._count_changes WHERE job IN (a, b) OFFSET 0) c
        WHERE word IS NULL AND coalesce(min_confidence, 0) <= 0
        UNION ALL  -- the stored counts know no confidence
        SELECT u.id, (u.job = a)::integer, (u.job = b)::integer
        FROM pair, LATERAL (SELECT job, unnest(synsets) AS id, unnest(details) AS detail FROM senses.passage
                            WHERE shelf IN (shelf_a, shelf_b) AND job IN (a, b)) u, senses._annotation(u.detail) fields
        WHERE word IS NULL AND min_confidence > 0 AND coalesce(fields.confidence, 1) >= min_confidence
        UNION ALL
        SELECT s.id, (u.job = a)::integer, (u.job = b)::integer
        FROM pair, senses._form(word) form, senses._senses(form) s
        JOIN senses.sense own ON own.sense_key = s.sense_key COLLATE "C",
        senses._uses(ARRAY[a, b], ARRAY[s.id], min_confidence) u
        WHERE u.member = own.member
    ), used AS NOT MATERIALIZED (
        SELECT y.name, y.lexname, y.ancestors, c.a, c.b
        FROM pair, (SELECT synset, sum(a::float8) AS a, sum(b::float8) AS b FROM counted GROUP BY 1 ORDER BY 1) c
        JOIN senses.synset y ON y.id = c.synset
        WHERE c.a + c.b > 0 AND (top IS NULL OR top = ANY (y.ancestors))
    ), summed (item, a, b) AS (
        SELECT name, a, b FROM used WHERE by = 'synset' OR by = 'ancestor' AND ancestors = '{}'
        UNION ALL
        SELECT lexname, sum(a), sum(b) FROM used WHERE by = 'lexname' GROUP BY 1
        UNION ALL
        SELECT y.name, up.a, up.b
        FROM pair, (SELECT id, sum(a) AS a, sum(b) AS b
                    FROM (SELECT unnest(ancestors) AS id, a, b FROM used) spread GROUP BY 1 ORDER BY 1) up
        JOIN senses.synset y USING (id)
        WHERE by = 'ancestor' AND (top IS NULL OR top = ANY (y.ancestors))
    )
    -- Rayson and Garside's log-likelihood.
    SELECT item, s.a::bigint, s.b::bigint, s.a * 1e6 / words_a, s.b * 1e6 / words_b,
           greatest(2 * (s.a * ln(greatest(s.a, 1) / (rate * words_a))
                       + s.b * ln(greatest(s.b, 1) / (rate * words_b))), 0)
    FROM pair, summed s, LATERAL (SELECT (s.a + s.b) / (words_a + words_b) AS rate) pooled
    ORDER BY 6 DESC, 1
$$;
COMMENT ON FUNCTION senses.compare IS
    'Two jobs side by side, by synset, ancestor or lexname, the most telling difference first; perhaps only '
    'under a synset, or for one word''s senses.';
