-- The measures of Ruas, Grosky and Aizawa, over all of two words' sense vectors.

-- A sense's fit is its cosine with the mean of the context's senses.
CREATE OR REPLACE FUNCTION senses._senses_in_context(model integer, word text, pos text, context text)
RETURNS TABLE (embedding pgvector.halfvec, fit float8) LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 AS $$
    WITH mean AS MATERIALIZED (
        SELECT pgvector.avg(v::pgvector.vector)::pgvector.halfvec AS embedding
        FROM senses._content_words(context) w, senses._sense_vectors(model, w.word) v
        WHERE senses._spelled(w.word) <> senses._spelled($2)
    )
    SELECT v, coalesce(senses._cosine(v, mean.embedding), 1)
    FROM senses._sense_vectors(model, word, pos) v, mean
$$;

CREATE OR REPLACE FUNCTION senses._multi_sense(
    measure text, model integer, a text, b text, pos_a text, pos_b text, context_a text, context_b text)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF measure IN ('avgsim', 'maxsim') THEN  -- equations 1 and 2
        RETURN (SELECT CASE measure WHEN 'avgsim' THEN avg(cosine) ELSE max(cosine) END
                FROM senses._sense_vectors(model, a, pos_a) x, senses._sense_vectors(model, b, pos_b) y,
                     senses._cosine(x, y) cosine);
    ELSIF measure = 'globalsim' THEN  -- equation 5
        RETURN senses._cosine((SELECT pgvector.avg(x) FROM senses._sense_vectors(model, a, pos_a) x),
                              (SELECT pgvector.avg(y) FROM senses._sense_vectors(model, b, pos_b) y));
    ELSIF context_a IS NULL OR context_b IS NULL THEN
        PERFORM senses._invalid(measure || ' needs a context for each word');
    END IF;
    RETURN (  -- equations 3 and 4
        WITH x AS MATERIALIZED (
            SELECT *, rank() OVER (ORDER BY fit DESC) FROM senses._senses_in_context(model, a, pos_a, context_a)
        ), y AS MATERIALIZED (
            SELECT *, rank() OVER (ORDER BY fit DESC) FROM senses._senses_in_context(model, b, pos_b, context_b)
        )
        SELECT CASE measure WHEN 'avgsimc' THEN avg(x.fit * y.fit * cosine)
                            ELSE avg(cosine) FILTER (WHERE x.rank = 1 AND y.rank = 1) END
        FROM x, y, senses._cosine(x.embedding, y.embedding) cosine);
END $$;
