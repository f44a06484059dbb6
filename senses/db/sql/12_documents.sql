-- Finding a job's documents, by their senses or by their likeness to another.

-- A term's part of a document's BM25, with k1 = 1.2 and b = 0.75. `size` is relative to the mean.
CREATE OR REPLACE FUNCTION senses._term_score(rarity float8, weight float8, size float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT rarity * weight * 2.2 / (weight + 0.3 + 0.9 * size)
$$;

-- The k best documents by BM25, among a few others. A term is an array of synsets, written as text.
-- A common term's uses are at first only counted. As no confidence is above 1, that bounds each score,
-- and confidences are then read only from the documents whose bound could put them among the best.
CREATE OR REPLACE FUNCTION senses._contenders(
    jobs integer[], terms text[], k integer, match_all boolean, min_confidence float8, filter jsonb)
RETURNS TABLE (job integer, document integer, job_name text, name text, score float8, hits bigint, surest bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    compiled jsonpath := senses._filter(filter);
    one record;
    term integer;
    bits varbit[];
    seen bigint := 0;
    lowest float8;  -- of the first k scores
BEGIN
    FOR one IN
        SELECT m.job, m.shelf, m.document, m.job_name, d.name, d.size, sum(m.hits)::bigint AS hits, max(m.surest) AS surest,
               sum(senses._term_score(rarity, coalesce(weight, m.hits), size)) AS bound,
               coalesce(sum(senses._term_score(rarity, weight, size)), 0) AS known,
               array_agg(m.term::integer) FILTER (WHERE weight IS NULL) AS unread,
               array_agg(rarity) FILTER (WHERE weight IS NULL) AS rarities
        FROM (SELECT j.id AS job, j.shelf, j.name AS job_name, t.term, u.*,
                     j.words::float8 / nullif(j.documents, 0) AS mean_words,
                     ln((j.documents + 1) / (spread + 0.5::float8)) AS rarity
              FROM senses.job j, unnest(terms) WITH ORDINALITY t (ids, term),
                   LATERAL (SELECT *, count(*) OVER () AS spread FROM senses._uses_by_document(
                                j, ids::integer[], min_confidence, k < j.documents / 50)) u
              WHERE j.id = ANY (jobs) AND j.name IS NOT NULL) m,
             LATERAL (SELECT name, metadata, words / mean_words AS size FROM senses.document
                      WHERE shelf = m.shelf AND job = m.job AND id = m.document OFFSET 0) d
        WHERE senses._matches(d.name, d.metadata, filter, compiled)
        GROUP BY 1, 2, 3, 4, 5, 6 HAVING NOT match_all OR count(*) = cardinality(terms) ORDER BY bound DESC
    LOOP
        seen := seen + 1;
        EXIT WHEN seen > k AND (lowest IS NULL OR one.bound < lowest - 1e-9);
        score := one.known;
        surest := one.surest;
        FOR place IN 1..coalesce(cardinality(one.unread), 0) LOOP
            term := one.unread[place];
            IF bits[term] IS NULL THEN
                bits[term] := senses._synset_bits(terms[term]::integer[])::varbit;
            END IF;
            SELECT score + senses._term_score(one.rarities[place], sum(sureness >> 32) / 1000::float8, one.size),
                   greatest(surest, max(sureness)) INTO score, surest
            FROM (SELECT start_char, unnest(synsets) AS id, unnest(details) AS detail FROM senses.passage
                  WHERE shelf = one.shelf AND job = one.job AND document = one.document) u,
                 senses._annotation(u.detail) a,
                 LATERAL (SELECT senses._sureness(a.confidence, u.start_char + a.start) AS sureness) s
            WHERE get_bit((SELECT bits[term]), u.id) = 1;
        END LOOP;
        lowest := CASE WHEN seen <= k THEN least(lowest, score) ELSE lowest END;
        job := one.job;
        document := one.document;
        job_name := one.job_name;
        name := one.name;
        hits := one.hits;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION senses.find_documents(
    synsets text[], job text DEFAULT NULL, k integer DEFAULT 10, match_all boolean DEFAULT false,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, below boolean DEFAULT true,
    lang text DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8, hits bigint, snippet text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 SET jit = off AS $$
    WITH ranked AS (
        SELECT * FROM senses._contenders(
            senses._jobs($2), ARRAY(SELECT DISTINCT senses._families(name, lang, below)::text FROM unnest(synsets) name),
            k, match_all, min_confidence, $6)
        ORDER BY score DESC, job_name COLLATE "C", name COLLATE "C" LIMIT k
    )
    -- The snippet lies around the surest use, and leaves out the words that its ends cut through.
    SELECT job_name, name, score, hits, btrim(regexp_replace(regexp_replace(
        line, CASE WHEN place > 60 THEN '^\S{0,30} ' ELSE '^' END, ''),
        CASE WHEN length(line) = least(place, 60) + 80 THEN ' \S{0,30}$' ELSE '$' END, ''))
    FROM ranked, CAST(2147483647 - (surest & 4294967295) AS integer) place,
         senses._excerpt(job, document, greatest(place - 60, 0), place + 80) line
    ORDER BY score DESC, job_name COLLATE "C", name COLLATE "C"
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
