-- History is the manifest's removed rows, kept by triggers, so that no writer, flush, merge or resize can go round it. A
-- table as of a moment is its manifest as it was committed then.

ALTER TABLE pg_damson.tables ADD history_retention interval CHECK (history_retention >= '0');
ALTER TABLE pg_damson.stripes ADD added_by xid8 NOT NULL DEFAULT pg_current_xact_id();
ALTER TABLE pg_damson.delete_sets ADD added_by xid8 NOT NULL DEFAULT pg_current_xact_id();
ALTER TABLE pg_damson.buffer ADD added_by xid8 NOT NULL DEFAULT pg_current_xact_id();

-- The host forgets commit times when it freezes rows, so those that the manifest names are copied here.
CREATE TABLE pg_damson.commits (id xid8 PRIMARY KEY, at timestamptz NOT NULL);

-- A row for each table, which outlives it while it can be brought back.
CREATE TABLE pg_damson.histories (
  relation oid PRIMARY KEY,
  created_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
  -- The last change that older files cannot be read across: of a column's type, or of the set of partitions.
  cut_by xid8,
  -- The last change of its placement.
  moved_by xid8,
  -- Moments before this are no longer kept.
  expired timestamptz NOT NULL DEFAULT '-infinity',
  -- Its rows have the ids of another table's, so the two must not meet under one parent.
  is_clone boolean NOT NULL DEFAULT false,
  -- These three are as last seen.
  is_kept boolean,
  parent oid,
  types jsonb);

-- Each transaction that removed some of a leaf's manifest rows. History expires by these.
CREATE TABLE pg_damson.removals (relation oid, removed_by xid8, buffer_bytes bigint NOT NULL, PRIMARY KEY (relation, removed_by));

-- `segment` says where the files are now, which a resize may change.
CREATE TABLE pg_damson.past_stripes (
  relation oid NOT NULL, removed_by xid8 NOT NULL, id bigint PRIMARY KEY, segment int NOT NULL, entry jsonb NOT NULL);
CREATE TABLE pg_damson.past_delete_sets (relation oid NOT NULL, removed_by xid8 NOT NULL, LIKE pg_damson.delete_sets);
CREATE TABLE pg_damson.past_buffer (removed_by xid8 NOT NULL, added_at timestamptz NOT NULL, LIKE pg_damson.buffer);
CREATE INDEX ON pg_damson.past_stripes (relation, removed_by);
CREATE INDEX ON pg_damson.past_delete_sets (relation, removed_by);
CREATE INDEX ON pg_damson.past_buffer (relation, removed_by);

-- `definitions` is what pg_damson.define_tables gave.
CREATE TABLE pg_damson.dropped_tables (
  relation oid PRIMARY KEY, members oid[] NOT NULL, dropped_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
  schema name NOT NULL, name name NOT NULL, owner oid NOT NULL, retention interval, definitions json NOT NULL,
  -- The schema's owner and privileges, if it went too.
  dropped_schema json);

ALTER TABLE pg_damson.past_stripes ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.past_delete_sets ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.past_buffer ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.dropped_tables ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.histories ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.removals ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.commits ENABLE ROW LEVEL SECURITY;

-- The session's own transaction commits at infinity, which therefore is the moment that stands for now.
CREATE FUNCTION pg_damson.committed_at(transaction xid8) RETURNS timestamptz LANGUAGE plpgsql STABLE STRICT
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN coalesce((SELECT at FROM pg_damson.commits WHERE id = transaction), CASE pg_xact_status(transaction)
    WHEN 'committed' THEN pg_xact_commit_timestamp(transaction::xid) WHEN 'in progress' THEN 'infinity' END, '-infinity');
END $$;

