-- A version of each leaf's stripes, by which the coordinator keeps what it has read of them. It works as the catalog's
-- does: each transaction that changes a leaf puts its row here in place of those that it sees.
CREATE TABLE pg_damson.stripe_changes (
  relation oid,
  changed_by xid8 DEFAULT pg_current_xact_id(),
  -- Not from random(), which follows the user's seed.
  token bigint NOT NULL DEFAULT uuid_hash_extended(gen_random_uuid(), 0),
  PRIMARY KEY (relation, changed_by));
ALTER TABLE pg_damson.stripe_changes ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION pg_damson.note_stripe_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  leaf oid;
BEGIN
  IF TG_TABLE_NAME = 'stripes' THEN
    leaf := coalesce(NEW.relation, OLD.relation);
  ELSE
    leaf := (SELECT relation FROM pg_damson.stripes WHERE id = coalesce(NEW.stripe, OLD.stripe));
  END IF;
  -- A delete set that goes with its stripe has no leaf any more.
  INSERT INTO pg_damson.stripe_changes SELECT leaf WHERE leaf IS NOT NULL ON CONFLICT DO NOTHING;
  -- At a stricter level, another transaction's deletion would fail this one.
  IF FOUND AND current_setting('transaction_isolation') = 'read committed' THEN
    DELETE FROM pg_damson.stripe_changes WHERE relation = leaf AND changed_by = ANY (ARRAY(
      SELECT changed_by FROM pg_damson.stripe_changes WHERE relation = leaf AND changed_by <> pg_current_xact_id()
      FOR UPDATE SKIP LOCKED));
  END IF;
  RETURN coalesce(NEW, OLD);
END $$;
REVOKE ALL ON FUNCTION pg_damson.note_stripe_change FROM PUBLIC;

CREATE TRIGGER note_change BEFORE INSERT OR UPDATE OR DELETE ON pg_damson.stripes
FOR EACH ROW EXECUTE FUNCTION pg_damson.note_stripe_change();
CREATE TRIGGER note_change BEFORE INSERT OR UPDATE OR DELETE ON pg_damson.delete_sets
FOR EACH ROW EXECUTE FUNCTION pg_damson.note_stripe_change();
UPDATE pg_trigger SET tgenabled = 'A', tgisinternal = true FROM pg_class c
WHERE tgname = 'note_change' AND c.oid = tgrelid AND relnamespace = 'pg_damson'::regnamespace;

-- NULL where the transaction's view is its own. The catalog's version covers how the leaves' columns map to their root's.
CREATE FUNCTION pg_damson.stripes_version(leaves oid[]) RETURNS text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  definitions text := pg_damson.catalog_version();
BEGIN
  IF definitions IS NULL THEN RETURN NULL; END IF;
  RETURN (
    SELECT concat(definitions, bit_xor(token)) FROM pg_damson.stripe_changes WHERE relation = ANY (leaves)
    HAVING bool_or(changed_by = pg_current_xact_id_if_assigned()) IS NOT TRUE);
END $$;

DROP FUNCTION IF EXISTS pg_damson.read_table(oid, oid[], bigint[]);
