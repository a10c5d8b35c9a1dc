-- Which files make up each distributed table. docs/storage-format.md explains the whole.

CREATE SEQUENCE pg_damson.manifest_ids;
CREATE TABLE pg_damson.manifest_ids_lock ();

-- nextval() would change what lastval() tells the user. Leaving the block by an error lets go of the lock.
CREATE FUNCTION pg_damson.next_number(counter regclass, OUT number bigint) LANGUAGE plpgsql AS $$
BEGIN
  LOCK TABLE pg_damson.manifest_ids_lock IN EXCLUSIVE MODE;
  number := setval(counter, coalesce(pg_sequence_last_value(counter), 0) + 1);
  RAISE SQLSTATE 'DQ001';
EXCEPTION WHEN SQLSTATE 'DQ001' THEN
END $$;
REVOKE ALL ON FUNCTION pg_damson.next_number FROM PUBLIC;

CREATE FUNCTION pg_damson.next_manifest_id(OUT id bigint) LANGUAGE sql AS $$
  SELECT pg_damson.next_number('pg_damson.manifest_ids')
$$;
REVOKE ALL ON FUNCTION pg_damson.next_manifest_id FROM PUBLIC;

-- A row for each distributed table, partition and materialized view. The row is also the table's locks:
--   FOR KEY SHARE        any writer, which keeps the placement as it is
--   FOR NO KEY UPDATE    a merge or a flush, while it changes the stripes
--   a new `layout`       whatever changes the placement or must see all rows; see pg_damson.seal
CREATE TABLE pg_damson.tables (
  relation oid PRIMARY KEY,
  layout bigint NOT NULL DEFAULT pg_damson.next_manifest_id(),
  -- Unused.
  version bigint NOT NULL DEFAULT 0,
  policy text NOT NULL CHECK (policy IN ('hashed', 'random', 'replicated')),
  key int2[] NOT NULL CHECK ((policy = 'hashed') = (key <> '{}')),
  -- Whether a DISTRIBUTED clause chose the policy.
  declared boolean NOT NULL DEFAULT false,
  segments int NOT NULL CHECK (segments > 0),
  -- Names the hash function that placed the rows.
  fingerprint text NOT NULL,
  sort_order int2[] NOT NULL DEFAULT '{}',
  -- By attnum, the value of a column in stripes that are older than it.
  missing_values jsonb NOT NULL DEFAULT '{}',
  -- The levels of classic partitioning below this table, with the templates that ADD PARTITION follows.
  partition_levels jsonb,
  empties_on_commit boolean NOT NULL DEFAULT false,
  UNIQUE (relation, layout)
);

CREATE TABLE pg_damson.stripes (
  id bigint PRIMARY KEY DEFAULT pg_damson.next_manifest_id(),
  relation oid NOT NULL,
  layout bigint NOT NULL,
  -- The logical segment. NULL in a replicated table.
  segment int,
  file text NOT NULL,
  bytes bigint NOT NULL,
  checksum text NOT NULL,
  -- The segments that the file was written to.
  copies int[] NOT NULL,
  rows bigint NOT NULL,
  -- At each attnum of the relation, the N of the file's column aN, or NULL.
  columns int2[] NOT NULL,
  ranges json NOT NULL,
  -- For ON COMMIT DELETE ROWS, the one transaction that sees the stripe.
  only_in xid8,
  -- The transaction of a merge that is not settled yet: on its result, and on its sources.
  merged_by xid8,
  retired_by xid8,
  FOREIGN KEY (relation, layout) REFERENCES pg_damson.tables (relation, layout) ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE INDEX ON pg_damson.stripes (relation);

CREATE TABLE pg_damson.delete_sets (
  stripe bigint NOT NULL REFERENCES pg_damson.stripes ON DELETE CASCADE,
  file text NOT NULL,
  bytes bigint NOT NULL,
  checksum text NOT NULL,
  copies int[] NOT NULL,
  rows bigint NOT NULL,
  -- Whether the merge that retired the stripe left these rows out.
  folded boolean NOT NULL DEFAULT false,
  PRIMARY KEY (stripe, file)
);

-- Row security with no policy also shuts out pg_read_all_data and pg_write_all_data.
ALTER TABLE pg_damson.tables ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.stripes ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.delete_sets ENABLE ROW LEVEL SECURITY;

-- The foreign keys are locks, so they must hold under session_replication_role = replica.
UPDATE pg_trigger SET tgenabled = 'A'
WHERE tgrelid IN ('pg_damson.tables'::regclass, 'pg_damson.stripes'::regclass, 'pg_damson.delete_sets'::regclass);

-- A table and all partitions below it. Unlike pg_partition_tree it takes no locks.
CREATE FUNCTION pg_damson.family(root oid) RETURNS oid[] LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE members (member) AS (
      SELECT root UNION ALL SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = member)) FROM members
    ) SELECT member FROM members);
