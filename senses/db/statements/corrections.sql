-- Corrections and pins. In each statement, job, shelf, document and passage in braces stand for the
-- job's id, its shelf's number and that shelf's two tables.

-- name: listed
SELECT * FROM senses.corrections
WHERE job = %s AND (document = %s OR %s::text IS NULL) AND (state = 'lost' OR NOT %s) ORDER BY id;

-- name: some
SELECT * FROM senses.corrections WHERE job = %s AND id = ANY (%s::bigint[]);

-- name: read_committed
-- Whatever the server's default is: what is read after the lock must be the latest.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- name: lock
-- The statements that follow fetch few rows by their keys, but their arrays hide that from the planner.
SET LOCAL jit = off;
SELECT pg_advisory_xact_lock(x'434F5252'::integer, {job});

-- name: share_lock
-- Batches don't wait for one another.
SELECT pg_advisory_xact_lock_shared(x'434F5252'::integer, {job});

-- name: has_any
SELECT FROM senses.correction WHERE job = {job} LIMIT 1;

-- name: synset
SELECT id, name FROM senses.synset WHERE id = (SELECT senses._synset_id(%s));

-- name: members
SELECT own.synset, own.member
FROM senses._form(%s) form, senses._senses(form) s JOIN senses.sense own ON own.sense_key = s.sense_key COLLATE "C";

-- name: ids
SELECT name, id FROM {document} WHERE job = {job} AND name = ANY (%s::text[]);

-- name: pin
WITH given (word, synset, member) AS (VALUES (%s::text, %s::integer, %s::integer)),
     replaced AS (DELETE FROM senses.correction c USING given
                  WHERE job = {job} AND document IS NULL AND c.word = given.word RETURNING id)
INSERT INTO senses.correction (id, job, word, synset, member)
SELECT coalesce((SELECT min(id) FROM replaced), nextval(pg_get_serial_sequence('senses.correction', 'id'))), {job}, *
FROM given RETURNING id;

-- name: correct
-- It takes the id of one that it replaces. No word is longer than 250 characters.
WITH given (document, end_char, start_char, word, before, after, synset, member) AS (
    VALUES (%s::text COLLATE "C", %s::integer, %s::integer, %s::text, %s::text, %s::text, %s::integer, %s::integer)
), replaced AS (
    DELETE FROM senses.correction c USING given
    WHERE job = {job} AND c.document = given.document AND NOT lost AND c.end_char > given.start_char
      AND c.start_char >= given.start_char - 250 AND c.start_char < given.end_char RETURNING id
)
INSERT INTO senses.correction (id, job, document, end_char, start_char, word, before, after, synset, member)
SELECT coalesce((SELECT min(id) FROM replaced), nextval(pg_get_serial_sequence('senses.correction', 'id'))), {job}, *
FROM given RETURNING id;

-- name: undo
WITH gone AS (DELETE FROM senses.correction WHERE job = {job} AND id = ANY (%s::bigint[]) RETURNING *)
SELECT d.id, start_char, end_char FROM gone JOIN {document} d ON d.job = {job} AND d.name = gone.document
WHERE NOT lost;

-- name: pins
-- With each, the inflected forms that its word has in its synset's word class, or in any for no sense.
WITH pin AS MATERIALIZED (
    SELECT id, word, synset, member, senses._spelled(word) COLLATE "C" AS lemma,
           (SELECT senses._word_class(pos) FROM senses.synset y WHERE y.id = c.synset) AS pos
    FROM senses.correction c WHERE job = {job} AND document IS NULL
), form AS MATERIALIZED (
    SELECT id, array_agg(DISTINCT replace(f.form, '_', ' ')) AS forms FROM pin JOIN senses.word_form f USING (lemma)
    WHERE EXISTS (SELECT FROM pin) AND f.plausible AND f.form <> lemma AND f.pos = coalesce(pin.pos, f.pos) GROUP BY id
)
SELECT id, word, coalesce(synset, -1), coalesce(member, 0), coalesce(forms, ARRAY[]::text[])
FROM pin LEFT JOIN form USING (id);

-- name: sizes
SELECT id, name, words FROM {document} WHERE job = {job} AND id = ANY (%b::integer[]) ORDER BY id;

-- name: all_sizes
SELECT id, name, words FROM {document} WHERE job = {job} ORDER BY id;

-- name: texts
SELECT id, coalesce((SELECT string_agg(text, '' ORDER BY start_char) FROM {passage} WHERE job = {job} AND document = id), '')
FROM unnest(%b::integer[]) id;

-- name: passages
-- No row of `passage` is longer than 2,048 characters.
SELECT id, p.* FROM unnest(%b::integer[], %b::integer[], %b::integer[]) wanted (id, first, after),
LATERAL (SELECT start_char, token_index, sentence, array_send(synsets), array_send(details), text FROM {passage}
         WHERE job = {job} AND document = id AND start_char > first - 2048 AND start_char < after
         ORDER BY start_char) p;

-- name: displaced
SELECT id, d.* FROM unnest(%b::integer[], %b::integer[], %b::integer[]) wanted (id, first, after),
LATERAL (SELECT start_char, end_char, token_index, sentence, synset, member, confidence FROM senses.displaced
         WHERE job = {job} AND document = id AND start_char >= first AND start_char < after ORDER BY start_char) d;

-- name: within
SELECT name, c.* FROM unnest(%b::text[], %b::integer[], %b::integer[]) wanted (name, first, after),
LATERAL (SELECT start_char, end_char, coalesce(synset, -1), coalesce(member, 0) FROM senses.correction
         WHERE job = {job} AND document = name COLLATE "C" AND NOT lost
           AND start_char >= first AND start_char < wanted.after
         ORDER BY start_char) c;

