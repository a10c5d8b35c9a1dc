-- Base64 in and out. Text that cannot be converted gives the SQLSTATE instead.
CREATE FUNCTION pg_damson.to_utf8(source text, encoding name, OUT converted text, OUT failure text) LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  converted := encode(convert(decode(source, 'base64'), encoding, 'UTF8'), 'base64');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  failure := SQLSTATE;
END $$;
