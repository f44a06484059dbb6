-- Two jobs, or two parts of one, side by side.

CREATE OR REPLACE FUNCTION senses.compare(
    job_a text, job_b text DEFAULT NULL, by text DEFAULT 'synset', under text DEFAULT NULL, word text DEFAULT NULL,
    min_confidence float8 DEFAULT 0, metadata_a jsonb DEFAULT NULL, metadata_b jsonb DEFAULT NULL)
RETURNS TABLE (item text, count_a bigint, count_b bigint, per_million_a float8, per_million_b float8,
    log_likelihood float8)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off AS $$
    WITH pair AS MATERIALIZED (
        SELECT a, b, a.id = b.id AS same_job, greatest(senses._chosen_words(a, metadata_a), 1)::float8 AS words_a,
               greatest(senses._chosen_words(b, metadata_b), 1)::float8 AS words_b, senses._synset_id(under) AS top
        FROM senses._job_named(job_a) a, senses._job_named(coalesce(job_b, job_a)) b
        WHERE CASE WHEN by IN ('synset', 'ancestor', 'lexname') THEN true
                   ELSE senses._invalid('compare by synset, ancestor or lexname') END
          AND CASE WHEN num_nonnulls(job_b, metadata_a, metadata_b) > 0 THEN true
                   ELSE senses._invalid('compare needs a second job, or a filter on metadata for each side') END
    ), counted AS (
        SELECT c.synset, c.a, c.b * same_job::integer AS b
        FROM pair, senses._chosen_counts(pair.a, metadata_a, CASE WHEN same_job THEN metadata_b ELSE metadata_a END,
                                         min_confidence) c WHERE word IS NULL
        UNION ALL
        SELECT c.synset, 0, c.b FROM pair, senses._chosen_counts(pair.b, metadata_b, metadata_b, min_confidence) c
        WHERE word IS NULL AND NOT same_job
        UNION ALL
        SELECT u.synset, 1, 0 FROM pair, senses._word_uses((pair.a).id, word, min_confidence, metadata_a) u
        UNION ALL
        SELECT u.synset, 0, 1 FROM pair, senses._word_uses((pair.b).id, word, min_confidence, metadata_b) u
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
COMMENT ON FUNCTION senses.compare(text, text, text, text, text, float8, jsonb, jsonb) IS
    'Two jobs, or the documents that two filters on metadata choose, side by side: by synset, ancestor or '
    'lexname, the most telling difference first; perhaps only under a synset, or for one word''s senses.';
