-- A backend sits idle while segments work, and runs the coordinator's SQL rather than the user's. These objects show
-- and cancel what sessions really do.

CREATE FUNCTION pg_damson.may_watch(caller name, role oid) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_damson.acts_for(caller, role) OR pg_has_role(caller, 'pg_read_all_stats', 'USAGE');

-- Of the coordinator's answer, the rows whose `pid` is that of a session that the caller may watch.
CREATE FUNCTION pg_damson.watched(caller name, topic text) RETURNS json LANGUAGE sql BEGIN ATOMIC
  SELECT json_agg(item) FROM json_array_elements(pg_damson.ask(topic)) item
  LEFT JOIN pg_stat_get_activity(NULL) a ON a.pid = (item ->> 'pid')::int WHERE pg_damson.may_watch(caller, a.usesysid);
END;

CREATE FUNCTION pg_damson.answer_sessions(caller name, json) RETURNS json LANGUAGE sql
RETURN pg_damson.watched(caller, 'sessions');

CREATE TYPE pg_damson.session AS (
  pid integer, client_addr inet, client_port integer, state text, state_change timestamptz, query_start timestamptz,
  query text, wait_event_type text, wait_event text);

CREATE FUNCTION pg_damson.sessions() RETURNS SETOF pg_damson.session LANGUAGE sql BEGIN ATOMIC
  SELECT * FROM json_populate_recordset(NULL::pg_damson.session, pg_damson.request('sessions'));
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

CREATE FUNCTION pg_damson.answer_running_slices(caller name, json) RETURNS json LANGUAGE sql
RETURN pg_damson.watched(caller, 'running slices');

CREATE FUNCTION pg_damson.running_slices()
RETURNS TABLE (query_id text, pid integer, segment integer, slice integer, duration interval, rows bigint)
LANGUAGE sql BEGIN ATOMIC
  SELECT t.query, t.pid, node, t.slice, milliseconds * interval '1 ms', t.rows
  FROM json_to_recordset(pg_damson.request('running_slices'))
    AS t (query text, pid integer, node integer, slice integer, milliseconds float8, rows bigint);
END;

CREATE VIEW gp_running_slices AS SELECT * FROM pg_damson.running_slices();

CREATE TYPE pg_damson.past_query AS (
  query_id text, pid integer, usename name, datname name, query_start timestamptz, duration_ms float8, queued_ms float8,
  motion_bytes bigint, spill_bytes bigint, sqlstate text, error text, query text, plan text);

GRANT SELECT ON gp_running_slices TO PUBLIC;

-- PostgreSQL's rules for who may cancel whom. False if the process is none of the coordinator's sessions.
CREATE FUNCTION pg_damson.answer_cancel(caller name, target json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  owner record;
BEGIN
  PERFORM pg_stat_clear_snapshot();
  SELECT oid, rolsuper INTO owner FROM pg_stat_get_activity(target::text::int) JOIN pg_roles ON oid = usesysid;
  IF NOT FOUND THEN RETURN 'false'; END IF;
  IF owner.rolsuper AND NOT pg_damson.is_superuser(caller) THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to cancel query',
      DETAIL = 'Only a superuser may cancel a superuser''s query.';
  END IF;
  IF NOT (pg_damson.acts_for(caller, owner.oid) OR pg_has_role(caller, 'pg_signal_backend', 'USAGE')) THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to cancel query',
      DETAIL = 'It takes the privileges of the query''s role, or those of "pg_signal_backend".';
  END IF;
  RETURN pg_damson.ask('cancel', target::text);
END $$;

ALTER FUNCTION pg_cancel_backend RENAME TO pg_cancel_host_backend;

CREATE FUNCTION pg_cancel_backend(integer) RETURNS boolean LANGUAGE sql STRICT
RETURN CASE WHEN pg_damson.request('cancel', to_json($1))::text::boolean THEN true ELSE pg_cancel_host_backend($1) END;
