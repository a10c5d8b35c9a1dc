-- A version of a database's definitions, by which the coordinator keeps what it has read of them. Each transaction that
-- changes any puts its id here in place of those that it sees. So the version changes just when the change becomes
-- visible, never comes back, and makes no transaction wait for another.
CREATE TABLE pg_damson.catalog_changes (id xid8 PRIMARY KEY);
ALTER TABLE pg_damson.catalog_changes ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION pg_damson.note_catalog_change() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO pg_damson.catalog_changes VALUES (pg_current_xact_id()) ON CONFLICT DO NOTHING;
  -- At a stricter level, another transaction's deletion would fail this one.
  IF FOUND AND current_setting('transaction_isolation') = 'read committed' THEN
    DELETE FROM pg_damson.catalog_changes WHERE id = ANY (ARRAY(
      SELECT id FROM pg_damson.catalog_changes WHERE id <> pg_current_xact_id() FOR UPDATE SKIP LOCKED));
  END IF;
END $$;
REVOKE ALL ON FUNCTION pg_damson.note_catalog_change FROM PUBLIC;

-- NULL where the transaction's view of the definitions is its own: it has changed some, or reads an old snapshot.
CREATE FUNCTION pg_damson.catalog_version() RETURNS text LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF pg_current_setting('transaction_isolation') <> 'read committed' THEN RETURN NULL; END IF;
  RETURN (
    SELECT concat((SELECT oid FROM pg_database WHERE datname = current_database()), array_agg(id ORDER BY id))
    FROM pg_damson.catalog_changes HAVING bool_or(id = pg_current_xact_id_if_assigned()) IS NOT TRUE);
END $$;

CREATE FUNCTION pg_damson.after_any_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_damson.note_catalog_change();
END $$;

CREATE EVENT TRIGGER pg_damson_after_any_ddl ON ddl_command_end EXECUTE FUNCTION pg_damson.after_any_ddl();
ALTER EVENT TRIGGER pg_damson_after_any_ddl ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_after_any_ddl;

CREATE FUNCTION pg_damson.after_table_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_damson.note_catalog_change();
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION pg_damson.after_table_change FROM PUBLIC;

CREATE TRIGGER after_table_change
AFTER UPDATE OF policy, key, segments, fingerprint, sort_order, missing_values ON pg_damson.tables
FOR EACH STATEMENT EXECUTE FUNCTION pg_damson.after_table_change();
ALTER TABLE pg_damson.tables ENABLE ALWAYS TRIGGER after_table_change;
