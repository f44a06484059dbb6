-- Adding and removing lexicons.

-- name: lock
SELECT revision FROM senses.wordnet FOR NO KEY UPDATE;

-- name: prepare
-- The lock makes `load-ic` wait, or be waited for, so that every source has every synset.
LOCK senses.information_content IN ROW EXCLUSIVE MODE;
SET LOCAL jit = off;
SET LOCAL work_mem = '64MB';

-- name: revise
UPDATE senses.wordnet
SET revision = %s,
    own_digest = CASE WHEN EXISTS (SELECT FROM senses.sense WHERE lexicon IS NOT NULL) THEN gen_random_uuid() END;

-- name: create
WITH new AS (INSERT INTO senses.lexicon (name) VALUES (%(name)s) ON CONFLICT DO NOTHING RETURNING id)
SELECT id FROM new UNION ALL SELECT id FROM senses.lexicon WHERE name = %(name)s;

-- name: drop_if_empty
DELETE FROM senses.lexicon l WHERE id = %s AND NOT EXISTS (SELECT FROM senses.sense WHERE lexicon = l.id)
  AND NOT EXISTS (SELECT FROM senses.relation WHERE lexicon = l.id);

-- name: analyse
ANALYZE senses.synset (id, name, lexicon), senses.sense (synset, lemma, lexicon, revision),
        senses.relation (source, target, lexicon);

-- name: spelled
SELECT word, senses._spelled(word) FROM unnest(%b::text[]) word;

-- name: meanings
-- The synset that each text or its alias names; failing that, the senses of the word that it is.
SELECT given, named IS NOT NULL, y.id, y.name, y.pos, y.lexname, y.definition
FROM unnest(%b::text[], %b::text[]) asked (given, alias),
     coalesce(senses._find_synset(given), senses._find_synset(alias)) named,
     LATERAL (SELECT named, 0 WHERE named IS NOT NULL
              UNION ALL
              SELECT s.id, s.place FROM senses._form(given) form, senses._senses(form) s
              WHERE named IS NULL) found (id, place)
JOIN senses.synset y USING (id) ORDER BY place;

-- name: likely
SELECT string_agg(synset, ', ') FROM (
    SELECT s.synset
    FROM regexp_replace(%s, '[.#][a-zA-Z]?[.#]?[0-9]*$', '') stem,
         coalesce(senses._form(stem), (SELECT senses.suggestions(stem) LIMIT 1)) form, senses._senses(form) s
    ORDER BY s.place LIMIT 5) best;

-- name: held
SELECT s.lemma, senses._word_class(s.pos), s.rank, s.sense_key, y.id, y.name, y.lexname,
       CASE WHEN y.lexicon = %s THEN y.definition END, y.examples,
       ARRAY(SELECT target FROM senses.relation
             WHERE y.lexicon IS NOT NULL AND source = y.id AND kind IN ('hypernym', 'instance_hypernym'))
FROM senses.sense s JOIN senses.synset y ON y.id = s.synset
WHERE s.lemma IN (SELECT unnest(%b::text[]) COLLATE "C");

-- name: next_id
SELECT max(id) + 1 FROM senses.synset;

-- name: next_members
SELECT synset, max(member) + 1 FROM senses.sense WHERE synset = ANY (%b::integer[]) GROUP BY synset;

-- name: list_lemmas
-- The new words of synsets that aren't new.
UPDATE senses.synset SET lemmas = lemmas || spellings
FROM (SELECT synset, array_agg(spelling ORDER BY member) AS spellings FROM senses.sense
      WHERE lexicon IS NOT NULL AND revision = %s AND synset NOT IN (SELECT unnest(%b::integer[]))
      GROUP BY synset) new
WHERE id = new.synset;

-- name: add_relations
-- The sorting ends the search before the first row is added, which it would otherwise read again.
INSERT INTO senses.relation (source, kind, target, source_lemma, target_lemma, lexicon)
SELECT new.*, %s FROM jsonb_to_recordset(%s)
    new (source integer, kind text COLLATE "C", target integer, source_lemma text COLLATE "C", target_lemma text COLLATE "C")
