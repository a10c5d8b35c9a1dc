-- The coordinator keeps error logs in files, outside any transaction. A log is named by its table's oid. One that is to
-- outlive the table is named by a hash of the table's name, and has a file for each table and owner that wrote to it.
CREATE FUNCTION pg_damson.error_log_stem(relation oid, schema name, name name, persistent boolean) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' ||
  CASE WHEN persistent THEN 'persistent-' || encode(sha256(convert_to(format('%I.%I', schema, name), 'UTF8')), 'hex')
       ELSE relation::text END;

CREATE FUNCTION pg_damson.error_log_name(relation oid, schema name, name name, persistent boolean) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN pg_damson.error_log_stem(relation, schema, name, persistent) ||
  CASE WHEN persistent THEN (SELECT format('.%s.%s', oid, relowner) FROM pg_class WHERE oid = relation) ELSE '' END;

-- The files of a table's log that the caller may use. What a dropped table logged stays its owner's.
CREATE FUNCTION pg_damson.error_log_files(caller name, log json, to_clear boolean) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  persistent boolean := log ->> 'persistent';
  t record;
  stem text;
  files text[];
BEGIN
  SELECT c.oid, relowner, relname, nspname, relrowsecurity, relforcerowsecurity INTO t
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = (log ->> 'relation')::oid;
  IF t.oid IS NULL THEN
    NULL;
  ELSIF to_clear AND NOT pg_damson.acts_for(caller, t.relowner) THEN
    RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', t.relname);
  ELSIF NOT has_table_privilege(caller, t.oid, 'SELECT') THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', t.relname);
  ELSIF NOT to_clear AND t.relrowsecurity AND (t.relforcerowsecurity OR NOT pg_damson.acts_for(caller, t.relowner))
      AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = caller) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for the error log of table %s', t.relname),
      DETAIL = 'Row security applies to the role, and cannot be applied to rejected lines.';
  END IF;
  stem := pg_damson.error_log_stem(t.oid, coalesce(t.nspname, log ->> 'schema'), coalesce(t.relname, log ->> 'name'), persistent);
  IF persistent THEN
    files := ARRAY(
      SELECT file FROM json_array_elements_text(pg_damson.ask('list error logs', stem)) file,
        LATERAL (SELECT nullif(split_part(file, '.', 2), '')::oid, nullif(split_part(file, '.', 3), '')::oid) f (writer, owner)
      WHERE writer = t.oid OR owner = t.relowner OR pg_damson.acts_for(caller, owner) ORDER BY writer NULLS FIRST);
  ELSE
    files := ARRAY[stem];
  END IF;
  IF t.oid IS NULL AND NOT (persistent AND (files <> '{}' OR pg_damson.is_superuser(caller))) THEN
    RAISE undefined_table USING MESSAGE = format('relation "%s" does not exist', log ->> 'name');
  END IF;
  RETURN files;
END $$;

CREATE TYPE pg_damson.error_log_entry AS (
  cmdtime timestamptz, relname text, filename text, linenum int4, bytenum int4, errmsg text, rawdata text, rawbytes bytea
);

CREATE FUNCTION pg_damson.answer_error_log_files(caller name, log json) RETURNS json LANGUAGE sql
RETURN to_json(pg_damson.error_log_files(caller, log, false));

CREATE FUNCTION pg_damson.answer_error_log_page(caller name, page json) RETURNS json LANGUAGE sql
RETURN CASE WHEN page ->> 'file' = ANY (pg_damson.error_log_files(caller, page -> 'log', false))
  THEN pg_damson.ask('read error log', json_build_array(page ->> 'file', (page ->> 'start')::bigint)::text) END;

CREATE FUNCTION pg_damson.error_log_entries(log json) RETURNS SETOF pg_damson.error_log_entry LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  file text;
  start text;
  page json;
BEGIN
  FOR file IN SELECT json_array_elements_text(pg_damson.request('error_log_files', log)) LOOP
    start := '0';
    WHILE start IS NOT NULL LOOP
      page := pg_damson.request('error_log_page', json_build_object('log', log, 'file', file, 'start', start));
      RETURN QUERY SELECT * FROM json_populate_recordset(NULL::pg_damson.error_log_entry, page -> 'entries');
      start := page ->> 'next';
    END LOOP;
  END LOOP;
END $$;

CREATE FUNCTION pg_damson.answer_clear_error_log(caller name, log json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  database record;
  patterns text[];
BEGIN
  SELECT oid, datdba INTO database FROM pg_database WHERE datname = current_database();
  IF log ->> 'given' = '*.*' THEN
    IF NOT pg_damson.is_superuser(caller) THEN
      RAISE insufficient_privilege USING MESSAGE = 'must be superuser to clear all error logs';
    END IF;
    patterns := '{*/*}';
  ELSIF log ->> 'given' = '*' THEN
    IF NOT pg_damson.acts_for(caller, database.datdba) THEN
      RAISE insufficient_privilege USING MESSAGE = format('must be owner of database %s', current_database());
    END IF;
    patterns := ARRAY[database.oid || '/*'];
  ELSE
    patterns := pg_damson.error_log_files(caller, log, true);
  END IF;
  PERFORM pg_damson.ask('clear error log', json_build_array(pattern, (log ->> 'persistent')::boolean)::text)
  FROM unnest(patterns) pattern;
  RETURN 'true';
END $$;

-- These run as the caller, so that names are found by the caller's search_path.
CREATE FUNCTION pg_damson.locate_table(given text, OUT relation oid, OUT schema name, OUT name name)
LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT to_regclass(given)::oid, coalesce(parts[cardinality(parts) - 1]::name, current_schema()),
         parts[cardinality(parts)]::name
  FROM parse_ident(given) AS parts;
END;

CREATE FUNCTION pg_damson.locate_error_log(given text, persistent boolean) RETURNS json LANGUAGE sql
RETURN CASE WHEN given IN ('*', '*.*') THEN json_build_object('given', given, 'persistent', persistent) ELSE (
  SELECT json_build_object('persistent', persistent, 'relation', relation, 'schema', schema, 'name', name)
  FROM pg_damson.locate_table(given)) END;

CREATE FUNCTION pg_catalog.gp_read_error_log(exttable text) RETURNS SETOF pg_damson.error_log_entry LANGUAGE sql STRICT
BEGIN ATOMIC SELECT * FROM pg_damson.error_log_entries(pg_damson.locate_error_log(exttable, false)); END;

CREATE FUNCTION pg_catalog.gp_read_persistent_error_log(exttable text) RETURNS SETOF pg_damson.error_log_entry
LANGUAGE sql STRICT
BEGIN ATOMIC SELECT * FROM pg_damson.error_log_entries(pg_damson.locate_error_log(exttable, true)); END;

CREATE FUNCTION pg_catalog.gp_truncate_error_log(exttable text) RETURNS boolean LANGUAGE sql STRICT
RETURN pg_damson.request('clear_error_log', pg_damson.locate_error_log(exttable, false))::text::boolean;

CREATE FUNCTION pg_catalog.gp_truncate_persistent_error_log(exttable text) RETURNS boolean LANGUAGE sql STRICT
RETURN pg_damson.request('clear_error_log', pg_damson.locate_error_log(exttable, true))::text::boolean;
