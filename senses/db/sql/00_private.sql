-- In every file here, "pgvector" stands for the extension's schema, and a name that starts with an
-- underscore is private. An earlier release's private functions go, so that they can change freely;
-- those that a view calls must keep their signatures.

DO $$
DECLARE
    routine regprocedure;
BEGIN
    -- A public function that has gained arguments would make calls of its successor ambiguous. It is
    -- made private, and so stays only while a view of the user's calls it.
    FOR routine IN
        SELECT former FROM unnest(ARRAY[
            'senses.explain_similarity(text, text, text)',
            'senses.concordance(text, text, integer, integer, integer, float8, integer, boolean)',
            'senses.compare(text, text, text, text, text, float8)',
            'senses.find_passages(text[], text, integer, integer, float8, boolean, text[])',
            'senses.find_passages(text, text, integer, integer, float8, boolean, text[])',
            'senses.find_documents(text[], text, integer, boolean, float8, jsonb, boolean)',
            'senses.find_documents(text, text, integer, float8, jsonb, boolean)',
            'senses.lookup(text, text)',
            'senses.word_similarity(text, text, text, text, text, text, float8, integer, text, text, text, text, text, '
                'pgvector.halfvec, pgvector.halfvec, text)',
            'senses.word_similarity(text, text, text, text, text, text, float8, integer, text, text, text, text, text, '
                'pgvector.halfvec, pgvector.halfvec)',
            'senses.closest_senses(text, text, text, text, text, text, text, text, text)',
            'senses.closest_senses(text, text, text, text, text, text)'
        ]) signature, to_regprocedure(signature) former WHERE former IS NOT NULL
    LOOP
        EXECUTE format('ALTER FUNCTION %s RENAME TO %I', routine,
                       '_former_' || (SELECT proname FROM pg_proc WHERE oid = routine));
    END LOOP;
    FOR routine IN
        SELECT oid FROM pg_proc p
        WHERE pronamespace = 'senses'::regnamespace AND starts_with(proname, '_')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid)
    LOOP
        EXECUTE format('DROP FUNCTION %s', routine);
    END LOOP;
END $$;
