-- When each object was last created, altered, analyzed and so on. Rows are only added, and later folded into one, so
-- that no statement waits for another here.
CREATE TABLE pg_damson.operations (
  classid oid NOT NULL,
  objid oid NOT NULL,
  action name NOT NULL,
  subtype text NOT NULL,
  role oid,
  role_name name NOT NULL,
  at timestamptz NOT NULL,
  times bigint NOT NULL
);
CREATE INDEX ON pg_damson.operations (objid);

-- With no `wanted` action, all of the object's. Under a stricter level this could fail the transaction, so it is left.
CREATE FUNCTION pg_damson.forget_operations(class oid, object oid, wanted name, wanted_subtype text) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  total bigint;
BEGIN
  IF pg_current_setting('transaction_isolation') <> 'read committed' THEN RETURN 0; END IF;
  WITH gone AS (
    DELETE FROM pg_damson.operations WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM pg_damson.operations
      WHERE classid = class AND objid = object AND (wanted IS NULL OR (action, subtype) = (wanted, wanted_subtype))
      FOR UPDATE SKIP LOCKED))
    RETURNING times)
  SELECT coalesce(sum(times), 0) INTO total FROM gone;
  RETURN total;
END $$;

CREATE FUNCTION pg_damson.note_operation(
  class oid, object oid, action name, subtype text,
  who name DEFAULT coalesce(nullif(pg_current_setting('role'), 'none')::name, session_user)
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF pg_current_setting('transaction_read_only') = 'on' OR (class = 'pg_class'::regclass
    AND (SELECT relpersistence FROM pg_class WHERE oid = object) = 't') THEN RETURN; END IF;
  IF who = 'damson_system' AND action = 'ANALYZE' THEN subtype := 'AUTO'; END IF;
  INSERT INTO pg_damson.operations VALUES (
    class, object, action, subtype, (SELECT oid FROM pg_roles WHERE rolname = who), who, clock_timestamp(),
    1 + pg_damson.forget_operations(class, object, action, subtype));
END $$;
REVOKE ALL ON FUNCTION pg_damson.forget_operations, pg_damson.note_operation FROM PUBLIC;

CREATE FUNCTION pg_damson.answer_definition_ended(caller name, json) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_damson.note_operation(classid, objid, action, CASE action WHEN 'CREATE' THEN upper(object_type) ELSE '' END, caller)
  FROM (
    SELECT DISTINCT classid, objid, object_type, CASE WHEN command_tag LIKE 'ALTER %' THEN 'ALTER' ELSE 'CREATE' END AS action
    FROM pg_event_trigger_ddl_commands() WHERE classid IN ('pg_class'::regclass, 'pg_namespace'::regclass)) commands;
  RETURN NULL;
END $$;

CREATE FUNCTION pg_damson.note_last_definition() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_damson.request('definition_ended');
END $$;

CREATE FUNCTION pg_damson.forget_dropped() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_damson.forget_operations(classid, objid, NULL, NULL) FROM pg_event_trigger_dropped_objects()
  WHERE classid IN ('pg_class'::regclass, 'pg_namespace'::regclass) AND objsubid = 0 AND NOT is_temporary;
END $$;

CREATE EVENT TRIGGER pg_damson_note_last_definition ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'CREATE MATERIALIZED VIEW', 'CREATE FOREIGN TABLE',
             'CREATE VIEW', 'CREATE INDEX', 'CREATE SEQUENCE', 'CREATE SCHEMA', 'ALTER TABLE', 'ALTER MATERIALIZED VIEW',
             'ALTER FOREIGN TABLE', 'ALTER VIEW', 'ALTER INDEX', 'ALTER SEQUENCE', 'ALTER SCHEMA')
EXECUTE FUNCTION pg_damson.note_last_definition();
CREATE EVENT TRIGGER pg_damson_forget_dropped ON sql_drop EXECUTE FUNCTION pg_damson.forget_dropped();
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_note_last_definition;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_forget_dropped;

CREATE VIEW pg_stat_last_operation AS
SELECT DISTINCT ON (classid, objid, action)
  classid, objid, action AS staactionname, role AS stasysid, role_name AS stausename, subtype AS stasubtype, at AS statime
FROM pg_damson.operations
WHERE objid IN (SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_namespace)
ORDER BY classid, objid, action, at DESC;

GRANT SELECT ON pg_stat_last_operation TO PUBLIC;
ALTER EXTENSION plpgsql ADD VIEW pg_stat_last_operation;
