-- The similarity of two words.

-- A word's weighted senses, each with the rows that scoring its pairs reads.
CREATE OR REPLACE FUNCTION senses._senses_to_pair(
    word text, pos text, context pgvector.vector, favourite text, measure text, model integer, ic text)
RETURNS TABLE (id integer, synset text, pos text, weight float8, antonyms integer[],
    content senses.information_content, embedding pgvector.halfvec)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT s.*, CASE WHEN measure = 'strict' THEN (SELECT antonyms FROM senses.synset WHERE id = s.id) END,
           CASE WHEN measure IN ('hybrid', 'resnik', 'lin', 'jcn') AND s.pos IN ('n', 'v')
                THEN (SELECT c FROM senses.information_content c WHERE key = s.synset || ic COLLATE "C") END,
           CASE WHEN measure = 'hybrid' THEN senses._synset_vector(model, s.synset) END
    FROM senses._weighted_senses(word, $2, context, favourite) s
$$;

-- Every pair of two words' senses, with its score and its log weight. The measures that cost little
-- beside fetching their rows have them fetched once a sense.
CREATE OR REPLACE FUNCTION senses._sense_pairs(
    a text, b text, measure text, model senses.model, context_a text, context_b text, pos_a text, pos_b text,
    sense_a text, sense_b text, ic text)
RETURNS TABLE (synset_a text, synset_b text, score float8, weight float8, antonyms boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 30 AS $$
DECLARE
    direction_a pgvector.vector := senses._context(context_a, a);
    direction_b pgvector.vector := senses._context(context_b, b);
    favourite_a text := senses.synset_name(sense_a);
    favourite_b text := senses.synset_name(sense_b);
BEGIN
    RETURN QUERY
    WITH y AS MATERIALIZED (
        SELECT * FROM senses._senses_to_pair(b, pos_b, direction_b, favourite_b, measure, model.id, ic)
    )
    SELECT p.a, p.b, CASE
               WHEN measure = 'hybrid' THEN
                   senses._hybrid(p.a = p.b, senses._closeness(cosine),
                                  senses._content_score('lin', p.a = p.b, shared, sum))
               WHEN measure IN ('resnik', 'lin', 'jcn') THEN senses._content_score(measure, p.a = p.b, shared, sum)
               WHEN is_one_class OR measure NOT IN ('path', 'wup', 'lch') THEN
                   senses.similarity(p.a, p.b, measure, model.name, ic) END,
           p.weight, p.antonyms
    FROM (SELECT x.synset AS a, y.synset AS b, x.weight + y.weight AS weight, y.id = ANY (x.antonyms) AS antonyms,
                 x.pos = y.pos AS is_one_class, senses._cosine(x.embedding, y.embedding) AS cosine,
                 senses._shared_content(x.content, y.content) AS shared,
                 (x.content).content + (y.content).content AS sum
          FROM (SELECT * FROM senses._senses_to_pair(a, pos_a, direction_a, favourite_a, measure, model.id, ic)
                OFFSET 0) x, y
          OFFSET 0) p;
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
    vector_a pgvector.halfvec DEFAULT NULL, vector_b pgvector.halfvec DEFAULT NULL, ic text DEFAULT 'intrinsic',
    lang text DEFAULT NULL, lang_b text DEFAULT NULL)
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
    IF lang <> 'eng' OR lang_b <> 'eng' THEN
        a := senses._in_language(a, lang, context_a);
        b := senses._in_language(b, coalesce(lang_b, lang), context_b);
        -- The encoder knows only English, and SenseEmbed needs the word's own vector.
        vector_a := CASE WHEN NOT senses._is_foreign(a) THEN vector_a END;
        vector_b := CASE WHEN NOT senses._is_foreign(b) THEN vector_b END;
        IF starts_with(measure, 'senseembed') AND senses._is_foreign(a || b) THEN
            PERFORM senses._invalid(measure || ' is only for English words');
        END IF;
    END IF;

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
    ELSIF measure NOT IN ('path', 'wup', 'lch', 'resnik', 'lin', 'jcn') THEN
        RETURN senses._by_no_measure(measure);
    END IF;
    IF ic <> 'intrinsic' THEN
        PERFORM senses._check_contents(ic);
    END IF;

    SELECT max(senses._merit(score, weight, measure)),
           sum(score * exp(weight)) / sum(exp(weight)) FILTER (WHERE score IS NOT NULL), bool_or(antonyms)
    INTO best, expected, opposite
    FROM senses._sense_pairs(a, b, measure, used, context_a, context_b, pos_a, pos_b, sense_a, sense_b, ic);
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
    'maxsimc, senseembed or senseembed-tanimoto. NULL for a word that it does not know. lang is the language of '
    'both words, such as ita, unless lang_b gives the second another, such as eng.';

CREATE OR REPLACE FUNCTION senses.closest_senses(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default', context_a text DEFAULT NULL,
    context_b text DEFAULT NULL, sense_a text DEFAULT NULL, sense_b text DEFAULT NULL, ic text DEFAULT 'intrinsic',
    lang text DEFAULT NULL, lang_b text DEFAULT NULL)
RETURNS TABLE (synset_a text, synset_b text, score float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT synset_a, synset_b, score
    FROM senses._sense_pairs(
        senses._in_language(a, lang, context_a), senses._in_language(b, coalesce(lang_b, lang), context_b),
        measure, senses._model_named(model), context_a, context_b, NULL, NULL, sense_a, sense_b, ic)
    WHERE ic = 'intrinsic' OR senses._check_contents(ic)
    ORDER BY senses._merit(score, weight, measure) DESC NULLS LAST, weight DESC, 1, 2
$$;
COMMENT ON FUNCTION senses.closest_senses IS
    'Every pair of two words'' senses; first the one that word_similarity rests on.';
