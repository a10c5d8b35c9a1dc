-- The coordinator keeps variables as text that reads back the same under any settings.
CREATE FUNCTION pg_damson.variable_text(value anyelement) RETURNS text LANGUAGE plpgsql STRICT STABLE
SET search_path = pg_catalog, pg_temp SET "DateStyle" = ISO SET "IntervalStyle" = iso_8601 SET extra_float_digits = 1
AS $$
BEGIN
  RETURN format('%s', value);
END $$;

-- A record variable's text, with the names and types of its fields. Only the binary form tells the types.
CREATE FUNCTION pg_damson.record_text(value anyelement) RETURNS text LANGUAGE plpgsql STRICT STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  bytes bytea := record_send(value);
  at int := 5;
  types bigint[] := '{}';
BEGIN
  WHILE at <= length(bytes) LOOP
    types := types || substr(bytes, at, 4)::bigint;
    at := at + 8 + greatest(substr(bytes, at + 4, 4)::int, 0);
  END LOOP;
  RETURN json_build_object('text', pg_damson.variable_text(value), 'type', pg_typeof(value)::oid::bigint, 'types', types,
                           'names', ARRAY(SELECT json_object_keys(row_to_json(value))));
END $$;

-- Stands in for a call in FROM. Unlike a subquery, it keeps the meaning of a reference to its whole row.
CREATE FUNCTION pg_damson.returned(texts text[], sample anyelement) RETURNS SETOF anyelement LANGUAGE plpgsql STABLE AS $$
DECLARE
  item pg_catalog.text;
BEGIN
  FOREACH item IN ARRAY texts LOOP
    sample := item;
    RETURN NEXT sample;
  END LOOP;
END $$;

-- Stands in for a call under CASE, COALESCE, AND or OR, to learn whether the call is needed.
CREATE FUNCTION pg_damson.reached(call int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RAISE USING ERRCODE = 'DQ001', MESSAGE = call;
END $$;
