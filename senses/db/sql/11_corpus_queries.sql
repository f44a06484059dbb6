-- Questions about a job's annotations.

-- A synset and, if asked, whatever lies below it.
CREATE OR REPLACE FUNCTION senses._family(synset integer, below boolean) RETURNS integer[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT $1 || ARRAY(SELECT id FROM senses.synset WHERE below AND ancestors @> ARRAY[$1] AND id <> $1)
$$;

-- Where a job uses some synsets, as SQL over one partition. GIN serves unless the job is still to be
-- indexed, or the synsets are everywhere; then one scan does. `first` asks for the first rows only.
CREATE OR REPLACE FUNCTION senses._uses_query(
    job integer, wanted integer[], min_confidence float8, first bigint DEFAULT NULL)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used integer[];
    uses float8;
    total float8 := (SELECT annotations FROM senses.job WHERE id = $1);
    indexed boolean := to_regclass(format('senses.passage_%s_by_synset', job)) IS NOT NULL;
    route text;
BEGIN
    SELECT coalesce(array_agg(c.synset), '{}'), coalesce(sum(c.count), 0) INTO used, uses
    FROM senses._counts c WHERE c.job = $1 AND c.synset = ANY (wanted);
    route := CASE
        WHEN uses = 0 THEN '%1$s p, unnest(p.details) found (detail) WHERE false'
        -- Walking the key tests some 300 annotations in the time that GIN takes to fetch one use.
        WHEN cardinality(used) = 1 AND (NOT indexed OR first * total / uses < 300 * uses) THEN
            '%1$s p, LATERAL (SELECT p.details[unnest(array_positions(p.synsets, %3$s))] AS detail) found
             WHERE %3$s = ANY (p.synsets)'
        WHEN NOT indexed OR uses > total / 8 OR first * total / uses < 5 * uses THEN
            '%1$s p, LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found
             WHERE found.id = ANY (%2$L::integer[])'
        ELSE 'unnest(%2$L::integer[]) id, LATERAL (SELECT * FROM %1$s WHERE synsets @> ARRAY[id] OFFSET 0) p,
              LATERAL (SELECT p.details[unnest(array_positions(p.synsets, id))] AS detail) found WHERE true' END;
    RETURN format(
        'SELECT %s, u.document, u.passage + a.start, u.passage + a.start + a.length, a.member, a.confidence
         FROM (SELECT p.document, p.start_char AS passage, found.detail FROM %s) u, senses._annotation(u.detail) a
         WHERE coalesce(a.confidence, 1) >= %L %s',
        job, format(route, 'senses.passage_' || job, used, used[1]), coalesce(min_confidence, 0),
        'ORDER BY u.document, u.passage, a.start LIMIT ' || first);
END $$;

CREATE OR REPLACE FUNCTION senses._uses(
    jobs integer[], wanted integer[], min_confidence float8, first bigint DEFAULT NULL)
RETURNS TABLE (job integer, document integer, start_char integer, end_char integer, member integer,
    confidence float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET enable_seqscan = off AS $$
DECLARE
    one integer;
    found_rows bigint;
BEGIN
    FOREACH one IN ARRAY jobs LOOP
        RETURN QUERY EXECUTE senses._uses_query(one, wanted, min_confidence, first);
        GET DIAGNOSTICS found_rows = ROW_COUNT;
        first := first - found_rows;
        EXIT WHEN first = 0;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION senses.concordance(
    synset text, job text DEFAULT NULL, k integer DEFAULT 20, skip integer DEFAULT 0, width integer DEFAULT 40,
    min_confidence float8 DEFAULT 0, seed integer DEFAULT NULL, below boolean DEFAULT false)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, before text, word text,
    after text, confidence float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT (SELECT name FROM senses.job WHERE id = u.job),
           (SELECT name FROM senses.document d WHERE d.job = u.job AND d.id = u.document), u.start_char,
           u.end_char,
           left(line, lead), substr(line, lead + 1, u.end_char - u.start_char),
           substr(line, lead + 1 + u.end_char - u.start_char), u.confidence
    FROM (SELECT * FROM senses._uses(senses._jobs($2), senses._family(senses._synset_id($1), below),
                                     min_confidence, CASE WHEN seed IS NULL THEN k::bigint + skip END)
          ORDER BY hashint8extended((document::bigint << 32) + start_char, seed), job, document, start_char
          LIMIT k OFFSET skip) u,
         least(u.start_char, greatest(width, 0)) lead,
         senses._excerpt(u.job, u.document, u.start_char - lead, u.end_char + greatest(width, 0)) line
$$;
COMMENT ON FUNCTION senses.concordance IS
    'Uses of a synset, and perhaps of those below it, in context: a page in the corpus''s order or, with a seed, of a random order.';

CREATE OR REPLACE FUNCTION senses.find_documents(
    synsets text[], job text DEFAULT NULL, k integer DEFAULT 10, match_all boolean DEFAULT false,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, below boolean DEFAULT true)
RETURNS TABLE (job text, document text, score float8, hits bigint, snippet text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 SET jit = off AS $$
    WITH term AS MATERIALIZED (
        SELECT DISTINCT senses._synset_id(name) AS id FROM unnest(synsets) name
    ), matched AS (
        -- The surest use, packed as confidence and place, gives the snippet.
        SELECT u.job, term.id AS term, u.document, count(*) AS hits, sum(coalesce(u.confidence, 1)) AS weight,
               max(((coalesce(u.confidence, 1) * 1000)::bigint << 32) + (2147483647 - u.start_char)) AS surest
        FROM term, senses._uses(senses._jobs($2), senses._family(term.id, below), min_confidence) u
        GROUP BY 1, 2, 3
    ), weighted AS (
        SELECT *, count(*) OVER (PARTITION BY job, term) AS spread FROM matched
    ), ranked AS (
        -- BM25, with k1 = 1.2 and b = 0.75.
        SELECT m.job, m.document, j.name AS job_name, d.name, sum(m.hits)::bigint AS hits,
               max(m.surest) AS surest,
               sum(ln(1 + (j.documents - m.spread + 0.5)::float8 / (m.spread + 0.5)) * m.weight * 2.2
                   / (m.weight + 0.3 + 0.9 * d.words::float8 * j.documents / j.words)) AS score
        FROM weighted m JOIN senses.job j ON j.id = m.job
        CROSS JOIN LATERAL (SELECT * FROM senses.document WHERE job = m.job AND id = m.document OFFSET 0) d
        WHERE $6 IS NULL OR d.metadata @> $6
        GROUP BY 1, 2, 3, 4 HAVING NOT match_all OR count(*) = (SELECT count(*) FROM term)
        ORDER BY score DESC, 3, 4 LIMIT k
    )
    -- The snippet leaves out the words that its ends cut through.
    SELECT job_name, name, score, hits, btrim(regexp_replace(regexp_replace(
        line, CASE WHEN place > 60 THEN '^\S{0,30} ' ELSE '^' END, ''),
        CASE WHEN length(line) = least(place, 60) + 80 THEN ' \S{0,30}$' ELSE '$' END, ''))
    FROM ranked, CAST(2147483647 - (surest & 4294967295) AS integer) place,
         senses._excerpt(job, document, greatest(place - 60, 0), place + 80) line
    ORDER BY score DESC, job_name, name
$$;
COMMENT ON FUNCTION senses.find_documents(text[], text, integer, boolean, float8, jsonb, boolean) IS
    'Documents that use any or all of some synsets, or whatever lies below them, ranked by BM25.';

CREATE OR REPLACE FUNCTION senses.find_documents(
    synset text, job text DEFAULT NULL, k integer DEFAULT 10,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, below boolean DEFAULT true)
RETURNS TABLE (job text, document text, score float8, hits bigint, snippet text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT * FROM senses.find_documents(ARRAY[synset], $2, k, false, min_confidence, metadata, below)
$$;
COMMENT ON FUNCTION senses.find_documents(text, text, integer, float8, jsonb, boolean) IS
    'The same, for one synset.';

CREATE OR REPLACE FUNCTION senses._similar_documents(home integer, wanted text, k integer, searched integer)
RETURNS TABLE (name text, score float8) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET ivfflat.probes = 16 SET ivfflat.iterative_scan = relaxed_order SET enable_seqscan = off SET jit = off AS $$
DECLARE
    self record;
BEGIN
    SELECT d.id, d.signs, coalesce(d.embedding, senses._document_vector(home, d.id)) AS embedding INTO self
    FROM senses.document d WHERE d.job = home AND d.name = wanted COLLATE "C";
    IF NOT FOUND THEN
        PERFORM senses._missing('document', wanted, NULL);
    ELSIF self.signs IS NOT NULL THEN
        -- The index holds the vectors' signs; its candidates are then ranked exactly.
        RETURN QUERY EXECUTE format(
            'SELECT name, senses._cosine(coalesce(embedding, senses._document_vector(job, id)), $1) FROM (
                 SELECT job, id, name, embedding FROM senses.document_%s WHERE signs IS NOT NULL
                 ORDER BY signs OPERATOR(pgvector.<~>) $5 LIMIT 100 + 10::bigint * $2) near
             WHERE (job, id) <> ($3, $4) ORDER BY 2 DESC, 1 LIMIT $2', searched)
        USING self.embedding, k, home, self.id, self.signs;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses.similar_documents(
    job text, document text, k integer DEFAULT 10, other_job text DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT coalesce(other_job, $1), near.*
    FROM senses._similar_documents(senses._job_id($1), $2, k, senses._job_id(coalesce(other_job, $1))) near
$$;
COMMENT ON FUNCTION senses.similar_documents IS
    'The k documents, of the same or of another job, whose senses are most like a document''s.';

CREATE OR REPLACE FUNCTION senses.compare(
    job_a text, job_b text, by text DEFAULT 'synset', under text DEFAULT NULL, word text DEFAULT NULL)
RETURNS TABLE (item text, count_a bigint, count_b bigint, per_million_a float8, per_million_b float8,
    log_likelihood float8)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off AS $$
    WITH pair AS MATERIALIZED (
        SELECT a.id AS a, b.id AS b, greatest(a.words, 1)::float8 AS words_a,
               greatest(b.words, 1)::float8 AS words_b, senses._synset_id(under) AS top
        FROM senses._job_id(job_a) i, senses._job_id(job_b) j, senses.job a, senses.job b
        WHERE a.id = i AND b.id = j
          AND CASE WHEN by IN ('synset', 'ancestor', 'lexname') THEN true
                   ELSE senses._invalid('compare by synset, ancestor or lexname') END
    ), counted AS (
        SELECT c.* FROM pair, LATERAL (SELECT * FROM senses._counts WHERE job IN (a, b) OFFSET 0) c
        WHERE word IS NULL
        UNION ALL
        SELECT u.job, s.id, count(*)
        FROM pair, senses._form(word) form, senses._senses(form) s
        JOIN senses.sense own ON own.sense_key = s.sense_key COLLATE "C",
        senses._uses(ARRAY[a] || array_remove(ARRAY[b], a), ARRAY[s.id], 0) u
        WHERE u.member = own.member GROUP BY 1, 2
    ), summed AS (
        SELECT CASE by WHEN 'lexname' THEN y.lexname ELSE y.name END AS item,
               coalesce(sum(c.count) FILTER (WHERE c.job = pair.a), 0)::bigint AS a,
               coalesce(sum(c.count) FILTER (WHERE c.job = pair.b), 0)::bigint AS b
        FROM pair, counted c JOIN senses.synset x ON x.id = c.synset,
             unnest(CASE WHEN by = 'ancestor' AND x.pos IN ('n', 'v') THEN x.ancestors
             ELSE ARRAY[x.id] END) up (id)
        JOIN senses.synset y USING (id)
        WHERE top IS NULL OR top = ANY (y.ancestors)
        GROUP BY 1
    )
    -- Rayson and Garside's log-likelihood.
    SELECT item, s.a, s.b, s.a * 1e6 / words_a, s.b * 1e6 / words_b,
           greatest(2 * (s.a * ln(greatest(s.a, 1) / (rate * words_a)) + s.b * ln(greatest(s.b,
           1) / (rate * words_b))), 0)
    FROM pair, summed s, CAST((s.a + s.b) / (words_a + words_b) AS float8) rate
    ORDER BY 6 DESC, 1
$$;
COMMENT ON FUNCTION senses.compare IS
    'Two jobs side by side, by synset, ancestor or lexname, the most telling difference first; perhaps only under a synset, or for one word''s senses.';
