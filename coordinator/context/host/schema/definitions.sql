-- What it takes to make a table again, for a clone and after a DROP. coordinator/data/manifest/history.ts has the types.

CREATE FUNCTION pg_damson.list_grants(acl aclitem[], column_name name DEFAULT NULL) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('role', grantee::bigint, 'privilege', privilege_type, 'column', column_name, 'isGrantable', is_grantable)
  FROM aclexplode(acl)
$$;

CREATE FUNCTION pg_damson.type_shape(type oid, typmod int) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT CASE
    WHEN typtype = 'd' THEN pg_damson.type_shape(typbasetype, typtypmod)
    WHEN typtype = 'e' THEN ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = type ORDER BY enumlabel)::text
    WHEN typtype = 'r' THEN 'range ' || (SELECT pg_damson.type_shape(rngsubtype, -1) FROM pg_range WHERE rngtypid = type)
    WHEN typtype = 'c' THEN 'row ' || ARRAY(
      SELECT pg_damson.type_shape(atttypid, atttypmod) FROM pg_attribute
      WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)::text
    WHEN typcategory = 'A' AND typelem <> 0 THEN pg_damson.type_shape(typelem, typmod) || '[]'
    ELSE format_type(type, typmod) END FROM pg_type WHERE oid = type);
END $$;

CREATE FUNCTION pg_damson.define_columns(t pg_damson.tables) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT coalesce(json_agg(json_build_object(
    'attnum', attnum, 'name', attname, 'isNotNull', attnotnull AND NOT EXISTS (
      SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'n' AND conkey = ARRAY[attnum] AND NOT convalidated),
    'type', format_type(atttypid, atttypmod) || coalesce(' COLLATE ' || nullif(attcollation, typcollation)::regcollation, ''),
    'typeOid', atttypid::bigint, 'typeShape', pg_damson.type_shape(atttypid, atttypmod),
    'typeParts', nullif(ARRAY(SELECT pg_damson.type_parts(atttypid)), '{}'),
    'expression', pg_get_expr(adbin, adrelid), 'generated', attgenerated, 'identity', attidentity,
    'missingValue', t.missing_values -> attnum::text, 'comment', col_description(attrelid, attnum),
    'sequence', (
      SELECT json_build_object('name', relname, 'call', format('nextval(%L::regclass)', objid::regclass),
        'last', pg_sequence_last_value(objid)::text,
        'next', (SELECT last_value::text FROM pg_get_sequence_data(objid) WHERE NOT is_called), 'type', format_type(seqtypid, NULL), 'options',
        format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s', seqincrement, seqmin, seqmax, seqstart, seqcache,
               CASE WHEN seqcycle THEN 'CYCLE' END),
        'grants', ARRAY(SELECT pg_damson.list_grants(coalesce(relacl, acldefault('s', relowner)))))
      FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_class s ON s.oid = objid
      WHERE classid = 'pg_class'::regclass AND (refclassid, refobjid, refobjsubid) = (classid, attrelid, attnum) LIMIT 1)
  ) ORDER BY attnum), '[]')
  FROM pg_attribute JOIN pg_type y ON y.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  WHERE attrelid = t.relation AND attnum > 0
$$;

