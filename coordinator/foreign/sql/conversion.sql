-- A value's text under the settings that all of Damson's canonical text is written in.
CREATE FUNCTION pg_damson.canonical_output(value anyelement) RETURNS text LANGUAGE sql STABLE STRICT
SET "DateStyle" = 'ISO, MDY' SET "IntervalStyle" = postgres SET "TimeZone" = 'UTC'
SET extra_float_digits = 1 SET bytea_output = hex
AS $$ SELECT pg_catalog.format('%s', value) $$;

-- Base64 in and out. Text that cannot be converted gives the SQLSTATE instead.
CREATE FUNCTION pg_damson.to_utf8(source text, encoding name, OUT converted text, OUT failure text) LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  converted := encode(convert(decode(source, 'base64'), encoding, 'UTF8'), 'base64');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  failure := SQLSTATE;
END $$;