CREATE FUNCTION pg_damson.note_removal(leaf oid, bytes bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO pg_damson.removals AS r SELECT leaf, pg_current_xact_id(), bytes FROM pg_damson.histories
  WHERE relation = leaf AND is_kept
  ON CONFLICT (relation, removed_by) DO UPDATE SET buffer_bytes = r.buffer_bytes + bytes;
  RETURN FOUND;
END $$;

-- What a transaction both adds and removes was never seen.
CREATE FUNCTION pg_damson.keep_removed() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own xid8 := pg_current_xact_id();
  leaf oid;
BEGIN
  IF TG_TABLE_NAME = 'buffer' THEN
    WITH kept AS MATERIALIZED (
      SELECT relation, pg_damson.note_removal(relation, sum(120 + coalesce(octet_length(cells), 0))) AS is_kept
      FROM gone WHERE added_by <> own GROUP BY relation)
    INSERT INTO pg_damson.past_buffer SELECT own, coalesce(pg_xact_commit_timestamp(added_by::xid), '-infinity'), gone.*
    FROM gone JOIN kept USING (relation) WHERE is_kept AND added_by <> own;
  ELSIF OLD.added_by = own THEN
  ELSIF TG_TABLE_NAME = 'stripes' THEN
    IF pg_damson.note_removal(OLD.relation, 0) THEN
      INSERT INTO pg_damson.past_stripes VALUES (OLD.relation, own, OLD.id, coalesce(OLD.segment, 0), to_jsonb(OLD));
    END IF;
  ELSE
    leaf := (SELECT relation FROM pg_damson.stripes WHERE id = OLD.stripe
             UNION SELECT relation FROM pg_damson.past_stripes WHERE id = OLD.stripe);
    IF pg_damson.note_removal(leaf, 0) THEN INSERT INTO pg_damson.past_delete_sets SELECT leaf, own, OLD.*; END IF;
  END IF;
  RETURN OLD;
END $$;

-- What stored values rely on inside a type: each label of an enum, and the fields of a row. They keep their meaning for
-- as long as none of these goes.
CREATE FUNCTION pg_damson.type_parts(type oid) RETURNS SETOF text LANGUAGE sql STABLE AS $$
  WITH RECURSIVE inside (oid) AS (
    SELECT type WHERE type >= 16384
    UNION SELECT unnest(ARRAY[typbasetype, typelem]
      || ARRAY(SELECT rngsubtype FROM pg_range WHERE oid IN (rngtypid, rngmultitypid))
      || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))
    FROM inside JOIN pg_type USING (oid))
  SELECT e.oid || ' ' || enumlabel FROM inside JOIN pg_enum e ON enumtypid = inside.oid
  UNION ALL
  SELECT oid || ' ' || ARRAY(
    SELECT atttypid || '/' || atttypmod FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 ORDER BY attnum)::text
  FROM inside JOIN pg_type USING (oid) WHERE typtype = 'c'
$$;

-- Such rows may belong to a new partition, and a read of the past would look for them there.
CREATE FUNCTION pg_damson.default_may_have_lost_rows(parent oid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM pg_partitioned_table, unnest(pg_damson.family(partdefid)) leaf WHERE partrelid = parent AND (
      EXISTS (SELECT FROM pg_damson.removals WHERE relation = leaf) OR EXISTS (SELECT FROM pg_damson.buffer WHERE relation = leaf)
      OR EXISTS (SELECT FROM pg_damson.stripes JOIN pg_damson.delete_sets ON stripe = id WHERE relation = leaf)))
$$;

-- Notes what has changed in the tables' definitions. A wider varchar holds the same values in the same way.
CREATE FUNCTION pg_damson.review_histories(relations oid[]) RETURNS void LANGUAGE sql AS $$
  WITH seen AS (
    SELECT h AS old, relpersistence = 'p' AS is_kept, (SELECT inhparent FROM pg_inherits WHERE inhrelid = relation) AS parent,
      (SELECT coalesce(jsonb_object_agg(attnum, CASE WHEN atttypid IN (25, 1043) THEN 'text' ELSE atttypid || '/' || atttypmod END
         || CASE WHEN atttypid >= 16384 THEN ARRAY(SELECT pg_damson.type_parts(atttypid)) END), '{}')
       FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped) AS types
    FROM pg_damson.histories h JOIN pg_class ON oid = relation WHERE relation = ANY (relations)
  ), cut AS (
    SELECT (old).relation FROM seen
    WHERE is_kept <> (old).is_kept OR EXISTS (SELECT FROM jsonb_each(types) WHERE NOT value @> ((old).types -> key))
    UNION SELECT unnest(ARRAY[parent, (old).parent]) FROM seen
    WHERE parent IS DISTINCT FROM (old).parent AND (old).created_by <> pg_current_xact_id()
    UNION SELECT parent FROM seen WHERE parent IS DISTINCT FROM (old).parent AND pg_damson.default_may_have_lost_rows(parent)
  )
  UPDATE pg_damson.histories h SET is_kept = seen.is_kept, parent = seen.parent, types = seen.types,
    cut_by = CASE WHEN h.relation IN (TABLE cut) THEN pg_current_xact_id() ELSE h.cut_by END
  FROM seen WHERE h.relation = (old).relation
    AND (h.relation IN (TABLE cut) OR (h.is_kept, h.parent, h.types) IS DISTINCT FROM (seen.is_kept, seen.parent, seen.types))
