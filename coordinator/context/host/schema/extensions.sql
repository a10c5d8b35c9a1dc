-- Extensions that would describe the host and not the cluster. pg_stat_statements keeps its objects, and gets the
-- coordinator's counts.

CREATE FUNCTION pg_damson.answer_statement_statistics(caller name, json) RETURNS json LANGUAGE sql BEGIN ATOMIC
  SELECT json_agg(CASE WHEN pg_damson.may_watch(caller, (item ->> 'userid')::oid) THEN item
    ELSE item || '{"queryid": null, "query": "<insufficient privilege>"}' END)
  FROM jsonb_array_elements(pg_damson.ask('statement statistics')::jsonb) item;
END;

CREATE FUNCTION pg_damson.adopt_statement_statistics() RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  f record;
BEGIN
  FOR f IN
    SELECT p.oid, proname, pronamespace::regnamespace AS schema, pronargs, prorettype,
      string_agg(format('%I %s', name, type::regtype), ', ' ORDER BY place) FILTER (WHERE mode = 'o') AS columns,
      -- What the coordinator does not count is 0, as in PostgreSQL where it is not tracked.
      jsonb_object_agg(name, 0) FILTER (WHERE mode = 'o') AS zeros
    FROM pg_extension e JOIN pg_depend ON refclassid = e.tableoid AND refobjid = e.oid AND deptype = 'e'
    JOIN pg_proc p ON classid = p.tableoid AND objid = p.oid
    LEFT JOIN unnest(proargnames, proallargtypes, proargmodes) WITH ORDINALITY a (name, type, mode, place) ON true
    WHERE extname = 'pg_stat_statements' GROUP BY p.oid, proname, pronamespace, pronargs, prorettype
  LOOP
    IF f.proname = 'pg_stat_statements_reset' AND f.pronargs < 4 THEN CONTINUE; END IF;
    EXECUTE format(
      'CREATE OR REPLACE FUNCTION %s.%I(%s) RETURNS %s LANGUAGE sql STRICT SECURITY %s SET search_path = pg_catalog, pg_temp AS %L',
      f.schema, f.proname, pg_get_function_arguments(f.oid), pg_get_function_result(f.oid),
      CASE f.proname WHEN 'pg_stat_statements' THEN 'INVOKER' ELSE 'DEFINER' END,
      CASE f.proname
        WHEN 'pg_stat_statements' THEN format($body$
          SELECT entry.* FROM jsonb_array_elements(pg_damson.request('statement_statistics')::jsonb) item,
            jsonb_to_record(%L::jsonb || item) AS entry (%s)$body$, f.zeros, f.columns)
        WHEN 'pg_stat_statements_info' THEN format($body$
          SELECT * FROM json_to_record(pg_damson.ask('statement statistics info')) AS info (%s)$body$, f.columns)
        ELSE $body$
          SELECT (pg_damson.ask('reset statement statistics', json_build_object(
            'userid', $1::bigint, 'dbid', $2::bigint, 'queryid', $3::text, 'minmaxOnly', $4)::text) #>> '{}')::timestamptz$body$
      END);
  END LOOP;
END $$;
REVOKE ALL ON FUNCTION pg_damson.adopt_statement_statistics FROM PUBLIC;

CREATE FUNCTION pg_damson.after_extension() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  name name;
BEGIN
  FOR name IN
    SELECT extname FROM pg_event_trigger_ddl_commands() JOIN pg_extension e ON classid = e.tableoid AND objid = e.oid
  LOOP
    IF name = 'pg_stat_statements' THEN
      PERFORM pg_damson.adopt_statement_statistics();
    ELSIF TG_TAG = 'ALTER EXTENSION' THEN
      CONTINUE;
    ELSIF name IN ('amcheck', 'pageinspect', 'pg_freespacemap', 'pg_prewarm', 'pg_surgery', 'pg_visibility', 'pgrowlocks',
                   'pgstattuple', 'pgaudit', 'sslinfo') THEN
      RAISE feature_not_supported USING MESSAGE = format('the extension "%s" is not supported', name),
        DETAIL = 'It would see only the coordinator''s PostgreSQL, which has neither the tables'' rows nor the clients'' connections.';
    END IF;
  END LOOP;
END $$;

CREATE EVENT TRIGGER pg_damson_after_extension ON ddl_command_end WHEN TAG IN ('CREATE EXTENSION', 'ALTER EXTENSION')
EXECUTE FUNCTION pg_damson.after_extension();
ALTER EVENT TRIGGER pg_damson_after_extension ENABLE ALWAYS;
ALTER EXTENSION plpgsql ADD EVENT TRIGGER pg_damson_after_extension;

SELECT pg_damson.adopt_statement_statistics();
