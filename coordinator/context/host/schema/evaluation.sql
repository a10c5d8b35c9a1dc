-- What steps need that run on an evaluator, or on the session's backend in its place.

-- A batch of arguments, with a row of the array for each of theirs. Its name is a secret: see postgres/batches.ts.
CREATE FUNCTION pg_damson.batch(name uuid, number int4) RETURNS text[] LANGUAGE sql STABLE STRICT SECURITY DEFINER
  SET array_nulls = on
RETURN pg_read_file('damson/pgsql_tmp/' || name || '-' || number)::text[];

-- The startup parameters under which an evaluator's backend computes as this one does.
CREATE FUNCTION pg_damson.login_parameters() RETURNS json LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT json_object_agg(name, setting) FROM (
    SELECT name, setting FROM pg_show_all_settings()
    WHERE (context = 'user' OR context = 'superuser' AND source = 'session')
      AND category ~ '^(Client Connection Defaults / (Locale|Statement)|Version and Platform|Customized)'
      AND name !~ '^client_encoding$|^session_replication_role$|timeout|transaction|tablespace'
    UNION ALL
    VALUES ('user', session_user::text), ('database', current_database()::text),
      ('role', CASE WHEN current_user = session_user THEN 'none' ELSE current_user::text END)
  ) parameters;
END;

-- A transaction holds a lock on this once it has changed a definition, which no evaluator can see until it commits:
-- ACCESS SHARE for that of a relation, and ROW SHARE for any other.
CREATE TABLE pg_damson.changed_definitions ();

-- An evaluator that lacks a new relation says so, and the coordinator then stands in.
CREATE FUNCTION pg_damson.note_definition() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF tg_tag ~ '^(CREATE (TABLE|TABLE AS|VIEW|MATERIALIZED VIEW|SEQUENCE)|SELECT INTO|COMMENT|REFRESH .*)$| (INDEX|STATISTICS|TRIGGER|POLICY)$' THEN
    RETURN;
  ELSIF tg_tag ~ ' (TABLE|VIEW|SEQUENCE)$' THEN
    LOCK pg_damson.changed_definitions IN ACCESS SHARE MODE;
  ELSE
    LOCK pg_damson.changed_definitions IN ROW SHARE MODE;
  END IF;
END $$;

CREATE EVENT TRIGGER pg_damson_note_definition ON ddl_command_end EXECUTE FUNCTION pg_damson.note_definition();
ALTER EVENT TRIGGER pg_damson_note_definition ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_note_definition;
