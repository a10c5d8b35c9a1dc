import type { WithHost } from "../../context/host/host.ts";
import { SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { lockableName } from "../../data/catalog/names.ts";
import { orElse } from "../../context/host/savepoint.ts";

/** The longest that writers queue behind a resize that is itself waiting. */
const LOCK_WAIT = "300ms";

/**
 * Keeps writers out of a table and its partitions until the transaction ends, unless those at work take too long.
 * The manifest's row locks alone would not do: new writers overtake whoever waits for those.
 */
export async function tryLockOutWriters(session: WithHost, root: number): Promise<boolean> {
  const { host } = session;
  const named = await lockableName(session, root);
  const lock = async (): Promise<boolean> => {
    await host.query(pg`SELECT set_config('lock_timeout', $1, true)`, [LOCK_WAIT]);
    if (named) await host.query(pg`LOCK TABLE ${named} IN EXCLUSIVE MODE`);
    await manifestOf(session).tables.sealFamily(root);
    return true;
  };
  return orElse(host, lock, (error) => (error.code === SQLSTATE.lockNotAvailable ? false : Promise.reject(error)));
}
