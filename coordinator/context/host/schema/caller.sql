-- A SECURITY DEFINER function cannot tell who called it, and the session's role is the wrong answer inside another such
-- function. An aggregate can: anybody may call it, its first step runs as the caller and its last as the superuser, and
-- nobody may call a step by itself.
CREATE FUNCTION pg_damson.note_caller(state text[], topic text, argument json) RETURNS text[] LANGUAGE sql
RETURN ARRAY[current_user::text, topic, argument::text];

CREATE FUNCTION pg_damson.serve_caller(state text[]) RETURNS json LANGUAGE plpgsql STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  answer json;
BEGIN
  EXECUTE format('SELECT pg_damson.%I($1, $2)', 'answer_' || state[2]) INTO answer USING state[1]::name, state[3]::json;
  RETURN answer;
END $$;
REVOKE ALL ON FUNCTION pg_damson.note_caller, pg_damson.serve_caller FROM PUBLIC;

CREATE AGGREGATE pg_damson.as_caller(topic text, argument json) (
  SFUNC = pg_damson.note_caller, STYPE = text[], FINALFUNC = pg_damson.serve_caller);

-- Gives what `pg_damson.answer_TOPIC(caller name, argument json)` returns when the superuser runs it.
CREATE FUNCTION pg_damson.request(topic text, argument json DEFAULT NULL) RETURNS json LANGUAGE sql
BEGIN ATOMIC SELECT pg_damson.as_caller(topic, argument); END;

-- False for a role that no longer exists, unless the caller is a superuser.
CREATE FUNCTION pg_damson.acts_for(caller name, role oid) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role(caller, coalesce(role, 0), 'USAGE');

CREATE FUNCTION pg_damson.is_superuser(role name) RETURNS boolean LANGUAGE sql STABLE
RETURN (SELECT rolsuper FROM pg_roles WHERE rolname = role);
