-- name: offsets
SELECT wordnet_offset, pos FROM senses.synset ORDER BY id;
