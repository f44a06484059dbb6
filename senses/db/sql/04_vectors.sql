-- Vector models, and nearest neighbours.

CREATE OR REPLACE VIEW senses.synset_vectors AS
SELECT synset, embedding::pgvector.halfvec(384) AS embedding FROM senses.synset_vector WHERE model = 1;
COMMENT ON VIEW senses.synset_vectors IS
    'The default model''s synsets. ORDER BY embedding <=> $1 LIMIT k uses HNSW.';

CREATE OR REPLACE VIEW senses.word_vectors AS
SELECT word, embedding::pgvector.halfvec(384) AS embedding, rank FROM senses.word_vector WHERE model = 1;
COMMENT ON VIEW senses.word_vectors IS 'The default model''s lemmas, ranked from the commonest.';

CREATE OR REPLACE VIEW senses.models AS
SELECT name, kind, dimensions, synsets, words, word_senses, origin, settings,
       'senses.synset_vectors' || suffix AS relation,
       CASE WHEN words > 0 THEN 'senses.word_vectors' || suffix END AS word_relation,
       CASE WHEN word_senses > 0 THEN 'senses.sense_vectors' || suffix END AS sense_relation,
       indexed_words, created_at
FROM senses.model, coalesce('_' || nullif(id, 1), '') suffix;
COMMENT ON VIEW senses.models IS 'A row a vector model, with the relations that hold its vectors.';

CREATE OR REPLACE FUNCTION senses._cosine(a pgvector.halfvec, b pgvector.halfvec) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 1 - nullif(pgvector.cosine_distance(a, b), 'NaN')
$$;

CREATE OR REPLACE FUNCTION senses._tanimoto(a pgvector.halfvec, b pgvector.halfvec) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pgvector.inner_product(a, b)
        / nullif(pgvector.inner_product(a, a) + pgvector.inner_product(b, b) - pgvector.inner_product(a, b), 0)
$$;

-- pgvector has no product of a vector and a number.
CREATE OR REPLACE FUNCTION senses._scaled(embedding pgvector.halfvec, factor float8) RETURNS pgvector.vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT embedding::pgvector.vector OPERATOR(pgvector.*)
        array_fill(CASE WHEN abs(factor) < 1e-6 THEN 0 ELSE factor END::real,
                   ARRAY[pgvector.vector_dims(embedding)])::pgvector.vector
$$;

CREATE OR REPLACE FUNCTION senses._synset_vector(model integer, synset text) RETURNS pgvector.halfvec
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT v.embedding FROM senses.synset_vector v WHERE v.model = $1 AND v.synset = $2 COLLATE "C");
END $$;

-- A word's own vector: as it is typed, else in lower case, else its commonest lemma's.
CREATE OR REPLACE FUNCTION senses._word_vector(model integer, word text) RETURNS pgvector.halfvec
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    spelling text COLLATE "C";
    result pgvector.halfvec;
