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
