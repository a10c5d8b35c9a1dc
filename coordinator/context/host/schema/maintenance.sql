-- What the sweeper, merges and flushes ask of the manifest.

-- Every snapshot shows the transactions before this one as ended. pg_stat_activity would need to write a file, and
-- this must work on a full disk.
CREATE FUNCTION pg_damson.oldest_snapshot(in_this_database boolean) RETURNS xid8 LANGUAGE sql AS $$
  SELECT least(pg_snapshot_xmin(pg_current_snapshot()), min(pg_damson.widen(backend_xmin)))
  FROM pg_stat_get_activity(NULL) LEFT JOIN pg_database d ON d.oid = datid
  WHERE backend_type = 'client backend' AND usesysid <> 'damson_system'::regrole
    AND (datname = current_database() OR NOT in_this_database)
$$;

-- Temporary tables go without firing an event trigger.
CREATE FUNCTION pg_damson.forget_temporary_rows() RETURNS void LANGUAGE sql AS $$
  DELETE FROM pg_damson.tables WHERE relation IN (
    SELECT relation FROM pg_damson.tables WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
    FOR UPDATE SKIP LOCKED);
  DELETE FROM pg_damson.stripes WHERE id IN (
    SELECT id FROM pg_damson.stripes WHERE only_in IS NOT NULL FOR UPDATE SKIP LOCKED);
$$;

CREATE FUNCTION pg_damson.named_files() RETURNS TABLE (file text, bytes bigint, checksum text, segment int)
LANGUAGE sql AS $$
  SELECT pg_damson.forget_temporary_rows();
  SELECT file, bytes, checksum, segment FROM pg_damson.stripes
  UNION ALL
  SELECT d.file, d.bytes, d.checksum, segment FROM pg_damson.delete_sets d JOIN pg_damson.stripes ON id = stripe;
$$;

-- Keeps out large writes, flushes and other merges, but never waits.
CREATE FUNCTION pg_damson.try_lock(target oid) RETURNS boolean LANGUAGE sql AS $$
  SELECT pg_try_advisory_xact_lock_shared(pg_damson.leaf_locks(), target::int)
    AND EXISTS (SELECT FROM pg_damson.tables WHERE relation = target FOR NO KEY UPDATE SKIP LOCKED)
$$;

-- Once no snapshot is older than a merge, drops its sources, or its result if it was overtaken. A leaf whose
-- stripes pile up waits for no snapshot. Says whether any merge is left.
CREATE FUNCTION pg_damson.settle_merges() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  oldest xid8 := pg_damson.oldest_snapshot(true);
  horizon xid8;
  target oid;
  overtaken xid8[];
BEGIN
  FOR target, horizon IN
    SELECT relation, CASE WHEN count(*) > 48 * greatest(count(DISTINCT segment), 1) THEN pg_current_xact_id() ELSE oldest END
    FROM pg_damson.stripes WHERE retired_by IS NOT NULL GROUP BY relation
  LOOP
    CONTINUE WHEN NOT EXISTS (SELECT FROM pg_damson.stripes WHERE relation = target AND retired_by < horizon);
    CONTINUE WHEN NOT pg_damson.try_lock(target);
    overtaken := ARRAY(SELECT DISTINCT * FROM pg_damson.overtaken_merges(ARRAY[target]));
    DELETE FROM pg_damson.stripes WHERE relation = target AND (
      retired_by < horizon AND retired_by <> ALL (overtaken) OR merged_by < horizon AND merged_by = ANY (overtaken));
    UPDATE pg_damson.delete_sets SET folded = false
    WHERE stripe IN (SELECT id FROM pg_damson.stripes WHERE relation = target AND retired_by < horizon);
    UPDATE pg_damson.stripes SET retired_by = NULL, merged_by = NULL
    WHERE relation = target AND (retired_by < horizon OR merged_by < horizon);
  END LOOP;
  RETURN EXISTS (SELECT FROM pg_damson.stripes WHERE retired_by IS NOT NULL);
END $$;

