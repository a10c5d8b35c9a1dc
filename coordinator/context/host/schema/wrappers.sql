-- Damson's own wrappers have no handler here: the host only keeps their tables' definitions. As members of a built-in
-- extension they stay out of dumps, though grants on them do not.
DO $$
DECLARE
  wrapper text;
BEGIN
  FOREACH wrapper IN ARRAY ARRAY['gp_exttable_fdw', 'postgres_mpp_fdw', 'jdbc_pxf_fdw', 'hdfs_pxf_fdw', 'hive_pxf_fdw',
    'hbase_pxf_fdw', 's3_pxf_fdw', 'gs_pxf_fdw', 'abfss_pxf_fdw', 'wasbs_pxf_fdw', 'file_pxf_fdw']
  LOOP
    EXECUTE format('CREATE FOREIGN DATA WRAPPER %I', wrapper);
    EXECUTE format('ALTER EXTENSION plpgsql ADD FOREIGN DATA WRAPPER %I', wrapper);
  END LOOP;
END $$;

-- What a table on this server may reach depends on its owner's roles.
CREATE SERVER gp_exttable_server FOREIGN DATA WRAPPER gp_exttable_fdw;
GRANT USAGE ON FOREIGN SERVER gp_exttable_server TO PUBLIC;
ALTER EXTENSION plpgsql ADD SERVER gp_exttable_server;
