-- Whether two rows' equal columns alone do not say that they repeat a unique index's key.
CREATE FUNCTION pg_damson.is_computed(i pg_index) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN i.indexprs IS NOT NULL OR i.indpred IS NOT NULL OR i.indnullsnotdistinct;

CREATE FUNCTION pg_damson.generation(relation oid, column_name name) RETURNS text LANGUAGE sql STABLE RETURN (
  SELECT pg_get_expr(adbin, adrelid) FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = relation AND attname = column_name AND attgenerated <> '');
REVOKE ALL ON FUNCTION pg_damson.generation FROM PUBLIC;

-- What coordinator/catalog/relations.ts reads. Every write asks, and a function keeps its plan.
CREATE FUNCTION pg_damson.describe_relation(wanted oid) RETURNS json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN json_strip_nulls(json_build_object(
    'schema', n.nspname, 'name', c.relname, 'kind', c.relkind, 'temporary', c.relpersistence = 't',
    'rows', c.reltuples,
    'columns', ARRAY(
      SELECT json_build_object('attnum', attnum, 'name', attname, 'oid', atttypid::int8, 'typmod', atttypmod,
        'collation', attcollation::int8, 'notNull', attnotnull, 'generated', attgenerated <> '',
        'expression', (SELECT adbin::text FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum),
        'identitySequence', CASE WHEN attidentity <> '' THEN
          pg_get_serial_sequence(coalesce(pg_partition_root(c.oid), c.oid)::regclass::text, attname)::regclass::int8 END)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'checks', ARRAY(
      SELECT json_build_object('name', conname, 'tree', conbin::text)
      FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c' AND conenforced ORDER BY conname),
    'uniqueKeys', ARRAY(
      SELECT json_build_object('name', (SELECT relname FROM pg_class WHERE oid = indexrelid), 'index', indexrelid::int8,
        'attnums', (indkey::int2[])[0:indnkeyatts - 1], 'nullsMatch', indnullsnotdistinct,
        'expressions', indexprs::text, 'predicate', indpred::text,
        'constraint', (SELECT oid::int8 FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')))
      FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid ORDER BY indexrelid),
    'refersToItself', EXISTS (
      SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f'
        AND coalesce(pg_partition_root(confrelid), confrelid) = coalesce(pg_partition_root(c.oid), c.oid)),
    'generatesAlike', c.relkind <> 'p' OR NOT EXISTS (
      SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v' AND EXISTS (
        SELECT FROM unnest(pg_damson.family(c.oid)) relid
        WHERE pg_damson.generation(relid, attname) <> pg_damson.generation(c.oid, attname))),
    'partitionCondition', CASE WHEN c.relispartition THEN pg_get_partition_constraintdef(c.oid) END,
    'partitions', CASE WHEN c.relkind = 'p' THEN ARRAY(
      SELECT json_build_object('oid', relid::int8, 'hasOwnRules',
        (SELECT count(*) FROM pg_constraint WHERE conrelid = relid AND contype IN ('c', 'n')) >
        (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('c', 'n')) OR EXISTS (
          SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's'
            AND pg_damson.generation(relid, attname) <> pg_damson.generation(c.oid, attname)))
      FROM unnest(pg_damson.family(c.oid)) relid WHERE (SELECT relkind FROM pg_class WHERE oid = relid) <> 'p') ELSE '{}' END))
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = wanted;
END $$;
REVOKE ALL ON FUNCTION pg_damson.describe_relation FROM PUBLIC;
