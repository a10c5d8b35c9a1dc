import { pg } from "../../../proto/sql.ts";
import type { HostServer } from "./server.ts";
import { runScript } from "./system-session.ts";

/**
 * Keeps the host's log from now until `work` ends. pg_basebackup makes its own slot only after its checkpoint, by when
 * further ones may have removed the start of what it needs.
 */
export async function keepingLog<T>(host: Pick<HostServer, "connectAsSystem">, work: () => Promise<T>): Promise<T> {
  const backend = await host.connectAsSystem("postgres");
  try {
    await runScript(backend, pg`SELECT pg_create_physical_replication_slot('backup_' || pg_backend_pid(), true, true)`);
    return await work();
  } finally {
    backend.close();
  }
}
