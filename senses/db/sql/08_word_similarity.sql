-- The similarity of two words, including the measures of both papers.

-- Ruas et al., equations 3 and 4: a sense's fit is its cosine with the mean of the context's senses.
CREATE OR REPLACE FUNCTION senses._senses_in_context(model integer, word text, pos text, context text)
RETURNS TABLE (embedding pgvector.halfvec, fit float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    WITH mean AS MATERIALIZED (
        SELECT pgvector.avg(v::pgvector.vector)::pgvector.halfvec AS embedding
        FROM senses._content_words(context) w, senses._sense_vectors(model, w.word) v
        WHERE senses._spelled(w.word) <> senses._spelled($2)
    )
    SELECT v, coalesce(senses._cosine(v, mean.embedding), 1) FROM senses._sense_vectors(model, word, pos) v, mean
$$;

-- Every pair of two words' senses, with its score and its log weight.
CREATE OR REPLACE FUNCTION senses._sense_pairs(
    a text, b text, measure text, model text, context_a text, context_b text, pos_a text, pos_b text, sense_a text, sense_b text, ic text)
RETURNS TABLE (synset_a text, synset_b text, score float8, weight float8, antonyms boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 30 AS $$
BEGIN
    RETURN QUERY
    WITH x AS MATERIALIZED (
        SELECT s.*, (SELECT y.antonyms FROM senses.synset y WHERE y.id = s.id) AS opposites
        FROM senses._weighted_senses(a, pos_a, senses._context(context_a, a), senses.synset_name(sense_a)) s
    ), y AS MATERIALIZED (
        SELECT * FROM senses._weighted_senses(b, pos_b, senses._context(context_b, b), senses.synset_name(sense_b))
    )
    SELECT x.synset, y.synset, senses.similarity(x.synset, y.synset, measure, model, ic), x.weight + y.weight, y.id = ANY (x.opposites) FROM x, y;
END $$;

-- In hybrid and strict a rare sense pays for its rarity, lest it make two everyday words look alike.
CREATE OR REPLACE FUNCTION senses._merit(score float8, weight float8, measure text) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT score + CASE WHEN measure IN ('hybrid', 'strict') THEN 0.065 * weight ELSE 0 END
$$;

CREATE OR REPLACE FUNCTION senses.word_similarity(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default',
    context_a text DEFAULT NULL, context_b text DEFAULT NULL,
    delta float8 DEFAULT 0.5, m integer DEFAULT 10, neighbour_model text DEFAULT NULL,
    pos_a text DEFAULT NULL, pos_b text DEFAULT NULL, sense_a text DEFAULT NULL, sense_b text DEFAULT NULL,
    vector_a pgvector.halfvec DEFAULT NULL, vector_b pgvector.halfvec DEFAULT NULL, ic text DEFAULT 'intrinsic')
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000 SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used senses.model := senses._model_named(model);
    u pgvector.halfvec;
    v pgvector.halfvec;
    words float8;
    best float8;
    expected float8;
    opposite boolean;
    own integer[];
    others integer[];
BEGIN
    IF a IS NULL OR b IS NULL OR measure IS NULL OR model IS NULL THEN
        RETURN NULL;
    END IF;
    pos_a := senses._pos_filter(pos_a);
    pos_b := senses._pos_filter(pos_b);

    IF measure IN ('avgsim', 'maxsim') THEN  -- Ruas et al., equations 1 and 2
        RETURN (SELECT CASE measure WHEN 'avgsim' THEN avg(senses._cosine(x, y)) ELSE max(senses._cosine(x, y)) END
                FROM senses._sense_vectors(used.id, a, pos_a) x, senses._sense_vectors(used.id, b, pos_b) y);
    ELSIF measure = 'globalsim' THEN  -- equation 5
        RETURN senses._cosine((SELECT pgvector.avg(x) FROM senses._sense_vectors(used.id, a, pos_a) x),
                              (SELECT pgvector.avg(y) FROM senses._sense_vectors(used.id, b, pos_b) y));
    ELSIF measure IN ('avgsimc', 'maxsimc') THEN  -- equations 3 and 4
        IF context_a IS NULL OR context_b IS NULL THEN
            PERFORM senses._invalid(measure || ' needs a context for each word');
        END IF;
        RETURN (WITH x AS MATERIALIZED (SELECT *, rank() OVER (ORDER BY fit DESC) FROM senses._senses_in_context(used.id, a, pos_a, context_a)),
                     y AS MATERIALIZED (SELECT *, rank() OVER (ORDER BY fit DESC) FROM senses._senses_in_context(used.id, b, pos_b, context_b))
                SELECT CASE measure WHEN 'avgsimc' THEN avg(x.fit * y.fit * cosine) ELSE avg(cosine) FILTER (WHERE x.rank = 1 AND y.rank = 1) END
                FROM x, y, senses._cosine(x.embedding, y.embedding) cosine);
    ELSIF measure IN ('senseembed', 'senseembed-tanimoto') THEN  -- Mudigonda and Sharma, Algorithm II
        own := senses._preserved(a, pos_a, context_a);
        others := senses._preserved(b, pos_b, context_b);
        RETURN (WITH x AS MATERIALIZED (SELECT * FROM senses._extended_set(a, own, b, others, delta, m, used, neighbour_model) e),
                     y AS MATERIALIZED (SELECT * FROM senses._extended_set(b, others, a, own, delta, m, used, neighbour_model) e)
                SELECT avg(CASE measure WHEN 'senseembed' THEN senses._cosine(x.e, y.e) ELSE senses._tanimoto(x.e, y.e) END::numeric) FROM x, y);
    END IF;

    IF a ~ '[0-9]' AND senses._find_synset(a) + senses._find_synset(b) IS NOT NULL THEN
        RETURN senses.similarity(a, b, measure, model, ic);
    ELSIF measure IN ('hybrid', 'strict', 'cosine', 'tanimoto') THEN
        u := coalesce(senses._meaning(used.id, a), vector_a);
        v := coalesce(senses._meaning(used.id, b), vector_b);
        words := CASE measure WHEN 'tanimoto' THEN senses._tanimoto(u, v) ELSE senses._cosine(u, v) END;
        IF measure IN ('cosine', 'tanimoto') OR words IS NULL THEN
            RETURN words;
        END IF;
    ELSE
        PERFORM senses.similarity(name, name, measure, model, ic) FROM senses.synset WHERE id = 0;  -- checks the measure
    END IF;

    SELECT max(senses._merit(score, weight, measure)),
           sum(score * exp(weight)) / sum(exp(weight)) FILTER (WHERE score IS NOT NULL), bool_or(antonyms)
    INTO best, expected, opposite
    FROM senses._sense_pairs(a, b, measure, model, context_a, context_b, pos_a, pos_b, sense_a, sense_b, ic);
    IF words IS NULL THEN  -- a taxonomy measure: the best pair of senses
        RETURN best;
    ELSIF measure = 'strict' THEN
        words := greatest(words, 0);
        RETURN senses._for_antonyms(0.35 * words + 0.65 * greatest(coalesce(best, 0.5 * words + 0.5 * words ^ 3), 0), opposite);
    END IF;
    words := senses._closeness(words);
    IF coalesce(context_a, context_b, sense_a, sense_b) IS NOT NULL THEN  -- the likely senses count for more
        words := (2 * words + coalesce(expected, words)) / 3;
    END IF;
    RETURN 0.75 * words + 0.25 * greatest(coalesce(best, words), 0);
END $$;
COMMENT ON FUNCTION senses.word_similarity IS
    'How alike two words are, inflected or not, by a measure of synsets or avgsim, maxsim, globalsim, avgsimc, maxsimc, senseembed or senseembed-tanimoto. NULL for a word that it does not know.';

CREATE OR REPLACE FUNCTION senses.closest_senses(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default', context_a text DEFAULT NULL, context_b text DEFAULT NULL)
RETURNS TABLE (synset_a text, synset_b text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT synset_a, synset_b, score
    FROM senses._sense_pairs(a, b, measure, model, context_a, context_b, NULL, NULL, NULL, NULL, 'intrinsic')
    ORDER BY senses._merit(score, weight, measure) DESC NULLS LAST, weight DESC, 1, 2
$$;
COMMENT ON FUNCTION senses.closest_senses IS 'Every pair of two words'' senses; first the one that word_similarity rests on.';
