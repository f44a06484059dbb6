-- What the methods' tables are derived from.

-- name: digest
SELECT w.digest || m.digest FROM senses.wordnet w, senses.model m WHERE m.id = 1;

-- name: senses
-- WordNet marks a slur by a usage domain, of the synset or of one lemma, or only in its definition.
WITH marked AS (
    SELECT r.source, r.source_lemma
    FROM senses.relation r JOIN senses.sense domain ON domain.synset = r.target
    WHERE r.kind = 'usage_domain' AND domain.lemma IN ('ethnic_slur', 'disparagement', 'obscenity')
    UNION ALL
    SELECT id, NULL FROM senses.synset
    WHERE definition LIKE ANY ('{%offensive%,%derogatory%,%disparaging%,%insulting%,%obscene%,%slur%}')
      AND definition ~ '^(\(.*\) )?(an? )?(offensive|derogatory|disparaging|insulting|obscene)[a-z ]* (term|name|word)|\(ethnic slur\)'
)
SELECT synset, member, replace(pos, 's', 'a'), lemma, spelling, sense_key, rank, tag_count,
       synset IN (SELECT source FROM marked WHERE source_lemma IS NULL)
           OR (synset, lemma) IN (SELECT source, source_lemma FROM marked WHERE source_lemma IS NOT NULL)
FROM senses.sense;

-- name: forms
SELECT form, lemma, pos FROM senses.word_form WHERE plausible ORDER BY form, position;

-- name: single_forms
-- NLTK's readings of single words, plausible or not, as MSSA takes them.
SELECT form, lemma, pos FROM senses.word_form WHERE form ~ '^[a-z]{2,}$' ORDER BY form, position;

-- name: definitions
SELECT definition FROM senses.synset ORDER BY id;

-- name: examples
SELECT id, unnest(examples) FROM senses.synset ORDER BY id;

-- name: lexnames
SELECT lexname FROM senses.synset ORDER BY id;

-- name: gloss_vectors
SELECT synset, embedding FROM senses.gloss_vector ORDER BY synset;

-- name: relations
SELECT source, kind, target FROM senses.relation;

-- name: synset_ids
SELECT senses._synset_id(name) FROM unnest(%s::text[]) WITH ORDINALITY given (name, place) ORDER BY place;

-- name: vectors_of
SELECT given.place::integer - 1, v.embedding
FROM unnest({ids}::integer[]) WITH ORDINALITY given (id, place) JOIN {table} v USING (id);
