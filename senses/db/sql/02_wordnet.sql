-- WordNet, and looking words up.

CREATE OR REPLACE VIEW senses.synsets AS
SELECT name, pos, wordnet_offset, definition, examples, lemmas, lexname, depths[1]::integer AS depth,
       (SELECT 'i' || min(number) FROM senses.interlingual_id WHERE synset = y.id) AS ili
FROM senses.synset y;
COMMENT ON VIEW senses.synsets IS
    'A row a synset. pos is n, v, a, s (satellite adjective) or r; depth is NULL outside the taxonomies; '
    'ili is its interlingual id, if it has one.';

CREATE OR REPLACE VIEW senses.word_senses AS
SELECT lemma, pos, synset_name AS synset, sense_key, rank, tag_count, spelling FROM senses.sense;
COMMENT ON VIEW senses.word_senses IS
    'A row a sense of a lemma. lemma is in lower case, with underscores; rank 1 is the most frequent.';

CREATE OR REPLACE VIEW senses.word_forms AS
SELECT form, lemma, pos FROM senses.word_form WHERE plausible;
COMMENT ON VIEW senses.word_forms IS 'The lemmas that a form, inflected or not, may belong to.';

CREATE OR REPLACE VIEW senses.relations AS
SELECT s.name AS synset, r.kind AS relation, t.name AS target, r.source_lemma AS lemma, r.target_lemma
FROM senses.relation r JOIN senses.synset s ON s.id = r.source JOIN senses.synset t ON t.id = r.target;
COMMENT ON VIEW senses.relations IS
    'Every pointer of WordNet. The lemmas are NULL where it joins whole synsets.';

CREATE OR REPLACE VIEW senses.hypernyms AS
SELECT synset, target AS hypernym, relation = 'instance_hypernym' AS instance
FROM senses.relations WHERE relation IN ('hypernym', 'instance_hypernym') AND lemma IS NULL;
COMMENT ON VIEW senses.hypernyms IS 'The edges of the taxonomy, instances included.';

