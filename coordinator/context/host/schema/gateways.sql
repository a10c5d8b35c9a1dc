-- A role's gateway is a SECURITY DEFINER function of its own, in which the coordinator runs statements for that role.
-- Inside it, PostgreSQL refuses every change of role.

-- Called in a transaction of its own, so that a read-only one can use the result. The catalogs are changed directly
-- because the role may not be committed yet, and because the function must neither keep it from being dropped nor be
-- dumped.
CREATE FUNCTION pg_damson.create_gateway(owner oid) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET event_triggers = off AS $$
DECLARE
  signature text := format('pg_damson.as_%s(text)', owner);
BEGIN
  LOCK pg_damson.installed_scripts IN SHARE ROW EXCLUSIVE MODE;
  IF to_regprocedure(signature) IS NOT NULL THEN RETURN; END IF;
  -- A role that only inherits the owner's privileges may call it too, and must get nothing.
  EXECUTE format('CREATE FUNCTION %s RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS %L', signature, $body$BEGIN
    IF pg_catalog.texteq(pg_catalog.pg_current_setting('role'), current_user) THEN EXECUTE $1;
    ELSE RAISE insufficient_privilege; END IF;
  END$body$);
  UPDATE pg_proc SET proowner = owner, proacl = ARRAY[makeaclitem(owner, owner, 'EXECUTE', false)]
  WHERE oid = signature::regprocedure;
  INSERT INTO pg_depend
  VALUES ('pg_proc'::regclass, signature::regprocedure, 0, 'pg_proc'::regclass, 'pg_damson.create_gateway'::regproc, 0, 'i');
END $$;
REVOKE ALL ON FUNCTION pg_damson.create_gateway FROM PUBLIC;

-- An error context, as it would be if the coordinator had sent the statement outside any gateway.
CREATE FUNCTION pg_damson.without_gateway(callers text) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN current_query() !~ '^SELECT pg_damson\.as_\d+\(\$1\) FROM ' THEN callers ELSE regexp_replace(callers,
  '\nSQL statement "((?!\n(PL/pgSQL function|SQL function|SQL statement) ).)*"\nPL/pgSQL function inline_code_block [^\n]*'
  '\nSQL statement "DO /\* gateway \*/ [^\n]*\n[^\n]*$', '') END;

-- Its owner could otherwise make a gateway SECURITY INVOKER.
CREATE FUNCTION pg_damson.guard_gateways() RETURNS event_trigger LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF EXISTS (
    SELECT FROM pg_event_trigger_ddl_commands() JOIN pg_depend USING (classid, objid)
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = 'pg_damson.create_gateway'::regproc
  ) THEN
    RAISE insufficient_privilege USING MESSAGE = 'a function of Damson''s own cannot be altered';
  END IF;
END $$;

CREATE EVENT TRIGGER pg_damson_guard_gateways ON ddl_command_end WHEN TAG IN ('ALTER FUNCTION', 'ALTER ROUTINE')
EXECUTE FUNCTION pg_damson.guard_gateways();
ALTER EVENT TRIGGER pg_damson_guard_gateways ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_guard_gateways;
