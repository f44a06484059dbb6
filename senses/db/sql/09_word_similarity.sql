-- The similarity of two words.

-- Every pair of two words' senses, with its score and its log weight.
CREATE OR REPLACE FUNCTION senses._sense_pairs(
    a text, b text, measure text, model text, context_a text, context_b text, pos_a text, pos_b text,
    sense_a text, sense_b text, ic text)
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
    SELECT x.synset, y.synset, senses.similarity(x.synset, y.synset, measure, model, ic), x.weight + y.weight,
           y.id = ANY (x.opposites) FROM x, y;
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
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used senses.model := senses._model_named(model);
    u pgvector.halfvec;
    v pgvector.halfvec;
    words float8;
    best float8;
    expected float8;
    opposite boolean;
BEGIN
    IF a IS NULL OR b IS NULL OR measure IS NULL OR model IS NULL THEN
        RETURN NULL;
    END IF;
    pos_a := senses._pos_filter(pos_a);
    pos_b := senses._pos_filter(pos_b);

    IF measure IN ('avgsim', 'maxsim', 'globalsim', 'avgsimc', 'maxsimc') THEN
        RETURN senses._multi_sense(measure, used.id, a, b, pos_a, pos_b, context_a, context_b);
    ELSIF measure IN ('senseembed', 'senseembed-tanimoto') THEN
        RETURN senses._senseembed(
            measure <> 'senseembed', a, b, senses._preserved(a, pos_a, context_a),
            senses._preserved(b, pos_b, context_b), delta, m, used, neighbour_model);
    ELSIF a ~ '[0-9]' AND senses._find_synset(a) + senses._find_synset(b) IS NOT NULL THEN
        RETURN senses.similarity(a, b, measure, model, ic);
    ELSIF measure IN ('hybrid', 'strict', 'cosine', 'tanimoto') THEN
        u := coalesce(senses._meaning(used.id, a), vector_a);
        v := coalesce(senses._meaning(used.id, b), vector_b);
        words := CASE measure WHEN 'tanimoto' THEN senses._tanimoto(u, v) ELSE senses._cosine(u, v) END;
        IF measure IN ('cosine', 'tanimoto') OR words IS NULL THEN
            RETURN words;
        END IF;
    ELSE  -- an unknown measure is an error, even for unknown words
        PERFORM senses.similarity(name, name, measure, model, ic) FROM senses.synset WHERE id = 0;
    END IF;

    SELECT max(senses._merit(score, weight, measure)),
           sum(score * exp(weight)) / sum(exp(weight)) FILTER (WHERE score IS NOT NULL), bool_or(antonyms)
    INTO best, expected, opposite
    FROM senses._sense_pairs(a, b, measure, model, context_a, context_b, pos_a, pos_b, sense_a, sense_b, ic);
    IF words IS NULL THEN  -- a taxonomy measure: the best pair of senses
        RETURN best;
    ELSIF measure = 'strict' THEN
        words := greatest(words, 0);
        best := coalesce(best, 0.5 * words + 0.5 * words ^ 3);
        RETURN senses._for_antonyms(0.35 * words + 0.65 * greatest(best, 0), opposite);
    END IF;
    words := senses._closeness(words);
    IF coalesce(context_a, context_b, sense_a, sense_b) IS NOT NULL THEN  -- the likely senses count for more
        words := (2 * words + coalesce(expected, words)) / 3;
    END IF;
    RETURN 0.75 * words + 0.25 * greatest(coalesce(best, words), 0);
END $$;
COMMENT ON FUNCTION senses.word_similarity IS
    'How alike two words are, inflected or not, by a measure of synsets or avgsim, maxsim, globalsim, avgsimc, '
    'maxsimc, senseembed or senseembed-tanimoto. NULL for a word that it does not know.';

CREATE OR REPLACE FUNCTION senses.closest_senses(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default', context_a text DEFAULT NULL,
    context_b text DEFAULT NULL)
RETURNS TABLE (synset_a text, synset_b text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT synset_a, synset_b, score
    FROM senses._sense_pairs(a, b, measure, model, context_a, context_b, NULL, NULL, NULL, NULL, 'intrinsic')
    ORDER BY senses._merit(score, weight, measure) DESC NULLS LAST, weight DESC, 1, 2
$$;
COMMENT ON FUNCTION senses.closest_senses IS
    'Every pair of two words'' senses; first the one that word_similarity rests on.';
