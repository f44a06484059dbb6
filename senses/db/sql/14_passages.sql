-- The paragraphs of a job that use some synsets.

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
    jobs integer[], wanted integer[], k integer, min_hits integer, min_confidence float8,
    metadata jsonb DEFAULT NULL)
RETURNS TABLE (job integer, document integer, start_char integer, end_char integer, words text[], synsets text[],
    text text)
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
        FOR use IN SELECT * FROM senses._uses(jobs, wanted, min_confidence, true, asked, metadata) u
                   ORDER BY u.job, u.place, u.start_char OFFSET seen LOOP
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
                synsets := '{}';
            END IF;
            words := words || substr(text, use.start_char - start_char + 1, use.end_char - use.start_char);
            synsets := synsets || (SELECT name FROM senses.synset WHERE id = use.synset);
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
    min_confidence float8 DEFAULT 0, below boolean DEFAULT true, excluding text[] DEFAULT NULL,
    metadata jsonb DEFAULT NULL, lang text DEFAULT NULL)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, words text[], synsets text[],
    text text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT (SELECT name FROM senses.job WHERE id = p.job),
           (SELECT name FROM senses.document d
            WHERE d.shelf = (SELECT shelf FROM senses.job WHERE id = p.job) AND d.job = p.job AND d.id = p.document),
           p.start_char, p.end_char, p.words, p.synsets, p.text
    FROM senses._passages(
        senses._jobs($2),
        ARRAY(SELECT unnest(senses._families(name, lang, below)) FROM unnest($1) name
              EXCEPT SELECT unnest(senses._families(name, lang, true)) FROM unnest(excluding) name),
        k, min_hits, min_confidence, $8) p
$$;
COMMENT ON FUNCTION senses.find_passages(text[], text, integer, integer, float8, boolean, text[], jsonb, text) IS
    'Each paragraph that uses any of some synsets, or whatever lies below them, in the corpus''s order.';

CREATE OR REPLACE FUNCTION senses.find_passages(
    synset text, job text DEFAULT NULL, k integer DEFAULT NULL, min_hits integer DEFAULT 1,
    min_confidence float8 DEFAULT 0, below boolean DEFAULT true, excluding text[] DEFAULT NULL,
    metadata jsonb DEFAULT NULL, lang text DEFAULT NULL)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, words text[], synsets text[],
    text text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM senses.find_passages(ARRAY[synset], $2, k, min_hits, min_confidence, below, excluding, metadata, lang)
$$;
COMMENT ON FUNCTION senses.find_passages(text, text, integer, integer, float8, boolean, text[], jsonb, text) IS
    'The same, for one synset.';
