CREATE FUNCTION gp_opt_version() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
RETURN pg_damson.ask('optimizer') ->> 'version';

CREATE FUNCTION pg_damson.optimizer_rules() RETURNS json LANGUAGE sql STABLE SECURITY DEFINER
RETURN pg_damson.ask('optimizer') -> 'rules';

CREATE FUNCTION pg_damson.disabled_rules() RETURNS text[] LANGUAGE sql STABLE
RETURN array_remove(regexp_split_to_array(current_setting('damson.optimizer_disabled_rules'), '\W+'), '');

CREATE VIEW gp_optimizer_rules AS
SELECT name, stage, required OR name <> ALL (pg_damson.disabled_rules()) AS enabled, required, description
FROM json_to_recordset(pg_damson.optimizer_rules()) AS (name text, stage text, required boolean, description text);
GRANT SELECT ON gp_optimizer_rules TO PUBLIC;

CREATE FUNCTION pg_damson.switch_rule(rule text, enable boolean) RETURNS text LANGUAGE plpgsql STRICT AS $$
DECLARE
  is_required boolean := (SELECT required FROM pg_catalog.gp_optimizer_rules WHERE name = rule);
  others text[] := pg_catalog.array_remove(pg_damson.disabled_rules(), rule);
BEGIN
  IF is_required IS NULL THEN
    RAISE undefined_object USING MESSAGE = pg_catalog.format('optimizer rule "%s" does not exist', rule),
      HINT = 'The view gp_optimizer_rules lists the rules.';
  ELSIF is_required AND NOT enable THEN
    RAISE invalid_parameter_value
      USING MESSAGE = pg_catalog.format('optimizer rule "%s" cannot be disabled, because no plan can do without it', rule);
  END IF;
  PERFORM pg_catalog.set_config('damson.optimizer_disabled_rules',
    pg_catalog.array_to_string(CASE WHEN enable THEN others ELSE others || rule END, ','), false);
  RETURN rule || CASE WHEN enable THEN ' is enabled' ELSE ' is disabled' END;
END $$;

CREATE FUNCTION disable_xform(text) RETURNS text LANGUAGE sql RETURN pg_damson.switch_rule($1, false);
CREATE FUNCTION enable_xform(text) RETURNS text LANGUAGE sql RETURN pg_damson.switch_rule($1, true);
