-- Finding a job's documents, by their senses or by their likeness to another.

CREATE OR REPLACE FUNCTION senses.find_documents(
    synsets text[], job text DEFAULT NULL, k integer DEFAULT 10, match_all boolean DEFAULT false,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, below boolean DEFAULT true,
    lang text DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8, hits bigint, snippet text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 SET jit = off AS $$
    WITH term AS MATERIALIZED (
        SELECT row_number() OVER () AS id, ids
        FROM (SELECT DISTINCT senses._families(name, lang, below) AS ids FROM unnest(synsets) name) meant
    ), matched AS (
        SELECT term.id AS term, u.*
        FROM term, senses._uses_by_document(senses._jobs($2), term.ids, min_confidence) u
    ), weighted AS (
        SELECT *, count(*) OVER (PARTITION BY job, term) AS spread FROM matched
    ), ranked AS (
        -- BM25, with k1 = 1.2 and b = 0.75.
        SELECT m.job, m.document, j.name AS job_name, d.name, sum(m.hits)::bigint AS hits,
               max(m.surest) AS surest,
               sum(ln(1 + (j.documents - m.spread + 0.5)::float8 / (m.spread + 0.5)) * m.weight * 2.2
                   / (m.weight + 0.3 + 0.9 * d.words::float8 * j.documents / j.words)) AS score
        FROM weighted m JOIN senses.job j ON j.id = m.job
        CROSS JOIN LATERAL (SELECT * FROM senses.document
                            WHERE shelf = j.shelf AND job = m.job AND id = m.document OFFSET 0) d
        WHERE senses._matches(d.name, d.metadata, $6, (SELECT senses._filter($6)))
        GROUP BY 1, 2, 3, 4 HAVING NOT match_all OR count(*) = (SELECT count(*) FROM term)
        ORDER BY score DESC, 3, 4 LIMIT k
    )
    -- The snippet lies around the surest use, and leaves out the words that its ends cut through.
    SELECT job_name, name, score, hits, btrim(regexp_replace(regexp_replace(
        line, CASE WHEN place > 60 THEN '^\S{0,30} ' ELSE '^' END, ''),
        CASE WHEN length(line) = least(place, 60) + 80 THEN ' \S{0,30}$' ELSE '$' END, ''))
    FROM ranked, CAST(2147483647 - (surest & 4294967295) AS integer) place,
         senses._excerpt(job, document, greatest(place - 60, 0), place + 80) line
    ORDER BY score DESC, job_name, name
$$;
COMMENT ON FUNCTION senses.find_documents(text[], text, integer, boolean, float8, jsonb, boolean, text) IS
    'Documents that use any or all of some synsets, or whatever lies below them, ranked by BM25. With '
    'lang, a word of that language stands for all its senses.';

CREATE OR REPLACE FUNCTION senses.find_documents(
    synset text, job text DEFAULT NULL, k integer DEFAULT 10,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, below boolean DEFAULT true,
    lang text DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8, hits bigint, snippet text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT * FROM senses.find_documents(ARRAY[synset], $2, k, false, min_confidence, metadata, below, lang)
$$;
COMMENT ON FUNCTION senses.find_documents(text, text, integer, float8, jsonb, boolean, text) IS
    'The same, for one synset.';

CREATE OR REPLACE FUNCTION senses._similar_documents(
    home integer, wanted text, k integer, searched integer, filter jsonb DEFAULT NULL)
RETURNS TABLE (name text, score float8) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET ivfflat.probes = 16 SET ivfflat.iterative_scan = relaxed_order SET enable_seqscan = off SET jit = off AS $$
DECLARE
    self record;
BEGIN
    SELECT d.id, d.signs, coalesce(d.embedding, senses._document_vector(home, d.id)) AS embedding INTO self
    FROM senses.document d
    WHERE d.shelf = (SELECT shelf FROM senses.job WHERE id = home) AND d.job = home AND d.name = wanted COLLATE "C";
    IF NOT FOUND THEN
        PERFORM senses._missing('document', wanted, NULL);
    ELSIF self.signs IS NOT NULL THEN
        -- The index holds the vectors' signs; its candidates are then ranked exactly.
        RETURN QUERY EXECUTE format(
            'SELECT name, senses._cosine(coalesce(embedding, senses._document_vector(job, id)), $1) FROM (
                 SELECT job, id, name, embedding FROM senses.document_%s d
                 WHERE job = %s AND signs IS NOT NULL AND %s
                 ORDER BY signs OPERATOR(pgvector.<~>) $5 LIMIT 100 + 10::bigint * $2) near
             WHERE (job, id) <> ($3, $4) ORDER BY 2 DESC, 1 LIMIT $2',
            (SELECT shelf FROM senses.job WHERE id = searched), searched, senses._matches_query(filter))
        USING self.embedding, k, home, self.id, self.signs;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses.similar_documents(
    job text, document text, k integer DEFAULT 10, other_job text DEFAULT NULL, metadata jsonb DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT coalesce(other_job, $1), near.*
    FROM senses._similar_documents(senses._job_id($1), $2, k, senses._job_id(coalesce(other_job, $1)), metadata) near
$$;
COMMENT ON FUNCTION senses.similar_documents IS
    'The k documents, of the same or of another job, whose senses are most like a document''s; perhaps only '
    'those whose metadata passes a filter.';
