// The host's open transactions, and their locks.
import { pg } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";

export async function readLockWaits({ host }: WithHost): Promise<LockWait[]> {
  return (await host.trusted(pg`SELECT pid, unnest(pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted`)).map(
    ([waiter, holder]) => ({ waiter: Number(waiter), holder: Number(holder) }),
  );
}

/** Whether a transaction in this database holds a snapshot between its statements. */
export async function isAnySnapshotKept({ host }: WithHost): Promise<boolean> {
  const sql = pg`SELECT FROM pg_stat_get_activity(NULL) JOIN pg_database d ON d.oid = datid
    WHERE datname = current_database() AND state = 'idle in transaction' AND backend_xmin IS NOT NULL`;
  return (await host.trusted(sql)).length > 0;
}

/** Process ids in the host. */
export type LockWait = Readonly<{ waiter: number; holder: number }>;

/** A transaction that writes the table. `id` tells it from later ones of its session. */
export type Writer = Readonly<{ id: string; description: string }>;

/** The oldest first. */
export async function writersOf({ host }: WithHost, root: number): Promise<Writer[]> {
  await host.trusted(pg`SELECT pg_stat_clear_snapshot()`);
  const found = await host.trusted(
    pg`SELECT DISTINCT xact_start, virtualtransaction, pid, usename, $1::oid::regclass
     FROM pg_locks JOIN pg_stat_activity USING (pid)
     WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
       AND relation = ANY (pg_damson.family($1::oid)) AND mode <> 'AccessShareLock' AND granted
       AND pid <> pg_backend_pid()
     ORDER BY 1`,
    [root],
  );
  return found.map(([since, id, pid, user, table]) => ({
    id: id!,
    description: `${describeTransaction(pid!, user!, since!)}, which writes ${table}`,
  }));
}

function describeTransaction(pid: string, user: string, since: string): string {
  return `the transaction of process ${pid} (user ${user}, open since ${since})`;
}

/** Of those that are older than this one: any, or else one that may be making a table. */
export async function oldestTransaction({ host }: WithHost, ofAnyKind: boolean): Promise<string | undefined> {
  await host.trusted(pg`SELECT pg_stat_clear_snapshot()`);
  const [oldest] = await host.trusted(
    pg`SELECT pid, usename, xact_start FROM pg_stat_activity a
      WHERE backend_type = 'client backend' AND xact_start < now() AND pid <> pg_backend_pid()
        AND ($1::boolean OR pid IN (SELECT pid FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'))
      ORDER BY xact_start LIMIT 1`,
    [ofAnyKind],
  );
  return oldest && describeTransaction(oldest[0]!, oldest[1]!, oldest[2]!);
}
