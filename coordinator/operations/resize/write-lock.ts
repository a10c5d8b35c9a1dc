import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Session } from "../../context/session.ts";

/** The longest that writers queue behind a resize that is itself waiting. */
const LOCK_WAIT = "300ms";

/** A transaction that writes the table. `id` tells it from later ones of its session. */
export type Writer = Readonly<{ id: string; description: string }>;

/**
 * Keeps writers out of a table and its partitions until the transaction ends, unless those at work take too long.
 * The manifest's row locks alone would not do: new writers overtake whoever waits for those.
 */
export async function tryLockOutWriters({ host }: Session, root: number): Promise<boolean> {
  const [named] = await host.trusted(
    "SELECT oid::regclass::text FROM pg_class WHERE oid = $1::oid AND relkind IN ('r', 'p')",
    [root],
  );
  await host.query("SAVEPOINT before_lock");
  try {
    await host.query("SELECT set_config('lock_timeout', $1, true)", [LOCK_WAIT]);
    // The host has quoted the name.
    if (named) await host.query(`LOCK TABLE ${named[0]} IN EXCLUSIVE MODE`);
    await host.trusted("SELECT pg_damson.seal(pg_damson.family($1::oid))", [root]);
    return true;
  } catch (error) {
    if (!(error instanceof SqlError) || error.code !== SQLSTATE.lockNotAvailable) throw error;
    await host.query("ROLLBACK TO before_lock");
    return false;
  }
}

/** The oldest first. */
export async function writersOf({ host }: Session, root: number): Promise<Writer[]> {
  await host.trusted("SELECT pg_stat_clear_snapshot()");
  const found = await host.trusted(
    `SELECT DISTINCT xact_start, virtualtransaction, pid, usename, $1::oid::regclass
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

export function describeTransaction(pid: string, user: string, since: string): string {
  return `the transaction of process ${pid} (user ${user}, open since ${since})`;
}
