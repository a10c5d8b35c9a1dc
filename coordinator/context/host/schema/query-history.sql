ALTER TYPE pg_damson.past_query
  ADD ATTRIBUTE client_addr inet, ADD ATTRIBUTE tables_read text[], ADD ATTRIBUTE tables_written text[];

CREATE FUNCTION pg_damson.answer_history_page(caller name, wanted json) RETURNS json LANGUAGE sql
RETURN pg_damson.ask('query history', json_strip_nulls(json_build_object(
  'since', (wanted ->> 'since')::float8, 'after', (wanted ->> 'after')::bigint,
  'roles', CASE WHEN NOT pg_has_role(caller, 'pg_read_all_stats', 'USAGE')
    THEN (SELECT json_object_agg(oid, rolname) FROM pg_roles WHERE pg_damson.acts_for(caller, oid)) END))::text);

-- Reads only the files that can hold such statements, where a condition on the view reads them all.
CREATE FUNCTION gp_query_history_since(since timestamptz) RETURNS SETOF pg_damson.past_query LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  milliseconds numeric := least(greatest(extract(epoch FROM since), 0), 1e12) * 1000;
  page json;
BEGIN
  LOOP
    page := pg_damson.request('history_page', json_build_object('since', milliseconds, 'after', page -> 'next'));
    RETURN QUERY SELECT * FROM json_populate_recordset(NULL::pg_damson.past_query, page -> 'entries');
    EXIT WHEN page -> 'next' IS NULL;
  END LOOP;
END $$;

CREATE OR REPLACE VIEW gp_query_history AS SELECT * FROM gp_query_history_since('-infinity');
GRANT SELECT ON gp_query_history TO PUBLIC;

DROP FUNCTION IF EXISTS pg_damson.query_history;
