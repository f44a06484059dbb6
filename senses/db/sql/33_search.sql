-- Searching a job's documents. The weights in this file were chosen on the Cranfield collection.

-- Where a query points when it has no embedding: at the sum of its words' vectors, the rare ones
-- counting most. If WordNet has none of them, it points faintly at the passage that they fit best.
CREATE OR REPLACE FUNCTION senses._direction(index senses.search_index, forms text[], stems tsvector)
RETURNS pgvector.halfvec LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN coalesce(
        (SELECT pgvector.l2_normalize(pgvector.sum(senses._scaled(senses._meaning(1, form), weight)))
         FROM unnest(forms) form,
              LATERAL (SELECT coalesce(sum(senses._rarity(($1).passages, senses._spread($1, lexeme))), 1) AS weight
                       FROM unnest(senses._stems(form))) rarity
         HAVING count(*) > 0),
        (SELECT senses._scaled(p.embedding, 0.2) FROM senses.search_passage p
         WHERE p.index = ($1).id AND p.id = (SELECT id FROM senses._by_words($1, stems, 1, NULL, 1000))));
END $$;

-- Each document's best passage among the candidates, and how many candidates passed the filters.
-- A passage scores by its BM25, as a share of the best one's; by its cosine with the query; by its
-- cosine with the five best so far, which say more than a long query does; and by its senses.
CREATE OR REPLACE FUNCTION senses._ranked(
    job senses.job, index senses.search_index, stems tsvector, direction pgvector.halfvec,
    sought senses._query_sense[], depth bigint, allowed bigint[], filter jsonb, family integer[])
RETURNS TABLE (id bigint, document integer, score float8, passed bigint) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    telling senses._query_sense[] := ARRAY(SELECT s FROM unnest(sought) s WHERE senses._is_telling(s.weight));
    sensed bigint[] := ARRAY(SELECT senses._by_senses(index, telling, depth, allowed));
    candidates bigint[] := ARRAY(
        SELECT senses._by_vectors(index, direction, 2 * depth, allowed)
        UNION SELECT w.id FROM senses._by_words(index, stems, 2 * depth, allowed,
                                                CASE WHEN allowed IS NULL THEN 60 * depth ELSE index.passages END) w
        UNION SELECT unnest(sensed));
    asked text[] := tsvector_to_array(stems);
    weights float8[] := ARRAY(SELECT cardinality(positions) * senses._rarity(index.passages, senses._spread(index, lexeme))
                              FROM unnest(stems));
    mean_length float8 := greatest(index.length, 1)::float8 / greatest(index.passages, 1);
    feedback float8 := 2.5 * greatest(length(stems) - 1, 0) / (length(stems) + 1);
BEGIN
    RETURN QUERY
    WITH candidate AS MATERIALIZED (
        -- Weighting the query's stems, and then keeping the weighted ones, is the quick way to a few of many.
        SELECT p.id, p.document, p.start_char, p.end_char, p.embedding,
               (SELECT coalesce(sum(weights[array_position(asked, lexeme)] * senses._impact(
                           senses._posting(0, cardinality(positions), length(p.words)), mean_length)), 0)
                FROM unnest(ts_filter(setweight(p.words, 'A', asked), '{a}')) held (lexeme, positions, marks)) AS words
        FROM unnest(candidates) wanted,
             LATERAL (SELECT * FROM senses.search_passage s WHERE s.index = ($2).id AND s.id = wanted OFFSET 0) p
    ), first AS MATERIALIZED (
        SELECT *, words / greatest(max(words) OVER (), 1e-9) + 2 * pgvector.inner_product(embedding, direction) AS score
        FROM candidate
        WHERE (filter IS NULL AND family IS NULL)
           OR document IN (SELECT senses._passing($1, ARRAY(SELECT document FROM candidate), filter, family))
    ), best AS MATERIALIZED (
        SELECT pgvector.l2_normalize(pgvector.sum(senses._scaled(embedding, 1.0 / rank)))::pgvector.halfvec AS centre
        FROM (SELECT embedding, row_number() OVER (ORDER BY score DESC) AS rank
              FROM (SELECT embedding, score FROM first ORDER BY score DESC LIMIT 5) five) top
    ), second AS (
        SELECT id, document, start_char, end_char, id IN (SELECT unnest(sensed)) AS is_sensed,
               score + feedback * pgvector.inner_product(embedding, (SELECT centre FROM best)) AS score
        FROM first
    ), shortlist AS MATERIALIZED (  -- reading senses is the slow step, so a long document gets three tries
        SELECT row_number() OVER () AS passage, * FROM (
            SELECT * FROM (
                SELECT *, row_number() OVER (PARTITION BY document, is_sensed ORDER BY score DESC, start_char) AS try
                FROM second) tries
            WHERE try <= 3 ORDER BY is_sensed DESC, try, score DESC LIMIT depth + cardinality(sensed)) listed
    ), matched AS (  -- a word counts by its best sense, and less for each further use
        SELECT passage, 2 * sum(gain) AS gain FROM (
            SELECT passage, max(gain) AS gain FROM (
                SELECT m.passage, m.place, m.weight * sum(m.confidence) / (sum(m.confidence) + 0.5) AS gain
                FROM (SELECT array_agg(document) documents, array_agg(start_char) starts, array_agg(end_char) ends
                      FROM shortlist) s, senses._sense_matches($1, telling, documents, starts, ends) m
                WHERE cardinality(telling) > 0 GROUP BY m.passage, m.place, m.query_synset, m.weight) by_sense
            GROUP BY passage, place) by_word
        GROUP BY passage
    )
    SELECT DISTINCT ON (document) id, document, score + coalesce(gain, 0), (SELECT count(*) FROM first)
    FROM shortlist LEFT JOIN matched USING (passage) ORDER BY document, 3 DESC, start_char;