-- A form's senses, a synset once, in NLTK's order.
CREATE OR REPLACE FUNCTION senses._senses(form text)
RETURNS TABLE (id integer, synset text, pos text, lemma text, sense_key text, rank integer, tag_count integer,
    place integer, prior float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT DISTINCT ON (s.synset) s.synset, s.synset_name, s.pos, s.lemma, s.sense_key, s.rank::integer,
           s.tag_count, f.position * 1000 + s.rank,
           -- A lexicon's sense has no count and comes last, so it is taken to be as likely as the first.
           CASE WHEN s.lexicon IS NULL THEN senses._prior(s.tag_count, s.rank)
                ELSE (SELECT senses._prior(max(tag_count), 1) FROM senses.sense
                      WHERE lemma = s.lemma AND senses._word_class(pos) = f.pos) END
    FROM senses.word_form f JOIN senses.sense s ON s.lemma = f.lemma AND senses._word_class(s.pos) = f.pos
    WHERE f.form = $1 COLLATE "C" AND f.plausible
    ORDER BY s.synset, f.position
$$;

-- PL/pgSQL keeps its plan, and planning is most of a lookup's time.
CREATE OR REPLACE FUNCTION senses._lookup(word text, wanted_pos text, lang text DEFAULT NULL)
RETURNS TABLE (synset text, lemma text, pos text, sense_key text, rank integer, tag_count integer,
    definition text, examples text[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    code text := senses._language(lang);
    spelled text := CASE WHEN code IS NULL THEN senses._form(word) END;
    wanted text := senses._pos_filter(wanted_pos);
    named integer := CASE WHEN word ~ '[0-9]' THEN senses._find_synset(word) END;
BEGIN
    IF code IS NOT NULL THEN
        RETURN QUERY SELECT * FROM senses._foreign_lookup(code, senses._in_language(word, code), named, wanted);
        RETURN;
    END IF;
    RETURN QUERY SELECT s.synset, s.lemma, s.pos, s.sense_key, s.rank, s.tag_count, y.definition, y.examples
    FROM (SELECT id, synset, pos, lemma, sense_key, rank, tag_count, place FROM senses._senses(spelled)
          UNION ALL
          SELECT synset, synset_name, pos, lemma, sense_key, rank, tag_count, member FROM senses.sense
          WHERE synset = named) s
    JOIN senses.synset y USING (id)
    WHERE wanted IS NULL OR senses._word_class(s.pos) = wanted
    ORDER BY s.place;
END $$;

CREATE OR REPLACE FUNCTION senses.lookup(word text, pos text DEFAULT NULL, lang text DEFAULT NULL)
RETURNS TABLE (synset text, lemma text, pos text, sense_key text, rank integer, tag_count integer,
    definition text, examples text[])
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT * FROM senses._lookup(word, $2, lang)
$$;
COMMENT ON FUNCTION senses.lookup IS
    'The senses of a word or phrase, inflected or not, in any letter case; or the senses that make up a synset. '
    'With lang, such as ita, those of another language''s word as a dictionary lists it.';

-- Senses are chosen by a sentence or a paragraph. A whole document would take minutes, and belongs in a job.
CREATE OR REPLACE FUNCTION senses._short_text(content text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF length(content) > 10000 THEN
        PERFORM senses._invalid(format('a context or a query has at most 10,000 characters, not %s', length(content)));
    END IF;
    RETURN content;
END $$;

-- The content words of a text, with the longest phrases taken as one.
CREATE OR REPLACE FUNCTION senses._content_words(content text)
RETURNS TABLE (place integer, word text, form text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 10 AS $$
DECLARE
    -- The ranges are Latin's accented letters, which a database in the locale "C" doesn't know.
    words text[] COLLATE "default" := ARRAY(SELECT (regexp_matches(
        normalize(senses._short_text(content) COLLATE "default"),
        '[[:alnum:]À-ÖØ-öø-ɏ]+(?:[''’](?![sS]\M)[[:alpha:]]+)*', 'g'))[1]);
    stop_words text[] COLLATE "default" := (SELECT w.stop_words FROM senses.wordnet w);
    size integer;
BEGIN
    place := 1;
    WHILE place <= cardinality(words) LOOP
        size := 1;
        IF lower(words[place]) <> ALL (stop_words) AND words[place] ~ '[[:alpha:]].|.[[:alpha:]]' THEN
            SELECT n, f.form INTO size, form
            FROM generate_series(2, least(4, cardinality(words) - place + 1)) n,
                 lower(array_to_string(words[place:place + n - 1], '_')) phrase
            JOIN senses.word_form f ON f.form IN (phrase COLLATE "C", replace(phrase, '_', '-') COLLATE "C")
            WHERE f.plausible AND lower(words[place + n - 1]) <> ALL (stop_words)
            ORDER BY n DESC LIMIT 1;
            size := coalesce(size, 1);
            word := array_to_string(words[place:place + size - 1], ' ');
            form := coalesce(form, senses._form(word));
            IF form IS NOT NULL THEN
                RETURN NEXT;
            END IF;
        END IF;
        place := place + size;
    END LOOP;
END $$;

-- What a word may mean; a synset's name means just that synset.
CREATE OR REPLACE FUNCTION senses._meanings(given text)
RETURNS TABLE (id integer, synset text, pos text, prior float8)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5 AS $$
DECLARE
    named integer := CASE WHEN given ~ '[0-9]' THEN senses._find_synset(given) END;
    form text := CASE WHEN named IS NULL THEN senses._form(given) END;
BEGIN
    IF senses._is_foreign(given) THEN
        RETURN QUERY SELECT s.id, s.synset, s.pos, s.prior FROM senses._foreign_senses(given) s;
    ELSIF named IS NULL THEN
        RETURN QUERY SELECT s.id, s.synset, s.pos, s.prior FROM senses._senses(form) s;
    ELSE
        RETURN QUERY SELECT y.id, y.name, y.pos, 0::float8 FROM senses.synset y WHERE y.id = named;
    END IF;
END $$;
