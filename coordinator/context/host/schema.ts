/**
 * The scripts in schema/ that make Damson's objects in every database. Each runs once per database, in
 * this order, as the host's superuser and with `search_path` set to `pg_catalog`. A released script's functions, views and
 * grants may be edited in place, and a stored cluster gets them again at its next start. Any other change is a new
 * script, which older releases refuse.
 *
 * Private objects go in the schema `pg_damson`, which clients and pg_dump take for a system schema. Objects that users
 * name, such as `gp_*`, go in `pg_catalog`. Anybody may call a new function until its script revokes that.
 */
export const SCHEMA_SCRIPTS: readonly string[] = [
  // One script a line, so that a new one is a one-line change.
  "trusted.sql",
  "caller.sql",
  "settings.sql",
  "monitor.sql",
  "hidden-guards.sql",
  "relations.sql",
  "functions.sql",
  "conversion.sql",
  "error-log.sql",
  "wrappers.sql",
  "optimizer.sql",
  "manifest.sql",
  "buffer.sql",
  "row-locks.sql",
  "serializable.sql",
  "history.sql",
  "access.sql",
  "describe.sql",
  "placement.sql",
  "shadows.sql",
  "maintenance.sql",
  "statistics.sql",
  "events.sql",
  "catalogs.sql",
  "toolkit.sql",
  "procedural.sql",
  "evaluation.sql",
  "approximate.sql",
  "gateways.sql",
  "logins.sql",
  "query-history.sql",
  "extensions.sql",
  "subscripts.sql",
  "retired.sql",
  "system-time.sql",
  "subscriptions.sql",
  "resource-groups.sql",
  "catalog-version.sql",
  "history-reads.sql",
  "definitions.sql",
  "foreign-keys.sql",
  "cluster-state.sql",
  "last-operations.sql",
  "activity-views.sql",
  "grant-turns.sql",
  "connection.sql",
  "stripe-versions.sql",
  "sweeps.sql",
];
