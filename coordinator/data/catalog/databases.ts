import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Host } from "../../context/host/host.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Services } from "../../context/session.ts";

/** The database that Damson's own work connects to when it needs only the host's shared catalogs. */
const MAINTENANCE_DATABASE = "postgres";

/** Runs one statement as a transaction of its own. */
function queryDatabase(
  services: Services,
  database: string,
  ...statement: Parameters<Host["trusted"]>
): Promise<readonly Row[]> {
  return services.withSession(database, (session) => session.host.trusted(...statement));
}

/** Includes those that refuse connections, since their files count too. */
export async function listDatabases(services: Services): Promise<string[]> {
  const sql = pg`SELECT datname FROM pg_database WHERE datname <> 'template0' AND datconnlimit <> -2 ORDER BY oid`;
  return (await queryDatabase(services, MAINTENANCE_DATABASE, sql)).map(([name]) => name!);
}

/** Those that an open transaction has renamed, or has altered while they refuse connections. Entering one would wait. */
export async function listLockedDatabases(services: Services): Promise<string[]> {
  const sql = pg`SELECT datname FROM pg_database d WHERE EXISTS (
    SELECT FROM pg_locks WHERE granted AND CASE locktype
      WHEN 'object' THEN classid = 'pg_database'::regclass AND objid = d.oid AND mode = 'AccessExclusiveLock'
      WHEN 'transactionid' THEN transactionid = d.xmax AND NOT datallowconn END)`;
  return (await queryDatabase(services, MAINTENANCE_DATABASE, sql)).map(([name]) => name!);
}

/**
 * Every snapshot in the host shows the transactions before `oldest` as ended, and none from `next` on has ended.
 * `databases` changes whenever one comes or goes.
 */
export async function readHorizon(
  services: Services,
): Promise<Readonly<{ oldest: bigint; next: bigint; databases: string }>> {
  const [[oldest, next, databases]] = await queryDatabase(
    services,
    MAINTENANCE_DATABASE,
    pg`SELECT pg_damson.oldest_snapshot(false), pg_snapshot_xmax(pg_current_snapshot()),
       ARRAY(SELECT oid FROM pg_database WHERE datconnlimit <> -2 ORDER BY oid)`,
  );
  return { oldest: BigInt(oldest!), next: BigInt(next!), databases: databases! };
}

/** Makes every visible commit durable. One made with `synchronous_commit = off` could still be undone by a crash. */
export async function flushLog(services: Services): Promise<void> {
  await queryDatabase(
    services,
    MAINTENANCE_DATABASE,
    pg`SELECT pg_logical_emit_message(false, 'damson', ''::text, true)`,
  );
}

/** Whether a user dropped the database under the work. */
export function isGone(error: unknown): boolean {
  return (
    error instanceof SqlError && (error.code === SQLSTATE.invalidCatalogName || error.code === SQLSTATE.adminShutdown)
  );
}
