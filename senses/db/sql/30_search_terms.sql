-- What a search index is made of.

-- A text's stems. Accents go, and so do the marks at which the parser would see a path, a tag or a sign.
CREATE OR REPLACE FUNCTION senses._stems(content text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT to_tsvector('pg_catalog.english', regexp_replace(
        regexp_replace(normalize(content COLLATE "default", NFKD), '[\u0300-\u036f\u00ad]+', '', 'g'), '[-/<>~+&]', ' ', 'g'))
$$;

-- One stem in one passage: the passage's id, how often the stem occurs there, and how many stems do.
CREATE OR REPLACE FUNCTION senses._posting(passage bigint, uses integer, length bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (passage << 20) + (least(uses, 255) << 12) + least(length, 4095)
$$;

-- The index of a job that can be searched.
CREATE OR REPLACE FUNCTION senses._search_index(job senses.job) RETURNS senses.search_index
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    result senses.search_index;
BEGIN
    SELECT * INTO result FROM senses.search_index i WHERE i.job = ($1).id;
    IF result.ready IS NOT TRUE THEN
        PERFORM senses._missing('searchable job', job.name, format(
            CASE WHEN result.id IS NULL THEN 'Run `senses index %s` first.'
                 ELSE 'Its index is unfinished: wait for `senses index %s`, or run that again.' END,
            CASE WHEN job.name ~ '^[\w.-]+$' THEN job.name ELSE 'JOB' END));
    END IF;
    RETURN result;
END $$;

-- BM25's weight of a stem; NULL if no passage holds it.
CREATE OR REPLACE FUNCTION senses._rarity(index senses.search_index, stem text) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    RETURN (SELECT ln((($1).passages + 1) / (nullif(sum(p.count), 0) + 0.5::float8))
            FROM senses.search_posting p WHERE p.index = ($1).id AND p.stem = $2 COLLATE "C");
END $$;
