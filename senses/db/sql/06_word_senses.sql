-- Which senses a word has in a text, and the vectors that stand for a word.

-- Log weights of a word's senses, 0 for the best: the prior and, given the other words' vector, the fit.
-- Its weight was chosen on SemCor.
CREATE OR REPLACE FUNCTION senses._weighted_senses(
    word text, wanted_pos text, context pgvector.vector, favourite text DEFAULT NULL)
RETURNS TABLE (id integer, synset text, pos text, weight float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 AS $$
BEGIN
    RETURN QUERY SELECT scored.id, scored.synset, scored.pos, score - max(score) OVER () FROM (
        SELECT s.*, s.prior + CASE WHEN s.synset = favourite THEN 3 ELSE 0 END
               + CASE WHEN context IS NULL THEN 0
                      ELSE 8 * coalesce(senses._cosine(senses._synset_vector(1, s.synset),
                          context::pgvector.halfvec), 0) END AS score
        FROM senses._meanings(word) s
        -- A part of speech that the word never has is passed over.
        ORDER BY senses._word_class(s.pos) IS DISTINCT FROM wanted_pos FETCH FIRST ROW WITH TIES) scored;
END $$;

-- A word's word#offset#pos vectors or, where the model has none for it, its synsets' vectors.
CREATE OR REPLACE FUNCTION senses._sense_vectors(model integer, word text, pos text DEFAULT NULL)
RETURNS SETOF pgvector.halfvec
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    spelled text COLLATE "C" := senses._spelled(word);
BEGIN
    RETURN QUERY SELECT v.embedding FROM senses.sense_vector v
    WHERE v.model = $1 AND v.word = spelled
        AND (pos IS NULL OR senses._word_class(split_part(v.synset, '.', -2)) = pos);
    IF NOT FOUND THEN
        RETURN QUERY SELECT v
        FROM senses._weighted_senses($2, $3, NULL) s, senses._synset_vector($1, s.synset) v WHERE v IS NOT NULL;
    END IF;
END $$;

-- One vector for a word or a synset. In the default model, an inflected form mixes its lemmas.
CREATE OR REPLACE FUNCTION senses._meaning(model integer, word text) RETURNS pgvector.halfvec
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    named integer := CASE WHEN word ~ '[0-9]' THEN senses._find_synset(word) END;
    result pgvector.halfvec;
BEGIN
    IF named IS NOT NULL THEN
        RETURN senses._synset_vector(model, (SELECT name FROM senses.synset WHERE id = named));
    ELSIF senses._is_foreign(word) THEN  -- it has no vector of its own, only its synsets'
        RETURN (SELECT pgvector.l2_normalize(pgvector.sum(senses._scaled(v, exp(s.weight / 2))))
                FROM senses._weighted_senses(word, NULL, NULL) s, senses._synset_vector(model, s.synset) v);
    ELSIF model = 1 THEN
        SELECT pgvector.l2_normalize(pgvector.sum(senses._scaled(v.embedding, weight))) INTO result
        FROM (SELECT s.lemma, sqrt(sum(exp(s.prior))) * CASE WHEN s.lemma = form THEN 2 ELSE 1 END AS weight
              FROM senses._form(word) form, senses._senses(form) s GROUP BY s.lemma, form) lemmas
        JOIN senses.word_vector v ON v.model = 1 AND v.word = lemmas.lemma COLLATE "C";
        RETURN result;
    END IF;
    RETURN coalesce(senses._word_vector(model, word),
                    (SELECT pgvector.avg(v::pgvector.vector)::pgvector.halfvec
                     FROM senses._sense_vectors(model, word) v));
END $$;

-- The direction of a text's content words but for one.
CREATE OR REPLACE FUNCTION senses._context(content text, word text) RETURNS pgvector.vector
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT pgvector.sum(senses._meaning(1, w.form)::pgvector.vector)
    FROM senses._content_words(content) w, senses._form($2) own WHERE w.form IS DISTINCT FROM own
$$;

CREATE OR REPLACE FUNCTION senses.query_senses(text text)
RETURNS TABLE (place integer, word text, synset text, rank integer, score float8, definition text)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 20 SET jit = off AS $$
    WITH words AS MATERIALIZED (
        SELECT w.*, senses._meaning(1, w.form)::pgvector.vector AS direction FROM senses._content_words($1) w
    ), others AS MATERIALIZED (  -- the sum of the other forms' directions
        SELECT form, CASE WHEN count(*) OVER () > 1 THEN
                   pgvector.sum(pgvector.sum(direction)) OVER () OPERATOR(pgvector.-) pgvector.sum(direction) END AS context
        FROM words GROUP BY form
    )
    SELECT w.place, w.word, s.synset,
           (row_number() OVER (PARTITION BY w.place ORDER BY s.weight DESC, s.id))::integer,
           exp(s.weight) / sum(exp(s.weight)) OVER (PARTITION BY w.place),
           (SELECT definition FROM senses.synset y WHERE y.id = s.id)
    FROM words w JOIN others USING (form), senses._weighted_senses(w.form, NULL, context) s
    ORDER BY 1, 4
$$;
COMMENT ON FUNCTION senses.query_senses IS
    'The senses of each content word of up to 10,000 characters, likeliest first; a word''s scores add up to 1.';