BEGIN
    FOREACH spelling IN ARRAY
        ARRAY[word, replace(word, ' ', '_'), senses._spelled(word), initcap(senses._spelled(word))]
    LOOP
        SELECT v.embedding INTO result FROM senses.word_vector v WHERE v.model = $1 AND v.word = spelling;
        IF FOUND THEN
            RETURN result;
        END IF;
    END LOOP;
    RETURN (SELECT v.embedding
            FROM senses._form($2) form, senses._senses(form) s
            JOIN senses.word_vector v ON v.model = $1 AND v.word = s.lemma COLLATE "C"
            ORDER BY s.prior DESC, s.place LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION senses._check_query(query pgvector.halfvec, k integer, model senses.model)
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF k IS NULL OR k < 0 THEN
        PERFORM senses._invalid('k must be 0 or more');
    ELSIF pgvector.vector_dims(query) <> model.dimensions THEN
        PERFORM senses._invalid(format('the model "%s" has %s dimensions, not %s', model.name, model.dimensions,
            pgvector.vector_dims(query)));
    ELSIF pgvector.l2_norm(query) = 0 THEN
        PERFORM senses._invalid('a zero vector has no neighbours');
    END IF;
END $$;

-- The k rows nearest a query, but for some keys. `indexed` and `qualified` are SQL that gives `key`
-- and `embedding`. HNSW takes candidates from the first, and they must pass `filter`. Where too few
-- do, the second, of at most `size` rows, is scanned exactly. `stored` says that the query is likely
-- one of the indexed vectors.
CREATE OR REPLACE FUNCTION senses._search(
    indexed text, filter text, qualified text, size integer, excluded text[], query pgvector.halfvec, k integer,
    stored boolean)
RETURNS TABLE (key text, score float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET hnsw.ef_search = 50 SET hnsw.iterative_scan = relaxed_order SET enable_indexscan = on SET jit = off AS $$
DECLARE
    -- A narrow search can end in the wrong cluster, so it counts only if it finds the query itself.
    narrow CONSTANT integer := 50;
    wide CONSTANT integer := 250;
    candidates bigint := greatest(2::bigint * k, CASE WHEN stored THEN narrow ELSE wide END);
    closest float8;
    keys text[];
    scores float8[];
BEGIN
    IF query IS NULL THEN
        RETURN;
    END IF;
    -- A candidate costs as much as scanning some 20 rows. Only those of ef_search are sure to come in order.
    WHILE candidates <= least(size / 25, 2000) LOOP
        EXECUTE format(
            'SELECT array_agg(key), array_agg(1 - distance), min(closest) FROM (
                 SELECT * FROM (
                     SELECT *, min(distance) OVER (ROWS UNBOUNDED PRECEDING) AS closest FROM (
                         SELECT key, embedding::pgvector.halfvec(%s) OPERATOR(pgvector.<=>) $1 AS distance
                         FROM (%s) source ORDER BY 2 LIMIT $4) found) near
                 WHERE key <> ALL ($2) AND %s %s LIMIT $3) passed',
            pgvector.vector_dims(query), indexed, filter, CASE WHEN candidates > narrow THEN 'ORDER BY distance + 0' END)
        INTO keys, scores, closest USING query, excluded, k, candidates;
        IF cardinality(keys) = k AND (closest < 1e-4 OR candidates >= wide) THEN
            RETURN QUERY SELECT * FROM unnest(keys, scores) ORDER BY 2 DESC, 1;  -- the index rounds differently
            RETURN;
        END IF;
        candidates := candidates * 5;
    END LOOP;
    RETURN QUERY EXECUTE format(
        'SELECT key, senses._cosine(embedding, $1) FROM (%s) source WHERE key <> ALL ($2)
         ORDER BY 2 DESC, 1 LIMIT $3', qualified)
    USING query, excluded, k;
END $$;

-- A range of ids that has an HNSW index of its own and holds nine tenths of a synset's descendants, as
-- the artifacts and the persons do; and the descendants that lie outside it.
CREATE OR REPLACE FUNCTION senses._indexed_range(top integer, OUT low integer, OUT high integer, OUT others integer[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    below integer[] := (SELECT descendants FROM senses.synset WHERE id = top);
BEGIN
    SELECT bounds[1], bounds[2], below[:ahead] || below[through + 1:] INTO low, high, others
    FROM pg_index,
         CAST(regexp_match(pg_get_expr(indpred, indrelid), '^\(\(id >= (\d+)\) AND \(id <= (\d+)\)\)$') AS integer[]) bounds,
         width_bucket(bounds[1] - 1, below) ahead, width_bucket(bounds[2], below) through
    WHERE indrelid = to_regclass('senses.synset_vector_1') AND indpred IS NOT NULL
      AND through - ahead >= 0.9 * cardinality(below);
END $$;

CREATE OR REPLACE FUNCTION senses._nearest(
    query pgvector.halfvec, k integer, under text, model senses.model, pos text, excluded text[], stored boolean)
RETURNS TABLE (synset text, score float8) LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    every text := format('SELECT synset AS key, embedding FROM senses.synset_vector_%s', model.id);
    top integer := senses._synset_id(under);
    wanted text := senses._pos_filter(pos);
    filter text := 'true';
    qualified text := every || ' WHERE true';
    size integer := model.synsets;
    first_id integer;
    end_id integer;
    part record;
    within text;
    own_id integer;
BEGIN
    PERFORM senses._check_query(query, k, model);
    IF top IS NOT NULL THEN
        size := least(size, (SELECT cardinality(descendants) FROM senses.synset WHERE id = top));
        filter := format('(SELECT %s = ANY (ancestors[2:]) FROM senses.synset WHERE name = key)', top);
        qualified := qualified
            || format(' AND id = ANY ((SELECT descendants FROM senses.synset WHERE id = %s)::integer[])', top);
    END IF;
    IF wanted IS NOT NULL THEN
        SELECT class_bounds[i], class_bounds[i + 1], CASE WHEN own_digest IS NOT NULL THEN class_bounds[5] END
        INTO first_id, end_id, own_id FROM senses.wordnet, strpos('nvar', wanted) i;
        size := least(size, end_id - first_id);
        filter := filter || format($f$ AND senses._word_class(split_part(key, '.', -2)) = %L$f$, wanted);
        -- WordNet's ids go by word class. Those of lexicons follow them, in any order.
        qualified := qualified || format(' AND (id >= %s AND id < %s%s)', first_id, end_id,
            ' OR id >= ' || own_id || format($f$ AND split_part(synset, '.', -2) = %L$f$, wanted));
    END IF;
    -- In the index of all synsets, those below an ancestor lie far from a query that isn't one of them.
    IF top IS NOT NULL AND model.id = 1 AND size >= 6250 AND coalesce(wanted, 'n') = 'n' THEN
        part := senses._indexed_range(top);
        IF part.low IS NOT NULL AND NOT (stored AND EXISTS (
                SELECT FROM senses.synset WHERE name = excluded[1] COLLATE "C" AND id BETWEEN part.low AND part.high)) THEN
            within := format('id BETWEEN %s AND %s', part.low, part.high);
            RETURN QUERY
            SELECT * FROM senses._search(
                every || ' WHERE ' || within, filter, qualified || ' AND ' || within, size, excluded, query, k, false)
            UNION ALL
            SELECT * FROM senses._search(
                every, filter, every || format(' WHERE id = ANY ((SELECT %L::integer[])::integer[])', part.others),
                0, excluded, query, k, false)
            ORDER BY 2 DESC, 1 LIMIT k;
            RETURN;
        END IF;
    END IF;
    RETURN QUERY SELECT * FROM senses._search(every, filter, qualified, size, excluded, query, k, stored);
END $$;

CREATE OR REPLACE FUNCTION senses.nearest(
    embedding pgvector.halfvec, k integer DEFAULT 10, under text DEFAULT NULL, model text DEFAULT 'default',
    pos text DEFAULT NULL)
RETURNS TABLE (synset text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT * FROM senses._nearest(embedding, k, under, senses._model_named(model), pos, '{}', false)
$$;
COMMENT ON FUNCTION senses.nearest(pgvector.halfvec, integer, text, text, text) IS
    'The k synsets nearest a vector, by cosine.';

CREATE OR REPLACE FUNCTION senses._nearest_to(
    origin text, k integer, under text, model_name text, pos text, rerank text)
RETURNS TABLE (synset text, score float8) LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    model senses.model := senses._model_named(model_name);
    name text := (SELECT y.name FROM senses.synset y WHERE y.id = (SELECT senses._synset_id(origin)));
    query pgvector.halfvec := senses._synset_vector(model.id, name);
BEGIN
    IF query IS NULL AND name IS NOT NULL AND model.id IS NOT NULL THEN
        PERFORM senses._missing(format('vector in the model "%s"', model_name), name, NULL);
    ELSIF rerank IS NULL THEN
        RETURN QUERY SELECT * FROM senses._nearest(query, k, under, model, pos, ARRAY[name], true);
    ELSE
        RETURN QUERY SELECT near.synset, senses.similarity(name, near.synset, rerank, model_name)
        FROM senses._nearest(query, greatest(least(k, 200000) * 4, 40), under, model, pos, ARRAY[name], true) near
        ORDER BY 2 DESC NULLS LAST, near.score DESC LIMIT k;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses.nearest(
    synset text, k integer DEFAULT 10, under text DEFAULT NULL, model text DEFAULT 'default',
    pos text DEFAULT NULL, rerank text DEFAULT NULL)
RETURNS TABLE (synset text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT * FROM senses._nearest_to($1, k, under, model, pos, rerank)
$$;
COMMENT ON FUNCTION senses.nearest(text, integer, text, text, text, text) IS
    'The k other synsets nearest a synset, by cosine; perhaps only those under an ancestor or of a part '
    'of speech, or re-ranked by a measure.';

CREATE OR REPLACE FUNCTION senses._model_of_words(name text) RETURNS senses.model
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    model senses.model := senses._model_named(name);
BEGIN
    IF model.words = 0 THEN
        PERFORM senses._invalid(format('the model "%s" has vectors of senses, not of words; use nearest', name));
    END IF;
    RETURN model;
END $$;

CREATE OR REPLACE FUNCTION senses.nearest_words(word text, k integer DEFAULT 10, model text DEFAULT 'default')
RETURNS TABLE (word text, score float8) LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10 AS $$
    SELECT near.*
    FROM senses._model_of_words(model) m, senses._word_vector(m.id, $1) query, senses._check_query(query, k, m),
         format('SELECT word AS key, embedding FROM senses.word_vector_%s WHERE rank <= %s',
                m.id, m.indexed_words) source,
         senses._search(source, 'true', source, least(m.words, m.indexed_words), ARRAY[$1, senses._spelled($1)],
                        query, k, true) near
$$;
COMMENT ON FUNCTION senses.nearest_words IS 'The k words nearest a word, among the model''s indexed words.';

-- A synset's vector or, for a word, that of its commonest sense that has one; and that synset.
CREATE OR REPLACE FUNCTION senses._main_sense(
    given text, model senses.model, OUT synset text, OUT embedding pgvector.halfvec)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    SELECT v.synset, v.embedding INTO synset, embedding
    FROM senses._meanings(given) s JOIN senses.synset_vector v ON v.model = $2.id AND v.id = s.id
    ORDER BY s.prior DESC, s.id LIMIT 1;
    IF NOT FOUND THEN
        PERFORM senses._missing(format('vector in the model "%s"', model.name), given, NULL);
    END IF;
    embedding := pgvector.l2_normalize(embedding);
END $$;

CREATE OR REPLACE FUNCTION senses.analogy(
    a text, b text, c text, k integer DEFAULT 10, model text DEFAULT 'default')
RETURNS TABLE (synset text, score float8) LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10 AS $$
    SELECT near.*
    FROM senses._model_named(model) m, senses._main_sense(a, m) x, senses._main_sense(b, m) y,
         senses._main_sense(c, m) z,
         senses._nearest(x.embedding OPERATOR(pgvector.-) y.embedding OPERATOR(pgvector.+) z.embedding,
                         k, NULL, m, NULL, ARRAY[x.synset, y.synset, z.synset], false) near
$$;
COMMENT ON FUNCTION senses.analogy IS
    'The synsets nearest a - b + c, as in king - man + woman. A word stands for its commonest sense.';