END $$;

-- The merges that are void. A transaction whose snapshot is older than a merge may go on to delete rows from its
-- sources. Then the merge gives way, rather than the transaction.
CREATE FUNCTION pg_damson.overtaken_merges(relations oid[]) RETURNS SETOF xid8 LANGUAGE sql STABLE AS $$
  SELECT s.retired_by FROM pg_damson.stripes s JOIN pg_damson.delete_sets d ON d.stripe = s.id
  WHERE s.relation = ANY (relations) AND s.retired_by IS NOT NULL AND NOT d.folded
$$;

CREATE FUNCTION pg_damson.live_stripes(relations oid[]) RETURNS SETOF pg_damson.stripes LANGUAGE sql STABLE AS $$
  SELECT * FROM pg_damson.stripes s
  WHERE s.relation = ANY (relations)
    AND (s.only_in IS NULL OR s.only_in = pg_current_xact_id_if_assigned())
    AND (s.retired_by IS NULL OR s.retired_by IN (SELECT * FROM pg_damson.overtaken_merges(relations)))
    AND (s.merged_by IS NULL OR s.merged_by NOT IN (SELECT * FROM pg_damson.overtaken_merges(relations)))
$$;

-- Each live stripe's rows and bytes, with its delete sets counted in.
CREATE FUNCTION pg_damson.stripe_sizes(relations oid[])
RETURNS TABLE (relation oid, segment int, rows bigint, bytes bigint) LANGUAGE sql STABLE AS $$
  SELECT s.relation, s.segment, s.rows - d.rows, s.bytes + d.bytes
  FROM pg_damson.live_stripes(relations) s, LATERAL (
    SELECT coalesce(sum(rows), 0)::bigint AS rows, coalesce(sum(bytes), 0)::bigint AS bytes
    FROM pg_damson.delete_sets WHERE stripe = s.id) d
$$;

-- Waits for the writers of the tables, and keeps out others until the transaction ends. The new key cascades to the
-- stripes and the buffer, and under REPEATABLE READ a cascade fails with 40001 if it finds rows that the snapshot does not show. So
-- afterwards the transaction sees all of the tables' rows.
CREATE FUNCTION pg_damson.seal(relations oid[]) RETURNS void LANGUAGE sql AS $$
  SELECT FROM pg_damson.tables WHERE relation = ANY (relations) ORDER BY relation FOR UPDATE;
  UPDATE pg_damson.tables SET layout = DEFAULT WHERE relation = ANY (relations);
$$;

CREATE FUNCTION pg_damson.column_names(relation oid, attnums int2[]) RETURNS name[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT attname FROM unnest(attnums) WITH ORDINALITY AS k (attnum, place)
    JOIN pg_attribute a ON a.attrelid = relation AND a.attnum = k.attnum ORDER BY place)
$$;

-- NULL for a name that is no column's.
CREATE FUNCTION pg_damson.column_numbers(relation oid, names name[]) RETURNS int2[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT attnum FROM unnest(names) WITH ORDINALITY AS k (name, place)
    LEFT JOIN pg_attribute ON attrelid = relation AND attname = k.name AND attnum > 0 AND NOT attisdropped
    ORDER BY place)
$$;

-- At each attnum of `source`, the attnum that the column has in `target`. Partitions may number theirs differently.
CREATE FUNCTION pg_damson.column_map(source oid, target oid) RETURNS int2[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT t.attnum FROM pg_attribute t WHERE t.attrelid = target AND t.attname = s.attname AND NOT s.attisdropped)
    FROM pg_attribute s WHERE s.attrelid = source AND s.attnum > 0 ORDER BY s.attnum);
END $$;

-- A writer that goes through a parent takes no host lock on the partition, so the parents are locked too.
CREATE FUNCTION pg_damson.seal_table(root oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  parent regclass;
BEGIN
  FOR parent IN SELECT relid FROM pg_partition_ancestors(root) WITH ORDINALITY WHERE relid <> root ORDER BY ordinality DESC LOOP
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE MODE', parent);
  END LOOP;
  PERFORM pg_damson.seal(pg_damson.family(root));
END $$;
