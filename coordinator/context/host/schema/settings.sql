-- Damson's settings live on the host as damson.NAME. PostgreSQL's two functions step aside for ones that know this.
-- A real setting always wins, since anybody can make up a damson.role.
ALTER FUNCTION current_setting(text) RENAME TO pg_current_setting;
ALTER FUNCTION current_setting(text, boolean) RENAME TO pg_current_setting;
ALTER FUNCTION set_config RENAME TO pg_set_config;

CREATE FUNCTION current_setting(text) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(pg_current_setting($1, true), pg_current_setting('damson.' || $1, true), pg_current_setting($1));

CREATE FUNCTION current_setting(text, boolean) RETURNS text LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN coalesce(pg_current_setting($1, true), pg_current_setting('damson.' || $1, true), pg_current_setting($1, $2));

CREATE FUNCTION pg_damson.checked_setting(name text, value text) RETURNS text LANGUAGE sql STRICT SECURITY DEFINER
RETURN pg_damson.ask('checked setting', json_build_array(name, value)::text) #>> '{}';

CREATE FUNCTION set_config(text, text, boolean) RETURNS text LANGUAGE sql
RETURN CASE WHEN pg_current_setting($1, true) IS NOT NULL OR pg_current_setting('damson.' || $1, true) IS NULL
  THEN pg_set_config($1, $2, $3)
  ELSE pg_set_config('damson.' || $1, pg_damson.checked_setting($1, $2), $3) END;

CREATE FUNCTION pg_damson.settings()
RETURNS TABLE (name text, kind text, "default" text, description text, min text, max text, "values" text[])
LANGUAGE sql SECURITY DEFINER BEGIN ATOMIC
  SELECT * FROM json_to_recordset(pg_damson.ask('settings'))
    AS (name text, kind text, "default" text, description text, min text, max text, "values" text[]);
END;

CREATE OR REPLACE VIEW pg_settings AS
SELECT * FROM pg_show_all_settings()
UNION ALL
SELECT name, setting, NULL, 'Damson', description, NULL, 'user', kind,
  CASE WHEN setting = "default" THEN 'default' ELSE 'session' END, min, max, "values", "default", NULL, NULL, NULL, false
FROM pg_damson.settings(), pg_current_setting('damson.' || name) setting;

ALTER FUNCTION version() RENAME TO pg_version;

CREATE FUNCTION version() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
RETURN regexp_replace(pg_version(), ' on ', ' (Damson ' || (pg_damson.ask('version') #>> '{}') || ') on ');
