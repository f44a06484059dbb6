-- Reading a store a screenful at a time. See senses/store/browsing.py.

-- name: synsets
SELECT y.name, y.pos, y.lemmas, y.definition, y.examples, y.lexname
FROM unnest(%s::text[]) WITH ORDINALITY given (name, place),
     LATERAL (SELECT senses._synset_id(given.name) AS id OFFSET 0) found
JOIN senses.synset y USING (id) ORDER BY place;

-- name: relations
SELECT relation, target FROM senses.relations WHERE synset = (SELECT senses.synset_name(%s))
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: documents
SELECT d.name, d.words, d.annotations, d.metadata, senses._excerpt(j.id, d.id, 0, 200)
FROM (SELECT senses._job_id(%(job)s) AS id OFFSET 0) named JOIN senses.job j USING (id),
     LATERAL (SELECT * FROM senses.document
              WHERE shelf = j.shelf AND job = j.id AND name >= %(first)s COLLATE "C"
                AND name IS DISTINCT FROM %(after)s::text
              ORDER BY name LIMIT %(k)s) d
ORDER BY d.name;

-- name: stretch
-- One statement, so that the text and its annotations agree while the job changes. No row of
-- `passage` is longer than 2,048 characters, which keeps the search to the rows that matter.
SELECT d.metadata, d.words,
       coalesce((SELECT start_char + length(text) FROM senses.passage
                 WHERE shelf = j.shelf AND job = j.id AND document = d.id ORDER BY start_char DESC LIMIT 1), 0),
       senses._stretch(j.id, d.id, %(start)s::integer, %(end)s::integer),
       (SELECT coalesce(json_agg(used ORDER BY used.start_char), '[]') FROM (
            SELECT p.sentence + a.sentence AS sentence, p.token_index + a.token AS token_index,
                   p.start_char + a.start AS start_char, p.start_char + a.start + a.length AS end_char,
                   substr(p.text, a.start + 1, a.length) AS word, s.lemma, s.pos, y.name AS synset, s.sense_key,
                   a.confidence, y.definition, senses._origin(found.detail) AS origin
            FROM senses.passage p, unnest(p.synsets, p.details) found (id, detail),
                 senses._annotation(found.detail) a,
                 LATERAL (SELECT * FROM senses.sense WHERE synset = found.id AND member = a.member OFFSET 0) s,
                 LATERAL (SELECT name, definition FROM senses.synset WHERE id = found.id OFFSET 0) y
            WHERE p.shelf = j.shelf AND p.job = j.id AND p.document = d.id
              AND p.start_char > %(start)s::integer - 2048 AND p.start_char < %(end)s::integer
              AND p.start_char + a.start >= %(start)s::integer
              AND p.start_char + a.start + a.length <= %(end)s::integer) used)
FROM (SELECT senses._job_id(%(job)s) AS id OFFSET 0) named JOIN senses.job j USING (id),
     LATERAL (SELECT * FROM senses.document
              WHERE shelf = j.shelf AND job = j.id AND name = %(document)s COLLATE "C" OFFSET 0) d;

-- name: sense_counts
SELECT y.name, c.count
FROM (SELECT synset, count FROM senses._counts WHERE job = (SELECT senses._job_id(%(job)s))
      ORDER BY count DESC, synset OFFSET 0) c,
     LATERAL (SELECT name, pos FROM senses.synset WHERE id = c.synset OFFSET 0) y
WHERE %(pos)s::text IS NULL OR senses._word_class(y.pos) = senses._pos_filter(%(pos)s)
ORDER BY c.count DESC, c.synset LIMIT %(k)s;

-- name: counts_of
SELECT y.name, c.count
FROM senses.synset y,
     LATERAL (SELECT count FROM senses._counts WHERE job = (SELECT senses._job_id(%s)) AND synset = y.id) c
WHERE y.name = ANY (%s::text[]) ORDER BY 2 DESC, 1;
