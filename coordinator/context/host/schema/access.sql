-- What a statement asks of the manifest. In PL/pgSQL, so that a session plans each query once.

CREATE FUNCTION pg_damson.placement(t pg_damson.tables) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('policy', t.policy, 'key', t.key, 'segments', t.segments, 'fingerprint', t.fingerprint)
$$;

-- Keeps the tables' placements as they are, and gives them.
CREATE FUNCTION pg_damson.keep_placements(relations oid[]) RETURNS json LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
  RETURN (SELECT coalesce(json_object_agg(relation, placement), '{}') FROM (
    SELECT relation, pg_damson.placement(t) FROM pg_damson.tables t WHERE relation = ANY (relations)
    ORDER BY relation FOR KEY SHARE) kept);
END $$;

-- A set of one, so that the planner inlines it.
CREATE FUNCTION pg_damson.stripe_entry(s pg_damson.stripes) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'id', s.id, 'segment', s.segment, 'file', s.file, 'bytes', s.bytes, 'checksum', s.checksum, 'copies', s.copies,
    'rows', s.rows, 'columns', s.columns, 'ranges', s.ranges, 'isRetired', s.retired_by IS NOT NULL,
    'deleteSets', ARRAY(
      SELECT json_build_object('file', d.file, 'bytes', d.bytes, 'checksum', d.checksum, 'rows', d.rows)
      FROM pg_damson.delete_sets d WHERE d.stripe = s.id))
$$;

-- Being STABLE, all calls within one statement share its snapshot. It leaves out the stripes if `known` is their version.
CREATE FUNCTION pg_damson.read_table(root oid, leaves oid[], keys bigint[], known text) RETURNS json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off AS $$
DECLARE
  found_version text := pg_damson.stripes_version(leaves);
BEGIN
  IF current_setting('transaction_isolation') = 'serializable' THEN PERFORM pg_damson.note_serial_read(root, leaves); END IF;
  RETURN json_build_object(
    'version', found_version,
    'placement', (SELECT pg_damson.placement(t) FROM pg_damson.tables t WHERE relation = root),
    'leaves', ARRAY(
      SELECT json_build_object(
        'relation', relation::bigint,
        'attnums', CASE WHEN relation <> root THEN pg_damson.column_map(root, relation) END,
        'stripes', coalesce(json_agg(part ORDER BY id) FILTER (WHERE id IS NOT NULL), '[]'),
        'buffered', coalesce(json_agg(part) FILTER (WHERE id IS NULL), '[]'))
      FROM (
        SELECT relation, id, part FROM pg_damson.live_stripes(leaves) s, pg_damson.stripe_entry(s) part
        WHERE (found_version = known) IS NOT TRUE
        UNION ALL
        SELECT relation, NULL, entry FROM pg_damson.buffered_rows(leaves, keys, -9223372036854775807, 9223372036854775807)
      ) parts GROUP BY relation ORDER BY relation));
END $$;

-- `written` holds the attnums of `root` that the files have. Gives each new stripe, and whether its leaf has unique keys.
CREATE FUNCTION pg_damson.add_stripes(root oid, written int2[], files json, is_merge boolean)
RETURNS TABLE (stripe bigint, leaf oid, name text, keyed boolean) LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  file record;
  owner pg_damson.tables;
  numbers int2[];
BEGIN
  FOR file IN SELECT * FROM json_populate_recordset(NULL::pg_damson.stripes, files) ORDER BY relation LOOP
    IF file.relation IS DISTINCT FROM leaf THEN
      leaf := file.relation;
      keyed := EXISTS (SELECT FROM pg_index WHERE indrelid = leaf AND indisunique);
      SELECT * INTO owner FROM pg_damson.tables WHERE relation = leaf FOR KEY SHARE;
      IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent DROP';
      END IF;
      numbers := ARRAY(
        SELECT CASE WHEN number = ANY (written) THEN number END FROM unnest(pg_damson.column_map(leaf, root)) number);
    END IF;
    name := file.file;
    INSERT INTO pg_damson.stripes (relation, layout, segment, file, bytes, checksum, copies, rows, columns, ranges,
                                   only_in, merged_by)
    VALUES (leaf, owner.layout, file.segment, name, file.bytes, file.checksum, file.copies, file.rows, numbers,
            file.ranges, CASE WHEN owner.empties_on_commit THEN pg_current_xact_id() END,
            CASE WHEN is_merge THEN pg_current_xact_id() END)
    RETURNING id INTO stripe;
    RETURN NEXT;
  END LOOP;
  PERFORM pg_damson.note_serial_write(root);
END $$;

CREATE FUNCTION pg_damson.add_delete_sets(files json) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  INSERT INTO pg_damson.delete_sets (stripe, file, bytes, checksum, copies, rows)
  SELECT stripe, file, bytes, checksum, copies, rows FROM json_populate_recordset(NULL::pg_damson.delete_sets, files);
  PERFORM pg_damson.note_serial_write(relation) FROM (
    SELECT DISTINCT (SELECT relation FROM pg_damson.stripes WHERE id = stripe)
    FROM json_populate_recordset(NULL::pg_damson.delete_sets, files)) leaves;
END $$;

-- Copies the value that the host keeps for rows older than a new column, since the host forgets it at the shadow's next
-- rewrite. Gives the columns that have no such value and are not simply NULL.
CREATE FUNCTION pg_damson.record_missing_values(root oid, added name[]) RETURNS SETOF name LANGUAGE plpgsql AS $$
DECLARE
  members oid[] := pg_damson.family(root);
  new_column record;
  value text;
BEGIN
  FOR new_column IN
    SELECT attname, typdelim = ',' AND typname !~ '^_?reg' AS is_plain,
           atthasdef OR attidentity <> '' OR typtype = 'd' AS may_have_value
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = root AND attname = ANY (added) ORDER BY attnum
  LOOP
    SELECT (attmissingval::text::text[])[1] INTO value FROM pg_attribute
    WHERE attrelid = ANY (members) AND attname = new_column.attname AND atthasmissing AND new_column.is_plain LIMIT 1;
    IF FOUND THEN
      UPDATE pg_damson.tables SET missing_values = missing_values || jsonb_build_object(attnum, value)
      FROM pg_attribute WHERE relation = ANY (members) AND attrelid = relation AND attname = new_column.attname;
    ELSIF new_column.may_have_value THEN
      RETURN NEXT new_column.attname;
    END IF;
  END LOOP;
END $$;