END $$;

-- Some passages' documents, with what matched.
CREATE OR REPLACE FUNCTION senses._explained(
    job senses.job, index integer, query text, sought senses._query_sense[], passages bigint[], scores float8[])
RETURNS TABLE (document text, score float8, snippet text, start_char integer, end_char integer, why text,
    words text[], matches jsonb, metadata jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    asked text[] := tsvector_to_array(senses._stems(query));
BEGIN
    RETURN QUERY
    WITH typed AS MATERIALIZED (
        SELECT word, min(place) AS place, tsvector_to_array(senses._stems(word)) AS stems
        FROM regexp_split_to_table(query, '[\s/;…–—-]+|,(?!\d)') WITH ORDINALITY chunk (text, place),
             btrim(text, '.,;:!?()[]{}<>"''“”‘’«»„') word GROUP BY word
    ), found AS MATERIALIZED (
        SELECT w.*, p.*, senses._stretch(($1).id, p.document, p.start_char, p.end_char) AS text
        FROM unnest(passages, scores) WITH ORDINALITY w (id, score, passage),
             LATERAL (SELECT document, start_char, end_char, tsvector_to_array(words) AS stems
                      FROM senses.search_passage s WHERE s.index = $2 AND s.id = w.id OFFSET 0) p
    ), match AS MATERIALIZED (
        SELECT passage, m.start_char, substr(f.text, m.start_char - f.start_char + 1, m.length) AS word, m.synset,
               (SELECT name FROM senses.synset WHERE id = m.query_synset) AS query_synset,
               CASE WHEN m.is_twin THEN 'related' WHEN m.synset = m.query_synset THEN 'same' ELSE 'below' END AS relation
        FROM (SELECT DISTINCT ON (passage, start_char) m.*
              FROM (SELECT array_agg(document) documents, array_agg(start_char) starts, array_agg(end_char) ends FROM found) f,
                   senses._sense_matches($1, sought, documents, starts, ends) m
              WHERE sought <> '{}' ORDER BY passage, start_char, is_twin, weight DESC) m
        JOIN found f USING (passage)
    ), listed AS (
        SELECT passage, jsonb_agg(jsonb_build_object(
                   'word', word, 'start_char', start_char, 'synset', (SELECT name FROM senses.synset WHERE id = synset),
                   'query_synset', query_synset, 'relation', relation) ORDER BY start_char) AS matches
        FROM match GROUP BY passage
    ), worded AS (  -- stemming is slow, so each word's reason is made once
        SELECT passage, array_agg(DISTINCT reason) AS reasons
        FROM (SELECT unnest(array_agg(passage)) AS passage,
                     format(CASE relation WHEN 'same' THEN '"%s" means %s' WHEN 'below' THEN '"%s" is below %s'
                                          ELSE '"%s" is below %s in a related sense' END,
                            regexp_replace(word, '\s+', ' ', 'g'), query_synset) AS reason
              FROM match GROUP BY word, query_synset, relation
              HAVING NOT tsvector_to_array(senses._stems(min(word))) <@ asked) each
        GROUP BY passage
    )
    SELECT d.name::text COLLATE "default", f.score, f.text, f.start_char, f.end_char,
           coalesce(nullif(array_to_string(
               ('has ' || (SELECT string_agg('"' || word || '"', ', ') FROM unnest(held.words) word))
               || reasons[:5], '; '), ''),
               'close in meaning'),
           held.words, coalesce(listed.matches, '[]'), d.metadata
    FROM found f LEFT JOIN listed USING (passage) LEFT JOIN worded USING (passage),
         LATERAL (SELECT name, metadata FROM senses.document
                  WHERE shelf = ($1).shelf AND job = ($1).id AND id = f.document OFFSET 0) d,
         LATERAL (SELECT ARRAY(SELECT word FROM typed WHERE stems <> '{}' AND stems <@ f.stems ORDER BY place) AS words
                  OFFSET 0) held
    ORDER BY f.score DESC, d.name;
END $$;

CREATE OR REPLACE FUNCTION senses._search_documents(
    query text, job_name text, k integer, embedding pgvector.halfvec, filter jsonb, under text)
RETURNS TABLE (document text, score float8, snippet text, start_char integer, end_char integer, why text,
    words text[], matches jsonb, metadata jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    job senses.job := senses._job_named(job_name);
    index senses.search_index := senses._search_index(job);
    stems tsvector := senses._stems(senses._short_text(query));
    family integer[] := senses._family(senses._synset_id(under), true);
    direction pgvector.halfvec := pgvector.l2_normalize(embedding);
    depth bigint := k::bigint + 30;
    is_filtered boolean := senses._filter(filter) IS NOT NULL OR family IS NOT NULL;
    forms text[];
    shares float8[];
    sought senses._query_sense[];
    allowed bigint[];
    best record;
BEGIN
    PERFORM senses._check_query(embedding, k, senses._model_named('default'));
    SELECT array_agg(form), array_agg(least(length(senses._stems(form))::float8 / greatest(length(stems), 1), 1))
    INTO forms, shares FROM (SELECT DISTINCT form FROM senses._content_words(query)) w;
    direction := coalesce(direction, senses._direction(index, forms, stems));
    IF direction IS NULL OR query IS NULL OR k = 0 THEN
        RETURN;
    END IF;
    sought := senses._senses_sought(job.id, forms, shares, direction, 10 * depth);
    -- The filters are first tried on the candidates. If they pass too few, candidates are drawn from
    -- the documents that they allow. If a few long documents hold them all, more are drawn.
    LOOP
        SELECT array_agg(id) AS ids, array_agg(r.score) AS scores, count(*) AS count, coalesce(max(passed), 0) AS passed
        INTO best
        FROM (SELECT * FROM senses._ranked(job, index, stems, direction, sought, depth, allowed,
                                           CASE WHEN is_filtered THEN filter END, CASE WHEN is_filtered THEN family END) r
              ORDER BY r.score DESC, r.document LIMIT k) r;
        EXIT WHEN 2 * depth >= coalesce(cardinality(allowed), index.passages);
        IF is_filtered AND best.passed < depth / 2 THEN
            allowed := senses._allowed(job, index.id, filter, family);
            is_filtered := false;
        ELSE
            EXIT WHEN best.count >= least(k, job.documents);
            depth := 4 * depth;
        END IF;
    END LOOP;
    RETURN QUERY SELECT * FROM senses._explained(job, index.id, query, sought, best.ids, best.scores);
END $$;

CREATE OR REPLACE FUNCTION senses.search_documents(
    query text, job text, k integer DEFAULT 10, embedding pgvector.halfvec DEFAULT NULL,
    metadata jsonb DEFAULT NULL, under text DEFAULT NULL)
RETURNS TABLE (job text, document text, score float8, snippet text, start_char integer, end_char integer, why text,
    words text[], matches jsonb, metadata jsonb)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT $2, * FROM senses._search_documents(query COLLATE "default", $2, k, embedding, $5, under)
$$;
COMMENT ON FUNCTION senses.search_documents IS
    'The k documents of an indexed job that best fit a query, by words, senses and vectors; each with its best '
    'passage and what matched. Perhaps only those whose metadata passes a filter, or which use a synset under '
    'an ancestor. embedding is the query''s vector; without it, that of its words is taken.';
