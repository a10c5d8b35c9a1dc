// Work on the host that may fail, or is not meant to stay, inside a transaction that goes on.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Host } from "./host.ts";

/** If `work` raises an SQL error, it is taken back and `otherwise` gives the result. A cancel still ends the statement. */
export async function orElse<T>(
  host: Host,
  work: () => Promise<T>,
  otherwise: (error: SqlError) => T | Promise<T>,
): Promise<T> {
  let result: T;
  try {
    [, result] = await Promise.all([host.query(pg`SAVEPOINT "damson attempt"`), work()]);
  } catch (error) {
    if (!(error instanceof SqlError) || error.code === SQLSTATE.queryCanceled) throw error;
    await host.query(pg`ROLLBACK TO "damson attempt"`);
    await host.query(pg`RELEASE "damson attempt"`);
    return otherwise(error);
  }
  await host.query(pg`RELEASE "damson attempt"`);
  return result;
}

/** Takes back whatever `work` did, whether or not it fails. */
export async function withoutKeeping<T>(host: Host, work: () => Promise<T>): Promise<T> {
  const [, outcome] = await Promise.allSettled([host.query(pg`SAVEPOINT "damson trial"`), work()]);
  await Promise.all([host.query(pg`ROLLBACK TO "damson trial"`), host.query(pg`RELEASE "damson trial"`)]);
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
