import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { configureHost } from "./directory.ts";
import type { HostServer } from "./server.ts";
import { runScript } from "./system-session.ts";

type Settings = Readonly<Record<string, string>>;

/** What a restart is pending for, through ALTER SYSTEM, is no fault of the new values. */
const REFUSED = pg`SELECT name, setting, error FROM pg_file_settings
  WHERE error IS NOT NULL AND sourcefile LIKE '%/postgresql.conf' LIMIT 1`;

/** Gives the running host other defaults. If it refuses one, it keeps all of the `present` ones. */
export async function reconfigureHost(host: HostServer, present: Settings, wanted: Settings): Promise<void> {
  const backend = await host.connectAsSystem("postgres");
  try {
    await configureHost(host.directory, wanted);
    const [refused] = await runScript(backend, REFUSED);
    if (refused) await configureHost(host.directory, present);
    await runScript(backend, pg`SELECT pg_reload_conf()`);
    if (!refused) return;
    const [name, value, error] = refused;
    throw new SqlError(SQLSTATE.invalidParameterValue, `cannot set "${name}" to "${value}": ${error}`);
  } finally {
    backend.close();
  }
}
