/**
 * The scripts, relative to coordinator/, that make Damson's objects in every database. Each runs once per database, in
 * this order, as the host's superuser and with `search_path` set to `pg_catalog`. A released script's functions, views and
 * grants may be edited in place, and a stored cluster gets them again at its next start. Any other change is a new
 * script at the end, which older releases refuse.
 *
 * Private objects go in the schema `pg_damson`, which clients and pg_dump take for a system schema. Objects that users
 * name, such as `gp_*`, go in `pg_catalog`. Anybody may call a new function until its script revokes that.
 */
export const SCHEMA_SCRIPTS: readonly string[] = [
  // One script a line, so that a new one is a one-line change.
  "host/sql/trusted.sql",
  "settings/settings.sql",
  "session/monitor/monitor.sql",
  "session/hidden-guards.sql",
  "catalog/relations.sql",
  "fallback/functions.sql",
  "foreign/sql/conversion.sql",
  "foreign/sql/error-log.sql",
  "foreign/sql/wrappers.sql",
  "explain/optimizer.sql",
  "storage/sql/manifest.sql",
  "storage/sql/access.sql",
  "storage/sql/describe.sql",
  "storage/sql/placement.sql",
  "storage/sql/shadows.sql",
  "storage/sql/maintenance.sql",
  "statistics/statistics.sql",
  "storage/sql/events.sql",
  "storage/sql/catalogs.sql",
  "storage/sql/toolkit.sql",
  "procedural/procedural.sql",
];
