-- The write buffer, where a statement that changes few rows puts them until a flush turns them into files.

-- A writer takes a block of ids at a time. They are negative, and those that stripes give their rows are positive.
CREATE SEQUENCE pg_damson.row_id_blocks;

-- Writers only add entries and a flush only removes them, so neither ever waits for the other or fails it. A row's last
-- entry says what the row is now, and stands in for any row of that id in a stripe.
CREATE TABLE pg_damson.buffer (
  relation oid NOT NULL,
  row_id bigint NOT NULL,
  serial int NOT NULL,
  layout bigint NOT NULL,
  -- NULL in a replicated table.
  segment int,
  -- A hash of the distribution key, by which a lookup finds its entries.
  key bigint NOT NULL,
  -- 1 if the row comes, 0 if it is replaced, and -1 if it goes.
  delta int2 NOT NULL,
  -- At each attnum of the relation, the column's place in `cells`, or NULL.
  columns int2[],
  -- A JSON array of canonical text, all in ASCII, which every client encoding can carry.
  cells text,
  PRIMARY KEY (relation, row_id, serial),
  FOREIGN KEY (relation, layout) REFERENCES pg_damson.tables (relation, layout) ON UPDATE CASCADE ON DELETE CASCADE
) WITH (vacuum_truncate = off);
CREATE INDEX ON pg_damson.buffer (relation, key);
ALTER TABLE pg_damson.buffer ENABLE ROW LEVEL SECURITY;
UPDATE pg_trigger SET tgenabled = 'A' WHERE tgrelid IN ('pg_damson.tables'::regclass, 'pg_damson.buffer'::regclass);

DROP FUNCTION IF EXISTS pg_damson.read_manifest(oid, oid[]), pg_damson.lock_tables(oid[], oid[]);

-- `written` holds the attnums of `root` that each entry's cells have.
CREATE FUNCTION pg_damson.buffer_rows(root oid, written int2[], entries json) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  entry record;
  leaf oid;
  leaf_layout bigint;
  places int2[];
BEGIN
  FOR entry IN
    SELECT * FROM json_to_recordset(entries)
      AS e (leaf oid, id bigint, segment int, key bigint, delta int2, cells text, "isNew" boolean)
    ORDER BY e.leaf, delta
  LOOP
    IF entry.leaf IS DISTINCT FROM leaf THEN
      leaf := entry.leaf;
      SELECT layout INTO leaf_layout FROM pg_damson.tables WHERE relation = leaf FOR KEY SHARE;
      IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent DROP';
      END IF;
      IF leaf = root THEN
        places := ARRAY(SELECT array_position(written, number::int2) FROM generate_series(1, written[cardinality(written)]) number);
      ELSE
        places := ARRAY(SELECT array_position(written, number) FROM unnest(pg_damson.column_map(leaf, root)) number);
      END IF;
    END IF;
    INSERT INTO pg_damson.buffer VALUES (
      leaf, entry.id,
      CASE WHEN entry."isNew" THEN 1 ELSE 1 + coalesce((
        SELECT serial FROM pg_damson.buffer WHERE relation = leaf AND row_id = entry.id ORDER BY serial DESC LIMIT 1), 0) END,
      leaf_layout, entry.segment, entry.key, entry.delta, CASE WHEN entry.delta >= 0 THEN places END, entry.cells);
  END LOOP;
  PERFORM pg_damson.note_serial_write(root);
END $$;

-- A row's last entry as the coordinator reads it. The `net` of all its deltas tells whether it stands in for a stripe's row.
CREATE FUNCTION pg_damson.buffer_entry(row_id bigint, serial int, segment int, net bigint, delta int2, columns int2[], cells text)
RETURNS json LANGUAGE sql STABLE
RETURN json_build_array(row_id::text, serial, segment, net - (delta >= 0)::int < 0, columns::text, cells::json);

-- Each buffered row's last entry. With `keys`, only those of these keys.
CREATE FUNCTION pg_damson.buffered_rows(leaves oid[], keys bigint[], low bigint, high bigint)
RETURNS TABLE (relation oid, entry json) LANGUAGE sql STABLE AS $$
  SELECT relation, pg_damson.buffer_entry(row_id, serial, segment, net, delta, columns, cells)
  FROM (
    SELECT DISTINCT ON (relation, row_id, segment) *, sum(delta) OVER (PARTITION BY relation, row_id, segment) AS net
    FROM (
      SELECT * FROM pg_damson.buffer WHERE keys IS NULL AND relation = ANY (leaves) AND row_id BETWEEN low AND high
      UNION ALL
      SELECT * FROM pg_damson.buffer WHERE relation = ANY (leaves) AND key = ANY (keys)) entries
    ORDER BY relation, row_id, segment, serial DESC) latest
$$;

CREATE FUNCTION pg_damson.buffer_sizes(relations oid[])
RETURNS TABLE (relation oid, segment int, rows bigint, bytes bigint) LANGUAGE sql STABLE AS $$
  SELECT relation, segment, sum(delta), coalesce(sum(octet_length(cells)), 0)
  FROM pg_damson.buffer WHERE relation = ANY (relations) GROUP BY 1, 2
$$;

-- Rows and bytes, in stripes and in the buffer. A relation and segment may come several times.
CREATE FUNCTION pg_damson.sizes(relations oid[])
RETURNS TABLE (relation oid, segment int, rows bigint, bytes bigint) LANGUAGE sql STABLE AS $$
  SELECT * FROM pg_damson.stripe_sizes(relations) UNION ALL SELECT * FROM pg_damson.buffer_sizes(relations)
$$;

-- Of a table with all its partitions. A replicated table counts once.
CREATE OR REPLACE FUNCTION pg_damson.stored_size(root oid, OUT rows bigint, OUT bytes bigint) LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum(rows), 0), coalesce(sum(bytes), 0) FROM pg_damson.sizes(pg_damson.family(root))
$$;

-- Also true if all of the rows are deleted.
CREATE FUNCTION pg_damson.holds_values(relations oid[]) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM pg_damson.live_stripes(relations)) OR EXISTS (SELECT FROM pg_damson.buffer WHERE relation = ANY (relations))
$$;

CREATE OR REPLACE FUNCTION pg_damson.forget_rows(relations oid[]) RETURNS void LANGUAGE sql AS $$
  SELECT pg_damson.seal(relations);
  DELETE FROM pg_damson.stripes WHERE relation = ANY (relations);
  DELETE FROM pg_damson.buffer WHERE relation = ANY (relations);
$$;
