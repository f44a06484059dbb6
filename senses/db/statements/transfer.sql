-- Whole models into and out of the store.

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

-- name: export_words
-- Each export gives a key, a vector and the row's place in the file.
SELECT word AS key, embedding, rank AS place FROM {table};

-- name: export_senses
SELECT word || '#' || lpad(wordnet_offset::text, 8, '0') || '#' || pos AS key, embedding,
       row_number() OVER (ORDER BY count DESC, word, synset) AS place
FROM {table} JOIN senses.synset ON name = synset;

-- name: export_synsets
SELECT synset AS key, embedding, id AS place FROM {table};

-- name: exported_keys
SELECT key FROM ({export}) export ORDER BY place;

-- name: exported_vectors
SELECT 0, embedding FROM ({export}) export ORDER BY place;
