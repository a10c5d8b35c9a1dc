-- Choosing and changing where a table's rows go. Moving rows that exist is the coordinator's work.

-- pg_dump knows nothing of DISTRIBUTED or SUBPARTITION, but it prints a table's options. So they repeat both.
CREATE FUNCTION pg_damson.set_own_options(target oid, own text[]) RETURNS void LANGUAGE sql AS $$
  UPDATE pg_class SET reloptions = wanted FROM (
    SELECT nullif(array_remove(
      ARRAY(SELECT kept FROM unnest(reloptions) kept WHERE kept !~ '^(distributed|distributed_by|partition_levels|history_retention)=') || own,
      NULL), '{}') AS wanted
    FROM pg_class WHERE oid = target) options
  WHERE oid = target AND reloptions IS DISTINCT FROM wanted
$$;

CREATE FUNCTION pg_damson.publish_distribution(relations oid[]) RETURNS void LANGUAGE sql AS $$
  SELECT pg_damson.set_own_options(relation, ARRAY[
    CASE policy
      WHEN 'random' THEN 'distributed=randomly'
      WHEN 'replicated' THEN 'distributed=replicated'
      ELSE 'distributed_by=' || array_to_string(
        ARRAY(SELECT quote_ident(name) FROM unnest(pg_damson.column_names(relation, key)) name), ', ') END,
    'partition_levels=' || partition_levels::text, 'history_retention=' || history_retention])
  FROM pg_damson.tables WHERE relation = ANY (relations)
$$;

-- The columns that all unique keys share, else those of the primary key, else the first of a plain type.
CREATE FUNCTION pg_damson.default_key(target oid) RETURNS int2[] LANGUAGE sql STABLE AS $$
  WITH keys AS (
    SELECT (indkey::int2[])[0:indnkeyatts - 1] AS attnums, indisprimary, indexrelid
    FROM pg_index i WHERE indrelid = target AND indisunique AND NOT pg_damson.is_computed(i)
  ), first_key AS (SELECT attnums FROM keys ORDER BY indisprimary DESC, indexrelid LIMIT 1)
  SELECT coalesce(
    (SELECT array_agg(attnum) FROM first_key, unnest(attnums) attnum
     WHERE NOT EXISTS (SELECT FROM keys WHERE attnum <> ALL (keys.attnums))),
    (SELECT attnums FROM first_key),
    (SELECT ARRAY[attnum] FROM pg_attribute
     WHERE attrelid = target AND attnum > 0 AND attgenerated = '' AND pg_basetype(atttypid) = ANY (
       '{bool,int2,int4,int8,float4,float8,numeric,text,varchar,bpchar,bytea,uuid,date,time,timestamp,timestamptz,interval}'::regtype[])
     ORDER BY attnum LIMIT 1),
    '{}')
$$;

-- Gives `target` and its partitions the placement of `model`, matching columns by name.
CREATE FUNCTION pg_damson.place_like(target oid, model oid) RETURNS void LANGUAGE sql AS $$
  UPDATE pg_damson.tables t
  SET policy = m.policy, declared = m.declared, segments = m.segments, fingerprint = m.fingerprint,
      key = pg_damson.column_numbers(t.relation, pg_damson.column_names(model, m.key))
  FROM pg_damson.tables m WHERE m.relation = model AND t.relation = ANY (pg_damson.family(target));
  SELECT pg_damson.publish_distribution(pg_damson.family(target));
$$;

CREATE FUNCTION pg_damson.is_placed_like(target oid, model oid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT count(DISTINCT (policy, segments, fingerprint, pg_damson.column_names(relation, key))) = 1
  FROM pg_damson.tables WHERE relation IN (target, model)
$$;

CREATE FUNCTION pg_damson.distribute(root oid, new_policy text, names name[], is_declared boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  attnums int2[] := pg_damson.column_numbers(root, names);
BEGIN
  IF array_position(attnums, NULL) IS NOT NULL THEN
    RAISE undefined_column USING MESSAGE =
      format('column "%s" named in the distribution key does not exist', names[array_position(attnums, NULL)]);
  END IF;
  UPDATE pg_damson.tables SET policy = new_policy, key = attnums, declared = is_declared WHERE relation = root;
  PERFORM pg_damson.place_like(root, root);
END $$;

-- An empty table whose key nobody chose takes one that its unique keys include, so that one segment can check them.
CREATE FUNCTION pg_damson.follow_unique_keys(root oid) RETURNS void LANGUAGE sql AS $$
  SELECT pg_damson.distribute(root, 'hashed', pg_damson.column_names(root, pg_damson.default_key(root)), false)
  FROM pg_damson.tables JOIN pg_class ON oid = relation
  WHERE relation = root AND policy = 'hashed' AND NOT declared AND NOT relispartition
    AND NOT key <@ pg_damson.default_key(root)
$$;

-- Places a newly attached table as its parent is, and says whether its rows must be written again. They must also if
-- a row is older than a column, because a scan of the parent would fill in the parent's value, and if a clone
-- could meet its source there.
CREATE FUNCTION pg_damson.adopt_partition(child oid, parent oid) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  must_rewrite boolean := NOT pg_damson.is_placed_like(child, parent) OR EXISTS (
    SELECT FROM pg_damson.histories
    WHERE is_clone AND relation = ANY (pg_damson.family(child) || pg_damson.family(pg_partition_root(adopt_partition.parent)))) OR EXISTS (
    SELECT FROM (
      SELECT relation, columns FROM pg_damson.live_stripes(pg_damson.family(child))
      UNION SELECT relation, columns FROM pg_damson.buffer WHERE relation = ANY (pg_damson.family(child)) AND delta >= 0
    ) s JOIN pg_attribute ON attrelid = s.relation
    WHERE attnum > 0 AND NOT attisdropped AND s.columns[attnum] IS NULL);
BEGIN
  PERFORM pg_damson.place_like(child, parent);
  RETURN must_rewrite;
END $$;
