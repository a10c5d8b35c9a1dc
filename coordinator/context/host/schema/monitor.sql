-- A backend sits idle while segments work, and runs the coordinator's SQL rather than the user's. These objects show
-- and cancel what sessions really do.

-- Whether the session's role may see or signal what a role does. Inside SECURITY DEFINER, current_user cannot tell.
CREATE FUNCTION pg_damson.session_has_role(role name) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role(
  coalesce(nullif(pg_current_setting('role'), 'none')::name, session_user),
  (SELECT oid FROM pg_roles WHERE rolname = role), 'USAGE');

CREATE TYPE pg_damson.session AS (
  pid integer, client_addr inet, client_port integer, state text, state_change timestamptz, query_start timestamptz,
  query text, wait_event_type text, wait_event text);

CREATE FUNCTION pg_damson.sessions() RETURNS SETOF pg_damson.session LANGUAGE sql SECURITY DEFINER BEGIN ATOMIC
  SELECT s.* FROM json_populate_recordset(NULL::pg_damson.session, pg_damson.ask('sessions')) s
  JOIN pg_stat_get_activity(NULL) a USING (pid)
  WHERE pg_damson.session_has_role(pg_get_userbyid(a.usesysid)) OR pg_damson.session_has_role('pg_read_all_stats');
END;

CREATE OR REPLACE VIEW pg_stat_activity AS
SELECT a.datid, d.datname, a.pid, a.leader_pid, a.usesysid, u.rolname AS usename, a.application_name,
  coalesce(s.client_addr, a.client_addr) AS client_addr, a.client_hostname,
  coalesce(s.client_port, a.client_port) AS client_port, a.backend_start, a.xact_start,
  CASE WHEN s.pid IS NULL THEN a.query_start ELSE s.query_start END AS query_start,
  coalesce(s.state_change, a.state_change) AS state_change,
  coalesce(s.wait_event_type, a.wait_event_type) AS wait_event_type, coalesce(s.wait_event, a.wait_event) AS wait_event,
  coalesce(s.state, a.state) AS state, a.backend_xid, a.backend_xmin, a.query_id, coalesce(s.query, a.query) AS query,
  CASE WHEN u.rolname = 'damson_system' AND a.backend_type = 'client backend' THEN 'damson maintenance'
    ELSE a.backend_type END AS backend_type
FROM pg_stat_get_activity(NULL) a
LEFT JOIN pg_damson.sessions() s USING (pid)
LEFT JOIN pg_database d ON d.oid = a.datid
LEFT JOIN pg_authid u ON u.oid = a.usesysid;

CREATE FUNCTION pg_damson.running_slices()
RETURNS TABLE (query_id text, pid integer, segment integer, slice integer, duration interval, rows bigint)
LANGUAGE sql SECURITY DEFINER BEGIN ATOMIC
  SELECT t.query, t.pid, node, t.slice, milliseconds * interval '1 ms', t.rows
  FROM json_to_recordset(pg_damson.ask('running slices'))
    AS t (query text, pid integer, node integer, slice integer, milliseconds float8, rows bigint)
  LEFT JOIN pg_stat_get_activity(NULL) a USING (pid)
  WHERE pg_damson.session_has_role(pg_get_userbyid(a.usesysid)) OR pg_damson.session_has_role('pg_read_all_stats');
END;

CREATE VIEW gp_running_slices AS SELECT * FROM pg_damson.running_slices();

CREATE TYPE pg_damson.past_query AS (
  query_id text, pid integer, usename name, datname name, query_start timestamptz, duration_ms float8, queued_ms float8,
  motion_bytes bigint, spill_bytes bigint, sqlstate text, error text, query text, plan text);

CREATE FUNCTION pg_damson.query_history() RETURNS SETOF pg_damson.past_query LANGUAGE sql SECURITY DEFINER BEGIN ATOMIC
  SELECT * FROM json_populate_recordset(NULL::pg_damson.past_query, pg_damson.ask('query history'))
  WHERE pg_damson.session_has_role('pg_read_all_stats') OR pg_damson.session_has_role(usename);
END;

CREATE VIEW gp_query_history AS SELECT * FROM pg_damson.query_history();

GRANT SELECT ON gp_running_slices, gp_query_history TO PUBLIC;

-- PostgreSQL's rules for who may cancel whom. False if the process is none of the coordinator's sessions.
CREATE FUNCTION pg_damson.cancel_session(target integer) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  owner record;
BEGIN
  PERFORM pg_stat_clear_snapshot();
  SELECT rolname, rolsuper INTO owner FROM pg_stat_get_activity(target) JOIN pg_roles ON oid = usesysid;
  IF NOT FOUND THEN RETURN false; END IF;
  IF owner.rolsuper AND NOT (SELECT rolsuper FROM pg_roles
      WHERE rolname = coalesce(nullif(pg_current_setting('role'), 'none')::name, session_user)) THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to cancel query',
      DETAIL = 'Only a superuser may cancel a superuser''s query.';
  END IF;
  IF NOT (pg_damson.session_has_role(owner.rolname) OR pg_damson.session_has_role('pg_signal_backend')) THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to cancel query',
      DETAIL = 'It takes the privileges of the query''s role, or those of "pg_signal_backend".';
  END IF;
  RETURN pg_damson.ask('cancel', target::text)::text;
END $$;

ALTER FUNCTION pg_cancel_backend RENAME TO pg_cancel_host_backend;

CREATE FUNCTION pg_cancel_backend(integer) RETURNS boolean LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  is_session boolean;
BEGIN
  -- Here current_user is the caller's, so a superuser's SECURITY DEFINER function may cancel for others.
  IF has_function_privilege('pg_damson.ask(text, text)', 'EXECUTE') THEN
    is_session := pg_damson.ask('cancel', $1::text)::text;
  ELSE
    is_session := pg_damson.cancel_session($1);
  END IF;
  RETURN CASE WHEN is_session THEN true ELSE pg_cancel_host_backend($1) END;
END $$;
