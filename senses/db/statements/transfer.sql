-- Storing a whole model.

-- name: synsets_named
-- The synset of each key that names one, as a sense key or dog.n.01 does.
SELECT key, name
FROM unnest(%s::text[]) key, senses._find_synset(key) found (id)
JOIN senses.synset USING (id);

-- name: stop_words
SELECT stop_words FROM senses.wordnet;

-- name: knows_any_word
-- Whether WordNet has one of the words of a model's {table}.
SELECT EXISTS (SELECT FROM {table} JOIN senses.word_form ON form = lower(word));

-- name: relation
SELECT relation FROM senses.models WHERE name = %s;
