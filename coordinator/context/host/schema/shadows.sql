-- A distributed table is empty in the host. These guards make the host fail rather than believe that, or fill it.

CREATE FUNCTION pg_damson.refuse(action text, relation oid) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- The client sees 0A000. Raised as that, a handler for OTHERS would swallow it and give a wrong answer.
  RAISE query_canceled USING
    MESSAGE = format('%s distributed table %s from code that runs on the host is not supported', action, relation::regclass),
    HINT = 'Call the function in a statement of its own, or rewrite the call as a join.',
    CONSTRAINT = 'pg_damson_shadow';
END $$;

-- The planner evaluates this for each table that it scans, because it is the expression of a statistics object.
CREATE FUNCTION pg_damson.guard(relation oid) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  callers text;
BEGIN
  GET DIAGNOSTICS callers = PG_CONTEXT;
  -- The coordinator validates foreign keys, so the query with which ALTER TABLE itself does may find nothing.
  IF pg_damson.without_gateway(callers) !~ '^[^\n]*\nSQL statement "SELECT fk\.[^\n]* fk (LEFT OUTER )?JOIN [^\n]* pk ON \( pk\.[^\n]*"$' THEN
    PERFORM pg_damson.refuse('reading', relation);
  END IF;
  RETURN true;
END $$;

CREATE FUNCTION pg_damson.guard_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP <> 'TRUNCATE' THEN PERFORM pg_damson.refuse('writing to', TG_RELID); END IF;
  PERFORM pg_damson.forget_rows(ARRAY[TG_RELID]);
  PERFORM pg_damson.note_operation('pg_class'::regclass, TG_RELID, 'TRUNCATE', '');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION pg_damson.guard_write FROM PUBLIC;

CREATE FUNCTION pg_damson.add_guards(target oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  object oid;
BEGIN
  IF (SELECT relkind <> 'm' FROM pg_class WHERE oid = target) THEN
    EXECUTE format('CREATE TRIGGER pg_damson_guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s
                    EXECUTE FUNCTION pg_damson.guard_write()', target::regclass);
    -- An internal trigger is not listed or dumped, and the table's owner can neither drop nor disable it.
    UPDATE pg_trigger SET tgisinternal = true, tgenabled = 'A'
    WHERE tgrelid = target AND tgname = 'pg_damson_guard' RETURNING oid INTO object;
    UPDATE pg_depend SET deptype = 'i'
    WHERE classid = 'pg_trigger'::regclass AND objid = object AND refclassid = 'pg_class'::regclass;
  END IF;
  -- LIKE ... INCLUDING STATISTICS copies the other table's guard.
  FOR object IN
    SELECT oid FROM pg_statistic_ext WHERE stxrelid = target AND pg_get_expr(stxexprs, target) LIKE 'pg_damson.guard(%'
  LOOP
    EXECUTE 'DROP STATISTICS ' || (pg_identify_object('pg_statistic_ext'::regclass, object, 0)).identity;
  END LOOP;
  EXECUTE format('CREATE STATISTICS pg_damson.guard_%1$s ON (pg_damson.guard(%1$L)) FROM %2$s', target, target::regclass);
END $$;

-- Makes a new table distributed, as its parent is or else by its default key.
CREATE FUNCTION pg_damson.register(target oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  parent oid := (SELECT inhparent FROM pg_inherits WHERE inhrelid = target LIMIT 1);
  attnums int2[];
  cluster json;
BEGIN
  IF getdatabaseencoding() <> 'UTF8' THEN
    RAISE feature_not_supported USING
      MESSAGE = format('a table in a database with the encoding %s is not supported', getdatabaseencoding()),
      HINT = 'Create the database in UTF8. Clients may still use another client_encoding.';
  END IF;
  -- What follows a new table takes its parent, of which it has one at most, for a partitioned table.
  IF parent IS NOT NULL AND (SELECT NOT relispartition FROM pg_class WHERE oid = target) THEN
    RAISE feature_not_supported USING MESSAGE = 'table inheritance is not supported';
  END IF;
  IF pg_damson.pg_relation_size(target, 'main') > 0 THEN PERFORM pg_damson.refuse('filling new', target); END IF;
  -- A temporary table leaves its row behind, and its oid can come round again.
  DELETE FROM pg_damson.tables WHERE relation = target;
  INSERT INTO pg_damson.tables (relation, policy, key, declared, segments, fingerprint, sort_order)
  SELECT target, policy, pg_damson.column_numbers(target, pg_damson.column_names(parent, key)), declared, segments,
         fingerprint, pg_damson.column_numbers(target, pg_damson.column_names(parent, sort_order))
  FROM pg_damson.tables WHERE relation = parent FOR KEY SHARE;
  IF NOT FOUND THEN
    attnums := pg_damson.default_key(target);
    cluster := pg_damson.ask('placement');
    INSERT INTO pg_damson.tables (relation, policy, key, segments, fingerprint)
    VALUES (target, CASE attnums WHEN '{}' THEN 'random' ELSE 'hashed' END, attnums, (cluster ->> 'segments')::int,
            cluster ->> 'fingerprint');
  END IF;
  INSERT INTO pg_damson.serial_reads VALUES (target);
  PERFORM pg_damson.add_guards(target);
END $$;

-- The functions that size relations get successors that count stripes, in catalogs.sql.
ALTER FUNCTION pg_relation_size(regclass, text) SET SCHEMA pg_damson;
