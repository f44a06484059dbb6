-- Reading stored annotations into Python.

-- name: find_job
SELECT id, shelf, reordered FROM senses.job WHERE id = (SELECT senses._job_id(%s));

-- name: prefer_index_order
-- The keys of both tables are in the order that is asked for.
SET LOCAL enable_hashjoin = off;

-- name: read_job
SELECT d.name, d.metadata::text, coalesce(text, ''), array_send(synsets), array_send(details),
       coalesce(start_char, 0), coalesce(token_index, 0), coalesce(sentence, 0)
FROM {document} d LEFT JOIN {passage} p ON p.job = {job} AND p.document = d.id
WHERE d.job = {job} ORDER BY {order}, start_char;

-- name: topic_weights
SELECT coalesce(senses._topic_weight(id), 0)
FROM unnest(%b::integer[]) WITH ORDINALITY given (id, place) ORDER BY place;

-- name: word_forms
SELECT form, lemma FROM senses.word_form;

-- name: topics_of
SELECT coalesce((SELECT array_send(embedding::real[]) FROM senses.synset_vector_1 v WHERE v.id = wanted.id),
                array_send(array_fill(0::real, ARRAY[384]))),
       senses._topic_weight(id)
FROM unnest(%b::integer[]) wanted (id);
