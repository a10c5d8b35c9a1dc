-- The coordinator keeps error logs in files, outside any transaction. A log is named by its table's oid, or if it is to
-- outlive the table by a hash of the table's name.
CREATE FUNCTION pg_damson.error_log_name(relation oid, schema name, name name, persistent boolean) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' ||
  CASE WHEN persistent THEN 'persistent-' || encode(sha256(convert_to(format('%I.%I', schema, name), 'UTF8')), 'hex')
       ELSE relation::text END;

-- The log of a table as the caller names it. Once the table is gone, its log belongs to superusers.
CREATE FUNCTION pg_damson.find_error_log(
  relation oid, schema name, name name, persistent boolean, caller name, to_clear boolean
) RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  found_table record;
BEGIN
  SELECT relowner, relname, nspname INTO found_table
  FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = relation;
  IF NOT FOUND THEN
    IF NOT persistent OR NOT (SELECT rolsuper FROM pg_roles WHERE rolname = caller) THEN
      RAISE undefined_table USING MESSAGE = format('relation "%s" does not exist', name);
    END IF;
    RETURN pg_damson.error_log_name(NULL, schema, name, true);
  ELSIF to_clear AND NOT pg_has_role(caller, found_table.relowner, 'USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', found_table.relname);
  ELSIF NOT has_table_privilege(caller, relation, 'SELECT') THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', found_table.relname);
  END IF;
  RETURN pg_damson.error_log_name(relation, found_table.nspname, found_table.relname, persistent);
END $$;

-- Inside a SECURITY DEFINER function, the role that the session acts as.
CREATE FUNCTION pg_damson.session_role() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

CREATE TYPE pg_damson.error_log_entry AS (
  cmdtime timestamptz, relname text, filename text, linenum int4, bytenum int4, errmsg text, rawdata text, rawbytes bytea
);

CREATE FUNCTION pg_damson.read_error_log(relation oid, schema name, name name, persistent boolean)
RETURNS SETOF pg_damson.error_log_entry LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  log text := pg_damson.find_error_log(relation, schema, name, persistent, pg_damson.session_role(), false);
  next text := '0';
  page json;
BEGIN
  WHILE next IS NOT NULL LOOP
    page := pg_damson.ask('read error log', json_build_array(log, next::bigint)::text);
    RETURN QUERY SELECT * FROM json_populate_recordset(NULL::pg_damson.error_log_entry, page->'entries');
    next := page->>'next';
  END LOOP;
END $$;

CREATE FUNCTION pg_damson.clear_error_log(pattern text, relation oid, schema name, name name, persistent boolean)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller name := pg_damson.session_role();
  database record;
  log text;
BEGIN
  SELECT oid, datdba INTO database FROM pg_database WHERE datname = current_database();
  IF pattern = '*.*' THEN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = caller) THEN
      RAISE insufficient_privilege USING MESSAGE = 'must be superuser to clear all error logs';
    END IF;
    log := '*/*';
  ELSIF pattern = '*' THEN
    IF NOT pg_has_role(caller, database.datdba, 'USAGE') THEN
      RAISE insufficient_privilege USING MESSAGE = format('must be owner of database %s', current_database());
    END IF;
    log := database.oid || '/*';
  ELSE
    log := pg_damson.find_error_log(relation, schema, name, persistent, caller, true);
  END IF;
  PERFORM pg_damson.ask('clear error log', json_build_array(log, persistent)::text);
  RETURN true;
END $$;

-- These run as the caller, so that names are found by the caller's search_path.
CREATE FUNCTION pg_damson.locate_table(given text, OUT relation oid, OUT schema name, OUT name name)
LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT to_regclass(given)::oid, coalesce(parts[cardinality(parts) - 1]::name, current_schema()),
         parts[cardinality(parts)]::name
  FROM parse_ident(given) AS parts WHERE given NOT IN ('*', '*.*');
END;

CREATE FUNCTION pg_catalog.gp_read_error_log(exttable text) RETURNS SETOF pg_damson.error_log_entry LANGUAGE sql STRICT
BEGIN ATOMIC
  SELECT entry.* FROM pg_damson.locate_table(exttable), pg_damson.read_error_log(relation, schema, name, false) AS entry;
END;

CREATE FUNCTION pg_catalog.gp_read_persistent_error_log(exttable text) RETURNS SETOF pg_damson.error_log_entry
LANGUAGE sql STRICT
BEGIN ATOMIC
  SELECT entry.* FROM pg_damson.locate_table(exttable), pg_damson.read_error_log(relation, schema, name, true) AS entry;
END;

CREATE FUNCTION pg_catalog.gp_truncate_error_log(exttable text) RETURNS boolean LANGUAGE sql STRICT
RETURN (SELECT pg_damson.clear_error_log(exttable, relation, schema, name, false) FROM pg_damson.locate_table(exttable));

CREATE FUNCTION pg_catalog.gp_truncate_persistent_error_log(exttable text) RETURNS boolean LANGUAGE sql STRICT
RETURN (SELECT pg_damson.clear_error_log(exttable, relation, schema, name, true) FROM pg_damson.locate_table(exttable));
