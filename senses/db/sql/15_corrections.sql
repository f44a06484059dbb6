-- What users corrected, and what they might look at next. The annotations themselves are rewritten
-- by senses/corrections, so no other query needs to know of this file.

CREATE OR REPLACE VIEW senses.corrections AS
SELECT c.id, j.name AS job, CASE WHEN c.document IS NULL THEN 'pin' ELSE 'correction' END AS kind,
       c.document, c.start_char, c.end_char, c.word, (SELECT name FROM senses.synset WHERE id = c.synset) AS synset,
       (SELECT y.name FROM senses.displaced hidden JOIN senses.synset y ON y.id = hidden.synset
        WHERE hidden.job = c.job AND hidden.document = d.id AND NOT c.lost
          AND hidden.start_char = c.start_char AND hidden.end_char = c.end_char) AS replaced,
       CASE WHEN c.document IS NOT NULL AND (c.lost OR d.id IS NULL) THEN 'lost' ELSE 'applied' END AS state,
       c.before, c.after, c.created_at
FROM senses.correction c JOIN senses.job j ON j.id = c.job
LEFT JOIN LATERAL (SELECT id FROM senses.document
                   WHERE shelf = j.shelf AND job = j.id AND name = c.document OFFSET 0) d ON true
WHERE j.name IS NOT NULL;
COMMENT ON VIEW senses.corrections IS
    'A row a correction or pin. synset is NULL for no sense, and replaced is what the method chose. state is '
    'lost where the corrected text is gone.';

-- Words are counted, and their uses taken, in an even sample of some 2,000 passages, so that a large job
-- answers as quickly as a small one.
CREATE OR REPLACE FUNCTION senses.review(
    job text, k integer DEFAULT 20, skip integer DEFAULT 0, per_word integer DEFAULT 5,
    max_confidence float8 DEFAULT 0.8, width integer DEFAULT 60)
RETURNS TABLE (job text, document text, start_char integer, end_char integer, before text, word text,
    after text, lemma text, synset text, confidence float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET jit = off AS $$
    WITH own AS MATERIALIZED (
        SELECT id, shelf, words / 400000 + 1 AS stride FROM senses.job WHERE id = (SELECT senses._job_id($1))
    ), sample AS MATERIALIZED (
        SELECT document, start_char, unnest(synsets) AS synset, unnest(details) AS detail FROM senses.passage
        WHERE shelf = (SELECT shelf FROM own) AND job = (SELECT id FROM own)
          AND hashint8((document::bigint << 32) + start_char) % (SELECT stride FROM own) = 0
    ), sense AS MATERIALIZED (
        SELECT s.synset, used.member, s.synset_name, s.lemma, sum(used.count) OVER (PARTITION BY s.lemma) AS uses
        FROM (SELECT synset, a.member, count(*) FROM sample, senses._annotation(detail) a GROUP BY 1, 2) used
        CROSS JOIN LATERAL (SELECT * FROM senses.sense WHERE synset = used.synset AND member = used.member OFFSET 0) s
    ), done AS MATERIALIZED (
        SELECT jsonb_object_agg(lemma, count) AS counts FROM (
            SELECT s.lemma, count(*) FROM own JOIN senses.correction c ON c.job = own.id AND NOT c.lost,
            LATERAL (SELECT id FROM senses.document WHERE shelf = own.shelf AND job = c.job AND name = c.document OFFSET 0) d,
            LATERAL (SELECT lemma FROM senses.displaced JOIN senses.sense USING (synset, member)
                     WHERE job = c.job AND document = d.id AND start_char = c.start_char OFFSET 0) s
            GROUP BY 1) by_lemma
    ), unsure AS (
        SELECT u.document, u.start_char + a.start AS start_char, a.length, s.lemma, s.synset_name, s.uses, a.confidence,
               row_number() OVER (PARTITION BY s.lemma ORDER BY a.confidence, u.document, u.start_char, a.start) AS turn
        FROM sample u CROSS JOIN senses._annotation(u.detail) a
        JOIN sense s ON s.synset = u.synset AND s.member = a.member
        WHERE a.confidence <= max_confidence AND senses._origin(u.detail) = 'method'
    ), page AS (
        SELECT u.* FROM unsure u, done
        WHERE turn <= per_word AND turn + coalesce((done.counts -> lemma)::integer, 0) <= per_word
        ORDER BY uses DESC, lemma, turn LIMIT k OFFSET skip
    )
    SELECT $1, (SELECT name FROM senses.document d WHERE d.shelf = own.shelf AND d.job = own.id AND d.id = u.document),
           u.start_char, u.start_char + u.length, left(line, lead), substr(line, lead + 1, u.length),
           substr(line, lead + 1 + u.length), u.lemma, u.synset_name, u.confidence
    FROM own, page u, least(u.start_char, greatest(width, 0)) lead,
         senses._excerpt(own.id, u.document, u.start_char - lead, u.start_char + u.length + greatest(width, 0)) line
    ORDER BY u.uses DESC, u.lemma, u.turn
$$;
COMMENT ON FUNCTION senses.review IS
    'What is most worth checking in a job: its commonest words first, each with its least sure uses. A word is '
    'done when per_word of its uses have been corrected or confirmed.';
