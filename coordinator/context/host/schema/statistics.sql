-- Statistics live in the host's own pg_statistic, which shows them in pg_stats and forgets them with their column.

-- Changes whenever the table's statistics or column types do.
CREATE FUNCTION pg_damson.statistics_version(target oid) RETURNS text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN md5(concat(
    (SELECT reltuples || '/' || relfilenode FROM pg_class WHERE oid = target),
    ARRAY(SELECT xmin::text || ctid::text FROM pg_statistic WHERE starelid = target ORDER BY staattnum),
    ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = target AND attnum > 0 ORDER BY attnum)));
END $$;

CREATE FUNCTION pg_damson.read_statistics(target oid) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('rows', greatest(c.reltuples, 0)::float8, 'columns', ARRAY(
    SELECT json_build_object(
      'attnum', a.attnum, 'nullFraction', null_frac, 'width', avg_width,
      'distinct', round(CASE WHEN n_distinct < 0 THEN -n_distinct * greatest(c.reltuples, 0) ELSE n_distinct END),
      'values', coalesce(most_common_vals::text::text[], '{}'), 'fractions', most_common_freqs,
      'histogram', coalesce(histogram_bounds::text::text[], '{}'))
    FROM pg_stats s JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
    WHERE s.schemaname = n.nspname AND s.tablename = c.relname))
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = target
$$;

-- Also takes ANALYZE's lock on the table and its partitions.
CREATE FUNCTION pg_damson.write_row_counts(root oid) RETURNS void LANGUAGE sql AS $$
  SELECT pg_restore_relation_stats(
    'schemaname', n.nspname::text, 'relname', c.relname::text, 'reltuples', size.rows::real,
    'relpages', least(ceil(size.bytes / 8192.0), 2147483647)::int)
  FROM unnest(pg_damson.family(root)) member
  JOIN pg_class c ON c.oid = member JOIN pg_namespace n ON n.oid = c.relnamespace, pg_damson.stored_size(member) size
  WHERE c.relkind <> 'f'
$$;

CREATE FUNCTION pg_damson.write_statistics(target oid, total float8, columns json) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  c record;
BEGIN
  FOR c IN
    SELECT n.nspname::text, r.relname::text, a.attname::text, r.relkind = 'p' AS inherited, s.*,
           -- Reading a domain's value runs its constraints, which are a user's code.
           t.typtype <> 'd' AS has_values
    FROM json_to_recordset(columns)
      AS s (attnum int2, "nullFraction" real, width int, "distinct" real, "values" text[], fractions real[], histogram text[])
    JOIN pg_attribute a ON a.attrelid = target AND a.attnum = s.attnum AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid JOIN pg_class r ON r.oid = target JOIN pg_namespace n ON n.oid = r.relnamespace
  LOOP
    PERFORM pg_clear_attribute_stats(c.nspname, c.relname, c.attname, c.inherited);
    PERFORM pg_restore_attribute_stats(
      'schemaname', c.nspname, 'relname', c.relname, 'attname', c.attname, 'inherited', c.inherited,
      'null_frac', c."nullFraction", 'avg_width', c.width,
      'n_distinct', CASE WHEN c.distinct > total / 10 THEN -least(c.distinct / total, 1) ELSE c.distinct END::real,
      'most_common_vals', CASE WHEN c.has_values THEN nullif(c.values, '{}')::text END,
      'most_common_freqs', CASE WHEN c.has_values THEN nullif(c.fractions, '{}') END,
      'histogram_bounds', CASE WHEN c.has_values THEN nullif(c.histogram, '{}')::text END);
  END LOOP;
END $$;

REVOKE ALL ON FUNCTION pg_damson.statistics_version, pg_damson.read_statistics, pg_damson.write_row_counts,
  pg_damson.write_statistics FROM PUBLIC;