WHERE NOT EXISTS (
    SELECT FROM senses.relation r
    WHERE (r.source, r.kind, r.target) = (new.source, new.kind, new.target)
      AND (r.source_lemma, r.target_lemma) IS NOT DISTINCT FROM (new.source_lemma, new.target_lemma) OFFSET 0)
ORDER BY source
RETURNING source, kind, target, source_lemma, target_lemma;

-- name: add_antonyms
-- Two of WordNet's synsets stay as they are, as nothing would tell which of their antonyms to remove.
UPDATE senses.synset y SET antonyms = ARRAY(SELECT DISTINCT unnest(antonyms || targets) ORDER BY 1)
FROM (SELECT source, array_agg(target) AS targets FROM senses.relation
      WHERE lexicon = %s AND kind = 'antonym'
        AND greatest(source, target) >= (SELECT class_bounds[5] FROM senses.wordnet)
      GROUP BY source) new
WHERE y.id = new.source;

-- name: forms_of
SELECT form, lemma, pos FROM senses.word_form WHERE plausible AND lemma IN (SELECT unnest(%b::text[]) COLLATE "C");

-- name: add_forms
-- A form of a two-letter word is doubtful, and counts only if it is no other word: "VMs", but not "gas".
INSERT INTO senses.word_form (form, position, lemma, pos, plausible, own)
SELECT form, coalesce(last, -1) + row_number() OVER (PARTITION BY form ORDER BY form <> lemma, strpos('nvar', pos), lemma),
       lemma, pos, true, true
FROM jsonb_to_recordset(%s) new (form text COLLATE "C", lemma text COLLATE "C", pos text COLLATE "C", doubtful boolean),
     LATERAL (SELECT max(position) AS last, bool_or(plausible) AS is_word,
                     bool_or(plausible AND (f.lemma, f.pos) = (new.lemma, new.pos)) AS is_there
              FROM senses.word_form f WHERE f.form = new.form) known
WHERE is_there IS NOT true
  AND NOT (doubtful AND (is_word IS true OR form = ANY ((SELECT stop_words FROM senses.wordnet)::text[])));

-- name: affected
SELECT id, ancestors FROM senses.synset
WHERE id IN (SELECT unnest(id || descendants) FROM senses.synset WHERE id = ANY (%b::integer[]));

-- name: above
-- Some synsets and all that lie above them, each with its hypernyms.
WITH RECURSIVE reached (id) AS (
    SELECT unnest(%b::integer[])
    UNION
    SELECT target FROM reached, LATERAL (
        SELECT target FROM senses.relation WHERE source = id AND kind IN ('hypernym', 'instance_hypernym') OFFSET 0) up
)
SELECT id, name, pos, lexicon IS NOT NULL,
       ARRAY(SELECT target FROM senses.relation WHERE source = id AND kind IN ('hypernym', 'instance_hypernym'))
FROM senses.synset WHERE id = ANY (ARRAY(SELECT id FROM reached));

-- name: set_places
-- Leacock and Chodorow's D stays that of WordNet's first noun or verb.
UPDATE senses.synset y
SET ancestors = new.ancestors, distances = new.distances, depths = new.depths, root_distance = new.root_distance,
    taxonomy_depth = (ARRAY(SELECT (SELECT greatest(taxonomy_depth, 1) FROM senses.synset WHERE id = bound)
                            FROM senses.wordnet, unnest(class_bounds[1:2]) bound))[strpos('nv', y.pos)]
FROM jsonb_to_recordset(%s) new (id integer, ancestors integer[], distances smallint[], depths smallint[], root_distance smallint)
WHERE y.id = new.id;

-- name: move_descendants
UPDATE senses.synset y
SET descendants = ARRAY(SELECT unnest(descendants || gained) EXCEPT SELECT unnest(lost) ORDER BY 1)
FROM jsonb_to_recordset(%s) change (id integer, gained integer[], lost integer[]) WHERE y.id = change.id;

-- name: sources
SELECT source FROM senses.information_content WHERE synset = (SELECT name FROM senses.synset WHERE id = 0);

-- name: contents
SELECT y.id, c.content FROM (SELECT id, name FROM senses.synset WHERE id = ANY (%b::integer[])) y
JOIN senses.information_content c ON c.key = y.name || %s;

