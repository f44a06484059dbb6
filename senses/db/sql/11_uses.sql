-- Where a job uses a synset: as lines of a concordance, and as passages.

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
        WHEN uses = 0 THEN '%1$s p, unnest(p.details) found (detail) WHERE false'
        -- Walking the key tests some 300 annotations in the time that GIN takes to fetch one use.
        WHEN cardinality(used) = 1 AND (NOT indexed OR first * total / uses < 300 * uses) THEN
            '%1$s p, LATERAL (SELECT p.details[unnest(array_positions(p.synsets, %3$s))] AS detail) found
             WHERE %3$s = ANY (p.synsets)'
        WHEN NOT indexed OR uses > total / 25 OR first * total / uses < 5 * uses THEN
            '%1$s p, LATERAL (SELECT unnest(p.synsets) AS id, unnest(p.details) AS detail) found
             WHERE found.id = ANY (%2$L::integer[])'
        ELSE 'unnest(%2$L::integer[]) id, LATERAL (SELECT * FROM %1$s WHERE synsets @> ARRAY[id] OFFSET 0) p,
              LATERAL (SELECT p.details[unnest(array_positions(p.synsets, id))] AS detail) found WHERE true' END;
    RETURN format(
        'SELECT %s, u.document, u.passage + a.start, u.passage + a.start + a.length, a.member, a.confidence
         FROM (SELECT p.document, p.start_char AS passage, found.detail FROM %s) u, senses._annotation(u.detail) a
         WHERE coalesce(a.confidence, 1) >= %L %s',
        job, format(route, 'senses.passage_' || job, used, used[1]), coalesce(min_confidence, 0),
        'ORDER BY u.document, u.passage, a.start LIMIT ' || first);
END $$;

CREATE OR REPLACE FUNCTION senses._uses(
    jobs integer[], wanted integer[], min_confidence float8, first bigint DEFAULT NULL)
RETURNS TABLE (job integer, document integer, start_char integer, end_char integer, member integer,
    confidence float8)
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
    after text, confidence float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT (SELECT name FROM senses.job WHERE id = u.job),
           (SELECT name FROM senses.document d WHERE d.job = u.job AND d.id = u.document),
           u.start_char, u.end_char, left(line, lead), substr(line, lead + 1, u.end_char - u.start_char),
           substr(line, lead + 1 + u.end_char - u.start_char), u.confidence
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

-- The paragraph around a word. It starts at `earliest` or later, and is cut at the end of a
-- sentence, or else of a word, where it reaches over 1,000 characters from the word.
CREATE OR REPLACE FUNCTION senses._paragraph(
    job integer, document integer, earliest integer, word_start integer, word_end integer,
    OUT start_char integer, OUT end_char integer, OUT text text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    first integer := greatest(word_start - 1000, earliest);
    around text := senses._stretch(job, document, first, word_end + 1000);
    before text := reverse(left(around, word_start - first));  -- so that each search starts at the word
    after text := substr(around, word_end - first + 1);
    -- A blank line ends a paragraph; so does any line break, where lines are too long to be wrapped.
    break text := CASE WHEN (SELECT max(length(line)) > 150 FROM regexp_split_to_table(around, '[\n\r]') line)
                       THEN '[\n\r]' ELSE '\n[ \t\r]*\n|\r[ \t]*\r' END;
    back integer := regexp_instr(before, break) - 1;
    ahead integer := regexp_instr(after, break) - 1;
BEGIN
    IF back < 0 THEN
        back := CASE WHEN first = earliest THEN length(before)
                     ELSE coalesce(length(substring(before FROM '^(.*)\s["''”’)]*[.!?]')),
                                   length(substring(before FROM '^(.*)\s')), 0) END;
    END IF;
    IF ahead < 0 THEN
        ahead := CASE WHEN length(after) < 1000 THEN length(after)
                      ELSE coalesce(length(substring(after FROM '^(.*[.!?]["''”’)]*)\s')),
                                    length(substring(after FROM '^(.*)\s')), 0) END;
    END IF;
    start_char := word_start - length(rtrim(left(before, back), E' \t\r\n'));
    end_char := word_end + length(rtrim(left(after, ahead), E' \t\r\n'));
    text := substr(around, start_char - first + 1, end_char - start_char);
END $$;

CREATE OR REPLACE FUNCTION senses._passages(
    jobs integer[], wanted integer[], k integer, min_hits integer, min_confidence float8)
RETURNS TABLE (job integer, document integer, start_char integer, end_char integer, words text[], text text)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    use record;
    seen bigint := 0;
    asked bigint := 8::bigint * k;  -- uses; more are asked for if they make too few passages
BEGIN
    IF k < 0 THEN
        PERFORM senses._invalid('k must be 0 or more');
    END IF;
    WHILE k IS DISTINCT FROM 0 LOOP
        FOR use IN SELECT * FROM senses._uses(jobs, wanted, min_confidence, asked) ORDER BY 1, 2, 3 OFFSET seen LOOP
            IF (use.job, use.document) IS DISTINCT FROM (job, document) OR use.end_char > end_char THEN
                IF cardinality(words) >= min_hits THEN
                    RETURN NEXT;
                    k := k - 1;
                    EXIT WHEN k = 0;
                END IF;
                SELECT * INTO start_char, end_char, text FROM senses._paragraph(
                    use.job, use.document,
                    CASE WHEN (use.job, use.document) = (job, document) THEN least(end_char, use.start_char) ELSE 0 END,
                    use.start_char, use.end_char);
                job := use.job;
                document := use.document;
                words := '{}';
            END IF;
            words := words || substr(text, use.start_char - start_char + 1, use.end_char - use.start_char);
            seen := seen + 1;
        END LOOP;
        EXIT WHEN asked IS NULL OR seen < asked;
        asked := 8 * asked;
    END LOOP;
    IF k IS DISTINCT FROM 0 AND cardinality(words) >= min_hits THEN
        RETURN NEXT;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION senses.find_passages(
    synsets text[], job text DEFAULT NULL, k integer DEFAULT NULL, min_hits integer DEFAULT 1,
    min_confidence float8 DEFAULT 0, below boolean DEFAULT true)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, words text[], text text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT (SELECT name FROM senses.job WHERE id = p.job),
           (SELECT name FROM senses.document d WHERE d.job = p.job AND d.id = p.document),
           p.start_char, p.end_char, p.words, p.text
    FROM senses._passages(
        senses._jobs($2), ARRAY(SELECT unnest(senses._family(senses._synset_id(name), below)) FROM unnest(synsets) name),
        k, min_hits, min_confidence) p
$$;
COMMENT ON FUNCTION senses.find_passages(text[], text, integer, integer, float8, boolean) IS
    'Each paragraph that uses any of some synsets, or whatever lies below them, in the corpus''s order.';

CREATE OR REPLACE FUNCTION senses.find_passages(
    synset text, job text DEFAULT NULL, k integer DEFAULT NULL, min_hits integer DEFAULT 1,
    min_confidence float8 DEFAULT 0, below boolean DEFAULT true)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, words text[], text text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM senses.find_passages(ARRAY[synset], $2, k, min_hits, min_confidence, below)
$$;
COMMENT ON FUNCTION senses.find_passages(text, text, integer, integer, float8, boolean) IS
    'The same, for one synset.';
