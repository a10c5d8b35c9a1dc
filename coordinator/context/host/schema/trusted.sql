GRANT USAGE ON SCHEMA pg_damson TO PUBLIC;

-- HMAC-SHA256 of a message, for this backend alone. The file holds the key's inner and outer pads, and is made anew at
-- each start. A table would be open to pg_read_all_data.
CREATE FUNCTION pg_damson.signature(message text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  pads bytea := pg_read_binary_file('damson/pgsql_tmp/key');
BEGIN
  RETURN encode(sha256(substr(pads, 65) ||
    sha256(substr(pads, 1, 64) || convert_to(pg_backend_pid() || ':' || message, 'UTF8'))), 'hex');
END $$;
REVOKE ALL ON FUNCTION pg_damson.signature FROM PUBLIC;

-- Runs the coordinator's SQL as superuser inside a user's transaction. A signature that leaks through a logging setting
-- cannot be used again: it holds only in its own backend and in the one top-level statement below, which the
-- coordinator never sends on a client's behalf.
CREATE FUNCTION pg_damson.trusted(statement text, returns_rows boolean, arguments text, signature text)
RETURNS SETOF text LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET "DateStyle" = 'ISO, MDY' SET "IntervalStyle" = postgres SET "TimeZone" = 'UTC'
SET extra_float_digits = 1 SET bytea_output = hex SET array_nulls = on SET standard_conforming_strings = on
SET quote_all_identifiers = off SET transform_null_equals = off SET restrict_nonsystem_relation_kind = ''
SET debug_print_parse = off SET debug_print_rewritten = off SET debug_print_plan = off
AS $$
DECLARE
  a text[];
  result record;
BEGIN
  IF (current_query() = 'SELECT pg_damson.trusted($1, $2, $3, $4)'
      AND signature = pg_damson.signature('trusted:' || length(statement) || ':' || statement || arguments)) IS NOT TRUE
  THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied for function trusted';
  END IF;
  a := arguments::text[];
  IF returns_rows THEN
    FOR result IN EXECUTE statement
      USING a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16]
    LOOP
      RETURN NEXT result::text;
    END LOOP;
  ELSE
    EXECUTE statement
      USING a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16];
  END IF;
END $$;

-- Asks the coordinator for what only it knows. The question travels as a notice, which no client sees, and the answer
-- comes back as a file that starts with the question's number. Callers are SECURITY DEFINER functions, which decide
-- what a user may see.
CREATE FUNCTION pg_damson.ask(topic text, argument text DEFAULT '') RETURNS json LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  number text := gen_random_uuid();
  question text := encode(convert_to(json_build_array(number, topic, argument)::text, 'UTF8'), 'hex');
  path text := 'damson/answers/' || pg_backend_pid();
  answer json;
BEGIN
  RAISE INFO USING ERRCODE = 'DQ000', MESSAGE = question, DETAIL = pg_damson.signature('ask:' || question);
  WHILE pg_read_binary_file(path, 0, length(number), true) IS DISTINCT FROM convert_to(number, 'UTF8') LOOP
    PERFORM pg_sleep(0.001);
  END LOOP;
  answer := substr(convert_from(pg_read_binary_file(path), 'UTF8'), length(number) + 1);
  IF answer->>'code' IS NOT NULL THEN
    RAISE USING ERRCODE = answer->>'code', MESSAGE = answer->>'message';
  END IF;
  RETURN answer->'value';
END $$;
REVOKE ALL ON FUNCTION pg_damson.ask FROM PUBLIC;
