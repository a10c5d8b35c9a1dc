-- PostgreSQL's and Greenplum's views of tables, copies and disks. The host's own know only the empty shadows.

-- A partitioned table's rows count for its partitions alone.
CREATE FUNCTION pg_damson.row_counts(relation oid, OUT live bigint, OUT dead bigint) LANGUAGE sql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
  SELECT (SELECT coalesce(sum(rows), 0) FROM pg_damson.sizes(ARRAY[$1])),
    (SELECT coalesce(sum(d.rows), 0) FROM pg_damson.live_stripes(ARRAY[$1]) s JOIN pg_damson.delete_sets d ON d.stripe = s.id)
$$;

CREATE FUNCTION pg_damson.table_work()
RETURNS TABLE (relation oid, scans bigint, "scannedAt" timestamptz, inserted bigint, updated bigint, deleted bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT * FROM json_to_recordset(pg_damson.ask('table work', (SELECT oid::text FROM pg_database WHERE datname = current_database())))
    AS (relation oid, scans bigint, "scannedAt" timestamptz, inserted bigint, updated bigint, deleted bigint)
$$;

DO $$ BEGIN EXECUTE 'CREATE VIEW pg_damson.host_table_statistics AS ' || pg_get_viewdef('pg_stat_all_tables'); END $$;

-- What is not counted is NULL.
CREATE OR REPLACE VIEW pg_stat_all_tables AS
SELECT * FROM pg_damson.host_table_statistics WHERE relid NOT IN (SELECT localoid FROM gp_distribution_policy)
UNION ALL
SELECT c.oid, nspname, relname, coalesce(scans, 0), "scannedAt", NULL, NULL, NULL, NULL,
  coalesce(inserted, 0), coalesce(updated, 0), coalesce(deleted, 0), 0, 0, live, dead, NULL, NULL,
  vacuumed, NULL, analyzed, autoanalyzed, coalesce(vacuums, 0), NULL, coalesce(analyses, 0), coalesce(autoanalyses, 0),
  NULL, NULL, NULL, NULL
FROM gp_distribution_policy JOIN pg_class c ON c.oid = localoid JOIN pg_namespace n ON n.oid = relnamespace
LEFT JOIN pg_damson.table_work() ON relation = c.oid
CROSS JOIN pg_damson.row_counts(c.oid)
CROSS JOIN LATERAL (
  SELECT max(at) FILTER (WHERE action = 'VACUUM') AS vacuumed, sum(times) FILTER (WHERE action = 'VACUUM')::bigint AS vacuums,
    max(at) FILTER (WHERE action = 'ANALYZE' AND subtype = '') AS analyzed,
    sum(times) FILTER (WHERE action = 'ANALYZE' AND subtype = '')::bigint AS analyses,
    max(at) FILTER (WHERE subtype = 'AUTO') AS autoanalyzed, sum(times) FILTER (WHERE subtype = 'AUTO')::bigint AS autoanalyses
  FROM pg_damson.operations WHERE classid = c.tableoid AND objid = c.oid) upkeep;

CREATE OR REPLACE VIEW pg_stat_user_tables AS
SELECT * FROM pg_stat_all_tables
WHERE schemaname NOT IN ('pg_catalog', 'information_schema', 'pg_damson') AND schemaname !~ '^pg_toast';

CREATE FUNCTION pg_damson.answer_copies(caller name, json) RETURNS json LANGUAGE sql
RETURN pg_damson.watched(caller, 'copies');

DO $$ BEGIN EXECUTE 'CREATE VIEW pg_damson.host_copies AS ' || pg_get_viewdef('pg_stat_progress_copy'); END $$;

CREATE OR REPLACE VIEW pg_stat_progress_copy AS
SELECT * FROM pg_damson.host_copies
UNION ALL
SELECT pid, d.oid, datname, relid, command, type, bytes, "totalBytes", rows, NULL, NULL
FROM json_to_recordset(pg_damson.request('copies'))
  AS (pid int, database name, relid oid, command text, type text, bytes bigint, "totalBytes" bigint, rows bigint)
LEFT JOIN pg_database d ON datname = database;

CREATE FUNCTION pg_damson.disks() RETURNS json LANGUAGE sql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$ SELECT pg_damson.ask('disks') $$;

CREATE VIEW gp_toolkit.gp_disk_free AS
SELECT segment AS dfsegment, host AS dfhostname, "dataDirectory" AS dfdevice, free / 1024 AS dfspace
FROM json_to_recordset(pg_damson.disks()) AS (segment int, host text, "dataDirectory" text, free bigint);

CREATE VIEW gp_toolkit.gp_bloat_diag AS
SELECT oid AS bdirelid, nspname AS bdinspname, relname AS bdirelname, pages::int AS bdirelpages,
  ceil(pages * live / (live + dead))::int AS bdiexppages,
  CASE WHEN dead > 9 * live THEN 'significant' ELSE 'moderate' END || ' amount of bloat suspected' AS bdidiag
FROM pg_damson.readable_tables, pg_damson.row_counts(oid), ceil(pg_relation_size(oid) / 8192.0) pages
WHERE dead > 2 * live;

GRANT SELECT ON gp_toolkit.gp_disk_free, gp_toolkit.gp_bloat_diag TO PUBLIC;
ALTER EXTENSION plpgsql ADD VIEW gp_toolkit.gp_disk_free;
ALTER EXTENSION plpgsql ADD VIEW gp_toolkit.gp_bloat_diag;
