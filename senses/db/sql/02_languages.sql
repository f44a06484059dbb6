-- Other languages' words.

CREATE OR REPLACE VIEW senses.languages AS
SELECT code AS lang, wordnet, url, licence, licence_text, citation, words::bigint, synsets FROM senses.language;
COMMENT ON VIEW senses.languages IS
    'A row a language from `senses load-language`, with the wordnet that gave its words, and that one''s licence.';

CREATE OR REPLACE VIEW senses.foreign_words AS
SELECT f.language AS lang, f.lemma, y.pos, y.name AS synset
FROM senses.foreign_sense f JOIN senses.synset y ON y.id = f.synset WHERE f.is_lemma;
COMMENT ON VIEW senses.foreign_words IS
    'A row a sense of another language''s word. lemma is spelled as in its wordnet, with underscores for spaces.';

-- Letter case and spacing make no difference, but accents do. The letters that are replaced are
-- Greek's final sigma, and the cedillas with which Romanian's commas are often typed.
CREATE OR REPLACE FUNCTION senses._foreign_form(word text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT translate(senses._spelled(normalize(word, NFKC)), 'ςşţ', 'σșț')
$$;

-- The code of a loaded language; NULL for English.
CREATE OR REPLACE FUNCTION senses._language(lang text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    wanted text COLLATE "C" := nullif(lower(lang), 'eng');
BEGIN
    IF wanted IS NOT NULL AND NOT EXISTS (SELECT FROM senses.language WHERE code = wanted) THEN
        PERFORM senses._missing('language in this store', lang, format(
            'It has %s. Add one with `senses load-language`.', concat_ws(', ', 'eng', string_agg(code, ', ' ORDER BY code))))
        FROM senses.language;
    END IF;
    RETURN wanted;
END $$;

-- Private functions take another language's word as one text: its code, a control character and
-- its form. English words and the names of synsets stay as they are.
CREATE OR REPLACE FUNCTION senses._in_language(word text, lang text, context text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    code text := senses._language(lang);
BEGIN
    IF code IS NULL OR word ~ '[0-9]' AND senses._find_synset(word) IS NOT NULL THEN
        RETURN word;
    ELSIF context <> '' THEN
        PERFORM senses._invalid('only an English word can have a context');
    END IF;
    RETURN code || chr(31) || senses._foreign_form(word);
END $$;

CREATE OR REPLACE FUNCTION senses._is_foreign(word text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT strpos(word, chr(31)) > 0
$$;

-- The senses of a word from _in_language. Only English has counts, so they give the prior.
CREATE OR REPLACE FUNCTION senses._foreign_senses(word text)
RETURNS TABLE (id integer, synset text, pos text, lemma text, rank integer, prior float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT y.id, y.name, y.pos, f.lemma, f.rank, senses._prior(f.uses, f.rank)
    FROM senses.foreign_sense f JOIN senses.synset y ON y.id = f.synset
    WHERE f.language = split_part(word, chr(31), 1) COLLATE "C" AND f.form = split_part(word, chr(31), 2) COLLATE "C"
$$;

-- The senses of a word from _in_language, or the words of a synset.
CREATE OR REPLACE FUNCTION senses._foreign_lookup(code text, word text, named integer, wanted_class text)
RETURNS TABLE (synset text, lemma text, pos text, sense_key text, rank integer, tag_count integer,
    definition text, examples text[])
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT y.name, s.lemma, y.pos, NULL::text, s.rank, 0, y.definition, y.examples
    FROM (SELECT id, lemma, rank FROM senses._foreign_senses(word)
          UNION ALL
          SELECT f.synset, f.lemma, f.rank FROM senses.foreign_sense f
          WHERE f.synset = named AND f.language = code COLLATE "C" AND f.is_lemma) s
    JOIN senses.synset y USING (id)
    WHERE wanted_class IS NULL OR senses._word_class(y.pos) = wanted_class
    ORDER BY strpos('nvar', senses._word_class(y.pos)), s.rank, s.lemma COLLATE "C"
$$;

-- The synset of that name or, given a language, those of a word.
CREATE OR REPLACE FUNCTION senses._synsets_meant(given text, lang text) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    result integer[];
BEGIN
    IF lang IS NULL OR given IS NULL THEN
        RETURN ARRAY[senses._synset_id(given)];
    END IF;
    result := ARRAY(SELECT id FROM senses._meanings(senses._in_language(given, lang)) ORDER BY id);
    IF result = '{}' THEN
        PERFORM senses._missing('word in ' || lang, given, 'Give it as a dictionary lists it, with its accents.');
    END IF;
    RETURN result;
END $$;
