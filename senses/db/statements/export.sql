-- name: offsets
SELECT wordnet_offset, pos FROM senses._synset_slots ORDER BY id;