-- A table and its partitions, parents first. A partition has only what it does not inherit.
CREATE FUNCTION pg_damson.define_tables(root oid) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_agg(json_build_object(
    'oid', c.oid::bigint, 'schema', nspname, 'name', relname, 'owner', relowner::bigint, 'isUnlogged', relpersistence = 'u',
    'parent', (SELECT inhparent::bigint FROM pg_inherits WHERE inhrelid = c.oid AND c.oid <> root),
    'bound', pg_get_expr(relpartbound, c.oid), 'partitionKey', pg_get_partkeydef(c.oid), 'comment', obj_description(c.oid, 'pg_class'),
    'distribution', CASE WHEN relation IS NOT NULL THEN pg_get_table_distributedby(c.oid) END, 'isDeclared', declared,
    'placement', pg_damson.placement(t), 'sortOrder', pg_damson.column_names(c.oid, sort_order),
    'partitionLevels', partition_levels, 'retention', history_retention, 'columns', pg_damson.define_columns(t),
    'wasWritten', EXISTS (
      SELECT FROM pg_damson.removals r WHERE r.relation = c.oid AND removed_by = pg_current_xact_id_if_assigned()) OR EXISTS (
      SELECT FROM pg_damson.buffer b WHERE b.relation = c.oid AND added_by = pg_current_xact_id_if_assigned()) OR EXISTS (
      SELECT FROM pg_damson.delete_sets d JOIN pg_damson.stripes s ON s.id = d.stripe
      WHERE s.relation = c.oid AND d.added_by = pg_current_xact_id_if_assigned()),
    'constraints', ARRAY(
      SELECT json_build_object('name', conname, 'kind', contype, 'definition', pg_get_constraintdef(oid),
        'parent', confrelid::bigint, 'parentName', confrelid::regclass::text) FROM pg_constraint
      WHERE conrelid = c.oid AND contype IN ('c', 'p', 'u', 'f') AND (conislocal AND conparentid = 0 OR c.oid = root AND contype <> 'f')
      ORDER BY oid),
    'indexes', ARRAY(
      SELECT json_build_object('name', i.relname, 'isUnique', indisunique, 'definition', substr(
        pg_get_indexdef(indexrelid), strpos(pg_get_indexdef(indexrelid), ' ' || c.oid::regclass || ' USING ') + length(c.oid::regclass::text) + 2))
      FROM pg_index JOIN pg_class i ON i.oid = indexrelid
      WHERE indrelid = c.oid AND (c.oid = root OR NOT i.relispartition)
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f')),
    'hasRowSecurity', relrowsecurity, 'forcesRowSecurity', relforcerowsecurity,
    'policies', ARRAY(
      SELECT json_build_object('name', polname, 'roles', polroles::bigint[], 'isPermissive', polpermissive, 'command', polcmd,
        'using', pg_get_expr(polqual, polrelid), 'check', pg_get_expr(polwithcheck, polrelid))
      FROM pg_policy WHERE polrelid = c.oid),
    'grants', ARRAY(
      SELECT pg_damson.list_grants(coalesce(relacl, acldefault('r', relowner))) UNION ALL
      SELECT pg_damson.list_grants(attacl, attname) FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped)
  ) ORDER BY place)
  FROM unnest(pg_damson.family(root)) WITH ORDINALITY member (oid, place) JOIN pg_class c USING (oid)
  JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_damson.tables t ON relation = c.oid
$$;

-- Comes just before the DROP of these tables and schemas, with its locks, and only for those that the caller may drop.
CREATE FUNCTION pg_damson.remember_tables(named oid[], schemas name[], caller name) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  going oid[] := named || ARRAY(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ANY (schemas));
  root record;
BEGIN
  FOR root IN
    SELECT relation, parent, nspname, relname, relowner, CASE WHEN nspname = ANY (schemas) THEN json_build_object(
      'owner', nspowner::bigint, 'grants', ARRAY(SELECT pg_damson.list_grants(coalesce(nspacl, acldefault('n', nspowner))))) END AS dropped_schema
    FROM unnest(going) WITH ORDINALITY g (relation, place) JOIN pg_damson.histories USING (relation)
    JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
    WHERE is_kept AND relkind <> 'm' AND (pg_has_role(caller, relowner, 'USAGE') OR pg_has_role(caller, nspowner, 'USAGE'))
      AND NOT EXISTS (SELECT FROM pg_partition_ancestors(relation) WHERE relid <> relation AND relid = ANY (going))
    ORDER BY place
  LOOP
    BEGIN
      IF root.parent IS NOT NULL THEN EXECUTE format('LOCK TABLE ONLY %s', root.parent::regclass); END IF;
      EXECUTE format('LOCK TABLE %I.%I', root.nspname, root.relname);
    EXCEPTION WHEN undefined_table OR invalid_schema_name OR syntax_error THEN CONTINUE;
    END;
    INSERT INTO pg_damson.dropped_tables
    SELECT oid, members, pg_current_xact_id(), root.nspname, root.relname, root.relowner, pg_damson.retention_of(oid),
      pg_damson.define_tables(oid), root.dropped_schema
    FROM pg_class, pg_damson.family(oid) members
    WHERE oid = to_regclass(format('%I.%I', root.nspname, root.relname)) AND pg_damson.kept_since(members) < 'infinity'
    ON CONFLICT DO NOTHING;
  END LOOP;
END $$;
