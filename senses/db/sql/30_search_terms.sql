-- What a search index is made of.

-- A text's stems. Accents go, and so do the marks at which the parser would see a path, a tag or a sign.
-- So do curly quotes, dashes, symbols and emoji, which it takes for letters in a database of the locale "C".
CREATE OR REPLACE FUNCTION senses._stems(content text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT to_tsvector('pg_catalog.english', regexp_replace(
        regexp_replace(normalize(content COLLATE "default", NFKD), '[\u0300-\u036f\u00ad]+', '', 'g'),
        '[-/<>~+&\u00a1-\u00bf\u00d7\u00f7\u02bc\u060c\u061b\u061f\u0964\u0965\u2000-\u200b\u200e-\u2bff\u2e00-\u2e7f'
        '\u3001-\u3003\u3008-\u3020\ufe00-\ufe0f\ufeff\ufffd\U0001f000-\U0001faff]', ' ', 'g'))
$$;

-- One stem in one passage: the passage's id, how often the stem occurs there, and the passage's
-- length, which is the number of its different stems.
CREATE OR REPLACE FUNCTION senses._posting(passage bigint, uses integer, length integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (passage << 20) + (least(uses, 255) << 12) + least(length, 4095)
$$;

-- BM25's factor for a posting, with k1 = 1.5 and b = 0.75.
CREATE OR REPLACE FUNCTION senses._impact(posting bigint, mean_length float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (posting >> 12 & 255) / ((posting >> 12 & 255) + 0.375::float8 + 1.125::float8 * (posting & 4095) / mean_length)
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

-- How many passages hold a stem.
CREATE OR REPLACE FUNCTION senses._spread(index senses.search_index, stem text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    RETURN (SELECT coalesce(sum(p.count), 0) FROM senses.search_posting p
            WHERE p.index = ($1).id AND p.stem = $2 COLLATE "C");
END $$;

-- BM25's weight for a stem that so many passages hold.
CREATE OR REPLACE FUNCTION senses._rarity(passages bigint, spread bigint) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ln((passages + 1) / (spread + 0.5::float8))
$$;
