-- From what users type to rows.

CREATE OR REPLACE FUNCTION senses._invalid(message text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = message;
END $$;

CREATE OR REPLACE FUNCTION senses._missing(what text, name text, hint text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    message text := format('no such %s: "%s"', what, name);
BEGIN
    IF hint IS NULL THEN
        RAISE no_data_found USING MESSAGE = message;
    END IF;
    RAISE no_data_found USING MESSAGE = message, HINT = hint;
END $$;

CREATE OR REPLACE FUNCTION senses._model_named(wanted text) RETURNS senses.model
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    result senses.model;
BEGIN
    SELECT * INTO result FROM senses.model WHERE name = wanted COLLATE "C";
    IF NOT FOUND THEN
        PERFORM senses._missing('model', wanted, 'The models are ' || string_agg(name, ', ' ORDER BY id) || '.')
        FROM senses.model;
    END IF;
    RETURN result;
END $$;

CREATE OR REPLACE FUNCTION senses._job_id(wanted text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    result integer := (SELECT id FROM senses.job WHERE name = wanted COLLATE "C");
BEGIN
    IF result IS NULL THEN
        PERFORM senses._missing('job', wanted, 'The latest jobs are ' || string_agg(name, ', ') || '.')
        FROM (SELECT name FROM senses.job ORDER BY id DESC LIMIT 10) latest;
    END IF;
    RETURN result;
END $$;

-- The job of that name or, for NULL, every job.
CREATE OR REPLACE FUNCTION senses._jobs(wanted text) RETURNS integer[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN wanted IS NULL THEN ARRAY(SELECT id FROM senses.job ORDER BY id)
                ELSE ARRAY[senses._job_id(wanted)] END
$$;

CREATE OR REPLACE FUNCTION senses._word_class(pos text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE pos WHEN 's' THEN 'a' ELSE pos END
$$;

CREATE OR REPLACE FUNCTION senses._pos_filter(pos text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF lower(pos) NOT IN ('n', 'v', 'a', 's', 'r') THEN
        PERFORM senses._invalid(format('"%s" is no part of speech; use n, v, a or r', pos));
    END IF;
    RETURN senses._word_class(lower(pos));
END $$;

-- A word as WordNet's index spells words. An argument that comes from a column brings that
-- column's collation, and ours, "C", knows no letter beyond ASCII.
CREATE OR REPLACE FUNCTION senses._spelled(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT btrim(regexp_replace(translate(lower(normalize(word COLLATE "default")), '’‘‐‑', $q$''--$q$),
                                '[\s\u00a0]+', '_', 'g'), '_')
$$;

-- The form in word_form that a word is, allowing for hyphens and accents; or NULL.
CREATE OR REPLACE FUNCTION senses._form(word text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    spelled text COLLATE "C" := senses._spelled(word);
    variant text COLLATE "C";
BEGIN
    IF EXISTS (SELECT FROM senses.word_form WHERE form = spelled AND plausible) THEN
        RETURN spelled;
    END IF;
    spelled := lower(regexp_replace(normalize(spelled, NFD), '[\u0300-\u036f]', '', 'g'));
    FOREACH variant IN ARRAY
        ARRAY[spelled, replace(spelled, '-', '_'), replace(spelled, '_', '-'), translate(spelled, '_-', '')]
    LOOP
        IF EXISTS (SELECT FROM senses.word_form WHERE form = variant AND plausible) THEN
            RETURN variant;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- The log weight of a sense before its context is read.
CREATE OR REPLACE FUNCTION senses._prior(tag_count integer, rank integer) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 0.6 * ln(1 + tag_count) - 0.8 * ln(rank)
$$;

-- 46360 for i46360, ili:i46360 or http://globalwordnet.org/ili/i46360; otherwise NULL.
CREATE OR REPLACE FUNCTION senses._interlingual_number(spelled text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT substring(spelled FROM '^(?:(?:https?://.+/)?c?ili[:/])?i([1-9][0-9]{0,8})$')::integer
$$;

-- The synset that any kind of name stands for, or NULL.
CREATE OR REPLACE FUNCTION senses._find_synset(given text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    wanted text COLLATE "C" := given;
    result integer := (SELECT id FROM senses.synset WHERE name = wanted);
    parts text[] COLLATE "C";
BEGIN
    IF result IS NOT NULL OR wanted !~ '[0-9]' THEN
        RETURN result;
    END IF;
    wanted := senses._spelled(given);
    IF strpos(wanted, '%') > 0 THEN
        RETURN (SELECT synset FROM senses.sense WHERE sense_key = wanted OR other_key = wanted LIMIT 1);
    END IF;
    IF wanted ~ 'i[0-9]+$' THEN
        result := (SELECT synset FROM senses.interlingual_id WHERE number = senses._interlingual_number(wanted));
    END IF;
    result := coalesce(result, (SELECT synset FROM senses.synset_alias WHERE alias = wanted));
    IF result IS NOT NULL THEN
        RETURN result;
    END IF;
    -- These prefixes name an edition, and its offsets mean nothing in another.
    parts := regexp_match(wanted, '^(?:wn(3[01])?:|omw-en(3[01])?-|(?:eng-|p?wn)(3[01])-)(.+)$');
    IF parts IS NOT NULL THEN
        IF coalesce(parts[1], parts[2], parts[3], '30') <> (SELECT replace(edition, '.', '') FROM senses.wordnet) THEN
            RETURN NULL;
        END IF;
        wanted := parts[4];
    END IF;
    parts := regexp_match(wanted, '^([0-9]{1,8})[-#.]?([nvasr])$|^([nvasr])#?([0-9]{1,8})$');
    IF parts IS NOT NULL THEN
        RETURN (SELECT id FROM senses.synset
                WHERE wordnet_offset = coalesce(parts[1], parts[4])::integer
                  AND senses._word_class(pos) = senses._word_class(coalesce(parts[2], parts[3])));
    END IF;
    -- As in NLTK, "a" counts through all of a lemma's adjectives and "s" through its satellites.
    parts := regexp_match(wanted, '^(.+)[.#]([nvasr])[.#]0*([1-9][0-9]{0,2})$');
    RETURN (SELECT synset FROM senses.sense
            WHERE lemma = parts[1] AND parts[2] IN (pos, senses._word_class(pos))
            ORDER BY rank OFFSET parts[3]::integer - 1 LIMIT 1);
END $$;

-- long.a.09 for long.s.09, which is what NLTK before 3.9.2 called it; otherwise NULL.
CREATE OR REPLACE FUNCTION senses._as_adjective(given text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT name FROM regexp_replace(given, '\.s(\.[0-9]+)$', '.a\1', 'i') name
    WHERE name <> given AND senses._find_synset(name) IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION senses.suggestions(word text) RETURNS SETOF text
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET jit = off AS $$
    WITH cut AS (
        SELECT left(typed, i) AS head, substr(typed, i + 1) AS tail
        FROM senses._spelled(left(word, 80)) typed, generate_series(0, length(typed)) i
    ), edit AS (
        SELECT DISTINCT unnest(ARRAY[
            head || substr(tail, 2), head || substr(tail, 2, 1) || left(tail, 1) || substr(tail, 3),
            head || letter || substr(tail, 2), head || letter || tail]) AS form
        FROM cut, string_to_table('abcdefghijklmnopqrstuvwxyz_', NULL) letter
    )
    SELECT name FROM senses._as_adjective(word) name WHERE name IS NOT NULL
    UNION ALL
    (SELECT f.lemma
     FROM edit JOIN senses.word_form f ON f.form = edit.form COLLATE "C" AND f.plausible
     JOIN senses.sense s ON s.lemma = f.lemma
     GROUP BY f.lemma ORDER BY max(s.tag_count) DESC, f.lemma LIMIT 5)
$$;
COMMENT ON FUNCTION senses.suggestions IS
    'Up to five lemmas that are one typing error from a word, commonest first. For a satellite''s '
    'name in an older NLTK, such as long.s.09, its name here.';

CREATE OR REPLACE FUNCTION senses._synset_id(given text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    result integer := senses._find_synset(given);
    stem text;
    adjective text;
BEGIN
    IF result IS NULL THEN
        stem := regexp_replace(given, '%.*|[.#][a-zA-Z]?[.#]?[0-9]*$', '');
        adjective := senses._as_adjective(given);
        PERFORM senses._missing(
            'synset in WordNet ' || (SELECT edition FROM senses.wordnet), given,
            CASE WHEN adjective IS NOT NULL
                 THEN format('Did you mean %s? NLTK before 3.9.2 numbers satellites among all adjectives.', adjective)
                 WHEN senses._interlingual_number(given) IS NOT NULL THEN (
                     SELECT 'This store has no interlingual ids yet. Run `senses load-wordnet` to add them.'
                     WHERE NOT EXISTS (SELECT FROM senses.interlingual_id))
                 ELSE 'Did you mean ' || string_agg(synset_name, ', ') || '? `lookup` lists a word''s senses.' END)
        FROM (SELECT s.synset_name
              FROM (SELECT lemma FROM senses.word_form WHERE form = senses._form(stem) COLLATE "C" AND plausible
                    UNION SELECT senses.suggestions(stem) WHERE senses._form(stem) IS NULL) likely (lemma)
              JOIN senses.sense s ON s.lemma = likely.lemma COLLATE "C"
              ORDER BY s.tag_count DESC, s.rank, s.synset LIMIT 5) best;
    END IF;
    RETURN result;
END $$;

CREATE OR REPLACE FUNCTION senses.synset_name(synset text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT name FROM senses.synset WHERE id = (SELECT senses._synset_id($1))
$$;
COMMENT ON FUNCTION senses.synset_name IS
    'The name of a synset given as dog.n.01, dog#n#1, a sense key, an interlingual id such as i46360, its id '
    'in a WN-LMF file, or an offset such as 02084071-n, n02084071, wn:02084071n or omw-en-02084071-n.';

CREATE OR REPLACE FUNCTION senses.interlingual_id(synset text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT 'i' || min(number) FROM senses.interlingual_id i WHERE i.synset = (SELECT senses._synset_id($1))
$$;
COMMENT ON FUNCTION senses.interlingual_id IS
    'The id, such as i46360, that a synset has in every edition and language; NULL if it has none.';
