-- SERIALIZABLE. The host finds the dangerous orders of reads and writes, and these tell it which tables each one concerns.
-- A reader that comes second meets the writer's own tuples in the manifest. A writer that comes second updates the one
-- tuple here that every reader of the table has read.

-- Two tuples to a page, since the host would take a lock on three for one on their whole page.
CREATE TABLE pg_damson.serial_reads (
  relation oid PRIMARY KEY REFERENCES pg_damson.tables ON DELETE CASCADE,
  padding char(300) NOT NULL DEFAULT ''
) WITH (fillfactor = 10);
ALTER TABLE pg_damson.serial_reads ALTER padding SET STORAGE plain, ENABLE ROW LEVEL SECURITY;
INSERT INTO pg_damson.serial_reads SELECT relation FROM pg_damson.tables;
UPDATE pg_trigger SET tgenabled = 'A' WHERE tgrelid IN ('pg_damson.tables'::regclass, 'pg_damson.serial_reads'::regclass);

-- A reader also locks the index pages that it visits, and in the manifest those are shared by all tables. The host does
-- not do that for an index whose oid is a built-in one, so these get oids from the range that it leaves to its forks.
-- It runs after the transaction that made them, which keeps them open.
CREATE FUNCTION pg_damson.renumber_indexes() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  old oid;
  new oid := (SELECT coalesce(max(oid), 9700) FROM pg_class WHERE oid BETWEEN 9700 AND 9799);
BEGIN
  FOR old IN
    SELECT indexrelid FROM pg_index JOIN pg_class ON oid = indrelid
    WHERE indexrelid >= 16384 AND relnamespace = 'pg_damson'::regnamespace
      AND relname IN ('tables', 'stripes', 'delete_sets', 'buffer', 'row_marks', 'serial_reads') ORDER BY 1
  LOOP
    new := new::int + 1;
    UPDATE pg_class SET oid = new WHERE oid = old;
    -- So that this backend reads the table's list of indexes again.
    UPDATE pg_class SET relhasindex = true WHERE oid = (SELECT indrelid FROM pg_index WHERE indexrelid = old);
    UPDATE pg_attribute SET attrelid = new WHERE attrelid = old;
    UPDATE pg_index SET indexrelid = new WHERE indexrelid = old;
    UPDATE pg_constraint SET conindid = new WHERE conindid = old;
    UPDATE pg_trigger SET tgconstrindid = new WHERE tgconstrindid = old;
    UPDATE pg_depend SET objid = new WHERE classid = 'pg_class'::regclass AND objid = old;
    UPDATE pg_depend SET refobjid = new WHERE refclassid = 'pg_class'::regclass AND refobjid = old;
  END LOOP;
END $$;
REVOKE ALL ON FUNCTION pg_damson.renumber_indexes FROM PUBLIC;

CREATE FUNCTION pg_damson.root_of(member oid) RETURNS oid LANGUAGE sql STABLE
RETURN coalesce(pg_partition_root(member)::oid, member);

-- Comes before the read. A large delete may be from stripes that the snapshot lacks, but the leaf's mark shows it.
CREATE FUNCTION pg_damson.note_serial_read(member oid, leaves oid[]) RETURNS void LANGUAGE plpgsql STABLE
SET enable_seqscan = off AS $$
BEGIN
  PERFORM FROM pg_damson.serial_reads WHERE relation = pg_damson.root_of(member);
  PERFORM FROM pg_damson.row_marks WHERE relation = ANY (leaves) AND id = 0;
END $$;

-- Comes after the write. The update is undone, so that writers do not wait for each other, but the host remembers it.
-- An UPDATE statement would count as a read too.
CREATE FUNCTION pg_damson.note_serial_write(member oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('transaction_isolation') <> 'serializable' THEN RETURN; END IF;
  BEGIN
    INSERT INTO pg_damson.serial_reads VALUES (pg_damson.root_of(member)) ON CONFLICT (relation) DO UPDATE SET padding = '';
    RAISE SQLSTATE 'DQ001';
  EXCEPTION WHEN SQLSTATE 'DQ001' THEN
  END;
END $$;
