-- In every file here, "pgvector" stands for the extension's schema, and a name that starts with an
-- underscore is private. An earlier release's private functions go, so that they can change freely;
-- those that a view calls must keep their signatures.

DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT oid FROM pg_proc p
        WHERE pronamespace = 'senses'::regnamespace AND starts_with(proname, '_')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid)
    LOOP
        EXECUTE format('DROP FUNCTION %s', routine);
    END LOOP;
END $$;
