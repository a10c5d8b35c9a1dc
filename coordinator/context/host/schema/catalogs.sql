-- Greenplum's catalogs, and sizes that count the stripes.

CREATE VIEW pg_catalog.gp_distribution_policy AS
SELECT relation AS localoid,
       (CASE policy WHEN 'replicated' THEN 'r' ELSE 'p' END)::"char" AS policytype,
       segments AS numsegments,
       array_to_string(key, ' ')::int2vector AS distkey,
       array_to_string(ARRAY(
         SELECT coalesce((
           SELECT class.oid FROM pg_attribute, pg_opclass class JOIN pg_am ON pg_am.oid = opcmethod
           WHERE attrelid = relation AND attnum = number AND amname = 'hash' AND opcdefault
             AND opcintype = CASE pg_basetype(atttypid) WHEN 'varchar'::regtype THEN 'text' ELSE pg_basetype(atttypid) END), 0)
         FROM unnest(key) number), ' ')::oidvector AS distclass
FROM pg_damson.tables JOIN pg_class ON oid = relation;

CREATE FUNCTION pg_catalog.pg_get_table_distributedby(target oid) RETURNS text LANGUAGE sql STABLE STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
  SELECT CASE policy WHEN 'random' THEN 'DISTRIBUTED RANDOMLY' WHEN 'replicated' THEN 'DISTRIBUTED REPLICATED'
    ELSE format('DISTRIBUTED BY (%s)', array_to_string(
      ARRAY(SELECT quote_ident(name) FROM unnest(pg_damson.column_names(relation, key)) name), ', ')) END
  FROM pg_damson.tables WHERE relation = target
$$;

CREATE FUNCTION pg_damson.segment_configuration() RETURNS json LANGUAGE sql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$ SELECT pg_damson.ask('segment configuration') $$;

CREATE VIEW pg_catalog.gp_segment_configuration AS
SELECT * FROM json_to_recordset(pg_damson.segment_configuration()) AS processes (
  dbid int2, content int2, role "char", preferred_role "char", mode "char", status "char",
  port int4, hostname text, address text, datadir text);

-- A row for each of a relation's segments. A replicated table is whole on each.
CREATE FUNCTION pg_damson.segment_sizes(root oid, with_partitions boolean)
RETURNS TABLE (segment int, rows bigint, bytes bigint) LANGUAGE sql STABLE STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
  SELECT number, coalesce(sum(s.rows), 0), coalesce(sum(s.bytes), 0)
  FROM pg_damson.tables t CROSS JOIN generate_series(0, t.segments - 1) number
  LEFT JOIN pg_damson.sizes(CASE WHEN with_partitions THEN pg_damson.family(root) ELSE ARRAY[root] END) s
    ON s.segment = number OR s.segment IS NULL
  WHERE t.relation = root GROUP BY number ORDER BY number
$$;

-- NULL for a relation that is not distributed.
CREATE FUNCTION pg_damson.distributed_size(relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN (SELECT sum(bytes)::bigint FROM pg_damson.segment_sizes(relation, false));

-- A built-in function cannot be replaced, only moved aside.
ALTER FUNCTION pg_relation_size(regclass) SET SCHEMA pg_damson;
ALTER FUNCTION pg_table_size(regclass) SET SCHEMA pg_damson;
ALTER FUNCTION pg_total_relation_size(regclass) SET SCHEMA pg_damson;
ALTER FUNCTION pg_database_size(oid) SET SCHEMA pg_damson;
ALTER FUNCTION pg_database_size(name) SET SCHEMA pg_damson;

CREATE FUNCTION pg_catalog.pg_relation_size(regclass, text) RETURNS bigint LANGUAGE sql STRICT
RETURN coalesce(CASE WHEN $2 = 'main' THEN pg_damson.distributed_size($1) END, pg_damson.pg_relation_size($1, $2));

CREATE FUNCTION pg_catalog.pg_relation_size(regclass) RETURNS bigint LANGUAGE sql STRICT
RETURN pg_catalog.pg_relation_size($1, 'main');

CREATE FUNCTION pg_catalog.pg_table_size(regclass) RETURNS bigint LANGUAGE sql STRICT
RETURN coalesce(pg_damson.distributed_size($1), pg_damson.pg_table_size($1));

CREATE FUNCTION pg_catalog.pg_total_relation_size(regclass) RETURNS bigint LANGUAGE sql STRICT
RETURN pg_catalog.pg_table_size($1) + pg_indexes_size($1);

CREATE FUNCTION pg_damson.database_stripe_bytes() RETURNS bigint LANGUAGE sql STABLE
RETURN (SELECT coalesce(sum(pg_damson.distributed_size(localoid)), 0)::bigint FROM gp_distribution_policy);

-- Another database's manifest is out of this backend's reach, so the coordinator reads it.
CREATE FUNCTION pg_damson.database_stripe_bytes(database name) RETURNS bigint LANGUAGE sql STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
  SELECT CASE WHEN datname = current_database() THEN pg_damson.database_stripe_bytes()
              WHEN datallowconn THEN pg_damson.ask('database size', datname)::text::bigint ELSE 0 END
  FROM pg_database WHERE datname = database
$$;

CREATE FUNCTION pg_catalog.pg_database_size(name) RETURNS bigint LANGUAGE sql STRICT
RETURN pg_damson.pg_database_size($1) + pg_damson.database_stripe_bytes($1);

CREATE FUNCTION pg_catalog.pg_database_size(oid) RETURNS bigint LANGUAGE sql STRICT
RETURN pg_damson.pg_database_size($1) + pg_damson.database_stripe_bytes((SELECT datname FROM pg_database WHERE oid = $1));

GRANT SELECT ON gp_distribution_policy, gp_segment_configuration TO PUBLIC;
-- As members of a built-in extension, their privileges stay out of dumps.
ALTER EXTENSION plpgsql ADD VIEW gp_distribution_policy;
ALTER EXTENSION plpgsql ADD VIEW gp_segment_configuration;

-- So that Greenplum's USING clauses load. Every table is stored in the same way.
CREATE ACCESS METHOD ao_row TYPE TABLE HANDLER heap_tableam_handler;
CREATE ACCESS METHOD ao_column TYPE TABLE HANDLER heap_tableam_handler;
ALTER EXTENSION plpgsql ADD ACCESS METHOD ao_row;
ALTER EXTENSION plpgsql ADD ACCESS METHOD ao_column;
