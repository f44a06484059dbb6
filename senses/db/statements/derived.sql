-- What the methods' tables are derived from.

-- name: state
SELECT w.digest || m.digest, w.class_bounds[5], w.revision, w.own_digest,
       (SELECT max(id) + 1 FROM senses.synset), ARRAY(SELECT id FROM senses.lexicon)
FROM senses.wordnet w, senses.model m WHERE m.id = 1;

-- name: own_digest
SELECT own_digest FROM senses.wordnet;

-- name: has_lexicons
SELECT %s::integer[] <@ ARRAY(SELECT id FROM senses.lexicon);

-- name: synset_names
SELECT ARRAY(SELECT name FROM senses.synset WHERE lexicon IS NULL ORDER BY id);

-- name: senses
-- WordNet marks a slur by a usage domain, of the synset or of one lemma, or only in its definition.
WITH marked AS (
    SELECT r.source, r.source_lemma
    FROM senses.relation r JOIN senses.sense domain ON domain.synset = r.target
    WHERE r.kind = 'usage_domain' AND r.lexicon IS NULL AND domain.lexicon IS NULL
      AND domain.lemma IN ('ethnic_slur', 'disparagement', 'obscenity')
    UNION ALL
    SELECT id, NULL FROM senses.synset
    WHERE definition LIKE ANY ('{%offensive%,%derogatory%,%disparaging%,%insulting%,%obscene%,%slur%}')
      AND definition ~ '^(\(.*\) )?(an? )?(offensive|derogatory|disparaging|insulting|obscene)[a-z ]* (term|name|word)|\(ethnic slur\)'
)
SELECT synset, member, replace(pos, 's', 'a'), lemma, spelling, sense_key, rank, tag_count,
       synset IN (SELECT source FROM marked WHERE source_lemma IS NULL)
           OR (synset, lemma) IN (SELECT source, source_lemma FROM marked WHERE source_lemma IS NOT NULL)
FROM senses.sense WHERE lexicon IS NULL;

-- name: forms
SELECT form, lemma, pos FROM senses.word_form WHERE plausible AND NOT own ORDER BY form, position;

-- name: single_forms
-- NLTK's readings of single words, plausible or not, as MSSA takes them.
SELECT form, lemma, pos FROM senses.word_form WHERE form ~ '^[a-z]{2,}$' AND NOT own ORDER BY form, position;

-- name: synset_column
SELECT ARRAY(SELECT {column} FROM unnest(%b::integer[]) WITH ORDINALITY given (id, place)
             LEFT JOIN senses.synset USING (id) ORDER BY place);

-- name: examples
SELECT id, unnest(examples) FROM senses.synset ORDER BY id;

-- name: gloss_vectors
SELECT synset, embedding FROM senses.gloss_vector WHERE synset < {end} ORDER BY synset;

-- name: relations
SELECT source, kind, target FROM senses.relation WHERE lexicon IS NULL;

-- name: own_senses
-- The columns of `senses`, and then the revision.
SELECT synset, member, replace(pos, 's', 'a'), lemma, spelling, sense_key, rank, tag_count, false, revision
FROM senses.sense WHERE lexicon IS NOT NULL AND revision <= %s;

-- name: own_names
-- A gap that a lexicon left is named as in the view _synset_slots.
SELECT coalesce(name, 'removed.n.00') FROM unnest(%b::integer[]) WITH ORDINALITY given (id, place)
LEFT JOIN senses.synset USING (id) ORDER BY place;

-- name: own_forms
-- Those of `single_forms` if the second parameter is true, and otherwise those of `forms`.
SELECT form, lemma, pos FROM senses.word_form
WHERE (lemma, pos) IN (SELECT lemma, replace(pos, 's', 'a') FROM senses.sense
                       WHERE lexicon IS NOT NULL AND revision <= %s)
  AND CASE WHEN %s THEN form ~ '^[a-z]{2,}$' ELSE plausible END
ORDER BY form, position;

-- name: glosses
SELECT id, definition, examples FROM senses.synset WHERE id = ANY (%b::integer[]);

-- name: own_glosses
SELECT synset, embedding FROM senses.own_gloss WHERE synset < {end};

-- name: synset_ids
SELECT senses._synset_id(name) FROM unnest(%s::text[]) WITH ORDINALITY given (name, place) ORDER BY place;

-- name: vectors_of
SELECT given.place::integer - 1, v.embedding
FROM unnest({ids}::integer[]) WITH ORDINALITY given (id, place) JOIN {table} v USING (id);
