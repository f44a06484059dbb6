-- The hypernym taxonomy. Each synset holds its ancestors, itself first and then deepest first.

-- Where in `a` the first ancestor that `b` shares stands, or NULL.
CREATE OR REPLACE FUNCTION senses._lcs_place(a integer[], b integer[]) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    ancestor integer;
BEGIN
    FOREACH ancestor IN ARRAY a LOOP
        IF ancestor = ANY (b) THEN
            RETURN array_position(a, ancestor);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- The fewest edges between two synsets, through a common ancestor; NULL where they have none.
CREATE OR REPLACE FUNCTION senses._distance(
    a integer[], a_distances smallint[], b integer[], b_distances smallint[])
RETURNS integer LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    fewest integer;
BEGIN
    FOR i IN 1 .. cardinality(a) LOOP
        fewest := least(fewest, a_distances[i] + b_distances[array_position(b, a[i])]);
    END LOOP;
    RETURN fewest;
END $$;

CREATE OR REPLACE FUNCTION senses.lcs(a text, b text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    x integer[];
    y integer[];
    shared integer;
    result text;
BEGIN
    SELECT ancestors INTO x FROM senses.synset WHERE name = a COLLATE "C";
    SELECT ancestors INTO y FROM senses.synset WHERE name = b COLLATE "C";
    IF x IS NULL OR y IS NULL THEN
        RETURN senses.lcs(senses.synset_name(a), senses.synset_name(b));
    END IF;
    shared := x[senses._lcs_place(x, y)];
    SELECT name INTO result FROM senses.synset WHERE id = shared;
    RETURN result;
END $$;
COMMENT ON FUNCTION senses.lcs IS
    'The deepest ancestor that two synsets share, the first by name among ties; or NULL.';

CREATE OR REPLACE FUNCTION senses._lineage(id integer)
RETURNS TABLE (id integer, synset text, distance integer, depth integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 AS $$
    SELECT up.id, y.name, up.distance::integer, up.depth::integer
    FROM senses.synset x, unnest(x.ancestors, x.distances, x.depths) up (id, distance, depth)
    JOIN senses.synset y USING (id)
    WHERE x.id = $1
$$;

CREATE OR REPLACE FUNCTION senses.all_lcs(a text, b text) RETURNS TABLE (synset text, depth integer)
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT * FROM (
        SELECT x.synset, x.depth
        FROM senses._synset_id(a) i, senses._synset_id(b) j, senses._lineage(i) x
        JOIN senses._lineage(j) y USING (id)
        ORDER BY x.depth DESC FETCH FIRST ROW WITH TIES) deepest
    ORDER BY synset COLLATE "C"
$$;
COMMENT ON FUNCTION senses.all_lcs IS 'Every common ancestor that is as deep as the least common subsumer.';

CREATE OR REPLACE FUNCTION senses.ancestors(synset text)
RETURNS TABLE (synset text, distance integer, depth integer)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10 AS $$
    SELECT up.synset, up.distance, up.depth FROM senses._synset_id($1) self, senses._lineage(self) up
    WHERE up.distance > 0 ORDER BY up.distance, up.synset COLLATE "C"
$$;
COMMENT ON FUNCTION senses.ancestors IS 'The synsets above a synset, nearest first.';

CREATE OR REPLACE FUNCTION senses.descendants(synset text)
RETURNS TABLE (synset text, distance integer, depth integer)
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT y.name, y.distances[array_position(y.ancestors, self)]::integer, y.depths[1]::integer
    FROM senses._synset_id($1) self
    JOIN senses.synset y ON y.id = ANY ((SELECT descendants FROM senses.synset WHERE id = self)::integer[])
    ORDER BY 2, 1
$$;
COMMENT ON FUNCTION senses.descendants IS 'The synsets below a synset, instances included, nearest first.';

CREATE OR REPLACE FUNCTION senses.depth(synset text) RETURNS integer
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT depths[1]::integer FROM senses.synset WHERE id = (SELECT senses._synset_id($1))
$$;
COMMENT ON FUNCTION senses.depth IS
    'The edges on the longest path from a synset to a root; NULL for adjectives and adverbs.';

CREATE OR REPLACE FUNCTION senses.hypernym_paths(synset text) RETURNS TABLE (path text[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 2 SET jit = off AS $$
    WITH RECURSIVE climb (path) AS (
        SELECT ARRAY[senses.synset_name($1) COLLATE "C"]
        UNION ALL
        SELECT h.hypernym || path FROM climb JOIN senses.hypernyms h ON h.synset = path[1]
    )
    SELECT path FROM climb WHERE NOT EXISTS (SELECT FROM senses.hypernyms h WHERE h.synset = path[1])
    ORDER BY cardinality(path) DESC, path
$$;
COMMENT ON FUNCTION senses.hypernym_paths IS 'Each path from a root down to a synset, longest first.';

CREATE OR REPLACE VIEW senses.information_contents AS
SELECT source, synset, content FROM senses.information_content WHERE content < 'Infinity';
COMMENT ON VIEW senses.information_contents IS
    '-ln P(synset), by source. A synset that a source never counted has no row.';

CREATE OR REPLACE FUNCTION senses._has_contents(source text) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT EXISTS (SELECT FROM senses.information_content
                   WHERE key = (SELECT name FROM senses.synset WHERE id = 0) || $1 COLLATE "C")
$$;

-- The shortest path from a synset up to an ancestor or, for NULL, to a root.
CREATE OR REPLACE FUNCTION senses._path_to(synset text, ancestor text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT name FROM unnest(path[top:]) WITH ORDINALITY step (name, i) ORDER BY i DESC)
    FROM senses.hypernym_paths(synset), coalesce(array_position(path, ancestor), 1) top
    WHERE ancestor IS NULL OR ancestor = ANY (path)
    ORDER BY cardinality(path) - top, path LIMIT 1
$$;
