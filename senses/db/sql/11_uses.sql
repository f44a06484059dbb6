-- Where a job uses some synsets, and the concordance of those uses.

-- A synset and, if asked, whatever lies below it.
CREATE OR REPLACE FUNCTION senses._family(synset integer, below boolean) RETURNS integer[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN below THEN id || descendants ELSE ARRAY[id] END FROM senses.synset WHERE id = $1
$$;

-- Where a job uses some synsets, as SQL over one partition. GIN serves unless the job is still to be
-- indexed, or the synsets are everywhere; then one scan does. `first` asks for the first rows only.
CREATE OR REPLACE FUNCTION senses._uses_query(
    job integer, wanted integer[], min_confidence float8, first bigint DEFAULT NULL)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used integer[];
    uses float8;
    total float8 := (SELECT annotations FROM senses.job WHERE id = $1);
    indexed boolean := to_regclass(format('senses.passage_%s_by_synset', job)) IS NOT NULL;
    route text;
BEGIN
    SELECT coalesce(array_agg(c.synset), '{}'), coalesce(sum(c.count), 0) INTO used, uses
    FROM senses._counts c WHERE c.job = $1 AND c.synset = ANY (wanted);
    route := CASE
        WHEN uses = 0 THEN '%1$s p, unnest(p.synsets, p.details) found (id, detail) WHERE false'
        -- Walking the key tests some 300 annotations in the time that GIN takes to fetch one use.
        WHEN cardinality(used) = 1 AND (NOT indexed OR first * total / uses < 300 * uses) THEN
            '%1$s p, LATERAL (SELECT %3$s AS id, p.details[unnest(array_positions(p.synsets, %3$s))] AS detail) found
             WHERE %3$s = ANY (p.synsets)'
        WHEN NOT indexed OR uses > total / 25 OR first * total / uses < 5 * uses THEN
            '%1$s p, LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found
             WHERE found.id = ANY (%2$L::integer[])'
        ELSE 'unnest(%2$L::integer[]) id, LATERAL (SELECT * FROM %1$s WHERE synsets @> ARRAY[id] OFFSET 0) p,
              LATERAL (SELECT id, p.details[unnest(array_positions(p.synsets, id))] AS detail) found WHERE true' END;
    RETURN format(
        'SELECT %s, u.document, u.passage + a.start, u.passage + a.start + a.length, u.id, a.member, a.confidence
         FROM (SELECT p.document, p.start_char AS passage, found.* FROM %s) u, senses._annotation(u.detail) a
         WHERE coalesce(a.confidence, 1) >= %L %s',
        job, format(route, 'senses.passage_' || job, used, used[1]), coalesce(min_confidence, 0),
        'ORDER BY u.document, u.passage, a.start LIMIT ' || first);
END $$;

CREATE OR REPLACE FUNCTION senses._uses(
    jobs integer[], wanted integer[], min_confidence float8, first bigint DEFAULT NULL)
RETURNS TABLE (job integer, document integer, start_char integer, end_char integer, synset integer,
    member integer, confidence float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET enable_seqscan = off AS $$
DECLARE
    one integer;
    found_rows bigint;
BEGIN
    FOREACH one IN ARRAY jobs LOOP
        RETURN QUERY EXECUTE senses._uses_query(one, wanted, min_confidence, first);
        GET DIAGNOSTICS found_rows = ROW_COUNT;
        first := first - found_rows;
        EXIT WHEN first = 0;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION senses.concordance(
    synset text, job text DEFAULT NULL, k integer DEFAULT 20, skip integer DEFAULT 0, width integer DEFAULT 40,
    min_confidence float8 DEFAULT 0, seed integer DEFAULT NULL, below boolean DEFAULT false)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, before text, word text,
    after text, confidence float8, synset text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT (SELECT name FROM senses.job WHERE id = u.job),
           (SELECT name FROM senses.document d WHERE d.job = u.job AND d.id = u.document),
           u.start_char, u.end_char, left(line, lead), substr(line, lead + 1, u.end_char - u.start_char),
           substr(line, lead + 1 + u.end_char - u.start_char), u.confidence,
           (SELECT name FROM senses.synset WHERE id = u.synset)
    FROM (SELECT * FROM senses._uses(senses._jobs($2), senses._family(senses._synset_id($1), below),
                                     min_confidence, CASE WHEN seed IS NULL THEN k::bigint + skip END)
          ORDER BY hashint8extended((document::bigint << 32) + start_char, seed), job, document, start_char
          LIMIT k OFFSET skip) u,
         least(u.start_char, greatest(width, 0)) lead,
         senses._excerpt(u.job, u.document, u.start_char - lead, u.end_char + greatest(width, 0)) line
$$;
COMMENT ON FUNCTION senses.concordance IS
    'Uses of a synset, and perhaps of those below it, in context: a page in the corpus''s order or, '
    'with a seed, of a random order.';
