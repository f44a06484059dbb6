-- Interlingual ids, and other languages' words.

-- name: needs_ids
-- A store that has aliases came from a WN-LMF file, which gave all the ids that it has.
SELECT edition, NOT EXISTS (SELECT FROM senses.interlingual_id) AND NOT EXISTS (SELECT FROM senses.synset_alias)
FROM senses.wordnet;

-- name: number_wordnet_30
-- Only the whole of WordNet 3.0 can be numbered by counting.
INSERT INTO senses.interlingual_id (number, synset)
SELECT row_number() OVER (ORDER BY strpos('arvn', senses._word_class(pos)), wordnet_offset), id
FROM senses.synset WHERE (SELECT class_bounds[5] FROM senses.wordnet) = 117659 AND lexicon IS NULL;

-- name: synsets_by_key
SELECT sense_key, synset FROM senses.sense WHERE lexicon IS NULL;

-- name: analyse_ids
ANALYZE senses.interlingual_id;

-- name: synsets_by_number
SELECT number, synset FROM senses.interlingual_id;

-- name: synsets_by_offset
SELECT wordnet_offset, senses._word_class(pos), id FROM senses.synset WHERE lexicon IS NULL;

-- name: lock_languages
-- Readers go on, and see the old words until the new ones are committed.
LOCK senses.language IN SHARE ROW EXCLUSIVE MODE;

-- name: remove_language
WITH words AS (DELETE FROM senses.foreign_sense WHERE language = %(code)s)
DELETE FROM senses.language WHERE code = %(code)s;

-- name: insert_words
-- The wordnets of other languages don't order a word's senses, so the commonest in English comes first.
INSERT INTO senses.foreign_sense (language, form, synset, lemma, is_lemma, rank, uses)
SELECT %(code)s, form, synset, lemma, is_lemma,
       row_number() OVER (PARTITION BY form, senses._word_class(pos) ORDER BY uses DESC, synset), uses
FROM (SELECT DISTINCT ON (1, 2) senses._foreign_form(form) COLLATE "C" AS form, synset, lemma,
             form = lemma AS is_lemma
      FROM unnest(%(forms)b::text[], %(lemmas)b::text[], %(synsets)b::integer[])
           WITH ORDINALITY given (form, lemma, synset, place)
      ORDER BY 1, 2, 4 DESC, place) once
JOIN (SELECT id AS synset, pos FROM senses.synset) y USING (synset)
CROSS JOIN LATERAL (SELECT coalesce(sum(tag_count), 0) AS uses FROM senses.sense s WHERE s.synset = once.synset) counted
WHERE form <> '';

-- name: insert_language
INSERT INTO senses.language (code, wordnet, url, licence, licence_text, citation, words, synsets)
SELECT %(code)s, %(wordnet)s, %(url)s, %(licence)s, %(licence_text)s, %(citation)s,
       count(DISTINCT form) FILTER (WHERE is_lemma), count(DISTINCT synset)
FROM senses.foreign_sense WHERE language = %(code)s;

-- name: analyse_words
ANALYZE senses.language, senses.foreign_sense;
