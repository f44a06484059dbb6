-- Vector models: finding, writing, indexing and removing them.

-- name: find
SELECT id, name, kind, dimensions, digest FROM senses._model_named(%s);

-- name: exists
SELECT FROM senses.model WHERE name = %s;

-- name: synset_names
SELECT ARRAY(SELECT name FROM senses._synset_slots ORDER BY id);

-- name: count_synsets
SELECT max(id) + 1 FROM senses.synset;

-- name: new_id
SELECT nextval(pg_get_serial_sequence('senses.model', 'id'));

-- name: insert
INSERT INTO senses.model (id, name, kind, dimensions, origin, settings,
                          synsets, words, word_senses, indexed_words, digest)
VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s);

-- name: dimensions
SELECT dimensions FROM senses.model WHERE id = %s;

-- name: index_synset_vector
CREATE INDEX ON {table} USING hash (synset);
CREATE INDEX ON {table} (id);

-- name: index_word_vector
CREATE UNIQUE INDEX ON {table} (word);

-- name: index_sense_vector
CREATE UNIQUE INDEX ON {table} (word, synset);

-- name: view_synset_vector
CREATE VIEW {view} AS SELECT synset, embedding::{pgvector}.halfvec({dimensions}) AS embedding FROM {table};

-- name: view_word_vector
CREATE VIEW {view} AS SELECT word, embedding::{pgvector}.halfvec({dimensions}) AS embedding, rank FROM {table};

-- name: view_sense_vector
CREATE VIEW {view} AS
SELECT word, synset, embedding::{pgvector}.halfvec({dimensions}) AS embedding, count FROM {table};

-- name: synset_vectors
SELECT id, embedding FROM {table};

-- name: definitions
SELECT definition FROM senses._synset_slots ORDER BY id;

-- name: vectors_of_words
SELECT place::int - 1, embedding
FROM unnest({words}::text[]) WITH ORDINALITY AS wanted (word, place) JOIN {table} USING (word);

-- name: drop_view
DROP VIEW {view};

-- name: delete
DELETE FROM senses.model WHERE id = %s;
