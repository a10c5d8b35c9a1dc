-- Functions that format 1 has and that nothing calls any more. Those that ran as the superuser trusted the session's role.
DROP FUNCTION IF EXISTS pg_damson.cancel_session, pg_damson.session_has_role, pg_damson.clear_error_log,
  pg_damson.read_error_log, pg_damson.find_error_log, pg_damson.session_role;
