-- Lets the sweeper look only at the files that may have died since its last round.

-- Files that have left one of the manifest's tables. Another row, of any database, may still name them.
CREATE TABLE pg_damson.released_files (file text NOT NULL);
ALTER TABLE pg_damson.released_files ENABLE ROW LEVEL SECURITY;

CREATE INDEX ON pg_damson.stripes (file);
CREATE INDEX ON pg_damson.stripes (id) WHERE only_in IS NOT NULL;
CREATE INDEX ON pg_damson.delete_sets (file);
CREATE INDEX ON pg_damson.past_stripes ((entry ->> 'file'));
CREATE INDEX ON pg_damson.past_delete_sets (file);

CREATE FUNCTION pg_damson.note_released() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_TABLE_NAME = 'past_stripes' THEN
    INSERT INTO pg_damson.released_files VALUES (OLD.entry ->> 'file');
  ELSE
    INSERT INTO pg_damson.released_files VALUES (OLD.file);
  END IF;
  RETURN OLD;
END $$;
REVOKE ALL ON FUNCTION pg_damson.note_released FROM PUBLIC;

CREATE TRIGGER release BEFORE DELETE ON pg_damson.stripes FOR EACH ROW EXECUTE FUNCTION pg_damson.note_released();
CREATE TRIGGER release BEFORE DELETE ON pg_damson.delete_sets FOR EACH ROW EXECUTE FUNCTION pg_damson.note_released();
CREATE TRIGGER release BEFORE DELETE ON pg_damson.past_stripes FOR EACH ROW EXECUTE FUNCTION pg_damson.note_released();
CREATE TRIGGER release BEFORE DELETE ON pg_damson.past_delete_sets FOR EACH ROW EXECUTE FUNCTION pg_damson.note_released();
UPDATE pg_trigger SET tgenabled = 'A', tgisinternal = true FROM pg_class c
WHERE tgname = 'release' AND c.oid = tgrelid AND relnamespace = 'pg_damson'::regnamespace;

CREATE FUNCTION pg_damson.take_released_files() RETURNS SETOF text LANGUAGE sql AS $$
  SELECT pg_damson.forget_temporary_rows();
  DELETE FROM pg_damson.stripe_changes c WHERE NOT EXISTS (SELECT FROM pg_damson.tables WHERE relation = c.relation);
  DELETE FROM pg_damson.released_files RETURNING file;
$$;

-- One snapshot sees a file that is on its way into history, or back.
CREATE FUNCTION pg_damson.named_among(files text[]) RETURNS SETOF text LANGUAGE sql STABLE SET jit = off AS $$
  SELECT file FROM pg_damson.stripes WHERE file = ANY (files)
  UNION ALL SELECT file FROM pg_damson.delete_sets WHERE file = ANY (files)
  UNION ALL SELECT entry ->> 'file' FROM pg_damson.past_stripes WHERE entry ->> 'file' = ANY (files)
  UNION ALL SELECT file FROM pg_damson.past_delete_sets WHERE file = ANY (files)
$$;
