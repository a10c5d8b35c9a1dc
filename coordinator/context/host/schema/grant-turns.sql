-- GRANT rewrites a table's row in pg_class without locking the table, and fails if another transaction rewrites it too.
-- PostgreSQL's own ANALYZE writes row counts in place, which ours cannot. So background work takes turns with grants.
CREATE FUNCTION pg_damson.grant_lock() RETURNS int LANGUAGE sql IMMUTABLE RETURN -1684106610;

CREATE FUNCTION pg_damson.before_grant() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(pg_damson.grant_lock(), 0);
END $$;

CREATE EVENT TRIGGER pg_damson_before_grant ON ddl_command_start WHEN TAG IN ('GRANT', 'REVOKE', 'DROP OWNED')
EXECUTE FUNCTION pg_damson.before_grant();
ALTER EVENT TRIGGER pg_damson_before_grant ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_before_grant;
