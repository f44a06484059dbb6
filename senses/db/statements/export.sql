-- name: offsets
SELECT wordnet_offset, pos FROM senses._synset_slots ORDER BY id;

-- name: lexnames
SELECT y.lexname FROM senses._synset_slots LEFT JOIN senses.synset y USING (id) ORDER BY id;
