-- Choosing and grouping a job's documents by their metadata.

-- A number as JSON writes it, or NULL. So "2020" from a CSV file is a number, and "007" isn't.
CREATE OR REPLACE FUNCTION senses._number(given text) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN given ~ '^-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?$' THEN given::numeric END
$$;

-- The test, in SQL/JSON's path language, that the value at `place` lies in a range. Both ends are
-- included, and text that starts with the upper end is too: "2020-06" takes in all of June.
CREATE OR REPLACE FUNCTION senses._range_test(place text, low text, high text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT format('exists(%s ? (%s))', place, CASE
        WHEN num_nonnulls(senses._number(low), senses._number(high)) < num_nonnulls(low, high) THEN as_text
        WHEN coalesce(low, high) IS NULL THEN '@ != null'
        ELSE concat_ws(' && ', '@.double() >= ' || low, '@.double() <= ' || high)
             || CASE WHEN coalesce(low, '0000') || coalesce(high, '0000') ~ '^[0-9]{8}$'  -- years, which dates have too
                     THEN ' || @ like_regex "^[0-9]{4}-[0-9]{2}" && ' || as_text ELSE '' END END)
    FROM concat_ws(' && ', '@ >= ' || to_jsonb(low)::text,
                   '(@ <= ' || to_jsonb(high)::text || ' || @ starts with ' || to_jsonb(high)::text || ')') as_text
$$;

-- The test that the value at `place` is as `wanted`. It passes whatever contains `wanted`, and more.
CREATE OR REPLACE FUNCTION senses._value_test(place text, wanted jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    plain text := wanted #>> '{}';
    tests text[];
BEGIN
    CASE jsonb_typeof(wanted)
    WHEN 'object' THEN
        tests := ARRAY(SELECT senses._value_test(place || '.' || to_jsonb(key)::text, value) FROM jsonb_each(wanted));
        RETURN format('(%s%s)', array_to_string(format('exists(%s)', place) || tests, ' && '),
                      CASE WHEN place <> '@' AND wanted <> '{}' AND wanted - 'from' - 'to' = '{}'
                           THEN ' || ' || senses._range_test(place, wanted ->> 'from', wanted ->> 'to') END);
    WHEN 'array' THEN
        tests := ARRAY(SELECT senses._value_test(place || '[*]', value) FROM jsonb_array_elements(wanted));
        RETURN format('(%1$s.type() == "array" && %2$s || %1$s.type() != "array" && %3$s)', place,
                      senses._joined_tests(tests, ' && ', '1 == 1'), senses._joined_tests(tests, ' || ', '1 == 0'));
    WHEN 'null' THEN
        RETURN place || ' == null';
    ELSE
        RETURN format('(%s == %s%s)', place, to_jsonb(plain),
                      CASE WHEN jsonb_typeof(wanted) = 'number' OR plain IN ('true', 'false')
                                OR senses._number(plain) IS NOT NULL
                           THEN format(' || %s == %s', place, plain) END);
    END CASE;
END $$;

-- Joins tests by halves, since a long chain of them would overflow the stack.
CREATE OR REPLACE FUNCTION senses._joined_tests(tests text[], operator text, if_none text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    half integer := cardinality(tests) / 2;
BEGIN
    RETURN CASE WHEN half = 0 THEN coalesce(tests[1], if_none)
                ELSE '(' || senses._joined_tests(tests[:half], operator, if_none) || operator
                         || senses._joined_tests(tests[half + 1:], operator, if_none) || ')' END;
END $$;

-- A filter, compiled for `_matches`; NULL if it lets everything through.
CREATE OR REPLACE FUNCTION senses._filter(wanted jsonb) RETURNS jsonpath
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF jsonb_typeof(wanted) <> 'object' THEN
        PERFORM senses._invalid('a filter on metadata is a JSON object, such as {"year": {"from": 1800, "to": 1849}}');
    END IF;
    RETURN CASE WHEN wanted <> '{}' THEN format('$ ? (%s)', senses._value_test('@', wanted))::jsonpath END;
END $$;

-- A document's metadata, where the field "document" is its name unless it has such a field.
CREATE OR REPLACE FUNCTION senses._fields(name text, metadata jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT jsonb_build_object('document', name) || metadata
$$;

-- Whether a document passes a filter. The subquery makes a query compile the filter only once, so
-- write `senses._matches(d.name, d.metadata, wanted, (SELECT senses._filter(wanted)))`.
CREATE OR REPLACE FUNCTION senses._matches(name text, metadata jsonb, wanted jsonb, compiled jsonpath)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(CASE WHEN wanted ? 'document' THEN senses._fields(name, metadata) ELSE metadata END @? compiled, true)
$$;

-- The same as SQL, about the document `d`.
CREATE OR REPLACE FUNCTION senses._matches_query(wanted jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN compiled IS NULL THEN 'true'
                ELSE format('senses._matches(d.name, d.metadata, %L, %L)', wanted, compiled) END
    FROM senses._filter(wanted) compiled
$$;

-- The documents of a job that pass a filter.
CREATE OR REPLACE FUNCTION senses._chosen(job senses.job, wanted jsonb)
RETURNS TABLE (id integer, name text, words integer, metadata jsonb)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10000 AS $$
    SELECT d.id, d.name, d.words, d.metadata FROM senses.document d
    WHERE d.shelf = ($1).shelf AND d.job = ($1).id
      AND senses._matches(d.name, d.metadata, wanted, (SELECT senses._filter(wanted)))
$$;

CREATE OR REPLACE FUNCTION senses._job_named(name text) RETURNS senses.job
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM senses.job
    WHERE id = (SELECT senses._job_id($1) WHERE CASE WHEN $1 IS NULL THEN senses._invalid('name a job') ELSE true END)
$$;

CREATE OR REPLACE FUNCTION senses.metadata_fields(job text)
RETURNS TABLE (field text, type text, documents bigint, distinct_values bigint, example text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 SET jit = off AS $$
    SELECT key,
           CASE WHEN bool_and(kind = 'number' AND plain ~ '^-?[0-9]{1,18}$') THEN 'integer'
                WHEN bool_and(kind = 'number') THEN 'number'
                WHEN bool_and(kind = 'boolean') THEN 'boolean' ELSE 'text' END,
           sum(documents)::bigint, count(DISTINCT plain), min(plain)
    FROM (SELECT key, jsonb_typeof(value) AS kind, value #>> '{}' COLLATE "C" AS plain, count(*) AS documents
          FROM senses._job_named($1) j, senses._chosen(j, NULL) d, jsonb_each(d.metadata)
          WHERE value <> 'null' GROUP BY 1, 2, 3) used
    GROUP BY key ORDER BY key COLLATE "C"
$$;
COMMENT ON FUNCTION senses.metadata_fields IS
    'The fields of a job''s metadata, each with its type (integer, number, boolean or text), how many '
    'documents have it, how many values it takes, and one of them.';

-- Names some of a job's fields, for the hint of an error.
CREATE OR REPLACE FUNCTION senses._fields_hint(job text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce('Its fields are ' || string_agg(format('%s (such as %s)', field, left(example, 30)), ', ') || '.',
                    'It has no metadata; `senses metadata JOB TABLE` adds some.')
           || ' The field "document" is a document''s name.'
    FROM (SELECT * FROM senses.metadata_fields($1) LIMIT 20) first
$$;

-- The words in the documents that pass a filter. It is an error if none does.
CREATE OR REPLACE FUNCTION senses._chosen_words(job senses.job, wanted jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    result bigint := job.words;
BEGIN
    IF senses._filter(wanted) IS NOT NULL THEN
        result := (SELECT sum(words) FROM senses._chosen(job, wanted));
    END IF;
    IF result IS NULL THEN
        RAISE no_data_found USING HINT = senses._fields_hint(job.name),
            MESSAGE = format('no document of the job "%s" matches %s', job.name, left(wanted::text, 200));
    END IF;
    RETURN result;
END $$;