-- name: forget_contents
DELETE FROM senses.information_content WHERE key IN (SELECT unnest(%b::text[]) COLLATE "C");

-- name: subtree_sizes
-- For nouns and verbs: the size of WordNet's taxonomy, the subtree's, and whether that reaches into WordNet.
SELECT id, class_bounds[i + 1] - class_bounds[i], cardinality(descendants) + 1, descendants[1] < class_bounds[5]
FROM senses.wordnet, senses.synset, strpos('nv', pos) i WHERE id = ANY (%b::integer[]) AND i > 0;

-- name: centre_and_stop_words
SELECT text_centre, stop_words FROM senses.wordnet;

-- name: two_steps
-- The relations of some synsets, and those of their neighbours.
WITH given (id) AS (SELECT unnest(%b::integer[])), near (id) AS (
    SELECT id FROM given
    UNION SELECT target FROM senses.relation JOIN given ON source = id
    UNION SELECT source FROM senses.relation JOIN given ON target = id
)
SELECT source, kind, target FROM senses.relation WHERE source = ANY (ARRAY(SELECT id FROM near))
UNION SELECT source, kind, target FROM senses.relation WHERE target = ANY (ARRAY(SELECT id FROM near));

-- name: glosses
SELECT synset, embedding FROM senses.gloss_vector WHERE synset = ANY ({ids}::integer[]) ORDER BY synset;

-- name: models_of_words
SELECT id FROM senses.model WHERE kind = 'words' AND synsets > 0 FOR SHARE;

-- name: count_synsets
UPDATE senses.model SET synsets = synsets + %s WHERE id = %s;

-- name: forget_words
DELETE FROM senses.word_vector_1 v WHERE word IN (SELECT unnest(%(lemmas)b::text[]) COLLATE "C")
  AND NOT EXISTS (SELECT FROM senses.sense WHERE lemma = v.word AND lexicon IS NULL);

-- name: add_words
-- Words of the last indexed rank are those that `nearest_words` searches; the others come after all.
INSERT INTO senses.word_vector_1 (model, rank, word, embedding)
SELECT 1, CASE WHEN row_number() OVER (ORDER BY first) <= %(indexed)s - (
                        SELECT count(*) FROM senses.word_vector_1 WHERE rank = (SELECT indexed_words FROM senses.model WHERE id = 1))
               THEN m.indexed_words ELSE greatest(m.words, m.indexed_words) + 1 END,
       lemma, embedding
FROM senses.model m, (
    SELECT s.lemma, min(s.synset) AS first, {pgvector}.l2_normalize({pgvector}.avg(v.embedding)) AS embedding
    FROM senses.sense s JOIN senses.synset_vector_1 v ON v.id = s.synset
    WHERE s.lemma IN (SELECT unnest(%(lemmas)b::text[]) COLLATE "C")
    GROUP BY s.lemma HAVING bool_and(s.lexicon IS NOT NULL)) new
WHERE m.id = 1;

-- name: count_words
UPDATE senses.model SET words = (SELECT count(*) FROM senses.word_vector_1) WHERE id = 1;

-- name: dependants
-- The other lexicons that have words in its synsets, or relations with them.
SELECT name FROM senses.lexicon WHERE id <> %(lexicon)s AND id IN (
    SELECT s.lexicon FROM senses.sense s JOIN senses.synset y ON y.id = s.synset WHERE y.lexicon = %(lexicon)s
    UNION
    SELECT r.lexicon FROM senses.relation r, unnest(ARRAY[r.source, r.target]) one JOIN senses.synset y ON y.id = one
    WHERE r.lexicon <> %(lexicon)s AND y.lexicon = %(lexicon)s)
ORDER BY name;

-- name: jobs
SELECT id, name FROM senses.job WHERE name IS NOT NULL ORDER BY id;

-- name: be_impatient
SET LOCAL lock_timeout = '2s';

-- name: claim
-- The lock that a command holds on the job that it runs.
SELECT pg_advisory_xact_lock(x'53454E53'::integer, %s);

-- name: be_patient
SET LOCAL lock_timeout = 0;

