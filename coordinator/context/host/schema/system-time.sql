-- FOR SYSTEM_TIME AS OF reaches the host as a join on this function. Damson never calls it, and so the host only does for
-- a relation of its own.
CREATE FUNCTION pg_damson.system_time(timestamptz) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE feature_not_supported USING MESSAGE = 'FOR SYSTEM_TIME AS OF on a relation that keeps no history is not supported';
END $$;

-- A stored database may have a wrapper of this name already.
DO $$
BEGIN
  CREATE FOREIGN DATA WRAPPER iceberg_fdw;
  ALTER EXTENSION plpgsql ADD FOREIGN DATA WRAPPER iceberg_fdw;
EXCEPTION WHEN duplicate_object THEN NULL;
END $$;
