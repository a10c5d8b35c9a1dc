-- The approximate aggregates, for analysis and for rows that PostgreSQL itself aggregates.

CREATE FUNCTION pg_damson.count_distinct(items anycompatiblearray) RETURNS bigint
  LANGUAGE sql IMMUTABLE PARALLEL SAFE
  AS 'SELECT pg_catalog.count(DISTINCT item) FROM (SELECT pg_catalog.unnest(items)) listed (item)';

CREATE AGGREGATE pg_catalog.approx_count_distinct(anycompatible) (
  SFUNC = array_append, STYPE = anycompatiblearray, FINALFUNC = pg_damson.count_distinct, PARALLEL = SAFE
);

-- The state is the fraction, the values rounded to three digits, and then the count of each.
CREATE FUNCTION pg_damson.add_to_bins(state float8[], value float8, fraction float8) RETURNS float8[]
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  bins int := cardinality(state) / 2;
  bin float8 := CASE
    WHEN abs(value) < 1e-297 THEN 0
    WHEN abs(value) < 1e308 THEN round(value::numeric, 2 - floor(log(abs(value)))::int)
    ELSE value * 'Infinity' END;
  place int := array_position(state[2:bins + 1], bin);
BEGIN
  IF fraction NOT BETWEEN 0 AND 1 THEN
    RAISE numeric_value_out_of_range USING MESSAGE = format('percentile value %s is not between 0 and 1', fraction);
  END IF;
  IF place IS NULL THEN
    RETURN fraction || state[2:bins + 1] || bin || state[bins + 2:] || 1::float8;
  END IF;
  state[1 + bins + place] := state[1 + bins + place] + 1;
  RETURN state;
END $$;

CREATE FUNCTION pg_damson.percentile_of_bins(state float8[]) RETURNS float8
  LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
  RETURN (
    SELECT min(bin) FROM (
      SELECT bin, sum(count) OVER (ORDER BY bin) AS passed, sum(count) OVER () AS total
      FROM unnest(state[2:cardinality(state) / 2 + 1], state[cardinality(state) / 2 + 2:]) bins (bin, count)) ranked
    WHERE passed >= state[1] * total);

CREATE AGGREGATE pg_catalog.approx_percentile(float8, float8) (
  SFUNC = pg_damson.add_to_bins, STYPE = float8[], INITCOND = '{}', FINALFUNC = pg_damson.percentile_of_bins,
  PARALLEL = SAFE
);
