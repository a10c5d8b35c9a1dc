-- Reading history, linking it into a new table, and letting it expire. All STABLE calls of a statement share its snapshot.

CREATE VIEW pg_damson.all_stripes AS
SELECT relation, NULL::xid8 AS removed_by, segment, s AS stripe FROM pg_damson.stripes s
UNION ALL
SELECT relation, removed_by, segment, jsonb_populate_record(NULL::pg_damson.stripes, entry) FROM pg_damson.past_stripes;

CREATE VIEW pg_damson.all_delete_sets AS
SELECT relation, NULL::xid8 AS removed_by, d.* FROM pg_damson.delete_sets d JOIN pg_damson.stripes ON id = stripe
UNION ALL TABLE pg_damson.past_delete_sets;

CREATE VIEW pg_damson.all_entries AS
SELECT NULL::xid8 AS removed_by, pg_damson.committed_at(added_by) AS added_at, * FROM pg_damson.buffer
UNION ALL TABLE pg_damson.past_buffer;

CREATE FUNCTION pg_damson.was_there(added_by xid8, removed_by xid8, moment timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN pg_damson.committed_at(added_by) <= moment AND (removed_by IS NULL OR pg_damson.committed_at(removed_by) > moment);

-- A merge that stands took effect at its commit. One that was overtaken never did: see pg_damson.overtaken_merges.
CREATE FUNCTION pg_damson.stripes_at(leaf oid, moment timestamptz) RETURNS TABLE (segment int, stripe pg_damson.stripes)
LANGUAGE sql STABLE AS $$
  WITH own AS MATERIALIZED (SELECT * FROM pg_damson.all_stripes WHERE relation = leaf), standing AS (
    SELECT (stripe).retired_by FROM own WHERE (stripe).retired_by IS NOT NULL
    EXCEPT SELECT (own.stripe).retired_by FROM own JOIN pg_damson.all_delete_sets d ON d.stripe = (own.stripe).id
    WHERE d.relation = leaf AND NOT folded AND d.removed_by IS NOT DISTINCT FROM own.removed_by)
  SELECT segment, stripe FROM own
  WHERE ((stripe).merged_by IS NULL OR (stripe).merged_by IN (TABLE standing)) AND pg_damson.was_there(
    (stripe).added_by, CASE WHEN (stripe).retired_by IN (TABLE standing) THEN (stripe).retired_by ELSE removed_by END, moment)
$$;

CREATE FUNCTION pg_damson.delete_sets_at(leaf oid, moment timestamptz) RETURNS SETOF pg_damson.all_delete_sets
LANGUAGE sql STABLE AS $$
  SELECT * FROM pg_damson.all_delete_sets WHERE relation = leaf AND pg_damson.was_there(added_by, removed_by, moment)
$$;

CREATE FUNCTION pg_damson.entries_at(leaf oid, moment timestamptz) RETURNS SETOF pg_damson.all_entries LANGUAGE sql STABLE AS $$
  SELECT * FROM pg_damson.all_entries WHERE relation = leaf AND added_at <= moment AND (removed_by IS NULL OR removed_by = ANY (
    ARRAY(SELECT removed_by FROM pg_damson.removals WHERE relation = leaf AND pg_damson.committed_at(removed_by) > moment)))
$$;

-- A partition has its root's. The setting is read as the database has it, whatever this session has set.
CREATE FUNCTION pg_damson.retention_of(table_oid oid) RETURNS interval LANGUAGE sql STABLE AS $$
  SELECT coalesce(
    (SELECT history_retention FROM pg_damson.tables WHERE relation = table_oid),
    (SELECT history_retention FROM pg_damson.tables WHERE relation = pg_partition_root(table_oid)),
    (SELECT retention FROM pg_damson.dropped_tables WHERE table_oid = ANY (members)))
$$;

-- The earliest moment that can be read of a table and its partitions. NULL if it keeps no history.
CREATE FUNCTION pg_damson.kept_since(members oid[]) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN every(is_kept) THEN max(greatest(
    expired, pg_damson.committed_at(cut_by), CASE WHEN relation = members[1] THEN pg_damson.committed_at(created_by) END)) END
  FROM pg_damson.histories WHERE relation = ANY (members)
$$;

CREATE FUNCTION pg_damson.require_moment(root oid, moment timestamptz, caller name) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
  since timestamptz := pg_damson.kept_since(pg_damson.family(root));
BEGIN
  IF NOT pg_has_role(caller, (SELECT relowner FROM pg_class WHERE oid = root), 'USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s to read its history', root::regclass);
  ELSIF since IS NULL THEN
    RAISE feature_not_supported USING MESSAGE = 'FOR SYSTEM_TIME AS OF on a temporary or unlogged table is not supported';
  ELSIF moment > clock_timestamp() THEN
    RAISE invalid_parameter_value USING MESSAGE = format('the moment %s is in the future', moment);
  ELSIF moment < since THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('table %s has no history as of %s', root::regclass, moment),
      DETAIL = format('Its earliest moment is %s.', nullif(since, 'infinity'));
  END IF;
END $$;

-- As pg_damson.read_table gives it, with every row on one segment.
CREATE FUNCTION pg_damson.read_past_table(root oid, leaves oid[], moment timestamptz, caller name) RETURNS json
LANGUAGE plpgsql STABLE SET jit = off AS $$
BEGIN
  PERFORM pg_damson.require_moment(root, moment, caller);
  RETURN (SELECT coalesce(json_agg(json_build_object(
    'relation', leaf::bigint,
    'attnums', CASE WHEN leaf <> root THEN pg_damson.column_map(root, leaf) END,
    'stripes', ARRAY(
      SELECT (SELECT entry FROM pg_damson.stripe_entry(s.stripe) entry)::jsonb
        || jsonb_build_object('segment', coalesce(segment, 0), 'deleteSets', coalesce(sets, '[]'))
      FROM pg_damson.stripes_at(leaf, moment) s LEFT JOIN (
        SELECT stripe AS id, jsonb_agg(jsonb_build_object('file', file, 'bytes', bytes, 'checksum', checksum, 'rows', rows)) AS sets
        FROM pg_damson.delete_sets_at(leaf, moment) GROUP BY 1) d ON d.id = (s.stripe).id
      ORDER BY (s.stripe).id),
    'buffered', ARRAY(
      SELECT DISTINCT ON (row_id, home) pg_damson.buffer_entry(
        row_id, serial, home, sum(delta) OVER (PARTITION BY row_id, home), delta, columns, cells)
      FROM pg_damson.entries_at(leaf, moment), coalesce(segment, 0) home ORDER BY row_id, home, serial DESC))), '[]')
  FROM unnest(leaves) leaf);
END $$;

-- Gives each empty target its source's files and buffered rows. `numbers` has the source's attnum at each of the target's.
-- Rows keep their ids, for which a stripe remembers the id that it first had.
CREATE FUNCTION pg_damson.link_rows(links json, moment timestamptz, is_scattered boolean) RETURNS void LANGUAGE sql AS $$
  WITH link AS (
    SELECT l.*, layout FROM json_to_recordset(links) AS l (source oid, target oid, numbers int2[])
    JOIN pg_damson.tables ON relation = target
  ), linked AS MATERIALIZED (
    SELECT source, (stripe).id AS old_id, jsonb_populate_record(stripe, jsonb_build_object(
      'id', pg_damson.next_manifest_id(), 'relation', target, 'layout', layout, 'added_by', pg_current_xact_id()::text,
      'segment', CASE WHEN is_scattered THEN coalesce(segment, 0) ELSE segment END,
      'merged_by', NULL, 'retired_by', NULL, 'only_in', NULL,
      'columns', ARRAY(SELECT (stripe).columns[number] FROM unnest(numbers) number),
      'ranges', jsonb_build_object('origin', ARRAY[(stripe).id, (stripe).id]::text[]) || (stripe).ranges::jsonb)) AS made
    FROM link, pg_damson.stripes_at(source, moment)
  ), stripes AS (
    INSERT INTO pg_damson.stripes SELECT (made).* FROM linked
  ), sets AS (
    INSERT INTO pg_damson.delete_sets (stripe, file, bytes, checksum, copies, rows)
    SELECT (made).id, file, bytes, checksum, copies, rows
    FROM link CROSS JOIN pg_damson.delete_sets_at(source, moment) JOIN linked ON old_id = stripe
  ), marked AS (
    UPDATE pg_damson.histories SET is_clone = true WHERE relation IN (SELECT target FROM link)
  )
  INSERT INTO pg_damson.buffer (relation, row_id, serial, layout, segment, key, delta, columns, cells)
  SELECT target, row_id, serial, link.layout, CASE WHEN is_scattered THEN coalesce(segment, 0) ELSE segment END, key, delta,
    CASE WHEN delta >= 0 THEN ARRAY(SELECT e.columns[number] FROM unnest(numbers) number) END, cells
  FROM link, pg_damson.entries_at(source, moment) e
$$;

CREATE VIEW pg_damson.past_files AS
SELECT relation, entry ->> 'file' AS file, (entry -> 'bytes')::bigint AS bytes, entry ->> 'checksum' AS checksum, segment
FROM pg_damson.past_stripes
UNION ALL
SELECT d.relation, d.file, d.bytes, d.checksum, coalesce(p.segment, s.segment, 0)
FROM pg_damson.past_delete_sets d LEFT JOIN pg_damson.past_stripes p ON p.id = stripe LEFT JOIN pg_damson.stripes s ON s.id = stripe;

-- Forgets each leaf's moments before its horizon.
CREATE FUNCTION pg_damson.forget_history(leaves oid[], horizons timestamptz[]) RETURNS void LANGUAGE sql AS $$
  WITH raised AS (
    UPDATE pg_damson.histories SET expired = greatest(expired, horizon) FROM unnest(leaves, horizons) h (leaf, horizon)
    WHERE relation = leaf RETURNING relation, expired
  ), gone AS (
    DELETE FROM pg_damson.removals r USING raised
    WHERE r.relation = raised.relation AND pg_damson.committed_at(removed_by) <= expired RETURNING r.relation, removed_by
  ), stripes AS (DELETE FROM pg_damson.past_stripes WHERE (relation, removed_by) IN (TABLE gone)
  ), sets AS (DELETE FROM pg_damson.past_delete_sets WHERE (relation, removed_by) IN (TABLE gone))
  DELETE FROM pg_damson.past_buffer WHERE (relation, removed_by) IN (TABLE gone);

  DELETE FROM pg_damson.dropped_tables WHERE pg_damson.kept_since(members) >= pg_damson.committed_at(dropped_by);
$$;

-- Drops what is older than its retention, or than `shortage` of all that is kept, and the oldest buffered changes past
-- `most_buffer_bytes`. Skips a table whose row a user's open transaction has changed.
CREATE FUNCTION pg_damson.expire_history(usual interval, shortage float8, most_buffer_bytes bigint) RETURNS void
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
  leaves oid[];
  horizons timestamptz[];
  gone oid[];
BEGIN
  -- Every sweep comes to every database, and planning the rest takes longer than running it.
  IF NOT EXISTS (SELECT FROM pg_damson.histories) AND NOT EXISTS (SELECT FROM pg_damson.commits) THEN RETURN; END IF;
  gone := ARRAY(
    SELECT relation FROM pg_damson.histories
    EXCEPT SELECT relation FROM pg_damson.tables EXCEPT SELECT unnest(members) FROM pg_damson.dropped_tables);
  WITH named (id) AS MATERIALIZED (
    SELECT unnest(ARRAY[(stripe).added_by, (stripe).retired_by]) FROM pg_damson.all_stripes
    UNION SELECT added_by FROM pg_damson.all_delete_sets UNION SELECT removed_by FROM pg_damson.removals
    UNION SELECT unnest(ARRAY[created_by, cut_by, moved_by]) FROM pg_damson.histories
    UNION SELECT dropped_by FROM pg_damson.dropped_tables
  ), unnamed AS (DELETE FROM pg_damson.commits c WHERE NOT EXISTS (SELECT FROM named WHERE id = c.id))
  INSERT INTO pg_damson.commits SELECT id, pg_damson.committed_at(id) FROM named n
  WHERE id IS NOT NULL AND NOT EXISTS (SELECT FROM pg_damson.commits WHERE id = n.id) AND pg_damson.committed_at(id) < 'infinity';

  WITH changes AS (
    SELECT relation, at, buffer_bytes FROM pg_damson.removals JOIN pg_damson.commits ON id = removed_by
    UNION ALL SELECT relation, at, 0 FROM pg_damson.dropped_tables JOIN pg_damson.commits ON id = dropped_by
  ), ranked AS (
    SELECT *, min(at) OVER () AS oldest, sum(buffer_bytes) OVER (ORDER BY at DESC) AS younger_bytes FROM changes
  ), due AS (
    SELECT relation, max(at) AS horizon FROM ranked
    JOIN (SELECT relation, coalesce(pg_damson.retention_of(relation), usual) AS kept FROM changes GROUP BY 1) r USING (relation)
    WHERE at <= now() - kept OR relation = ANY (gone) OR shortage > 0 AND at <= oldest + (now() - oldest) * shortage
      OR buffer_bytes > 0 AND younger_bytes > most_buffer_bytes
    GROUP BY relation)
  SELECT array_agg(relation), array_agg(horizon) INTO leaves, horizons FROM (
    SELECT relation, horizon FROM due JOIN pg_damson.histories h USING (relation) FOR UPDATE OF h SKIP LOCKED) free;
  IF leaves IS NOT NULL THEN PERFORM pg_damson.forget_history(leaves, horizons); END IF;
  DELETE FROM pg_damson.histories h
  WHERE relation = ANY (gone) AND NOT EXISTS (SELECT FROM pg_damson.removals WHERE relation = h.relation);
END $$;

-- Each commit that changed a table's files or buffered rows, with its size afterwards, and each dropped table as it was.
CREATE FUNCTION pg_damson.answer_table_history(caller name, json) RETURNS json LANGUAGE sql STABLE SET jit = off AS $$
  WITH owned AS (
    SELECT relation AS root, pg_damson.family(relation) AS members, nspname AS schema, relname AS name, NULL::timestamptz AS dropped
    FROM pg_damson.tables JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
    WHERE NOT relispartition AND pg_damson.acts_for(caller, relowner)
    UNION ALL
    SELECT relation, members, schema, name, pg_damson.committed_at(dropped_by) FROM pg_damson.dropped_tables
    WHERE pg_damson.acts_for(caller, owner)
  ), parts (relation, added, removed, rows, bytes) AS (
    SELECT relation, pg_damson.committed_at((stripe).added_by), coalesce((stripe).retired_by, removed_by), (stripe).rows, (stripe).bytes
    FROM pg_damson.all_stripes
    UNION ALL
    SELECT d.relation, pg_damson.committed_at(added_by), coalesce(nullif(d.removed_by, s.removed_by), (s.stripe).retired_by, d.removed_by),
      -rows, bytes
    FROM pg_damson.all_delete_sets d JOIN pg_damson.all_stripes s ON (s.stripe).id = d.stripe
    WHERE (s.stripe).retired_by IS NULL OR pg_damson.committed_at(added_by) < pg_damson.committed_at((s.stripe).retired_by)
    UNION ALL
    SELECT relation, added_at, removed_by, delta, coalesce(octet_length(cells), 0) FROM pg_damson.all_entries
  ), steps AS (
    SELECT root, greatest(step.at, since) AS at, sum(sign * rows) AS rows, sum(sign * bytes) AS bytes
    FROM (SELECT root, unnest(members) AS relation, pg_damson.kept_since(members) AS since FROM owned) member
    JOIN (TABLE parts UNION ALL SELECT root, '-infinity', NULL, 0, 0 FROM owned) p USING (relation),
      LATERAL (VALUES (added, 1), (pg_damson.committed_at(removed), -1)) step (at, sign)
    WHERE step.at IS NOT NULL AND since IS NOT NULL GROUP BY 1, 2
  ), versions AS (
    SELECT schema, name, at, dropped, sum(rows) OVER so_far AS rows, sum(bytes) OVER so_far AS bytes, lead(at) OVER so_far AS until
    FROM steps JOIN owned USING (root) WHERE at < coalesce(dropped, 'infinity') WINDOW so_far AS (PARTITION BY root ORDER BY at))
  SELECT json_agg(versions) FROM versions WHERE dropped IS NULL OR until IS NULL
$$;

CREATE VIEW gp_table_history AS
SELECT schema AS schemaname, name AS tablename, at AS valid_from, coalesce(until, dropped) AS valid_until,
  dropped IS NOT NULL AS is_dropped, rows, bytes
FROM json_to_recordset(pg_damson.request('table_history'))
  AS (schema name, name name, at timestamptz, until timestamptz, dropped timestamptz, rows bigint, bytes bigint);
GRANT SELECT ON gp_table_history TO PUBLIC;
