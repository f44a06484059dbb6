-- Users' own words and senses.

-- Every id up to the highest, for arrays that have a row a synset. A removed lexicon may leave gaps.
CREATE OR REPLACE VIEW senses._synset_slots AS
SELECT id, coalesce(name, 'removed.n.00') AS name, coalesce(pos, 'n') AS pos,
       coalesce(wordnet_offset, 0) AS wordnet_offset, coalesce(definition, '') AS definition
FROM generate_series(0, (SELECT max(id) FROM senses.synset)) id LEFT JOIN senses.synset USING (id);

CREATE OR REPLACE FUNCTION senses.lexicons()
RETURNS TABLE (name text, synsets integer, senses integer, words integer, created_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    SELECT l.name, (SELECT count(*)::integer FROM senses.synset WHERE lexicon = l.id), own.senses, own.words,
           l.created_at
    FROM senses.lexicon l, LATERAL (
        SELECT count(*)::integer AS senses, count(DISTINCT lemma)::integer AS words
        FROM senses.sense WHERE lexicon = l.id) own
    ORDER BY l.id
$$;
COMMENT ON FUNCTION senses.lexicons IS 'A row a lexicon, with how many synsets, senses and lemmas it adds.';

CREATE OR REPLACE FUNCTION senses._lexicon_id(wanted text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    result integer := (SELECT id FROM senses.lexicon WHERE name = wanted COLLATE "C");
BEGIN
    IF result IS NULL THEN
        PERFORM senses._missing('lexicon', wanted, 'The lexicons are ' || string_agg(name, ', ' ORDER BY id) || '.')
        FROM senses.lexicon;
    END IF;
    RETURN result;
END $$;

CREATE OR REPLACE FUNCTION senses.lexicon_senses(lexicon text DEFAULT NULL)
RETURNS TABLE (lexicon text, lemma text, pos text, synset text, definition text, hypernyms text[], examples text[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT l.name, s.spelling, s.pos, y.name, y.definition,
           ARRAY(SELECT hypernym FROM senses.hypernyms h WHERE h.synset = y.name ORDER BY 1), y.examples
    FROM senses._lexicon_id($1) wanted JOIN senses.lexicon l ON wanted IS NULL OR l.id = wanted
    JOIN senses.sense s ON s.lexicon = l.id JOIN senses.synset y ON y.id = s.synset
    ORDER BY l.id, s.revision, s.synset, s.member
$$;
COMMENT ON FUNCTION senses.lexicon_senses IS 'The senses that a lexicon adds or, for NULL, that any does.';
