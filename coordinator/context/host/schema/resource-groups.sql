-- Resource groups and queues belong to the whole cluster, so they are role settings, which all databases share. A
-- group's limits are JSON in a setting of the system role, named by a hash of the group's name.

CREATE FUNCTION pg_damson.group_setting(kind text, name text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN 'damson.resource_' || kind || '_' || left(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 16);

CREATE VIEW pg_damson.role_settings AS
SELECT setrole AS role, split_part(entry, '=', 1) AS name, substr(entry, strpos(entry, '=') + 1) AS value
FROM pg_db_role_setting, unnest(setconfig) entry WHERE setdatabase = 0;

CREATE VIEW pg_damson.built_in_groups (kind, name) AS
VALUES ('queue', 'pg_default'), ('group', 'default_group'), ('group', 'admin_group'), ('group', 'system_group');

-- Format 1 stored a bare limit, and gave it to each member as its own.
DO $$
DECLARE
  old record;
  member oid;
BEGIN
  FOR old IN
    SELECT s.name AS setting, s.value::int, split_part(s.name, '_', 2) AS kind, (
      SELECT name FROM (SELECT value FROM pg_damson.role_settings UNION SELECT name FROM pg_damson.built_in_groups) known (name)
      WHERE pg_damson.group_setting(split_part(s.name, '_', 2), name) = s.name) AS name
    FROM pg_damson.role_settings s WHERE role = 'damson_system'::regrole AND name ~ '^damson\.resource_\w+_' AND value ~ '^\d+$'
  LOOP
    EXECUTE format('ALTER ROLE damson_system SET %s = %L', old.setting,
      jsonb_strip_nulls(jsonb_build_object('name', old.name, 'concurrency', nullif(old.value, 0))));
    FOR member IN
      SELECT role FROM pg_damson.role_settings WHERE name = 'damson.resource_' || old.kind AND value = old.name
      INTERSECT SELECT role FROM pg_damson.role_settings WHERE name = 'damson.max_role_queries' AND value = old.value::text
    LOOP
      EXECUTE format('ALTER ROLE %s RESET damson.max_role_queries', member::regrole);
    END LOOP;
  END LOOP;
END $$;

CREATE VIEW pg_damson.groups AS
SELECT coalesce(b.kind, split_part(s.name, '_', 2)) AS kind, coalesce(b.name, s.value::jsonb ->> 'name') AS name,
  coalesce(s.name, pg_damson.group_setting(b.kind, b.name)) AS setting, coalesce(s.value, '{}')::jsonb - 'name' AS limits
FROM (SELECT name, value FROM pg_damson.role_settings WHERE role = 10 AND name ~ '^damson\.resource_(group|queue)_') s
FULL JOIN pg_damson.built_in_groups b ON pg_damson.group_setting(b.kind, b.name) = s.name;

-- As in Greenplum, a superuser is in no queue.
CREATE VIEW pg_damson.group_members AS
SELECT rolname AS role, kind, s.value IS NOT NULL AS is_assigned,
  coalesce(s.value, CASE WHEN kind = 'queue' THEN 'pg_default' WHEN rolsuper THEN 'admin_group' ELSE 'default_group' END) AS name
FROM pg_roles r CROSS JOIN (VALUES ('group'), ('queue')) kinds (kind)
LEFT JOIN pg_damson.role_settings s ON s.role = r.oid AND s.name = 'damson.resource_' || kind
WHERE s.value IS NOT NULL OR NOT (rolsuper AND kind = 'queue');

CREATE VIEW gp_toolkit.gp_resgroup_config AS
SELECT ('x' || right(setting, 7))::bit(28)::int::oid AS groupid, name::name AS groupname,
  coalesce(limits ->> 'concurrency', '-1') AS concurrency, coalesce(limits ->> 'cpuPercent', '-1') AS cpu_max_percent,
  coalesce(limits ->> 'memoryPercent', '-1') AS memory_limit,
  coalesce(((limits ->> 'memoryBytes')::bigint / 1048576)::text, '-1') AS memory_quota, kind
FROM pg_damson.groups WHERE name IS NOT NULL;

CREATE FUNCTION pg_damson.group_activity() RETURNS json LANGUAGE sql SECURITY DEFINER RETURN pg_damson.ask('groups');

CREATE VIEW gp_toolkit.gp_resgroup_status AS
SELECT groupid, groupname, coalesce(running, 0) AS num_running, coalesce(queueing, 0) AS num_queueing,
  coalesce(queued, 0) AS num_queued, coalesce(executed, 0) AS num_executed,
  coalesce("queuedMilliseconds", 0) * interval '1 ms' AS total_queue_duration, kind
FROM gp_toolkit.gp_resgroup_config
LEFT JOIN json_to_recordset(pg_damson.group_activity()) AS activity (
  kind text, groupname name, running int, queueing int, queued bigint, executed bigint, "queuedMilliseconds" float8)
  USING (kind, groupname);

GRANT SELECT ON gp_toolkit.gp_resgroup_config, gp_toolkit.gp_resgroup_status TO PUBLIC;

-- pg_dump leaves out the members of a built-in extension.
ALTER EXTENSION plpgsql ADD VIEW gp_toolkit.gp_resgroup_config;
ALTER EXTENSION plpgsql ADD VIEW gp_toolkit.gp_resgroup_status;