-- The stripes that a merge may take, for each segment of each leaf that has more than one or has deleted rows.
CREATE FUNCTION pg_damson.merge_candidates(roots oid[]) RETURNS TABLE (relation oid, layout bigint, stripes json)
LANGUAGE sql STABLE AS $$
  SELECT s.relation, s.layout,
         json_agg(json_build_object('id', id, 'rows', s.rows, 'deleted', d.rows, 'deleteSets', d.sets) ORDER BY id)
  FROM pg_damson.stripes s JOIN pg_class c ON c.oid = s.relation, LATERAL (
    SELECT coalesce(sum(rows), 0) AS rows, count(*) AS sets FROM pg_damson.delete_sets WHERE stripe = s.id) d
  WHERE retired_by IS NULL AND merged_by IS NULL AND only_in IS NULL
    AND (roots IS NULL OR s.relation IN (SELECT unnest(pg_damson.family(root)) FROM unnest(roots) root))
  GROUP BY s.relation, s.layout, s.segment HAVING count(*) > 1 OR sum(d.sets) > 0
$$;

-- Retires a merge's sources, unless a user holds the table or has changed them since they were read.
CREATE FUNCTION pg_damson.retire_stripes(target oid, seen_layout bigint, sources bigint[], seen_delete_sets int)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_damson.try_lock(target) THEN RETURN false; END IF;
  IF (SELECT count(*) FROM pg_damson.stripes WHERE id = ANY (sources) AND layout = seen_layout) <> cardinality(sources)
    OR (SELECT count(*) FROM pg_damson.delete_sets WHERE stripe = ANY (sources)) <> seen_delete_sets
  THEN
    RETURN false;
  END IF;
  UPDATE pg_damson.stripes SET retired_by = pg_current_xact_id() WHERE id = ANY (sources);
  UPDATE pg_damson.delete_sets SET folded = true WHERE stripe = ANY (sources);
  RETURN true;
END $$;

-- About `most` of a leaf's entries, with every stripe that may hold the rows which they replace. Both sides of an
-- unsettled merge are among those, since either may be the one that stays.
CREATE FUNCTION pg_damson.read_for_flush(leaf oid, low bigint, high bigint, most int) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'relation', leaf::bigint,
    'stripes', ARRAY(SELECT entry FROM pg_damson.stripes s, pg_damson.stripe_entry(s) entry WHERE relation = leaf),
    'hasMore', EXISTS (SELECT FROM pg_damson.buffer WHERE relation = leaf AND row_id > last AND row_id <= high),
    'buffered', ARRAY(SELECT entry FROM pg_damson.buffered_rows(ARRAY[leaf], NULL, low, last)))
  FROM (
    SELECT max(row_id) AS last FROM (
      SELECT row_id, sum(coalesce(octet_length(cells), 0)) OVER (ORDER BY row_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes
      FROM pg_damson.buffer WHERE relation = leaf AND row_id BETWEEN low AND high ORDER BY row_id LIMIT most
    ) first_entries WHERE coalesce(bytes, 0) < 16000000) batch
$$;

-- A flush's delete sets take the place of `replaced`. One on a merge's source is also on its result, so it overtakes nothing.
CREATE FUNCTION pg_damson.finish_flush(leaf oid, files json, replaced text[], ids bigint[], serials int[])
RETURNS void LANGUAGE sql SET enable_hashjoin = off SET enable_mergejoin = off AS $$
  DELETE FROM pg_damson.delete_sets d USING pg_damson.stripes s
  WHERE s.relation = leaf AND d.stripe = s.id AND d.file = ANY (replaced);
  INSERT INTO pg_damson.delete_sets
  SELECT f.stripe, f.file, f.bytes, f.checksum, f.copies, f.rows, s.retired_by IS NOT NULL
  FROM json_populate_recordset(NULL::pg_damson.delete_sets, files) f JOIN pg_damson.stripes s ON s.id = f.stripe;
  DELETE FROM pg_damson.buffer b USING unnest(ids, serials) AS flushed (id, serial)
  WHERE b.relation = leaf AND b.row_id = flushed.id AND b.serial <= flushed.serial;
$$;
