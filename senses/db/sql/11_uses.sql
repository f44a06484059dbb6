-- Where a job uses some synsets, and the concordance of those uses.

-- A synset and, if asked, whatever lies below it.
CREATE OR REPLACE FUNCTION senses._family(synset integer, below boolean) RETURNS integer[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN below THEN id || descendants ELSE ARRAY[id] END FROM senses.synset WHERE id = $1
$$;

-- The families of a synset or, with `lang`, of all the senses of a word of that language.
CREATE OR REPLACE FUNCTION senses._families(given text, lang text, below boolean) RETURNS integer[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT DISTINCT unnest(senses._family(id, below)) FROM unnest(senses._synsets_meant(given, lang)) id
                 ORDER BY 1)
$$;

-- A bit for every synset, which is set for those given. Testing it takes half the time of `= ANY`.
CREATE OR REPLACE FUNCTION senses._synset_bits(ids integer[]) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT rpad(string_agg(lpad('1', gap, '0'), '' ORDER BY id), (SELECT max(id) + 1 FROM senses.synset), '0')
    FROM (SELECT id, id - lag(id, 1, -1) OVER (ORDER BY id) AS gap FROM unnest(ids) id GROUP BY id) sorted
$$;

CREATE OR REPLACE FUNCTION senses._count_uses(job integer, synsets integer[]) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (SELECT coalesce(sum(count), 0) FROM senses._count_changes c WHERE c.job = $1 AND c.synset = ANY ($2));
END $$;

-- Where a job uses some synsets, as SQL over its shelf. GIN serves unless the shelf is still to be
-- indexed, or the synsets are everywhere; then one scan does. `first` asks for the first rows only.
-- `place` gives the documents' order of reading, but only to a caller that is `ordering`.
CREATE OR REPLACE FUNCTION senses._uses_query(
    job senses.job, wanted integer[], min_confidence float8, ordering boolean, first bigint,
    metadata jsonb DEFAULT NULL)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    used integer[];
    uses float8;
    total float8 := job.annotations;
    indexed boolean := to_regclass(format('senses.passage_%s_by_synset', job.shelf)) IS NOT NULL;
    is_chosen text := senses._matches_query(metadata);
    -- In these pieces, %1$s is the shelf, %2$s the job, %3$L the synsets, %4$s the first of them,
    -- %5$s whether the document `d` is chosen, and %6$s its place.
    walk text := '(SELECT *, document AS place FROM senses.passage_%1$s WHERE job = %2$s) p';
    placed text := '(SELECT *, document AS place FROM senses.passage_%1$s
                     WHERE synsets @> ARRAY[id] AND job + 0 = %2$s OFFSET 0) p';
    route text;
BEGIN
    IF ordering AND job.reordered OR is_chosen <> 'true' THEN
        walk := '(SELECT own.*, %6$s AS place FROM senses.document_%1$s d,
                         LATERAL (SELECT * FROM senses.passage_%1$s WHERE job = %2$s AND document = d.id OFFSET 0) own
                  WHERE d.job = %2$s AND %5$s) p';
        placed := '(SELECT own.*, found.place
                    FROM (SELECT * FROM senses.passage_%1$s WHERE synsets @> ARRAY[id] AND job + 0 = %2$s OFFSET 0) own,
                         LATERAL (SELECT %6$s AS place FROM senses.document_%1$s d
                                  WHERE d.job = %2$s AND d.id = own.document AND %5$s OFFSET 0) found) p';
    END IF;
    SELECT coalesce(array_agg(c.synset), '{}'), coalesce(sum(c.count), 0) INTO used, uses
    FROM senses._counts c WHERE c.job = ($1).id AND c.synset = ANY (wanted);
    route := CASE
        WHEN uses = 0 THEN walk || ', unnest(p.synsets, p.details) found (id, detail) WHERE false'
        -- Walking the key tests some 300 annotations in the time that GIN takes to fetch one use.
        WHEN cardinality(used) = 1 AND (NOT indexed OR first * total / uses < 300 * uses) THEN
            walk || ', LATERAL (SELECT %4$s AS id, p.details[unnest(array_positions(p.synsets, %4$s))] AS detail) found
                     WHERE %4$s = ANY (p.synsets)'
        WHEN first IS NOT NULL AND (NOT indexed OR uses > total / 25 OR first * total / uses < 5 * uses) THEN
            walk || ', LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found
                     WHERE found.id = ANY (%3$L::integer[])'
        -- A scan that needn't stop early is shared among cores, and tests some 50 in that time.
        WHEN first IS NULL AND (NOT indexed OR cardinality(used) > 1 AND uses > total / 50) THEN
            '(SELECT p.place, p.document, p.start_char, p.sentence, unnest(p.synsets) AS id, unnest(p.details) AS detail
              FROM ' || walk || ') p, LATERAL (SELECT p.id, p.detail) found
             WHERE get_bit(B' || quote_literal(senses._synset_bits(used)) || ', found.id) = 1'
        ELSE 'unnest(%3$L::integer[]) id, LATERAL ' || placed || ',
              LATERAL (SELECT id, p.details[unnest(array_positions(p.synsets, id))] AS detail) found WHERE true' END;
    RETURN format(
        'SELECT %s AS job, u.place::float8, u.document, u.passage + a.start AS start_char,
                u.passage + a.start + a.length AS end_char, u.id AS synset, a.member, a.confidence,
                u.sentence + a.sentence AS sentence, u.detail
         FROM (SELECT p.place, p.document, p.start_char AS passage, p.sentence, found.* FROM %s) u,
              senses._annotation(u.detail) a
         WHERE coalesce(a.confidence, 1) >= %L %s',
        job.id,
        format(route, job.shelf, job.id, used, used[1], is_chosen,
               CASE WHEN job.reordered THEN 'coalesce(d.place, d.id)' ELSE 'd.id' END),
        coalesce(min_confidence, 0), 'ORDER BY u.place, u.passage, a.start LIMIT ' || first);
