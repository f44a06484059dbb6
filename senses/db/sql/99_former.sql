-- A public function that has gained arguments stays, under a private name, while a view of the user's
-- calls it. What its body called may be gone, so it now calls its successor, and keeps its own columns.

DO $$
DECLARE
    former pg_proc;
    call text;
BEGIN
    FOR former IN
        SELECT * FROM pg_proc WHERE pronamespace = 'senses'::regnamespace AND starts_with(proname, '_former_')
    LOOP
        call := format('senses.%I(%s)', replace(former.proname, '_former_', ''),
                       (SELECT string_agg('$' || n, ', ' ORDER BY n) FROM generate_series(1, former.pronargs) n));
        IF former.proretset THEN
            call := (SELECT string_agg(format('r.%I', name), ', ' ORDER BY n) || ' FROM ' || call || ' r'
                     FROM unnest(former.proargnames[former.pronargs + 1:]) WITH ORDINALITY columns (name, n));
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION senses.%I(%s) RETURNS %s LANGUAGE sql STABLE PARALLEL SAFE AS %L',
                       former.proname, pg_get_function_arguments(former.oid), pg_get_function_result(former.oid),
                       'SELECT ' || call);
    END LOOP;
END $$;
