-- Sense embeddings from synonyms, hypernyms and the LCS (Mudigonda and Sharma).

-- A synset without its tag, as Mudigonda and Sharma use it: big_cat.n.01 is big_cat.
CREATE OR REPLACE FUNCTION senses._untagged(synset text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT left(synset, -5)
$$;

-- A member's vector; a phrase that a model of words lacks takes the mean of its words.
CREATE OR REPLACE FUNCTION senses._member_vector(model senses.model, member text) RETURNS pgvector.halfvec
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF model.words = 0 THEN
        RETURN senses._meaning(model.id, member);
    END IF;
    RETURN coalesce(senses._word_vector(model.id, member), CASE WHEN strpos(member, '_') > 0 THEN (
        SELECT CASE WHEN count(v) = count(*) THEN pgvector.avg(v::pgvector.vector)::pgvector.halfvec END
        FROM string_to_table(member, '_') part, senses._word_vector(model.id, part) v) END);
END $$;

-- Algorithm I, steps 1 to 3: every synset or, with a context, the one of the likeliest part of speech
-- whose definition matches it best. A context with no known word is none.
CREATE OR REPLACE FUNCTION senses._preserved(word text, pos text, context text) RETURNS integer[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT s.id FROM senses._context(context, word) direction,
               senses._weighted_senses(word, $2, direction) s
        ORDER BY direction IS NULL OR senses._word_class(s.pos)
                     = first_value(senses._word_class(s.pos)) OVER (ORDER BY s.weight DESC, s.id) DESC,
                 senses._cosine(senses._synset_vector(1, s.synset), direction::pgvector.halfvec) DESC
        FETCH FIRST ROW WITH TIES)
$$;

-- Algorithm I, steps 3 to 7.
CREATE OR REPLACE FUNCTION senses._members(
    word text, preserved integer[], delta float8, m integer, model senses.model, neighbour_model text)
RETURNS TABLE (member text, step integer, synset text, embedding pgvector.halfvec)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20 AS $$
DECLARE
    own pgvector.halfvec := senses._member_vector(model, word);
BEGIN
    RETURN QUERY SELECT once.*, senses._member_vector(model, once.member) FROM (
        SELECT DISTINCT ON (lower(found.member)) found.* FROM (
            SELECT s.lemma COLLATE "C", 3, s.synset_name FROM senses.sense s WHERE s.synset = ANY (preserved)
            UNION ALL
            SELECT senses._untagged(y.name), 4, y.name FROM senses.synset y
            WHERE y.id = ANY (ARRAY(SELECT unnest(x.ancestors[2:]) FROM senses.synset x WHERE x.id = ANY (preserved)))
              AND senses._cosine(senses._member_vector(model, senses._untagged(y.name)), own) >= delta
            UNION ALL
            SELECT near.word, 6, NULL FROM senses.nearest_words(word, m,
                coalesce(neighbour_model, CASE WHEN model.words > 0 THEN model.name END)) near
        ) found (member, step, synset) ORDER BY lower(found.member), found.step, found.synset) once
    ORDER BY 2, 1;
END $$;

CREATE OR REPLACE FUNCTION senses.sense_embed(
    word text, context text DEFAULT NULL, model text DEFAULT 'default', delta float8 DEFAULT 0.5,
    m integer DEFAULT 10, neighbour_model text DEFAULT NULL, pos text DEFAULT NULL)
RETURNS TABLE (member text, step integer, synset text, embedding pgvector.halfvec)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT * FROM senses._members(word, senses._preserved(word, senses._pos_filter(pos), context), delta, m,
                                  senses._model_named(model), neighbour_model)
$$;
COMMENT ON FUNCTION senses.sense_embed IS
    'Algorithm I of Mudigonda and Sharma: a word''s set, with the step that added each member '
    '(3 lemmas, 4 hypernyms, 6 neighbours).';

-- Algorithm II, step 2: the words that join one side's set.
CREATE OR REPLACE FUNCTION senses._extension(
    own integer[], others integer[], other_word text, delta float8, model senses.model)
RETURNS SETOF text LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 AS $$
DECLARE
    other pgvector.halfvec := senses._member_vector(model, other_word);
    lcs integer;
    lineage integer[];
BEGIN
    SELECT x.ancestors[place], x.ancestors INTO lcs, lineage
    FROM senses.synset x, senses.synset y, senses._lcs_place(x.ancestors, y.ancestors) place
    WHERE x.id = ANY (own) AND y.id = ANY (others) AND place IS NOT NULL
    ORDER BY x.depths[place] DESC, least(x.id, y.id), greatest(x.id, y.id) LIMIT 1;
    IF FOUND THEN
        RETURN QUERY SELECT senses._untagged(y.name) FROM senses.synset y
        WHERE y.id = ANY (lineage) AND lcs = ANY (y.ancestors)
          AND senses._cosine(senses._member_vector(model, senses._untagged(y.name)), other) >= delta;
    ELSE  -- the paths share no synset, but may share a word
        RETURN QUERY SELECT senses._untagged(up.synset) FROM unnest(own) x, senses._lineage(x) up
        INTERSECT SELECT senses._untagged(up.synset) FROM unnest(others) y, senses._lineage(y) up;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses._extended_set(
    word text, own integer[], other_word text, others integer[], delta float8, m integer, model senses.model,
    neighbour_model text)
RETURNS SETOF pgvector.halfvec LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT DISTINCT ON (lower(member)) embedding FROM (
        SELECT member, embedding FROM senses._members(word, own, delta, m, model, neighbour_model)
        UNION ALL
        SELECT member, senses._member_vector(model, member)
        FROM senses._extension(own, others, other_word, delta, model) member) joined
    WHERE embedding IS NOT NULL
$$;

-- Algorithm II, step 3. The sum is exact, so that it doesn't depend on the order of the words.
CREATE OR REPLACE FUNCTION senses._senseembed(
    tanimoto boolean, a text, b text, own integer[], others integer[],
    delta float8, m integer, model senses.model, neighbour_model text)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT avg(CASE WHEN tanimoto THEN senses._tanimoto(x, y) ELSE senses._cosine(x, y) END::numeric)
            FROM unnest(ARRAY(SELECT senses._extended_set(a, own, b, others, delta, m, model, neighbour_model))) x,
                 unnest(ARRAY(SELECT senses._extended_set(b, others, a, own, delta, m, model, neighbour_model))) y);
END $$;
