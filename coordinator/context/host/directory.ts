// The host's data directory: made once, and configured at every start.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BATCH_FOLDER } from "../../../postgres/batches.ts";
import { SYSTEM_ROLE } from "../../../postgres/system-session.ts";
import { LIMITS } from "../../base/limits.ts";
import { hostName, SETTINGS } from "../settings/definitions.ts";
import type { HostOptions } from "./server.ts";
import { handOver } from "../../../postgres/user.ts";
import { openDirectory, writeConfiguration } from "../../../postgres/directory.ts";

export { SYSTEM_ROLE };

const BACKGROUND_CONNECTIONS = 20;
/** A follower takes one, and two while it is being copied. */
const REPLICATION_CONNECTIONS = 100;

/** Where the coordinator keeps its own files within the host's directory. */
export function privatePath(directory: string, ...names: readonly string[]): string {
  return join(directory, "damson", ...names);
}

/** Files that must not leave the host. PostgreSQL leaves a folder of this name out of every copy and backup. */
export function transientPath(directory: string, ...names: readonly string[]): string {
  return join(directory, BATCH_FOLDER, ...names);
}

export const PASSWORD_METHODS = ["scram-sha-256", "md5", "password"] as const;
export type PasswordMethod = (typeof PASSWORD_METHODS)[number];

/** Logging in to this, which need not exist, has the host check a password. It asks for none otherwise. */
export function passwordDatabase(method: PasswordMethod): string {
  return `damson password check by ${method}`;
}

/** Says which standby commits wait for. No copy, backup or later start may inherit that. */
export function standbyConfigurationPath(directory: string): string {
  return transientPath(directory, "standby.conf");
}

export async function prepareDirectory(
  binaries: string,
  directory: string,
  { settings }: Pick<HostOptions, "settings">,
): Promise<void> {
  await openDirectory(binaries, directory, SYSTEM_ROLE);
  const emptied = [privatePath(directory, "answers"), transientPath(directory)];
  for (const folder of emptied) await rm(folder, { recursive: true, force: true });
  for (const folder of [privatePath(directory), ...emptied]) {
    await mkdir(folder, { recursive: true });
    await handOver(folder);
  }
  await configureHost(directory, settings);
  const checks = PASSWORD_METHODS.map((method) => `local "${passwordDatabase(method)}" all ${method}\n`).join("");
  await writeFile(
    join(directory, "pg_hba.conf"),
    `local replication ${SYSTEM_ROLE} trust\n${checks}local all all trust\n`,
  );
}

export function configureHost(directory: string, settings: HostOptions["settings"]): Promise<void> {
  return writeConfiguration(directory, configuration(settings));
}

function configuration(settings: HostOptions["settings"]): Record<string, string | number> {
  return {
    max_connections: LIMITS.connections + BACKGROUND_CONNECTIONS,
    superuser_reserved_connections: BACKGROUND_CONNECTIONS,
    max_locks_per_transaction: 256,
    // A SERIALIZABLE reader with more locks on the manifest counts as a reader of all tables.
    max_pred_locks_per_relation: 128,
    max_pred_locks_per_transaction: 128,
    shared_buffers: "64MB",
    max_wal_size: "256MB",
    max_wal_senders: REPLICATION_CONNECTIONS,
    max_replication_slots: REPLICATION_CONNECTIONS,
    // A follower that falls further behind is copied anew, and cannot fill the host's disk.
    max_slot_wal_keep_size: "512MB",
    allow_in_place_tablespaces: "on",
    // A container's /dev/shm is small, and a guard on a shadow table fails a parallel index build.
    max_parallel_workers: 0,
    max_parallel_maintenance_workers: 0,
    // The coordinator applies subscriptions. The host's workers would write to shadows.
    max_logical_replication_workers: 0,
    // History goes by these.
    track_commit_timestamp: "on",
    jit: "off",
    // Ends the backends of a killed coordinator, which would otherwise keep the next host from starting.
    client_connection_check_interval: "1s",
    timezone: "UTC",
    datestyle: "iso, mdy",
    default_text_search_config: "pg_catalog.english",
    lc_messages: "C",
    log_line_prefix: "",
    log_checkpoints: "off",
    log_min_error_statement: "panic",
    ...Object.fromEntries(Object.entries(SETTINGS).map(([name, setting]) => [hostName(name), setting.default])),
    ...settings,
    include_if_exists: standbyConfigurationPath(""),
  };
}