-- name: users
-- The jobs that hold one of its senses: counted, in a correction or a pin, or hidden by one.
-- A count doesn't say which word of one of WordNet's synsets it was, so those passages are read.
WITH own AS MATERIALIZED (
    SELECT s.synset, s.member, y.lexicon IS NOT DISTINCT FROM s.lexicon AS is_whole
    FROM senses.sense s JOIN senses.synset y ON y.id = s.synset WHERE s.lexicon = %(lexicon)s
), used (job) AS (
    SELECT j.id FROM senses._counts c JOIN own USING (synset) JOIN senses.job j ON j.id = c.job
    WHERE is_whole OR EXISTS (
        SELECT FROM senses.passage p, unnest(array_positions(p.synsets, own.synset)) place,
                    senses._annotation(p.details[place]) a
        WHERE p.shelf = j.shelf AND p.job + 0 = j.id AND p.synsets @> ARRAY[own.synset] AND a.member = own.member)
    UNION
    SELECT job FROM (SELECT job, synset, member FROM senses.correction
                     UNION ALL SELECT job, synset, member FROM senses.displaced) held
    JOIN own ON own.synset = held.synset AND (is_whole OR own.member = held.member)
)
SELECT DISTINCT shown.name FROM used JOIN senses.job j ON j.id = used.job
JOIN senses.job shown ON shown.id = coalesce(j.replaces, j.id) WHERE shown.name IS NOT NULL ORDER BY 1;

-- name: remove_relations
-- It lists the synsets that lose a hypernym.
WITH gone AS (DELETE FROM senses.relation WHERE lexicon = %(lexicon)s RETURNING *), opposed AS (
    UPDATE senses.synset y SET antonyms = ARRAY(SELECT unnest(antonyms) EXCEPT SELECT unnest(targets) ORDER BY 1)
    FROM (SELECT source, array_agg(target) AS targets FROM gone
          WHERE kind = 'antonym' AND greatest(source, target) >= (SELECT class_bounds[5] FROM senses.wordnet)
          GROUP BY source) lost
    WHERE y.id = lost.source
)
SELECT DISTINCT source FROM gone WHERE kind IN ('hypernym', 'instance_hypernym');

-- name: synsets_of
SELECT id FROM senses.synset WHERE lexicon = %(lexicon)s;

-- name: remove_senses
WITH gone AS (DELETE FROM senses.sense WHERE lexicon = %(lexicon)s RETURNING *), unlisted AS (
    UPDATE senses.synset y
    SET lemmas = ARRAY(SELECT lemma FROM unnest(lemmas) WITH ORDINALITY listed (lemma, place)
                       WHERE lemma <> ALL (spellings) ORDER BY place)
    FROM (SELECT synset, array_agg(spelling) AS spellings FROM gone GROUP BY synset) lost
    WHERE y.id = lost.synset AND y.lexicon IS DISTINCT FROM %(lexicon)s
)
SELECT DISTINCT lemma FROM gone;

-- name: remove_vectors
WITH own AS (SELECT id, name FROM senses.synset WHERE lexicon = %(lexicon)s),
glosses AS (DELETE FROM senses.gloss_vector WHERE synset IN (SELECT id FROM own)),
surroundings AS (DELETE FROM senses.own_gloss WHERE synset IN (SELECT id FROM own)),
contents AS (DELETE FROM senses.information_content WHERE synset IN (SELECT name FROM own)),
of_synsets AS (DELETE FROM senses.synset_vector WHERE id IN (SELECT id FROM own) RETURNING model),
of_senses AS (DELETE FROM senses.sense_vector WHERE synset IN (SELECT name FROM own) RETURNING model)
UPDATE senses.model m SET synsets = synsets - (SELECT count(*) FROM of_synsets WHERE model = m.id),
                          word_senses = word_senses - (SELECT count(*) FROM of_senses WHERE model = m.id);

-- name: remove_forms
DELETE FROM senses.word_form f WHERE own AND NOT EXISTS (
    SELECT FROM senses.sense s WHERE s.lemma = f.lemma AND senses._word_class(s.pos) = f.pos AND s.lexicon IS NOT NULL);

-- name: remove_synsets
WITH gone AS (DELETE FROM senses.synset WHERE lexicon = %(lexicon)s) DELETE FROM senses.lexicon WHERE id = %(lexicon)s;
