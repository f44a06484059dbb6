-- Loading WordNet, and information content.

-- name: lock
SELECT pg_advisory_xact_lock(%s);

-- name: edition
SELECT edition, digest FROM senses.wordnet;

-- name: summary
SELECT edition, class_bounds[5], (SELECT count(*) FROM senses.sense WHERE lexicon IS NULL) FROM senses.wordnet;

-- name: analyse_records
ANALYZE senses.synset, senses.sense, senses.relation, senses.word_form, senses.interlingual_id, senses.synset_alias;

-- name: analyse_descriptions
ANALYZE senses.wordnet, senses.model;

-- name: process_id
SELECT pg_backend_pid();

-- name: indexed_rows
-- How far another connection has come with each table's HNSW index.
SELECT relid, tuples_done FROM pg_stat_progress_create_index WHERE pid = %s AND tuples_total = 0;

-- name: word_classes
SELECT name, pos FROM senses._synset_slots ORDER BY id;

-- name: subtree_sizes
SELECT name, pos, cardinality(descendants) + 1 FROM senses.synset;

-- name: counts_of_job
-- A row for each synset that a job counts and each of its ancestors, and whether they are the same.
SELECT up.name, up.pos, c.count, up.id = y.id
FROM senses._counts c JOIN senses.synset y ON y.id = c.synset
JOIN senses.synset up ON up.id = ANY (y.ancestors)
WHERE c.job = (SELECT senses._job_id(%s));

-- name: lock_contents
LOCK senses.information_content IN SHARE ROW EXCLUSIVE MODE;

-- name: has_contents
SELECT senses._has_contents(%s);

-- name: insert_contents
-- `contents` has a number for each synset, in order of id.
INSERT INTO senses.information_content (key, source, synset, pos, content, ancestors, contents)
SELECT name || %(source)s, %(source)s, name, pos,
       CASE WHEN pos IN ('n', 'v') THEN (%(contents)b::float8[])[id + 1] END,
       coalesce(up.ancestors, '{}'), coalesce(up.contents, '{}')
FROM senses.synset y, LATERAL (
    SELECT array_agg(id) AS ancestors, array_agg(content) AS contents FROM (
        SELECT id, (%(contents)b::float8[])[id + 1] AS content FROM unnest(y.ancestors) id
        ORDER BY 2 DESC, 1) sorted
    WHERE content < 'Infinity') up;

-- name: analyse_contents
ANALYZE senses.information_content (key, source, synset);
