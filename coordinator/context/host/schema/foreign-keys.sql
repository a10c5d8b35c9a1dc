-- Format 1 recorded foreign keys and did not enforce them, so its rows may break them.
DO $$
DECLARE
  key record;
BEGIN
  FOR key IN
    SELECT conrelid::regclass, conname FROM pg_constraint JOIN pg_damson.tables ON relation = conrelid
    JOIN pg_class c ON c.oid = relation WHERE contype = 'f' AND conenforced AND conparentid = 0 AND relpersistence <> 't'
  LOOP
    EXECUTE format('ALTER TABLE %s ALTER CONSTRAINT %I NOT ENFORCED', key.conrelid, key.conname);
  END LOOP;
END $$;

-- The keys as declared, without the copies that the host makes for partitions.
CREATE VIEW pg_damson.foreign_keys AS
SELECT oid, conrelid AS child, confrelid AS parent, json_build_object(
  'oid', oid::bigint, 'name', conname, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = connamespace),
  'child', conrelid::bigint, 'parent', confrelid::bigint, 'isValidated', convalidated,
  'childMembers', pg_damson.family(conrelid)::bigint[], 'parentMembers', pg_damson.family(confrelid)::bigint[],
  'childColumns', pg_damson.column_names(conrelid, conkey), 'parentColumns', pg_damson.column_names(confrelid, confkey),
  'resetColumns', pg_damson.column_names(conrelid, coalesce(confdelsetcols, conkey)), 'matchesFull', confmatchtype = 'f',
  'onDelete', confdeltype, 'onUpdate', confupdtype, 'isDeferrable', condeferrable, 'isDeferred', condeferred,
  'childOwner', (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = conrelid),
  'operators', ARRAY(
    SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
    FROM unnest(conpfeqop) WITH ORDINALITY k (oid, place) JOIN pg_operator USING (oid) ORDER BY place)) AS definition
FROM pg_constraint WHERE contype = 'f' AND conenforced AND conparentid = 0;

-- Those that a write to the table or its partitions can break.
CREATE FUNCTION pg_damson.foreign_keys_of(root oid) RETURNS SETOF json LANGUAGE plpgsql STABLE AS $$
DECLARE
  kin oid[] := pg_damson.family(root) || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(root));
BEGIN
  RETURN QUERY SELECT definition FROM pg_damson.foreign_keys WHERE child = ANY (kin) OR parent = ANY (kin) ORDER BY oid;
END $$;

CREATE FUNCTION pg_damson.lock_relations(relations oid[], mode text) RETURNS pg_snapshot LANGUAGE plpgsql AS $$
DECLARE
  relation regclass;
BEGIN
  FOREACH relation IN ARRAY relations LOOP EXECUTE format('LOCK TABLE %s IN %s MODE', relation, mode); END LOOP;
  RETURN CASE WHEN pg_damson.keeps_snapshot() THEN pg_current_snapshot() END;
END $$;
