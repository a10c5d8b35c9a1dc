-- Event triggers, so that no way of making, altering or dropping a table goes round the manifest.

-- Refuses what the host accepts but would not happen on the segments.
CREATE FUNCTION pg_damson.check_definitions(relations oid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  feature text;
BEGIN
  SELECT found.feature INTO feature FROM (
    SELECT CASE WHEN NOT relispartition THEN 'table inheritance' ELSE 'a partition that is kept in the host' END
    FROM pg_inherits JOIN pg_class ON oid = inhrelid
    WHERE inhrelid = ANY (relations) AND CASE (
        SELECT count(*) FROM pg_damson.tables WHERE relation IN (inhrelid, inhparent)) + (
        SELECT count(*) FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver
        JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw WHERE ftrelid IN (inhrelid, inhparent) AND fdwhandler = 0)
      WHEN 0 THEN false WHEN 1 THEN true ELSE NOT relispartition END
    UNION ALL
    SELECT CASE
      WHEN indisexclusion THEN 'an exclusion constraint on a distributed table'
      WHEN EXISTS (
        SELECT FROM unnest(indkey::int2[], indclass::oid[], indcollation::oid[]) k (attnum, class, collid)
        JOIN pg_opclass c ON c.oid = class
        WHERE attnum = 0 AND (NOT opcdefault AND opcname !~ '^(text|varchar)(_pattern)?_ops$'
          OR EXISTS (SELECT FROM pg_collation WHERE oid = collid AND NOT collisdeterministic)))
        THEN 'a unique index that compares an expression otherwise than its type does'
      WHEN EXISTS (SELECT FROM pg_constraint WHERE conrelid = indrelid AND conindid = indexrelid AND contype <> 'f' AND condeferred)
        THEN 'a unique key that is INITIALLY DEFERRED'
      WHEN EXISTS (
        SELECT FROM unnest(indkey::int2[], indcollation::oid[]) k (attnum, collid)
        JOIN pg_collation c ON c.oid = collid JOIN pg_attribute a ON attrelid = indrelid AND a.attnum = k.attnum
        JOIN pg_collation own ON own.oid = attcollation
        WHERE c.oid <> own.oid AND NOT (c.collisdeterministic AND own.collisdeterministic))
        THEN 'a unique index whose collation compares otherwise than its column''s'
      WHEN EXISTS (
        SELECT FROM unnest(indkey::int2[], indclass::oid[]) k (attnum, class)
        JOIN pg_opclass c ON c.oid = class JOIN pg_attribute a ON attrelid = indrelid AND a.attnum = k.attnum,
          coalesce(nullif(pg_basetype(atttypid), 'varchar'::regtype)::oid, 'text'::regtype::oid) own (type)
        WHERE NOT opcdefault AND opcname !~ '^(text|varchar|bpchar)(_pattern)?_ops$' OR opcintype <> own.type AND EXISTS (
          SELECT FROM pg_opclass WHERE opcintype = own.type AND opcmethod = c.opcmethod AND opcdefault))
        THEN 'a unique index whose operator class compares otherwise than its column''s type' END
    FROM pg_index JOIN pg_damson.tables ON relation = indrelid
    WHERE indrelid = ANY (relations) AND (indisunique OR indisexclusion)
    UNION ALL
    SELECT 'a partition key with its own collation or operator class'
    FROM pg_partitioned_table, unnest(partattrs::int2[], partclass::oid[], partcollation::oid[]) k (attnum, class, collid)
    WHERE partrelid = ANY (relations) AND (
      partstrat <> 'h' AND NOT (SELECT opcdefault OR opcname = 'varchar_ops' FROM pg_opclass WHERE oid = class) OR
      collid <> (SELECT attcollation FROM pg_attribute a WHERE attrelid = partrelid AND a.attnum = k.attnum))
  ) found (feature) WHERE found.feature IS NOT NULL LIMIT 1;
  IF FOUND THEN RAISE feature_not_supported USING MESSAGE = feature || ' is not supported'; END IF;
END $$;

-- The columns of distributed tables that have the type, or one built from it.
CREATE FUNCTION pg_damson.columns_using(type oid) RETURNS TABLE (relation oid, attnum int) LANGUAGE sql STABLE AS $$
  WITH RECURSIVE users (classid, objid, objsubid) AS (
    SELECT 'pg_type'::regclass::oid, type, 0
    UNION
    SELECT found.* FROM users, LATERAL (
      SELECT classid, objid, objsubid FROM pg_depend
      WHERE refclassid = users.classid AND refobjid = users.objid AND refclassid = 'pg_type'::regclass
        AND (classid = 'pg_type'::regclass OR classid = 'pg_class'::regclass AND objsubid > 0)
      UNION ALL
      SELECT 'pg_type'::regclass, reltype, 0 FROM pg_class WHERE users.classid = 'pg_class'::regclass AND oid = users.objid
    ) found
  ) SELECT objid, objsubid FROM users JOIN pg_damson.tables t ON t.relation = objid WHERE classid = 'pg_class'::regclass
$$;

-- Waits for the writers that may be storing the type as it was, and fails those whose snapshots would go on doing so.
CREATE FUNCTION pg_damson.seal_type(type oid) RETURNS void LANGUAGE sql AS $$
  SELECT pg_damson.seal_table(relation) FROM (SELECT DISTINCT relation FROM pg_damson.columns_using(type) ORDER BY 1) users
$$;

CREATE FUNCTION pg_damson.tables_storing(type oid) RETURNS SETOF oid LANGUAGE sql AS $$
  SELECT pg_damson.seal_type(type);
  SELECT relation FROM pg_damson.columns_using(type) c WHERE pg_damson.holds_values(ARRAY[c.relation]);
$$;

-- A stored row of a table, view or composite type is text, which lists the fields that the type had then.
CREATE FUNCTION pg_damson.require_unstored_rows(target oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  holder regclass := (SELECT stored FROM pg_class, pg_damson.tables_storing(reltype) stored WHERE oid = target LIMIT 1);
BEGIN
  IF holder IS NULL THEN RETURN; END IF;
  RAISE feature_not_supported USING
    MESSAGE = format('changing the columns of %s, whose rows a column of table %s holds, is not supported',
                     target::regclass, holder),
    HINT = 'Convert that column to jsonb first.';
END $$;

-- For an ALTER inside a function, which the coordinator never sees and so cannot apply to rows.
CREATE FUNCTION pg_damson.require_empty(root oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  members oid[] := pg_damson.family(root);
BEGIN
  PERFORM pg_damson.seal(members);
  IF pg_damson.holds_values(members) THEN PERFORM pg_damson.refuse('altering', root); END IF;
  PERFORM pg_damson.require_unstored_rows(unnest(members));
  PERFORM pg_damson.place_like(root, root);
END $$;

CREATE FUNCTION pg_damson.after_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  callers text;
  is_nested boolean;
  command record;
  target oid;
BEGIN
  GET DIAGNOSTICS callers = PG_CONTEXT;
  is_nested := pg_damson.without_gateway(callers) LIKE E'%\n%';
  FOR command IN
    SELECT * FROM pg_event_trigger_ddl_commands() WHERE NOT in_extension AND schema_name IS DISTINCT FROM 'pg_damson'
  LOOP
    IF command.classid = 'pg_trigger'::regclass THEN
      IF EXISTS (SELECT FROM pg_trigger JOIN pg_damson.tables ON relation = tgrelid
                 WHERE oid = command.objid AND tgfoid <> 'pg_damson.guard_write'::regproc) THEN
        RAISE feature_not_supported USING MESSAGE = 'a trigger on a distributed table is not supported';
      END IF;
    ELSIF command.classid = 'pg_rewrite'::regclass THEN
      IF EXISTS (SELECT FROM pg_rewrite JOIN pg_damson.tables ON relation = ev_class WHERE oid = command.objid AND ev_type <> '1') THEN
        RAISE feature_not_supported USING MESSAGE = 'a rule on a distributed table is not supported';
      END IF;
    ELSIF command.command_tag IN ('ALTER TYPE', 'ALTER DOMAIN') THEN
      target := coalesce((SELECT reltype FROM pg_class WHERE oid = command.objid AND command.classid = tableoid), command.objid);
      PERFORM pg_damson.refuse('altering a type of', stored) FROM pg_damson.tables_storing(target) stored WHERE is_nested;
    ELSIF command.classid = 'pg_class'::regclass THEN
      target := coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = command.objid), command.objid);
      IF command.command_tag IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'CREATE MATERIALIZED VIEW',
                                 'CREATE FOREIGN TABLE') THEN
        IF command.command_tag <> 'CREATE FOREIGN TABLE' THEN PERFORM pg_damson.register(target); END IF;
        IF is_nested THEN
          PERFORM pg_damson.require_empty(partdefid) FROM pg_inherits JOIN pg_partitioned_table ON partrelid = inhparent
          WHERE inhrelid = target AND partdefid <> 0;
        END IF;
      ELSIF is_nested AND EXISTS (SELECT FROM pg_damson.tables WHERE relation = target) THEN
        IF command.command_tag = 'REFRESH MATERIALIZED VIEW' THEN
          PERFORM pg_damson.refuse('refreshing', target);
        ELSIF command.command_tag <> 'CREATE INDEX' OR (SELECT indisunique FROM pg_index WHERE indexrelid = command.objid) THEN
          PERFORM pg_damson.require_empty(target);
        END IF;
      END IF;
      PERFORM pg_damson.check_definitions(pg_damson.family(target));
      PERFORM pg_damson.publish_distribution(CASE WHEN command.objsubid > 0 THEN pg_damson.family(target) ELSE ARRAY[target] END);
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION pg_damson.after_drop() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
  dropped record;
