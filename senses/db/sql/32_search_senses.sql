-- The senses that a search looks for, and where they are. They are read from the job's own passages,
-- so the index needs no change when a sense does.

-- `place` tells the query's words apart. `family` is what matches the sense, and `uses` counts that in the job.
DROP TYPE IF EXISTS senses._query_sense CASCADE;
CREATE TYPE senses._query_sense AS (
    place integer, synset integer, weight float8, is_twin boolean, family integer[], uses bigint);

-- A twin of a sense is another sense of one of its words, and a close one: lobster the animal, for
-- lobster the food. A text often means both, and a method must choose one.
CREATE OR REPLACE FUNCTION senses._twins(family integer[]) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        SELECT other.synset FROM senses.sense own JOIN senses.sense other USING (lemma, pos)
        WHERE own.synset = ANY (family) AND other.synset <> own.synset
          AND senses._cosine((SELECT embedding FROM senses.synset_vector v WHERE model = 1 AND v.id = own.synset),
                             (SELECT embedding FROM senses.synset_vector v WHERE model = 1 AND v.id = other.synset)) > 0.75
        EXCEPT SELECT unnest(family));
END $$;

-- The likely senses of a query's words, each of which is some share of it. A sense's weight is the
-- square of that share, times its likelihood beside the likeliest. So senses decide a query that names
-- a category, and add little to a long one, where a vast family isn't worth reading either. A category
-- with `few` uses takes in its twins, at half the weight.
CREATE OR REPLACE FUNCTION senses._senses_sought(
    job integer, forms text[], shares float8[], direction pgvector.halfvec, few bigint)
RETURNS senses._query_sense[] LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        WITH direct AS MATERIALIZED (
            SELECT w.place, s.id, s.likelihood * w.share ^ 2 AS weight, y.family,
                   CASE WHEN senses._is_telling(s.likelihood * w.share ^ 2) THEN senses._count_uses(job, y.family) END AS uses
            FROM unnest(forms, shares) WITH ORDINALITY w (form, share, place),
                 LATERAL (SELECT id, exp(weight) AS likelihood
                          FROM senses._weighted_senses(w.form, NULL, direction::pgvector.vector)
                          WHERE weight > ln(0.3) ORDER BY weight DESC, id LIMIT greatest(3 * w.share, 1)) s,
                 LATERAL (SELECT CASE WHEN cardinality(descendants) <= 15000 * w.share THEN id || descendants
                                      ELSE ARRAY[id] END AS family
                          FROM senses.synset WHERE id = s.id OFFSET 0) y)
        SELECT (place, id, weight, false, family, uses)::senses._query_sense FROM direct
        UNION ALL
        SELECT (place, id, weight / 2, true, twins, senses._count_uses(job, twins))::senses._query_sense
        FROM (SELECT *, senses._twins(family) AS twins FROM direct
              WHERE senses._is_telling(weight / 2) AND uses <= few AND cardinality(family) BETWEEN 2 AND 1000 OFFSET 0) rare);
END $$;

-- Whether a sense weighs enough to be ranked by. The others only explain results.
CREATE OR REPLACE FUNCTION senses._is_telling(weight float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT weight > 0.1
$$;

-- The `depth` passages, perhaps of those `allowed`, with the most uses of the rarer senses. A sense
-- that the job uses all over is left to the vectors, whose best passages will then have it.
CREATE OR REPLACE FUNCTION senses._by_senses(
    index senses.search_index, sought senses._query_sense[], depth bigint, allowed bigint[])
RETURNS SETOF bigint LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    rare integer[] := ARRAY(SELECT DISTINCT unnest(s.family) FROM unnest(sought) s WHERE s.uses BETWEEN 1 AND 10 * depth);
BEGIN
    IF rare <> '{}' THEN
        RETURN QUERY
        SELECT p.id FROM senses._uses(ARRAY[($1).job], rare, 0) u,
             LATERAL (SELECT id FROM senses.search_passage s
                      WHERE s.index = ($1).id AND document = u.document AND start_char <= u.start_char
                      ORDER BY start_char DESC LIMIT 1) p
        WHERE allowed IS NULL OR p.id IN (SELECT unnest(allowed))
        GROUP BY p.id ORDER BY sum(coalesce(u.confidence, 1)) DESC, p.id LIMIT depth;
    END IF;
END $$;

-- The annotations of some passages that have a sought sense, or one below it.
CREATE OR REPLACE FUNCTION senses._sense_matches(
    job senses.job, sought senses._query_sense[], documents integer[], starts integer[], ends integer[])
RETURNS TABLE (passage bigint, place integer, query_synset integer, weight float8, is_twin boolean, synset integer,
    start_char integer, length integer, confidence float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_nestloop = off SET enable_mergejoin = off SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT m.number, m.place, m.synset, m.weight, m.is_twin, m.id, m.row_start + a.start, a.length, coalesce(a.confidence, 1)
    FROM (SELECT *  -- OFFSET 0 has places worked out for the matches only
          FROM (SELECT w.number, w.first, w.after, p.start_char AS row_start, unnest(p.synsets) AS id, unnest(p.details) AS detail
                FROM unnest(documents, starts, ends) WITH ORDINALITY w (document, first, after, number),
                     LATERAL (SELECT * FROM senses.passage r
                              WHERE r.shelf = ($1).shelf AND r.job = ($1).id AND r.document = w.document
                                AND r.start_char > w.first - 2048 AND r.start_char < w.after
                                AND r.start_char + octet_length(r.text) > w.first OFFSET 0) p) used
          JOIN (SELECT q.place, q.synset, q.weight, q.is_twin, unnest(q.family) AS id FROM unnest(sought) q) s USING (id)
          OFFSET 0) m, senses._annotation(m.detail) a
    WHERE m.row_start + a.start BETWEEN m.first AND m.after - 1;
END $$;
