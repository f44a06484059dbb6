-- The similarity of two synsets. The weights of hybrid and strict were chosen on the development
-- parts of MEN and SimVerb.
--
-- Each family of measures first takes its arguments for names, which they mostly are, and calls
-- itself again if they are not. Two queries of one table each start sooner than a join of the two.

-- A cosine on a scale from 0 to 1. Unrelated vectors scatter around 0, and keep their order.
CREATE OR REPLACE FUNCTION senses._closeness(cosine float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN cosine < -0.15 THEN 0 ELSE (cosine + 0.15) / 1.15 END
$$;

-- The taxonomy closes up to 30% of the way to 1, so having no common ancestor costs nothing.
CREATE OR REPLACE FUNCTION senses._hybrid(same boolean, closeness float8, lin float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN same AND closeness IS NOT NULL THEN 1
                ELSE closeness + (1 - closeness) * 0.3 * coalesce(lin, 0) ^ 2 END
$$;

CREATE OR REPLACE FUNCTION senses._for_antonyms(score float8, antonyms boolean) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN antonyms THEN 0.15 * score ELSE score END
$$;

-- path, wup and lch; and for strict, `path` without the virtual root.
CREATE OR REPLACE FUNCTION senses._by_edges(a text, b text, measure text) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    x record;
    y record;
    place integer;
    edges integer;
    depth float8;
BEGIN
    SELECT pos, ancestors, distances, root_distance, depths, taxonomy_depth INTO x
    FROM senses.synset WHERE name = a COLLATE "C";
    SELECT pos, ancestors, distances, root_distance INTO y FROM senses.synset WHERE name = b COLLATE "C";
    IF x.pos IS NULL OR y.pos IS NULL THEN
        RETURN senses._by_edges(senses.synset_name(a), senses.synset_name(b), measure);
    ELSIF x.pos <> y.pos OR x.root_distance IS NULL THEN
        RETURN NULL;
    ELSIF measure = 'wup' THEN  -- the virtual root's depth is 1
        place := senses._lcs_place(x.ancestors, y.ancestors);
        edges := x.distances[place] + y.distances[array_position(y.ancestors, x.ancestors[place])];
        depth := coalesce(x.depths[place] + 1, 1);
        RETURN 2 * depth / (2 * depth + coalesce(edges, x.root_distance + y.root_distance));
    END IF;
    edges := senses._distance(x.ancestors, x.distances, y.ancestors, y.distances);
    IF measure <> 'rootless' THEN
        edges := least(edges, x.root_distance + y.root_distance);
    END IF;
    RETURN CASE measure WHEN 'lch' THEN -ln((edges + 1)::float8 / (2 * x.taxonomy_depth))
                        ELSE 1 / (edges + 1)::float8 END;
END $$;

-- The content of the most informative common ancestor; NULL unless both are in one taxonomy.
CREATE OR REPLACE FUNCTION senses._shared_content(x senses.information_content, y senses.information_content)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN x.pos = y.pos AND x.content IS NOT NULL
                THEN coalesce(x.contents[senses._lcs_place(x.ancestors, y.ancestors)], 0) END
$$;

-- resnik, lin and jcn. An infinite sum of contents, for a synset never counted, gives 0 by the last two.
CREATE OR REPLACE FUNCTION senses._content_score(measure text, same boolean, shared float8, sum float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN measure = 'resnik' OR shared IS NULL THEN shared
                WHEN same OR sum <= 2 * shared THEN
                    CASE measure WHEN 'lin' THEN 1 ELSE 1e300::float8 END  -- NLTK's infinity
                WHEN measure = 'lin' THEN 2 * shared / sum
                ELSE 1 / (sum - 2 * shared) END
$$;

CREATE OR REPLACE FUNCTION senses._check_contents(source text) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN senses._has_contents(source) THEN true
                ELSE senses._missing('information content', source, 'Add one with `senses load-ic`.') END
$$;

CREATE OR REPLACE FUNCTION senses._by_content(a text, b text, measure text, ic text) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    a_key text COLLATE "C" := a || ic;
    b_key text COLLATE "C" := b || ic;
    x senses.information_content;
    y senses.information_content;
    shared float8;
BEGIN
    SELECT * INTO x FROM senses.information_content WHERE key = a_key;
    SELECT * INTO y FROM senses.information_content WHERE key = b_key;
    IF x.key IS NULL OR y.key IS NULL THEN
        PERFORM senses._check_contents(ic);
        RETURN senses._by_content(senses.synset_name(a), senses.synset_name(b), measure, ic);
    END IF;
    shared := senses._shared_content(x, y);
    RETURN senses._content_score(measure, a = b, shared, x.content + y.content);
END $$;

-- cosine, tanimoto, hybrid and strict.
CREATE OR REPLACE FUNCTION senses._by_vectors(a text, b text, measure text, model text, ic text)
RETURNS float8 LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 4000 AS $$
DECLARE
    u pgvector.halfvec;
    v pgvector.halfvec;
    id integer;
    cosine float8;
    lin float8;
    pair record;
BEGIN
    IF model = 'default' THEN  -- straight from its partition, which is quicker
        SELECT embedding INTO u FROM senses.synset_vector_1 WHERE synset = a COLLATE "C";
        SELECT embedding INTO v FROM senses.synset_vector_1 WHERE synset = b COLLATE "C";
    ELSE
        id := (senses._model_named(model)).id;
        u := senses._synset_vector(id, a);
        v := senses._synset_vector(id, b);
    END IF;
    IF u IS NULL OR v IS NULL THEN
        SELECT senses.synset_name(a) AS a, senses.synset_name(b) AS b INTO pair;
        RETURN CASE WHEN pair.a <> a OR pair.b <> b THEN senses._by_vectors(pair.a, pair.b, measure, model, ic) END;
    ELSIF measure = 'tanimoto' THEN
        RETURN senses._tanimoto(u, v);
    END IF;
    cosine := senses._cosine(u, v);
    IF measure = 'cosine' THEN
        RETURN cosine;
    END IF;
    lin := senses._by_content(a, b, 'lin', ic);
    IF measure = 'hybrid' THEN
        cosine := senses._closeness(cosine);
        RETURN senses._hybrid(a = b, cosine, lin);
    ELSIF a = b THEN
        RETURN 1;
    END IF;
    cosine := greatest(cosine, 0);
    SELECT senses._word_class(x.pos) AS a_class, senses._word_class(y.pos) AS b_class,
           y.id = ANY (x.antonyms) AS antonyms
    INTO pair FROM senses.synset x, senses.synset y WHERE x.name = a COLLATE "C" AND y.name = b COLLATE "C";
    RETURN senses._for_antonyms(0.5 * cosine + 0.5 * CASE
        WHEN pair.a_class <> pair.b_class THEN 0
        WHEN pair.a_class IN ('a', 'r') THEN cosine ^ 3  -- they have only their vectors
        ELSE 0.55 * lin ^ 2 + 0.45 * coalesce(senses._by_edges(a, b, 'rootless'), 0) END, pair.antonyms);
END $$;

CREATE OR REPLACE FUNCTION senses._by_no_measure(measure text) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN senses._invalid(format(
        'no measure "%s"; synsets have hybrid, strict, cosine, tanimoto, path, wup, lch, resnik, lin and jcn, '
        'and words also avgsim, maxsim, globalsim, avgsimc, maxsimc and senseembed', measure));
END $$;

-- The planner inlines this, so that a constant measure costs nothing to choose.
CREATE OR REPLACE FUNCTION senses.similarity(
    a text, b text, measure text DEFAULT 'hybrid', model text DEFAULT 'default', ic text DEFAULT 'intrinsic')
RETURNS float8 LANGUAGE sql STABLE PARALLEL SAFE COST 4000 AS $$
    SELECT CASE WHEN measure IN ('hybrid', 'strict', 'cosine', 'tanimoto')
                    THEN senses._by_vectors(a, b, measure, model, ic)
                WHEN measure IN ('path', 'wup', 'lch') THEN senses._by_edges(a, b, measure)
                WHEN measure IN ('resnik', 'lin', 'jcn') THEN senses._by_content(a, b, measure, ic)
                ELSE senses._by_no_measure(measure) END
$$;
COMMENT ON FUNCTION senses.similarity IS
    'How alike two synsets are, by hybrid, strict, cosine, tanimoto, path, wup, lch, resnik, lin or jcn. '
    'NULL where the measure is undefined.';

CREATE OR REPLACE FUNCTION senses.explain_similarity(
    a text, b text, model text DEFAULT 'default', ic text DEFAULT 'intrinsic')
RETURNS TABLE (synset_a text, synset_b text, lcs text, path_a text[], path_b text[], cosine float8, lin float8,
    from_vectors float8, from_taxonomy float8)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
    SELECT senses.synset_name(a), senses.synset_name(b), lcs, senses._path_to(a, lcs), senses._path_to(b, lcs),
           cosine, senses.similarity(a, b, 'lin', model, ic), senses._closeness(cosine),
           greatest(senses.similarity(a, b, 'hybrid', model, ic) - senses._closeness(cosine), 0)
    FROM senses.lcs(a, b) lcs, senses.similarity(a, b, 'cosine', model) cosine
$$;
COMMENT ON FUNCTION senses.explain_similarity IS
    'The paths from two synsets up to their LCS, and the two parts that add up to hybrid.';
