-- What the SQL that coordinator/fallback/ generates needs in the host.

-- A value's text as segments keep it, whatever the session's settings.
CREATE FUNCTION pg_damson.canonical(anyelement) RETURNS text LANGUAGE sql STABLE STRICT
  SET DateStyle = 'ISO' SET TimeZone = 'UTC' SET IntervalStyle = 'postgres'
  SET extra_float_digits = 1 SET bytea_output = 'hex'
  AS $$ SELECT pg_catalog.format('%s', $1) $$;

-- Fails with an error of the plan's choice. The first argument only gives the call its type. Being STABLE keeps the
-- planner from raising the error ahead of the CASE that guards it.
CREATE FUNCTION pg_damson.raise_error(anyelement, code text, message text, detail text, names json)
  RETURNS anyelement LANGUAGE plpgsql STABLE SET search_path = pg_catalog AS $$
BEGIN
  IF detail IS NULL THEN
    RAISE USING ERRCODE = code, MESSAGE = message, CONSTRAINT = coalesce(names ->> 'constraint', '');
  END IF;
  RAISE USING ERRCODE = code, MESSAGE = message, DETAIL = detail, CONSTRAINT = coalesce(names ->> 'constraint', '');
END $$;

-- The fields in a row's text, such as (1,"a b",).
CREATE FUNCTION pg_damson.row_fields(text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(
  SELECT coalesce(regexp_replace(field[1], E'(["\\\\])\\1', E'\\1', 'g'), nullif(field[2], ''))
  FROM regexp_matches($1, '[(,](?:"((?:[^"]|"")*)"|([^",)]*))', 'g') field);

-- UPDATE's assignments to a subscript, which SQL has no expression for.
CREATE FUNCTION pg_damson.set_element(container anycompatiblearray, path int4[], element anycompatible)
  RETURNS anycompatiblearray LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog AS $$
BEGIN
  CASE cardinality(path)
    WHEN 1 THEN container[path[1]] := element;
    WHEN 2 THEN container[path[1]][path[2]] := element;
    WHEN 3 THEN container[path[1]][path[2]][path[3]] := element;
    WHEN 4 THEN container[path[1]][path[2]][path[3]][path[4]] := element;
    WHEN 5 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]] := element;
    WHEN 6 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]][path[6]] := element;
  END CASE;
  RETURN container;
END $$;

CREATE FUNCTION pg_damson.set_member(container jsonb, path text[], member jsonb)
  RETURNS jsonb LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog AS $$
BEGIN
  CASE cardinality(path)
    WHEN 1 THEN container[path[1]] := member;
    WHEN 2 THEN container[path[1]][path[2]] := member;
    WHEN 3 THEN container[path[1]][path[2]][path[3]] := member;
    WHEN 4 THEN container[path[1]][path[2]][path[3]][path[4]] := member;
    WHEN 5 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]] := member;
    WHEN 6 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]][path[6]] := member;
    WHEN 7 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]][path[6]][path[7]] := member;
    WHEN 8 THEN container[path[1]][path[2]][path[3]][path[4]][path[5]][path[6]][path[7]][path[8]] := member;
  END CASE;
  RETURN container;
END $$;

GRANT EXECUTE ON FUNCTION pg_damson.canonical, pg_damson.raise_error, pg_damson.set_element, pg_damson.set_member
  TO PUBLIC;

-- pg_get_expr for a tree that is held as text. A forged tree can crash a backend, so only the coordinator may call it.
CREATE FUNCTION pg_damson.deparse(text, oid) RETURNS text LANGUAGE internal STABLE STRICT AS 'pg_get_expr';
REVOKE ALL ON FUNCTION pg_damson.deparse FROM PUBLIC;

-- An identity column's next value needs a privilege on the table, and none on the sequence.
CREATE FUNCTION pg_damson.next_identity(sequence int8) RETURNS int8
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = sequence::oid AND refclassid = 'pg_class'::regclass AND deptype = 'i'
      AND EXISTS (
        SELECT FROM pg_roles
        WHERE pg_has_role(session_user, oid, 'MEMBER') AND has_any_column_privilege(oid, refobjid, 'INSERT, UPDATE'))
  ) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for sequence %s', sequence::oid::regclass);
  END IF;
  RETURN nextval(sequence::oid);
END $$;

-- Gives an array's elements a length or a precision. An assignment refuses the strings that a cast would cut.
CREATE FUNCTION pg_damson.fit_array(value anycompatiblearray, element oid, typmod int4, assigned bool, model anyarray)
  RETURNS anyarray LANGUAGE plpgsql STABLE SET search_path = pg_catalog AS $$
DECLARE
  target text := format_type(element, typmod) || '[]';
BEGIN
  IF assigned AND element IN ('varchar'::regtype, 'bpchar'::regtype, 'bit'::regtype, 'varbit'::regtype) THEN
    RETURN textin(array_out(array_in(array_out(value), element, typmod)));
  END IF;
  EXECUTE format('SELECT $1::%s', target) INTO model USING value;
  RETURN model;
END $$;