$$;

CREATE FUNCTION pg_damson.follow_table() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'INSERT' THEN
    DELETE FROM pg_damson.histories WHERE relation = NEW.relation;
    INSERT INTO pg_damson.histories VALUES (NEW.relation);
    PERFORM pg_damson.review_histories(NEW.relation || ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = NEW.relation));
  ELSIF TG_OP = 'DELETE' THEN
    UPDATE pg_damson.histories SET cut_by = pg_current_xact_id()
    WHERE relation = (SELECT parent FROM pg_damson.histories JOIN pg_class ON oid = parent WHERE relation = OLD.relation);
  ELSIF (OLD.policy, OLD.key, OLD.segments, OLD.fingerprint) <> (NEW.policy, NEW.key, NEW.segments, NEW.fingerprint) THEN
    UPDATE pg_damson.histories SET moved_by = pg_current_xact_id() WHERE relation = NEW.relation;
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION pg_damson.follow_alter() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  members oid[] := ARRAY(
    SELECT unnest(pg_damson.family(objid)) FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass);
  altered oid[] := ARRAY(SELECT reltype FROM pg_class WHERE oid = ANY (members) AND reltype <> 0
    UNION SELECT objid FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_type'::regclass);
BEGIN
  PERFORM pg_damson.review_histories(members || ARRAY(SELECT relation FROM pg_damson.histories WHERE parent = ANY (members))
    || ARRAY(SELECT relation FROM unnest(altered) type, pg_damson.columns_using(type)));
END $$;
REVOKE ALL ON FUNCTION pg_damson.keep_removed, pg_damson.follow_table, pg_damson.follow_alter FROM PUBLIC;

CREATE TRIGGER keep BEFORE DELETE ON pg_damson.stripes FOR EACH ROW EXECUTE FUNCTION pg_damson.keep_removed();
CREATE TRIGGER keep BEFORE DELETE ON pg_damson.delete_sets FOR EACH ROW EXECUTE FUNCTION pg_damson.keep_removed();
CREATE TRIGGER keep AFTER DELETE ON pg_damson.buffer REFERENCING OLD TABLE gone EXECUTE FUNCTION pg_damson.keep_removed();
CREATE TRIGGER keep AFTER INSERT OR DELETE OR UPDATE OF policy, key, segments, fingerprint ON pg_damson.tables
FOR EACH ROW EXECUTE FUNCTION pg_damson.follow_table();
UPDATE pg_trigger SET tgenabled = 'A', tgisinternal = true FROM pg_class c
WHERE tgname = 'keep' AND c.oid = tgrelid AND relnamespace = 'pg_damson'::regnamespace;
CREATE EVENT TRIGGER pg_damson_follow_alter ON ddl_command_end WHEN TAG IN ('ALTER TABLE', 'ALTER TYPE')
EXECUTE FUNCTION pg_damson.follow_alter();
ALTER EVENT TRIGGER pg_damson_follow_alter ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_follow_alter;

INSERT INTO pg_damson.histories SELECT relation FROM pg_damson.tables;
SELECT pg_damson.review_histories(ARRAY(SELECT relation FROM pg_damson.tables));
