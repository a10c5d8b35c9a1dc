-- Assignments to a slice of any number of dimensions. `bounds` holds each dimension's lower and upper bound in turn,
-- and `given` says which of them were written.
CREATE FUNCTION pg_damson.set_slices(container anyarray, bounds int4[], given bool[], slice anyarray)
  RETURNS anyarray LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog AS $$
DECLARE
  b int4[] := bounds;
BEGIN
  FOR at IN 1 .. cardinality(given) LOOP
    CONTINUE WHEN given[at];
    IF slice IS NOT NULL AND array_ndims(container) IS NULL THEN
      RAISE array_subscript_error USING MESSAGE = 'array slice subscript must provide both boundaries';
    END IF;
    b[at] := coalesce(CASE at % 2 WHEN 1 THEN array_lower(container, (at + 1) / 2) ELSE array_upper(container, at / 2) END, 1);
  END LOOP;
  CASE cardinality(given) / 2
    WHEN 1 THEN container[b[1]:b[2]] := slice;
    WHEN 2 THEN container[b[1]:b[2]][b[3]:b[4]] := slice;
    WHEN 3 THEN container[b[1]:b[2]][b[3]:b[4]][b[5]:b[6]] := slice;
    WHEN 4 THEN container[b[1]:b[2]][b[3]:b[4]][b[5]:b[6]][b[7]:b[8]] := slice;
    WHEN 5 THEN container[b[1]:b[2]][b[3]:b[4]][b[5]:b[6]][b[7]:b[8]][b[9]:b[10]] := slice;
    WHEN 6 THEN container[b[1]:b[2]][b[3]:b[4]][b[5]:b[6]][b[7]:b[8]][b[9]:b[10]][b[11]:b[12]] := slice;
  END CASE;
  RETURN container;
END $$;

-- For the other types that take a subscript: a coordinate of a point, or a key of an hstore.
CREATE FUNCTION pg_damson.set_part(container anyelement, place int4, part anycompatible)
  RETURNS anyelement LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog AS $$
BEGIN
  container[place] := part;
  RETURN container;
END $$;

CREATE FUNCTION pg_damson.set_part(container anyelement, place text, part anycompatible)
  RETURNS anyelement LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog AS $$
BEGIN
  container[place] := part;
  RETURN container;
END $$;

DROP FUNCTION IF EXISTS pg_damson.set_slice;
