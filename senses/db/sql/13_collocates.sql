-- The senses that share sentences with a synset, which is called the node.

-- The annotations in the node's sentences, the node's own included, counted by synset.
-- A sentence may run over several passages, so all passages of a document are tested.
CREATE OR REPLACE FUNCTION senses._nearby(job senses.job, node integer[], min_confidence float8, metadata jsonb)
RETURNS TABLE (synset integer, sentences bigint, uses bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000 SET jit = off SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        'WITH marked AS MATERIALIZED (
             SELECT document, range_agg(int4range(sentence, sentence + 1)) AS sentences FROM (%s) uses GROUP BY 1)
         SELECT id, count(*), sum(uses)::bigint
         FROM marked m, LATERAL (
             SELECT u.id, count(*) AS uses
             FROM (SELECT p.sentence, unnest(p.synsets) AS id, unnest(p.details) AS detail
                   FROM senses.passage_%s p, senses._annotation(p.details[cardinality(p.details)]) last
                   WHERE p.job = %s AND p.document = m.document
                     AND m.sentences && int4range(p.sentence, p.sentence + last.sentence + 1)) u,
                  senses._annotation(u.detail) a
             WHERE m.sentences @> u.sentence + a.sentence AND coalesce(a.confidence, 1) >= %L
             GROUP BY u.sentence + a.sentence, u.id) each_sentence
         GROUP BY id',
        senses._uses_query(job, node, min_confidence, false, NULL, metadata), job.shelf, job.id,
        coalesce(min_confidence, 0));
END $$;

-- A cell's part of Dunning's log-likelihood.
CREATE OR REPLACE FUNCTION senses._cell(observed float8, expected float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN observed > 0 THEN 2 * observed * ln(observed / expected) ELSE 0 END
$$;

CREATE OR REPLACE FUNCTION senses.collocates(
    synset text, job text, k integer DEFAULT NULL, below boolean DEFAULT false, measure text DEFAULT 'log_dice',
    min_count integer DEFAULT 1, pos text DEFAULT NULL, under text DEFAULT NULL, min_confidence float8 DEFAULT 0,
    metadata jsonb DEFAULT NULL)
RETURNS TABLE (synset text, count bigint, log_dice float8, log_likelihood float8, nearby bigint, expected float8,
    uses bigint)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off AS $$
    WITH asked AS MATERIALIZED (
        SELECT j AS job, senses._family(senses._synset_id($1), below) AS node, senses._pos_filter($7) AS class,
               senses._synset_id(under) AS top
        FROM senses._job_named($2) j
        WHERE senses._chosen_words(j, $10) >= 0
          AND CASE WHEN measure IN ('log_dice', 'log_likelihood', 'count') THEN true
                   ELSE senses._invalid('the measure is log_dice, log_likelihood or count') END
    ), counted AS MATERIALIZED (
        SELECT id, sum(sentences) AS sentences, sum(nearby) AS nearby, sum(uses) AS uses,
               id IN (SELECT unnest(node) FROM asked) AS is_node
        FROM asked, LATERAL (
            SELECT synset, sentences::float8, uses::float8, 0::float8 FROM senses._nearby(asked.job, node, min_confidence, $10)
            UNION ALL
            SELECT synset, 0, 0, a FROM senses._chosen_counts(asked.job, $10, $10, min_confidence)
        ) parts (id, sentences, nearby, uses)
        GROUP BY id
    ), total AS MATERIALIZED (
        -- All other annotations lie either in the node's sentences or outside them.
        SELECT sum(uses) FILTER (WHERE is_node) AS node, sum(nearby) FILTER (WHERE NOT is_node) AS inside,
               sum(uses - nearby) FILTER (WHERE NOT is_node) AS outside
        FROM counted
    ), scored AS (
        SELECT y.name, c.sentences, c.nearby, c.uses, rate * inside AS expected,
               14 + ln(2 * c.sentences / (total.node + c.uses)) / ln(2::float8) AS log_dice,  -- Rychlý 2008
               greatest(senses._cell(c.nearby, rate * inside) + senses._cell(inside - c.nearby, (1 - rate) * inside)
                        + senses._cell(c.uses - c.nearby, rate * outside)
                        + senses._cell(outside - c.uses + c.nearby, (1 - rate) * outside), 0) AS log_likelihood
        FROM asked, total, counted c, LATERAL (SELECT c.uses / (inside + outside) AS rate) pooled,
             LATERAL (SELECT * FROM senses.synset WHERE id = c.id OFFSET 0) y
        WHERE NOT c.is_node AND c.sentences >= greatest(min_count, 1)
          AND (class IS NULL OR class = senses._word_class(y.pos)) AND (top IS NULL OR top = ANY (y.ancestors) OR top = y.id)
    )
    SELECT name, sentences::bigint, log_dice, log_likelihood, nearby::bigint, expected, uses::bigint FROM scored
    ORDER BY CASE measure WHEN 'log_dice' THEN log_dice WHEN 'count' THEN sentences
                          ELSE log_likelihood * sign(nearby - expected) END DESC, sentences DESC, name
    LIMIT k
$$;
COMMENT ON FUNCTION senses.collocates IS
    'The synsets that share sentences with a synset, and perhaps with those below it, the strongest first. '
    'count is of sentences that have both; log_likelihood sets a collocate''s uses nearby against those elsewhere.';