BEGIN
  PERFORM pg_damson.require_unstored_rows(objid) FROM pg_event_trigger_dropped_objects()
  WHERE classid = 'pg_class'::regclass AND objsubid > 0;
  FOR dropped IN
    SELECT objid, objsubid, objsubid = ANY (key) AS was_key FROM pg_event_trigger_dropped_objects()
    JOIN pg_damson.tables ON relation = objid WHERE classid = 'pg_class'::regclass ORDER BY objsubid DESC
  LOOP
    IF dropped.objsubid = 0 THEN
      DELETE FROM pg_damson.tables WHERE relation = dropped.objid;
      CONTINUE;
    END IF;
    UPDATE pg_damson.tables SET sort_order = array_remove(sort_order, dropped.objsubid::int2) WHERE relation = dropped.objid;
    IF dropped.was_key THEN
      UPDATE pg_damson.tables SET policy = 'random', key = '{}', declared = false, layout = DEFAULT WHERE relation = dropped.objid;
      PERFORM pg_damson.publish_distribution(ARRAY[dropped.objid]);
      IF (SELECT NOT relispartition FROM pg_class WHERE oid = dropped.objid) THEN
        RAISE NOTICE 'table % lost a column of its distribution key, and is now distributed randomly', dropped.objid::regclass;
      END IF;
    END IF;
  END LOOP;
END $$;

CREATE EVENT TRIGGER pg_damson_after_ddl ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'CREATE MATERIALIZED VIEW', 'CREATE FOREIGN TABLE',
             'CREATE SCHEMA', 'CREATE INDEX', 'CREATE TRIGGER', 'CREATE RULE', 'ALTER TABLE', 'ALTER FOREIGN TABLE',
             'ALTER MATERIALIZED VIEW', 'REFRESH MATERIALIZED VIEW', 'ALTER TYPE', 'ALTER DOMAIN')
EXECUTE FUNCTION pg_damson.after_ddl();
CREATE EVENT TRIGGER pg_damson_after_drop ON sql_drop EXECUTE FUNCTION pg_damson.after_drop();
ALTER EVENT TRIGGER pg_damson_after_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER pg_damson_after_drop ENABLE ALWAYS;

-- pg_dump leaves out the members of a built-in extension.
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_after_ddl;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_after_drop;