END $$;

CREATE OR REPLACE FUNCTION senses._uses(
    jobs integer[], wanted integer[], min_confidence float8, ordering boolean DEFAULT false, first bigint DEFAULT NULL,
    metadata jsonb DEFAULT NULL)
RETURNS TABLE (job integer, place float8, document integer, start_char integer, end_char integer, synset integer,
    member integer, confidence float8, sentence integer, detail bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET enable_seqscan = off AS $$
DECLARE
    one senses.job;
    found_rows bigint;
BEGIN
    FOR one IN SELECT * FROM senses.job WHERE id = ANY (jobs) AND name IS NOT NULL ORDER BY id LOOP
        RETURN QUERY EXECUTE senses._uses_query(one, wanted, min_confidence, ordering, first, metadata);
        GET DIAGNOSTICS found_rows = ROW_COUNT;
        first := first - found_rows;
        EXIT WHEN first = 0;
    END LOOP;
END $$;

-- Ranks uses by their confidence, and then by their nearness to the document's start.
CREATE OR REPLACE FUNCTION senses._sureness(confidence float8, start_char integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ((coalesce(confidence, 1) * 1000)::bigint << 32) + (2147483647 - start_char)
$$;

-- A job's uses, summed by document. `weight` adds up their confidences, and `surest` is their greatest
-- sureness. A scan is twice as quick if it can leave the details be, so `counting` lets both be NULL.
CREATE OR REPLACE FUNCTION senses._uses_by_document(
    job senses.job, wanted integer[], min_confidence float8, counting boolean)
RETURNS TABLE (document integer, hits bigint, weight float8, surest bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET enable_seqscan = off SET enable_sort = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF counting AND coalesce(min_confidence, 0) <= 0 AND senses._count_uses(job.id, wanted) > job.annotations / 75 THEN
        RETURN QUERY EXECUTE format(
            'SELECT document, count(*), NULL::float8, NULL::bigint
             FROM (SELECT document, unnest(synsets) AS id FROM senses.passage_%s WHERE job = %s) u
             WHERE get_bit(B%L, id) = 1 GROUP BY document', job.shelf, job.id, senses._synset_bits(wanted));
    ELSE
        RETURN QUERY EXECUTE format(
            'SELECT document, count(*), sum((sureness >> 32)::integer) / 1000::float8, max(sureness)
             FROM (SELECT document, senses._sureness(confidence, start_char) AS sureness FROM (%s) uses) u
             GROUP BY document', senses._uses_query(job, wanted, min_confidence, false, NULL));
    END IF;
END $$;

-- How often the documents that each of two filters chooses use each synset. A synset may have several
-- rows, which add up. The filters divide the job into four parts at most. The largest isn't read, since
-- it is the stored counts less the other parts; but those counts know nothing of confidence.
CREATE OR REPLACE FUNCTION senses._chosen_counts(job senses.job, filter_a jsonb, filter_b jsonb, min_confidence float8)
RETURNS TABLE (synset integer, a bigint, b bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 50000 SET jit = off SET enable_seqscan = off AS $$
DECLARE
    sides text := format('%s::integer AS a, %s::integer AS b',
                         senses._matches_query(filter_a), senses._matches_query(filter_b));
    documents text := format('(SELECT id, annotations, %s FROM senses.document_%s d WHERE job = %s) d',
                             sides, job.shelf, job.id);
    part record;
    unread integer[] := CASE WHEN min_confidence > 0 THEN '{0, 0}'::integer[] END;
BEGIN
    FOR part IN EXECUTE CASE WHEN coalesce(filter_a, filter_b) IS NULL THEN 'SELECT ' || sides
                             ELSE format('SELECT a, b FROM %s GROUP BY 1, 2 ORDER BY sum(annotations) DESC', documents) END
    LOOP
        IF unread IS NULL THEN
            unread := ARRAY[part.a, part.b];
            RETURN QUERY SELECT c.synset, c.count * part.a, c.count * part.b FROM senses._count_changes c
                         WHERE c.job = ($1).id AND part.a + part.b > 0;
        ELSIF unread <> ARRAY[part.a, part.b] THEN
            RETURN QUERY EXECUTE format(
                'SELECT id, count(*) * $1, count(*) * $2
                 FROM (SELECT unnest(synsets) AS id %s FROM senses.passage_%s
                       WHERE job = %s AND document IN (SELECT id FROM %s WHERE (a, b) = (%s, %s))) u %s
                 GROUP BY id',
                CASE WHEN min_confidence > 0 THEN ', unnest(details) AS detail' END,
                job.shelf, job.id, documents, part.a, part.b,
                CASE WHEN min_confidence > 0
                     THEN format(', senses._annotation(detail) a WHERE coalesce(a.confidence, 1) >= %L', min_confidence) END)
            USING part.a - unread[1], part.b - unread[2];
        END IF;
    END LOOP;
END $$;

-- Where the chosen documents use a word, in any of its senses.
CREATE OR REPLACE FUNCTION senses._word_uses(job integer, word text, min_confidence float8, metadata jsonb)
RETURNS TABLE (document integer, synset integer) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT u.document, s.id
    FROM senses._form(word) form, senses._senses(form) s
    JOIN senses.sense own ON own.sense_key = s.sense_key COLLATE "C",
    senses._uses(ARRAY[$1], ARRAY[s.id], min_confidence, metadata => $4) u
    WHERE u.member = own.member
$$;

CREATE OR REPLACE FUNCTION senses.concordance(
    synset text, job text DEFAULT NULL, k integer DEFAULT 20, skip integer DEFAULT 0, width integer DEFAULT 40,
    min_confidence float8 DEFAULT 0, seed integer DEFAULT NULL, below boolean DEFAULT false,
    metadata jsonb DEFAULT NULL)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, before text, word text,
    after text, confidence float8, synset text, origin text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT (SELECT name FROM senses.job WHERE id = u.job),
           (SELECT name FROM senses.document d
            WHERE d.shelf = (SELECT shelf FROM senses.job WHERE id = u.job) AND d.job = u.job AND d.id = u.document),
           u.start_char, u.end_char, left(line, lead), substr(line, lead + 1, u.end_char - u.start_char),
           substr(line, lead + 1 + u.end_char - u.start_char), u.confidence,
           (SELECT name FROM senses.synset WHERE id = u.synset), senses._origin(u.detail)
    FROM (SELECT * FROM senses._uses(senses._jobs($2), senses._family(senses._synset_id($1), below),
                                     min_confidence, seed IS NULL, CASE WHEN seed IS NULL THEN k::bigint + skip END,
                                     $9)
          ORDER BY hashint8extended((document::bigint << 32) + start_char, seed), job, place, start_char
          LIMIT k OFFSET skip) u,
         least(u.start_char, greatest(width, 0)) lead,
         senses._excerpt(u.job, u.document, u.start_char - lead, u.end_char + greatest(width, 0)) line
$$;
COMMENT ON FUNCTION senses.concordance(text, text, integer, integer, integer, float8, integer, boolean, jsonb) IS
    'Uses of a synset, and perhaps of those below it, in context: a page in the corpus''s order or, '
    'with a seed, of a random order. metadata filters the documents.';
