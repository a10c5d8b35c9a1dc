-- The administrator's views, with the names and columns that Greenplum gives them.

CREATE VIEW pg_damson.gp_id AS
SELECT content::int AS gp_segment_id FROM gp_segment_configuration WHERE content >= 0 AND role = 'p';

-- A range partition's place among its siblings, by the first column of its lower bound.
CREATE FUNCTION pg_damson.partition_ranks(parent oid) RETURNS TABLE (child oid, rank bigint) LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
BEGIN
  RETURN QUERY EXECUTE format(
    $query$ SELECT oid, row_number() OVER (ORDER BY replace(btrim(nullif(lowest, 'MINVALUE'), ''''), '''''', '''')::%s NULLS FIRST, oid)
      FROM pg_inherits JOIN pg_class ON oid = inhrelid,
           substring(pg_get_expr(relpartbound, 0) FROM $re$^FOR VALUES FROM \(('(?:[^']|'')*'|[^,)]+)$re$) lowest
      WHERE inhparent = $1 AND lowest IS NOT NULL $query$,
    coalesce((SELECT format_type(pg_basetype(atttypid), -1) FROM pg_partitioned_table
              JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0] WHERE partrelid = parent), 'text'))
  USING parent;
END $$;

-- NULL for a partition that has only a number.
CREATE FUNCTION pg_damson.partition_label(table_name name) RETURNS name LANGUAGE sql IMMUTABLE
RETURN CASE WHEN table_name !~ '_\d+_prt_\d+$' THEN coalesce(substring(table_name FROM '.*_\d+_prt_(.*)$'), table_name) END;

CREATE VIEW pg_catalog.pg_partitions AS
SELECT root_schema.nspname AS schemaname, root.relname AS tablename,
       child_schema.nspname AS partitionschemaname, child.relname AS partitiontablename,
       pg_damson.partition_label(child.relname) AS partitionname,
       CASE WHEN parent.relispartition THEN parent.relname END AS parentpartitiontablename,
       CASE WHEN parent.relispartition THEN pg_damson.partition_label(parent.relname) END AS parentpartitionname,
       CASE partstrat WHEN 'r' THEN 'range' WHEN 'l' THEN 'list' ELSE 'hash' END AS partitiontype,
       (SELECT count(*) - 1 FROM pg_partition_ancestors(parent.oid))::int2 AS partitionlevel,
       rank AS partitionrank, place::int2 AS partitionposition,
       substring(bound FROM '^FOR VALUES IN \((.*)\)$') AS partitionlistvalues,
       nullif(substring(bound FROM '^FOR VALUES FROM \((.*)\) TO \('), 'MINVALUE') || cast_suffix AS partitionrangestart,
       CASE WHEN rank IS NOT NULL THEN true END AS partitionstartinclusive,
       nullif(substring(bound FROM '^FOR VALUES FROM .*\) TO \((.*)\)$'), 'MAXVALUE') || cast_suffix AS partitionrangeend,
       CASE WHEN rank IS NOT NULL THEN false END AS partitionendinclusive,
       NULL::text AS partitioneveryclause, bound = 'DEFAULT' AS partitionisdefault, bound AS partitionboundary,
       'pg_default'::name AS parenttablespace, 'pg_default'::name AS partitiontablespace
FROM pg_partitioned_table JOIN pg_class parent ON parent.oid = partrelid
JOIN pg_class root ON root.oid = pg_partition_root(partrelid)
JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
CROSS JOIN LATERAL (
  SELECT inhrelid, rank, row_number() OVER (ORDER BY inhrelid <> partdefid, rank, inhrelid) AS place
  FROM pg_inherits LEFT JOIN pg_damson.partition_ranks(partrelid) ON child = inhrelid WHERE inhparent = partrelid) members
JOIN pg_class child ON child.oid = inhrelid
JOIN pg_namespace child_schema ON child_schema.oid = child.relnamespace
CROSS JOIN pg_get_expr(child.relpartbound, 0) bound
CROSS JOIN LATERAL (
  SELECT coalesce(min('::' || format_type(atttypid, NULL)), '') FROM pg_attribute
  WHERE attrelid = partrelid AND attnum = partattrs[0] AND partnatts = 1 AND atttypid <> 'int4'::regtype) key (cast_suffix);

-- The distributed tables that the role may read.
CREATE VIEW pg_damson.readable_tables AS
SELECT c.oid, nspname, relname, relispartition, reltuples, policytype
FROM gp_distribution_policy JOIN pg_class c ON c.oid = localoid JOIN pg_namespace n ON n.oid = relnamespace
WHERE has_table_privilege(c.oid, 'SELECT');

CREATE VIEW pg_catalog.gp_table_segments AS
SELECT oid AS relid, nspname AS schemaname, relname AS tablename, segment, rows, bytes
FROM pg_damson.readable_tables, pg_damson.segment_sizes(oid, true);

-- `skew` is the fullest segment's rows over the average: how much longer a scan takes than an even spread would.
CREATE VIEW pg_catalog.gp_table_skew AS
SELECT relid, schemaname, tablename, min(rows) AS fewest_rows, max(rows) AS most_rows,
       round(max(rows) / nullif(avg(rows), 0), 2) AS skew
FROM gp_table_segments GROUP BY relid, schemaname, tablename;

CREATE SCHEMA gp_toolkit;

CREATE VIEW gp_toolkit.gp_skew_coefficients AS
SELECT relid AS skcoid, schemaname AS skcnamespace, tablename AS skcrelname,
       coalesce(100 * stddev(rows) / nullif(avg(rows), 0), 0) AS skccoeff
FROM gp_table_segments GROUP BY relid, schemaname, tablename;

CREATE VIEW gp_toolkit.gp_skew_idle_fractions AS
SELECT relid AS sifoid, schemaname AS sifnamespace, tablename AS sifrelname,
       coalesce(1 - avg(rows) / nullif(max(rows), 0), 0) AS siffraction
FROM gp_table_segments GROUP BY relid, schemaname, tablename;

CREATE VIEW gp_toolkit.gp_size_of_table_disk AS
SELECT oid AS sotdoid, pg_relation_size(oid) AS sotdsize, 0::bigint AS sotdtoastsize, 0::bigint AS sotdadditionalsize,
       nspname AS sotdschemaname, relname AS sotdtablename
FROM pg_damson.readable_tables;

CREATE VIEW gp_toolkit.gp_size_of_table_and_indexes_disk AS
SELECT oid AS sotaidoid, pg_relation_size(oid) AS sotaidtablesize, pg_indexes_size(oid) AS sotaididxsize,
       nspname AS sotaidschemaname, relname AS sotaidtablename
FROM pg_damson.readable_tables;

CREATE VIEW gp_toolkit.gp_size_of_partition_and_indexes_disk AS
SELECT root.oid AS sopaidparentoid, leaf.oid AS sopaidpartitionoid,
       pg_relation_size(leaf.oid) AS sopaidpartitiontablesize, pg_indexes_size(leaf.oid) AS sopaidpartitionindexessize,
       root.nspname AS sopaidparentschemaname, root.relname AS sopaidparenttablename,
       n.nspname AS sopaidpartitionschemaname, leaf.relname AS sopaidpartitiontablename
FROM pg_class leaf JOIN pg_namespace n ON n.oid = leaf.relnamespace
JOIN pg_damson.readable_tables root ON root.oid = pg_partition_root(leaf.oid) WHERE leaf.relispartition;

CREATE VIEW gp_toolkit.gp_size_of_schema_disk AS
SELECT sotaidschemaname AS sosdnsp, sum(sotaidtablesize) AS sosdschematablesize, sum(sotaididxsize) AS sosdschemaidxsize
FROM gp_toolkit.gp_size_of_table_and_indexes_disk GROUP BY sotaidschemaname;

CREATE VIEW gp_toolkit.gp_size_of_database AS
SELECT datname AS sodddatname, pg_database_size(oid) AS sodddatsize
FROM pg_database WHERE datname NOT IN ('template0', 'template1', 'postgres') AND has_database_privilege(oid, 'CONNECT');

CREATE VIEW gp_toolkit.gp_stats_missing AS
SELECT * FROM (
  SELECT nspname AS smischema, relname AS smitable, reltuples > 0 AS smisize,
         (SELECT count(*) FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped) AS smicols,
         (SELECT count(*) FROM pg_statistic WHERE starelid = t.oid) AS smirecs
  FROM pg_damson.readable_tables t WHERE NOT relispartition) tables
WHERE NOT smisize OR smirecs < smicols;

CREATE FUNCTION pg_damson.workfiles() RETURNS json LANGUAGE sql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$ SELECT pg_damson.ask('workfiles') $$;

-- What operators spill belongs to a segment and to no one query, so its row has no session.
CREATE VIEW gp_toolkit.gp_workfile_entries AS
SELECT datname, w.pid, w.pid AS sess_id, usename, a.query, node AS segid,
       CASE WHEN w.query IS NULL THEN 'spill' ELSE 'motion' END AS optype, bytes AS size, files AS numfiles
FROM json_to_recordset(pg_damson.workfiles()) AS w (query text, pid int, node int, files int, bytes bigint)
LEFT JOIN pg_stat_activity a USING (pid);

CREATE VIEW gp_toolkit.gp_workfile_usage_per_query AS
SELECT datname, pid, sess_id, usename, query, segid, sum(size) AS size, sum(numfiles) AS numfiles
FROM gp_toolkit.gp_workfile_entries WHERE pid IS NOT NULL GROUP BY datname, pid, sess_id, usename, query, segid;

CREATE VIEW gp_toolkit.gp_workfile_usage_per_segment AS
SELECT content AS segid, coalesce(sum(size), 0) AS size, coalesce(sum(numfiles), 0) AS numfiles
FROM gp_segment_configuration LEFT JOIN gp_toolkit.gp_workfile_entries ON segid = content
WHERE preferred_role = 'p' GROUP BY content;

GRANT USAGE ON SCHEMA gp_toolkit TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA gp_toolkit TO PUBLIC;
GRANT SELECT ON pg_damson.gp_id, pg_partitions, gp_table_segments, gp_table_skew TO PUBLIC;

-- pg_dump leaves out the members of a built-in extension.
ALTER EXTENSION plpgsql ADD SCHEMA gp_toolkit;
DO $$
DECLARE
  member regclass;
BEGIN
  FOR member IN
    SELECT oid FROM pg_class WHERE relnamespace = 'gp_toolkit'::regnamespace
      OR oid IN ('pg_partitions'::regclass, 'gp_table_segments'::regclass, 'gp_table_skew'::regclass)
  LOOP
    EXECUTE format('ALTER EXTENSION plpgsql ADD VIEW %s', member);
  END LOOP;
END $$;
