-- Where a job uses some synsets, and the concordance of those uses.

-- A synset and, if asked, whatever lies below it.
CREATE OR REPLACE FUNCTION senses._family(synset integer, below boolean) RETURNS integer[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN below THEN id || descendants ELSE ARRAY[id] END FROM senses.synset WHERE id = $1
$$;

-- Where a job uses some synsets, as SQL over its shelf. GIN serves unless the shelf is still to be
-- indexed, or the synsets are everywhere; then one scan does. `first` asks for the first rows only.
-- `place` gives the documents' order of reading, but only to a caller that is `ordering`.
CREATE OR REPLACE FUNCTION senses._uses_query(
    job senses.job, wanted integer[], min_confidence float8, ordering boolean, first bigint)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used integer[];
    uses float8;
    total float8 := job.annotations;
    indexed boolean := to_regclass(format('senses.passage_%s_by_synset', job.shelf)) IS NOT NULL;
    -- In these pieces, %1$s is the shelf, %2$s the job, %3$L the synsets and %4$s the first of them.
    walk text := '(SELECT *, document AS place FROM senses.passage_%1$s WHERE job = %2$s) p';
    place text := 'document';
    route text;
BEGIN
    IF ordering AND job.reordered THEN
        walk := '(SELECT own.*, coalesce(d.place, d.id) AS place FROM senses.document_%1$s d,
                         LATERAL (SELECT * FROM senses.passage_%1$s WHERE job = %2$s AND document = d.id OFFSET 0) own
                  WHERE d.job = %2$s) p';
        place := '(SELECT coalesce(place, id) FROM senses.document_%1$s WHERE job = %2$s AND id = document)';
    END IF;
    SELECT coalesce(array_agg(c.synset), '{}'), coalesce(sum(c.count), 0) INTO used, uses
    FROM senses._counts c WHERE c.job = ($1).id AND c.synset = ANY (wanted);
    route := CASE
        WHEN uses = 0 THEN walk || ', unnest(p.synsets, p.details) found (id, detail) WHERE false'
        -- Walking the key tests some 300 annotations in the time that GIN takes to fetch one use.
        WHEN cardinality(used) = 1 AND (NOT indexed OR first * total / uses < 300 * uses) THEN
            walk || ', LATERAL (SELECT %4$s AS id, p.details[unnest(array_positions(p.synsets, %4$s))] AS detail) found
                     WHERE %4$s = ANY (p.synsets)'
        WHEN NOT indexed OR uses > total / 25 OR first * total / uses < 5 * uses THEN
            walk || ', LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found
                     WHERE found.id = ANY (%3$L::integer[])'
        ELSE 'unnest(%3$L::integer[]) id,
              LATERAL (SELECT *, ' || place || ' AS place FROM senses.passage_%1$s
                       WHERE synsets @> ARRAY[id] AND job + 0 = %2$s OFFSET 0) p,
              LATERAL (SELECT id, p.details[unnest(array_positions(p.synsets, id))] AS detail) found WHERE true' END;
    RETURN format(
        'SELECT %s, u.place::float8, u.document, u.passage + a.start, u.passage + a.start + a.length, u.id,
                a.member, a.confidence
         FROM (SELECT p.place, p.document, p.start_char AS passage, found.* FROM %s) u, senses._annotation(u.detail) a
         WHERE coalesce(a.confidence, 1) >= %L %s',
        job.id, format(route, job.shelf, job.id, used, used[1]), coalesce(min_confidence, 0),
        'ORDER BY u.place, u.passage, a.start LIMIT ' || first);
END $$;

CREATE OR REPLACE FUNCTION senses._uses(
    jobs integer[], wanted integer[], min_confidence float8, ordering boolean DEFAULT false, first bigint DEFAULT NULL)
RETURNS TABLE (job integer, place float8, document integer, start_char integer, end_char integer, synset integer,
    member integer, confidence float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET enable_seqscan = off AS $$
DECLARE
    one senses.job;
    found_rows bigint;
BEGIN
    FOR one IN SELECT * FROM senses.job WHERE id = ANY (jobs) AND name IS NOT NULL ORDER BY id LOOP
        RETURN QUERY EXECUTE senses._uses_query(one, wanted, min_confidence, ordering, first);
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
           (SELECT name FROM senses.document d
            WHERE d.shelf = (SELECT shelf FROM senses.job WHERE id = u.job) AND d.job = u.job AND d.id = u.document),
           u.start_char, u.end_char, left(line, lead), substr(line, lead + 1, u.end_char - u.start_char),
           substr(line, lead + 1 + u.end_char - u.start_char), u.confidence,
           (SELECT name FROM senses.synset WHERE id = u.synset)
    FROM (SELECT * FROM senses._uses(senses._jobs($2), senses._family(senses._synset_id($1), below),
                                     min_confidence, seed IS NULL, CASE WHEN seed IS NULL THEN k::bigint + skip END)
          ORDER BY hashint8extended((document::bigint << 32) + start_char, seed), job, place, start_char
          LIMIT k OFFSET skip) u,
         least(u.start_char, greatest(width, 0)) lead,
         senses._excerpt(u.job, u.document, u.start_char - lead, u.end_char + greatest(width, 0)) line
$$;
COMMENT ON FUNCTION senses.concordance IS
    'Uses of a synset, and perhaps of those below it, in context: a page in the corpus''s order or, '
    'with a seed, of a random order.';
