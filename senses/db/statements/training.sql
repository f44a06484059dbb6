-- name: job
-- A job's settings and sizes, and a digest of what decides its annotations, in whatever order they came.
SELECT settings, documents, words,
       md5(concat(settings, (SELECT sum(hashtextextended(encode(d.digest, 'hex'), 0))
                             FROM senses.document d WHERE d.job = j.id)))
FROM senses.job j WHERE id = senses._job_id(%s);

-- name: model
SELECT settings, digest FROM senses.model WHERE name = %s;

-- name: model_of_job
-- The corpus of a job, and the name and digest of the vectors that chose its senses.
SELECT corpus, settings ->> 'model', settings ->> 'model_digest' FROM senses.job WHERE name = %s;

-- name: lemmas
-- An inflected form takes its commonest lemma, unless it is itself a commoner one.
SELECT DISTINCT ON (form) form, lemma FROM senses.word_form f
JOIN (SELECT lemma, replace(pos, 's', 'a') AS pos, sum(tag_count) AS count
      FROM senses.sense GROUP BY 1, 2) s USING (lemma, pos)
WHERE plausible ORDER BY form, count + (form = lemma)::int * (2 * count + 1) DESC, position;
