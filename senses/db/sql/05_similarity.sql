-- The similarity of two synsets. The weights of hybrid and strict were chosen on the development
-- parts of MEN and SimVerb.

-- Lin's measure. An infinite content, that of a synset never counted, gives 0.
CREATE OR REPLACE FUNCTION senses._lin(shared float8, a float8, b float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN a + b > 0 THEN 2 * shared / (a + b) ELSE 1 END
$$;

-- A cosine on a scale from 0 to 1. Unrelated vectors scatter around 0, and keep their order.
CREATE OR REPLACE FUNCTION senses._closeness(cosine float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN cosine < -0.15 THEN 0 ELSE (cosine + 0.15) / 1.15 END
$$;

-- The taxonomy closes up to 30% of the way to 1, so having no common ancestor costs nothing.
CREATE OR REPLACE FUNCTION senses._hybrid(closeness float8, lin float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT closeness + (1 - closeness) * 0.3 * lin * lin
$$;

CREATE OR REPLACE FUNCTION senses._for_antonyms(score float8, antonyms boolean) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN antonyms THEN 0.15 * score ELSE score END
$$;

-- The contents of two synsets and of their most informative common ancestor, by a named source.
CREATE OR REPLACE FUNCTION senses._contents(
    wanted text, a integer[], b integer[], OUT of_a float8, OUT of_b float8, OUT shared float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    SELECT coalesce(max(content) FILTER (WHERE synset = a[1]), 'Infinity'),
           coalesce(max(content) FILTER (WHERE synset = b[1]), 'Infinity'),
           coalesce(max(content) FILTER (WHERE synset = ANY (a) AND synset = ANY (b)), 0)
    INTO of_a, of_b, shared
    FROM senses.information_content WHERE source = wanted COLLATE "C" AND synset = ANY (a || b[1]);
    IF shared = 0 AND NOT EXISTS (SELECT FROM senses.information_content WHERE source = wanted COLLATE "C") THEN
        PERFORM senses._missing('information content', wanted, 'Add one with `senses load-ic`.');
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses.similarity(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default', ic text DEFAULT 'intrinsic')
RETURNS float8 LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    pair record;
    u pgvector.halfvec;
    v pgvector.halfvec;
    place integer;
    of_a float8;
    of_b float8;
    shared float8;
    score float8;
BEGIN
    SELECT x.pos AS a_pos, x.ancestors AS a, x.distances AS a_distances, x.contents AS a_contents, x.depths,
           y.pos AS b_pos, y.ancestors AS b, y.distances AS b_distances, y.contents[1] AS b_content,
           x.root_distance + y.root_distance AS by_root, x.taxonomy_depth, y.id = ANY (x.antonyms) AS antonyms
    INTO pair FROM senses.synset x, senses.synset y WHERE x.name = a COLLATE "C" AND y.name = b COLLATE "C";
    IF NOT FOUND THEN
        RETURN senses.similarity(senses.synset_name(a), senses.synset_name(b), measure, model, ic);
    END IF;
    place := senses._lcs_place(pair.a, pair.b);

    IF measure IN ('wup', 'path', 'lch') THEN
        IF pair.a_pos <> pair.b_pos OR pair.by_root IS NULL THEN
            RETURN NULL;
        ELSIF measure = 'wup' THEN  -- by_root is the way through the virtual root, whose depth is 1
            score := 2 * coalesce(pair.depths[place] + 1, 1);
            RETURN score / (score + coalesce(pair.a_distances[place] + pair.b_distances[array_position(pair.b,
                pair.a[place])], pair.by_root));
        END IF;
        score := 1 + least(senses._distance(pair.a, pair.a_distances, pair.b, pair.b_distances), pair.by_root);
        RETURN CASE measure WHEN 'path' THEN 1 / score ELSE -ln(score / (2 * pair.taxonomy_depth)) END;
    END IF;

    IF ic <> 'intrinsic' THEN
        SELECT * INTO of_a, of_b, shared FROM senses._contents(ic, pair.a, pair.b);
    ELSE
        of_a := pair.a_contents[1];
        of_b := pair.b_content;
        shared := coalesce(pair.a_contents[place], 0);
        -- Under multiple inheritance, a shallower common ancestor may be the more informative.
        IF place < cardinality(pair.a) AND cardinality(pair.a) > pair.depths[1] + 1 THEN
            FOR i IN place + 1 .. cardinality(pair.a) LOOP
                IF pair.a_contents[i] > shared AND pair.a[i] = ANY (pair.b) THEN
                    shared := pair.a_contents[i];
                END IF;
            END LOOP;
        END IF;
    END IF;

    IF measure IN ('hybrid', 'strict', 'cosine', 'tanimoto') THEN
        IF model = 'default' THEN  -- straight from its partition, which is quicker
            SELECT x.embedding, y.embedding INTO u, v FROM senses.synset_vector_1 x, senses.synset_vector_1 y
            WHERE x.synset = a COLLATE "C" AND y.synset = b COLLATE "C";
        ELSE
            SELECT senses._synset_vector(id, a), senses._synset_vector(id, b) INTO u, v
            FROM senses._model_named(model);
        END IF;
        score := CASE WHEN measure = 'tanimoto' THEN senses._tanimoto(u, v) ELSE senses._cosine(u, v) END;
        IF measure IN ('cosine', 'tanimoto') OR score IS NULL THEN
            RETURN score;
        ELSIF a = b THEN
            RETURN 1;
        END IF;
        shared := CASE WHEN place IS NULL THEN 0 ELSE senses._lin(shared, of_a, of_b) END;
        IF measure = 'hybrid' THEN
            score := senses._closeness(score);
            RETURN senses._hybrid(score, shared);
        END IF;
        score := greatest(score, 0);
        RETURN senses._for_antonyms(0.5 * score + 0.5 * CASE
            WHEN senses._word_class(pair.a_pos) <> senses._word_class(pair.b_pos) THEN 0
            WHEN pair.by_root IS NULL THEN score ^ 3  -- adjectives and adverbs have only their vectors
            ELSE 0.55 * shared ^ 2 + 0.45 * coalesce(1.0 / (1 + senses._distance(pair.a, pair.a_distances,
                pair.b, pair.b_distances)), 0)
            END, pair.antonyms);
    END IF;

    IF measure NOT IN ('resnik', 'lin', 'jcn') THEN
        PERFORM senses._invalid(format(
            'no measure "%s"; synsets have hybrid, strict, cosine, tanimoto, path, wup, lch, resnik, lin and jcn, '
            'and words also avgsim, maxsim, globalsim, avgsimc, maxsimc and senseembed', measure));
    END IF;
    RETURN CASE
        WHEN pair.a_pos <> pair.b_pos OR pair.by_root IS NULL THEN NULL
        WHEN measure = 'resnik' THEN shared
        WHEN measure = 'lin' THEN CASE WHEN a = b THEN 1 ELSE senses._lin(shared, of_a, of_b) END
        WHEN a = b OR of_a + of_b - 2 * shared <= 0 THEN 1e300  -- NLTK's infinity
        ELSE 1 / (of_a + of_b - 2 * shared) END;
END $$;
COMMENT ON FUNCTION senses.similarity IS
    'How alike two synsets are, by hybrid, strict, cosine, tanimoto, path, wup, lch, resnik, lin or jcn. NULL where the measure is undefined.';

CREATE OR REPLACE FUNCTION senses.explain_similarity(a text, b text, model text DEFAULT 'default')
RETURNS TABLE (synset_a text, synset_b text, lcs text, path_a text[], path_b text[], cosine float8, lin float8,
    from_vectors float8, from_taxonomy float8)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
    SELECT senses.synset_name(a), senses.synset_name(b), lcs, senses._path_to(a, lcs), senses._path_to(b, lcs),
           cosine,
           senses.similarity(a, b, 'lin'), senses._closeness(cosine),
           greatest(senses.similarity(a, b, 'hybrid', model) - senses._closeness(cosine), 0)
    FROM senses.lcs(a, b) lcs, senses.similarity(a, b, 'cosine', model) cosine
$$;
COMMENT ON FUNCTION senses.explain_similarity IS
    'The paths from two synsets up to their LCS, and the two parts that add up to hybrid.';
