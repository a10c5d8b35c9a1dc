-- A recent transaction's id, with its epoch.
CREATE FUNCTION pg_damson.widen(id xid) RETURNS xid8 LANGUAGE sql STABLE STRICT AS $$
  SELECT (next + (((id::text::bigint - next) << 32) >> 32))::text::xid8
  FROM CAST(pg_snapshot_xmax(pg_current_snapshot())::text AS bigint) next
$$;

-- Whether a catalog row that the snapshot shows has been replaced since. `replacer` is the row's xmax.
CREATE FUNCTION pg_damson.is_outdated(replacer xid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN replacer = '0' THEN false ELSE pg_xact_status(pg_damson.widen(replacer)) = 'committed' END
$$;

CREATE FUNCTION pg_damson.partition_key(root oid, member oid) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'attnums', ARRAY(SELECT (pg_damson.column_map(member, root))[attnum] FROM unnest(partattrs::int2[]) attnum),
    'expressions', pg_get_expr(partexprs, member),
    'hasOwnClass', partstrat = 'h' AND EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (partclass) AND NOT opcdefault))
  FROM pg_partitioned_table WHERE partrelid = member
$$;

-- NULL for a relation that is not distributed.
CREATE FUNCTION pg_damson.describe_table(root oid) RETURNS json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off AS $$
DECLARE
  t pg_damson.tables;
  c pg_class;
  members oid[] := ARRAY[root];
BEGIN
  SELECT * INTO t FROM pg_damson.tables WHERE relation = root;
  SELECT * INTO c FROM pg_class WHERE oid = root;
  -- The parser sees the newest catalog, and these queries the transaction's snapshot.
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    IF c.oid IS NULL AND pg_relation_filenode(root) IS NOT NULL OR t.relation IS NOT NULL AND (
      has_column_privilege(root, (c.relnatts + 1)::int2, 'SELECT') IS NOT NULL OR
      EXISTS (SELECT FROM pg_attribute WHERE attrelid = root AND attnum > 0 AND pg_damson.is_outdated(xmax)))
    THEN
      RAISE serialization_failure
        USING MESSAGE = format('table %s was created or altered after this transaction''s snapshot', root::regclass);
    END IF;
  END IF;
  IF t.relation IS NULL OR c.oid IS NULL THEN RETURN NULL; END IF;
  IF c.relkind = 'p' THEN members := pg_damson.family(root); END IF;
  RETURN json_build_object(
    'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    'name', c.relname,
    'populated', c.relispopulated,
    'placement', pg_damson.placement(t),
    'sortOrder', t.sort_order,
    'hasForeignKeys', EXISTS (
      SELECT FROM pg_class WHERE oid = ANY (members) AND relhastriggers
        AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgconstrrelid <> 0)),
    'referringColumns', ARRAY(
      SELECT DISTINCT unnest(conkey) FROM pg_constraint WHERE conrelid = root AND contype = 'f' AND conenforced ORDER BY 1),
    'columns', ARRAY(
      SELECT json_build_object(
        'attnum', attnum, 'name', attname, 'oid', atttypid::bigint, 'typmod', atttypmod, 'collation', attcollation::bigint,
        'notNull', attnotnull AND NOT EXISTS (
          SELECT FROM pg_constraint WHERE conrelid = root AND contype = 'n' AND conkey[1] = attnum AND NOT convalidated),
        'missingValue', t.missing_values ->> attnum::text)
      FROM pg_attribute WHERE attrelid = root AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'uniqueKeys', ARRAY(
      SELECT to_json((indkey::int2[])[0:indnkeyatts - 1])
      FROM pg_index i WHERE indrelid = root AND indisunique AND indisvalid AND NOT pg_damson.is_computed(i) ORDER BY indexrelid),
    'hasComputedKeys', EXISTS (SELECT FROM pg_index i WHERE indrelid = root AND indisunique AND pg_damson.is_computed(i)),
    'partitionKey', CASE WHEN c.relkind = 'p' THEN pg_damson.partition_key(root, root) END,
    'partitions', ARRAY(
      SELECT json_build_object(
        'oid', oid::bigint, 'name', relname, 'parent', inhparent::bigint, 'bound', pg_get_expr(relpartbound, 0),
        'key', CASE WHEN relkind = 'p' THEN pg_damson.partition_key(root, oid) END, 'external', relkind = 'f')
      FROM pg_class JOIN pg_inherits ON inhrelid = oid WHERE oid = ANY (members[2:]) ORDER BY oid),
    'rows', (
      WITH stored AS (SELECT relation, rows FROM pg_damson.stripe_sizes(members))
      SELECT coalesce(json_object_agg(relation, rows), '{}')
      FROM (
        SELECT relation, sum(rows) AS rows FROM (
          SELECT * FROM stored
          UNION ALL
          -- Beside this many rows the buffer's do not matter, and a description that stays the same keeps its plans.
          SELECT relation, delta FROM pg_damson.buffer
          WHERE relation = ANY (members) AND (SELECT coalesce(sum(rows), 0) < 100000 FROM stored)
        ) parts GROUP BY 1 ORDER BY 1) leaves));
END $$;
