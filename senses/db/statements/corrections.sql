-- name: listed
SELECT * FROM senses.corrections
WHERE job = %s AND (document = %s OR %s::text IS NULL) AND (state = 'lost' OR NOT %s) ORDER BY id;