-- name: remove_passages
DELETE FROM {passage} WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM {passage} WHERE job = {job} AND document = id AND start_char = first)
    FROM unnest(%b::integer[], %b::integer[]) gone (id, first)));

-- name: add_passages
COPY {passage} (shelf, job, document, start_char, token_index, sentence, synsets, details, text)
FROM STDIN (FORMAT binary);

-- name: remove_displaced
DELETE FROM senses.displaced WHERE ctid = ANY (ARRAY(
    SELECT d.ctid FROM unnest(%b::integer[], %b::integer[], %b::integer[]) gone (id, first, after),
    LATERAL (SELECT ctid FROM senses.displaced
             WHERE job = {job} AND document = id AND start_char >= first AND start_char < after OFFSET 0) d));

-- name: add_displaced
COPY senses.displaced (job, document, start_char, end_char, token_index, sentence, synset, member, confidence)
FROM STDIN (FORMAT binary);

-- name: forget_displaced
DELETE FROM senses.displaced WHERE job = {job} AND document = ANY (%b::integer[]);

-- name: synsets
SELECT id, p.* FROM unnest(%b::integer[]) id,
LATERAL (SELECT array_send(synsets) FROM {passage} WHERE job = {job} AND document = id OFFSET 0) p;

-- name: sum_up
UPDATE {document} SET annotations = %s, signs = %s::bit(384), embedding = %b::float8[]::real[]
WHERE job = {job} AND id = %s;

-- name: change_counts
-- In the order in which a run merges its counts, so that the two can't deadlock.
INSERT INTO senses.sense_count AS stored
SELECT {job}, * FROM unnest(%b::integer[], %b::bigint[]) changes (synset, change) ORDER BY synset
ON CONFLICT (job, synset) DO UPDATE SET count = stored.count + excluded.count;

-- name: change_total
UPDATE senses.job SET annotations = annotations + %s WHERE id = {job};

-- name: clean_index
-- Every probe of GIN reads through its list of pending rows. Only the index's owner may empty that.
SELECT gin_clean_pending_list(oid) FROM pg_class
WHERE oid = to_regclass('senses.passage_{shelf}_by_synset') AND pg_has_role(relowner, 'USAGE');

-- name: corrected_among
SELECT id FROM {document} d WHERE job = {job} AND id = ANY (%b::integer[])
  AND EXISTS (SELECT FROM senses.correction WHERE job = {job} AND document = d.name);

-- name: quotes
SELECT d.id, c.id, lost, start_char, word, before, after
FROM {document} d JOIN senses.correction c ON c.job = {job} AND c.document = d.name
WHERE d.job = {job} AND d.id = ANY (%b::integer[]) ORDER BY d.id, lost, created_at DESC, c.id DESC;

-- name: move
UPDATE senses.correction SET end_char = %s, start_char = %s, word = %s, before = %s, after = %s, lost = %s WHERE id = %s;

-- name: hand_over
UPDATE senses.correction SET job = %s WHERE job = {job};

-- name: corrected_documents
SELECT id FROM {document} d
WHERE job = {job} AND EXISTS (SELECT FROM senses.correction WHERE job = {job} AND document = d.name AND NOT lost);

-- name: annotations
SELECT name, a.* FROM unnest(%b::text[]) name,
LATERAL (SELECT start_char, synset, sense_key, confidence, origin FROM senses.annotations
         WHERE job = %s AND document = name COLLATE "C" AND start_char = ANY (%b::integer[]) OFFSET 0) a;

-- name: find_synset
SELECT (SELECT name FROM senses.synset WHERE id = (SELECT senses._find_synset(%s)));

-- name: padded
-- For each number, the one document whose name is that number with zeros before it.
SELECT number, min(name) FROM {document}, regexp_replace(name, '^0+(?=.)', '') number
WHERE job = {job} AND starts_with(name, '0') AND number = ANY (%b::text[]) GROUP BY 1 HAVING count(*) = 1;

-- name: corrected_lemmas
SELECT DISTINCT lemma FROM senses.sense
JOIN (SELECT synset, member FROM senses.correction WHERE job = {job} AND NOT lost
      UNION SELECT synset, member FROM senses.displaced WHERE job = {job}) used USING (synset, member)
ORDER BY 1;

-- name: example_places
-- The latest corrections; so many of each lemma's hidden uses; and as many of those that it has now.
(SELECT d.id, start_char, end_char FROM senses.correction c JOIN {document} d ON d.job = {job} AND d.name = c.document
 WHERE c.job = {job} AND NOT lost ORDER BY c.id DESC LIMIT %s)
UNION
SELECT document, start_char, end_char
FROM (SELECT d.*, row_number() OVER (PARTITION BY lemma ORDER BY hashint8(document::bigint * start_char), document,
                                     start_char) AS turn
      FROM senses.displaced d JOIN senses.sense USING (synset, member) WHERE job = {job}) hidden
WHERE turn <= %s
UNION
SELECT u.* FROM unnest(%b::text[]) wanted, LATERAL (
    SELECT document, start_char, end_char
    FROM senses._uses(ARRAY[{job}], ARRAY(SELECT synset FROM senses.sense WHERE lemma = wanted COLLATE "C"), 0, false, 300)
    JOIN senses.sense USING (synset, member) WHERE lemma = wanted COLLATE "C"
    ORDER BY hashint8(document::bigint * start_char), document, start_char LIMIT %s) u
ORDER BY 1, 2, 3;
