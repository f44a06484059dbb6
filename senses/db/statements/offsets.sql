-- From offsets in WordNet's data files to synsets.

-- name: edition
SELECT edition FROM senses.wordnet;

-- name: offsets
-- A satellite counts as an adjective.
SELECT wordnet_offset, replace(pos, 's', 'a'), name FROM senses.synset;

-- name: sense_keys
SELECT sense_key, synset_name FROM senses.sense;
