// The host's data directory: made once, and configured at every start.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, chown, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { syncPath } from "../../../runtime/durable.ts";
import { LIMITS } from "../../base/limits.ts";
import { hostName, SETTINGS } from "../settings/definitions.ts";
import { lastLine, POSTGRES_MAJOR, unprivileged } from "../../../postgres/binaries.ts";
import type { HostOptions } from "./server.ts";

/** The coordinator's own superuser. It needs no password, so no client may log in as it. */
export const SYSTEM_ROLE = "damson_system";

const BACKGROUND_CONNECTIONS = 20;

const run = promisify(execFile);

/** How to run one of PostgreSQL's programs on a data directory. */
export function launchOptions(directory: string): { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number } {
  const user = unprivileged();
  // The child enters the folder while it is still root. This name then reaches it without passing its parents.
  const PGDATA = user.uid !== undefined && process.platform === "linux" ? "/proc/self/cwd" : directory;
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return { ...user, cwd: directory, env: { PATH, LD_LIBRARY_PATH, PGDATA, TZ: "UTC" } };
}

export async function handOver(path: string): Promise<void> {
  const { uid, gid } = unprivileged();
  if (uid !== undefined && gid !== undefined) await chown(path, uid, gid);
}

/** Where the coordinator keeps its own files within the host's directory. */
export function privatePath(directory: string, ...names: readonly string[]): string {
  return join(directory, "damson", ...names);
}

export async function prepareDirectory(
  binaries: string,
  directory: string,
  { requirePassword, settings }: Pick<HostOptions, "requirePassword" | "settings">,
): Promise<void> {
  if (!existsSync(directory)) await initialize(binaries, directory);
  const version = await readFile(join(directory, "PG_VERSION"), "utf8").catch(() => {
    throw new Error(`"${directory}" is not a PostgreSQL data directory that this user can read`);
  });
  if (parseInt(version) !== POSTGRES_MAJOR) {
    throw new Error(`"${directory}" was made by PostgreSQL ${version.trim()}, and this release runs ${POSTGRES_MAJOR}`);
  }
  const { uid, gid } = unprivileged();
  if (uid !== undefined && (await stat(directory)).uid !== uid) await run("chown", ["-R", `${uid}:${gid}`, directory]);
  await chmod(directory, 0o700);
  await rm(privatePath(directory, "answers"), { recursive: true, force: true });
  for (const folder of [privatePath(directory), privatePath(directory, "answers")]) {
    await mkdir(folder, { recursive: true });
    await handOver(folder);
  }
  await writeFile(join(directory, "postgresql.conf"), configuration(settings));
  await writeFile(
    join(directory, "pg_hba.conf"),
    `local all,replication ${SYSTEM_ROLE} trust\nlocal all all ${requirePassword ? "md5" : "trust"}\n`,
  );
}

/** The directory appears only when it is whole, so an interrupted first start leaves nothing in the way. */
async function initialize(binaries: string, directory: string): Promise<void> {
  const parent = dirname(directory);
  const draftPrefix = `${basename(directory)}.new-`;
  await mkdir(parent, { recursive: true });
  for (const name of await readdir(parent)) {
    if (name.startsWith(draftPrefix)) await rm(join(parent, name), { recursive: true, force: true, maxRetries: 5 });
  }
  const draft = await mkdtemp(join(parent, draftPrefix));
  await handOver(draft);
  const flags = ["--username", SYSTEM_ROLE, "--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8", "--auth=trust"];
  await run(join(binaries, "initdb"), flags, launchOptions(draft)).catch((error) => {
    const cause = /(?:FATAL|error): .*/.exec(error.stderr)?.[0] ?? lastLine(error);
    throw new Error(`could not create "${directory}": ${cause}`);
  });
  await rename(draft, directory);
  await syncPath(parent);
}

function configuration(settings: HostOptions["settings"]): string {
  const values: Record<string, string | number> = {
    max_connections: LIMITS.connections + BACKGROUND_CONNECTIONS,
    superuser_reserved_connections: BACKGROUND_CONNECTIONS,
    max_locks_per_transaction: 256,
    shared_buffers: "64MB",
    max_wal_size: "256MB",
    // A container's /dev/shm is small, and a guard on a shadow table fails a parallel index build.
    max_parallel_workers: 0,
    max_parallel_maintenance_workers: 0,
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
  };
  const lines = Object.entries(values).map(([name, value]) => `${name} = ${quoteConfiguration(String(value))}\n`);
  return `# Written at every start. Change settings with ALTER SYSTEM.\n${lines.join("")}`;
}

function quoteConfiguration(value: string): string {
  return `'${value.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n")}'`;
}
