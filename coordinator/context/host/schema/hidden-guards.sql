-- The statistics objects that users made, for the queries that hidden-guards.ts sends here.
CREATE VIEW pg_damson.pg_statistic_ext AS
SELECT tableoid, * FROM pg_catalog.pg_statistic_ext WHERE stxnamespace <> 'pg_damson'::regnamespace;

GRANT SELECT ON pg_damson.pg_statistic_ext TO PUBLIC;
