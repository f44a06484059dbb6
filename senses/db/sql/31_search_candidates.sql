-- The passages that may answer a query by its words, and by its vector; and the filters. Each way
-- gives its best `depth` passages and, if some are `allowed`, only those.
-- `(x IN (SELECT ...)) IS TRUE` makes the planner hash the list once, whatever it guesses of its size.

-- A stem's postings are stored best first, and only its best `budget`, or its best eighth, are read.
-- So a common word costs little, and the BM25 that this gives may be too low.
CREATE OR REPLACE FUNCTION senses._by_words(
    index senses.search_index, stems tsvector, depth bigint, allowed bigint[], budget bigint)
RETURNS TABLE (id bigint, score bigint) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET work_mem = '64MB' SET jit = off AS $$
DECLARE
    mean_length float8 := index.length::float8 / greatest(index.passages, 1);
BEGIN
    -- Scores are whole numbers, so that a posting and its undoing add up to exactly nothing.
    RETURN QUERY
    SELECT posting >> 20, sum((weight * senses._impact(posting, mean_length))::integer)
    FROM (SELECT p.weight, unnest(p.best) AS posting
          FROM (SELECT lexeme, cardinality(positions) AS uses, senses._spread($1, lexeme) AS spread
                FROM unnest(stems) OFFSET 0) term,
               LATERAL (SELECT senses._rarity(($1).passages, spread) * 100000 * uses * sign(count) AS weight,
                               postings[:ceil(abs(count) * least(greatest(budget::float8 / spread, 0.125), 1))] AS best
                        FROM senses.search_posting s
                        WHERE s.index = ($1).id AND stem = lexeme COLLATE "C" AND spread > 0 OFFSET 0) p) found
    WHERE allowed IS NULL OR posting >> 20 IN (SELECT unnest(allowed))
    GROUP BY 1 HAVING sum((weight * senses._impact(posting, mean_length))::integer) > 0 ORDER BY 2 DESC, 1 LIMIT depth;
END $$;

CREATE OR REPLACE FUNCTION senses._by_vectors(
    index senses.search_index, direction pgvector.halfvec, depth bigint, allowed bigint[])
RETURNS SETOF bigint LANGUAGE plpgsql STABLE PARALLEL SAFE
SET ivfflat.probes = 8 SET ivfflat.iterative_scan = relaxed_order SET enable_seqscan = off SET jit = off AS $$
BEGIN
    -- The allowed passages are compared one by one; + 0 keeps the planner off IVFFlat.
    RETURN QUERY EXECUTE format(
        'SELECT id FROM senses.search_passage_%s %s LIMIT $2', index.id,
        CASE WHEN allowed IS NULL THEN 'ORDER BY embedding OPERATOR(pgvector.<#>) $1'
             ELSE 'WHERE id = ANY ($3) ORDER BY (embedding OPERATOR(pgvector.<#>) $1) + 0' END)
    USING direction, depth, allowed;
END $$;

-- Those of some documents whose metadata passes a filter, and which use one of some synsets.
CREATE OR REPLACE FUNCTION senses._passing(job senses.job, documents integer[], filter jsonb, family integer[])
RETURNS SETOF integer LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    compiled jsonpath := senses._filter(filter);
BEGIN
    RETURN QUERY SELECT wanted FROM (SELECT DISTINCT unnest(documents) AS wanted) each
    WHERE CASE WHEN filter IS NULL OR (SELECT senses._matches(d.name, d.metadata, filter, compiled) FROM senses.document d
                                       WHERE d.shelf = ($1).shelf AND d.job = ($1).id AND d.id = wanted)
               THEN family IS NULL OR EXISTS (
                   SELECT FROM (SELECT unnest(synsets) AS id FROM senses.passage p
                                WHERE p.shelf = ($1).shelf AND p.job = ($1).id AND p.document = wanted) used
                   WHERE (used.id IN (SELECT unnest(family))) IS TRUE) END;
END $$;

-- The passages of all the job's documents that pass the same test.
CREATE OR REPLACE FUNCTION senses._allowed(job senses.job, index integer, filter jsonb, family integer[])
RETURNS bigint[] LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    documents integer[];
BEGIN
    IF filter IS NOT NULL THEN
        documents := ARRAY(SELECT id FROM senses._chosen(job, filter));
    END IF;
    IF family IS NOT NULL AND documents IS NULL THEN
        documents := ARRAY(SELECT DISTINCT document FROM senses._uses(ARRAY[job.id], family, 0));
    ELSIF family IS NOT NULL THEN
        documents := ARRAY(SELECT senses._passing(job, documents, NULL, family));
    END IF;
    RETURN ARRAY(SELECT id FROM senses.search_passage p WHERE p.index = $2 AND document = ANY (documents));
END $$;
