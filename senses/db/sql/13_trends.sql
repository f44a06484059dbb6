-- Rates and shares, over the values of a metadata field.

-- The chosen documents, each with its value of a field, or with each of a list of values. `period`
-- shortens dates, and `step` then rounds numbers down.
CREATE OR REPLACE FUNCTION senses._grouped(job senses.job, field text, step numeric, period text, filter jsonb)
RETURNS TABLE (document integer, words integer, value text)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000 SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    path text[] := string_to_array(nullif(field, ''), '.');
    width integer := CASE period WHEN 'year' THEN 4 WHEN 'month' THEN 7 WHEN 'day' THEN 10 END;
BEGIN
    IF period IS NOT NULL AND width IS NULL THEN
        PERFORM senses._invalid('the period is year, month or day');
    ELSIF step <= 0 OR step >= 'infinity' THEN
        PERFORM senses._invalid('the step must be a number above 0');
    END IF;
    RETURN QUERY
    WITH given AS (
        SELECT d.id, d.words, coalesce(d.metadata -> field, d.metadata #> path,
                                       CASE WHEN field = 'document' THEN to_jsonb(d.name) END) AS held
        FROM senses._chosen(job, filter) d
    ), spread AS MATERIALIZED (
        SELECT g.id, g.words, item COLLATE "C"
        FROM (SELECT *, jsonb_path_query(held, '$[*]') #>> '{}' AS item FROM given) g WHERE item <> ''
    ), item AS MATERIALIZED (
        SELECT item, is_date, CASE WHEN is_date AND coalesce(period, step::text) IS NOT NULL
                                   THEN left(item, coalesce(width, 4)) ELSE item END AS cut
        FROM (SELECT DISTINCT item FROM spread) items, LATERAL (SELECT item ~ '^[0-9]{4}-[0-9]{2}' AS is_date) kind
    ), labelled AS MATERIALIZED (
        -- 2020.0 and 2020 are one value.
        SELECT item, coalesce(trim_scale(coalesce(floor(senses._number(cut) / step) * step,
                                                  CASE WHEN cut ~ '\.0+$' THEN senses._number(cut) END))::text, cut) AS label
        FROM item
        WHERE (SELECT CASE WHEN coalesce(period, step::text) IS NULL
                                OR bool_or(is_date OR senses._number(cut) IS NOT NULL) IS NOT FALSE THEN true
                           ELSE senses._invalid(format(
                               'only numbers, and dates written as 2020-06-30, can be grouped; %s has such as "%s"',
                               field, left(min(item), 40))) END FROM item)
    )
    SELECT DISTINCT s.id, s.words, l.label FROM spread s JOIN labelled l USING (item);
    IF NOT FOUND THEN
        PERFORM senses._chosen_words(job, filter);
        PERFORM senses._missing(format('field in the job "%s"', job.name), field, senses._fields_hint(job.name));
    END IF;
END $$;

-- Wilson's 95% interval for `hits` out of `size`. Words come in bursts, so where documents differ more
-- than chance would have them, the size is first divided by the design effect (Kish 1965). That needs
-- the documents' number, and the sums over them of hits², hits × size and size².
CREATE OR REPLACE FUNCTION senses._interval(
    hits float8, size float8, documents float8, squared_hits float8, products float8, squared_sizes float8,
    clustered boolean, OUT low float8, OUT high float8)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    z CONSTANT float8 := 1.959963984540054;
    p float8 := least(hits / greatest(size, 1), 1);
    n float8 := size;
    margin float8;
BEGIN
    IF clustered AND documents > 1 AND p > 0 AND p < 1 THEN
        n := size / greatest(documents / (documents - 1) * (squared_hits - 2 * p * products + p * p * squared_sizes)
                             / (size * p * (1 - p)), 1);
    END IF;
    margin := z * sqrt(n * p * (1 - p) + z * z / 4);
    low := CASE WHEN p = 0 THEN 0 ELSE (n * p + z * z / 2 - margin) / (n + z * z) END;
    high := CASE WHEN p = 1 THEN 1 ELSE (n * p + z * z / 2 + margin) / (n + z * z) END;
END $$;

CREATE OR REPLACE FUNCTION senses.trend(
    synset text, job text, by text, below boolean DEFAULT true, step numeric DEFAULT NULL, period text DEFAULT NULL,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, clustered boolean DEFAULT true)
RETURNS TABLE (value text, count bigint, words bigint, per_million float8, low float8, high float8,
    documents bigint, synset text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 100 SET jit = off AS $$
    WITH asked AS MATERIALIZED (
        SELECT j AS job, senses._synset_id($1) AS id FROM senses._job_named($2) j
    ), used AS MATERIALIZED (
        SELECT u.document, u.hits
        FROM asked, senses._uses_by_document(asked.job, senses._family(id, below), min_confidence, true) u
    ), summed AS (
        SELECT d.value, sum(hits) AS hits, sum(size) AS size, count(*) AS documents, sum(hits * hits) AS squared_hits,
               sum(hits * size) AS products, sum(size * size) AS squared_sizes
        FROM (SELECT g.value, coalesce(u.hits, 0)::float8 AS hits, g.words::float8 AS size
              FROM senses._grouped((SELECT job FROM asked), by, step, period, $8) g LEFT JOIN used u USING (document)) d
        GROUP BY d.value
    )
    SELECT s.value, hits::bigint, size::bigint, hits * 1e6 / greatest(size, 1), i.low * 1e6, i.high * 1e6, s.documents,
           (SELECT name FROM asked JOIN senses.synset USING (id))
    FROM summed s, senses._interval(hits, size, s.documents, squared_hits, products, squared_sizes, clustered) i
    WHERE $1 IS NOT NULL
    ORDER BY senses._number(s.value), s.value COLLATE "C"
$$;
COMMENT ON FUNCTION senses.trend IS
    'The rate of a synset, with whatever lies below it, for each value of a metadata field. low and high '
    'bound per_million with 95% confidence.';

CREATE OR REPLACE FUNCTION senses._known_word(word text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT word WHERE CASE WHEN senses._form(word) IS NOT NULL THEN true ELSE senses._missing(
        'word', word, (SELECT 'Did you mean ' || string_agg(other, ', ') || '?' FROM senses.suggestions(word) other)) END
$$;

CREATE OR REPLACE FUNCTION senses.sense_shares(
    word text, job text, by text, pos text DEFAULT NULL, step numeric DEFAULT NULL, period text DEFAULT NULL,
    min_confidence float8 DEFAULT 0, metadata jsonb DEFAULT NULL, clustered boolean DEFAULT true)
RETURNS TABLE (value text, synset text, count bigint, total bigint, share float8, low float8, high float8)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 100 SET jit = off AS $$
    WITH asked AS MATERIALIZED (
        SELECT j AS job, senses._known_word(word) AS word, senses._pos_filter($4) AS class FROM senses._job_named($2) j
    ), used AS MATERIALIZED (
        SELECT u.document, y.name, u.hits, sum(u.hits) OVER (PARTITION BY u.document) AS size
        FROM asked, LATERAL (SELECT document, synset, count(*)::float8 AS hits
                             FROM senses._word_uses((asked.job).id, asked.word, min_confidence, NULL) GROUP BY 1, 2) u
        JOIN senses.synset y ON y.id = u.synset
        WHERE class IS NULL OR class = senses._word_class(y.pos)
    ), placed AS MATERIALIZED (
        -- The outer join has the field checked even if the word is never used.
        SELECT g.value, u.*
        FROM senses._grouped((SELECT job FROM asked), by, step, period, $8) g LEFT JOIN used u USING (document)
    ), whole AS (
        -- Over a document's senses, hits add up to its size.
        SELECT p.value, sum(hits) AS size, count(DISTINCT document) AS documents, sum(hits * size) AS squared_sizes
        FROM placed p WHERE name IS NOT NULL GROUP BY 1
    ), part AS (
        SELECT p.value, name, sum(hits) AS hits, sum(hits * hits) AS squared_hits, sum(hits * size) AS products
        FROM placed p WHERE name IS NOT NULL GROUP BY 1, 2
    )
    SELECT w.value, s.name, coalesce(p.hits, 0)::bigint, w.size::bigint, coalesce(p.hits, 0) / w.size, i.low, i.high
    FROM whole w CROSS JOIN (SELECT name, sum(hits) AS hits FROM part GROUP BY 1) s
    LEFT JOIN part p ON p.value = w.value AND p.name = s.name,
    senses._interval(coalesce(p.hits, 0), w.size, w.documents, p.squared_hits, p.products, w.squared_sizes, clustered) i
    ORDER BY senses._number(w.value), w.value COLLATE "C", s.hits DESC, s.name
$$;
COMMENT ON FUNCTION senses.sense_shares IS
    'How a word''s uses divide among its senses, for each value of a metadata field where it is used. low '
    'and high bound share with 95% confidence.';
