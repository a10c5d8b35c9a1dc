// Makes a data directory that is a copy of the host, and follows the host once it is started.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { lastLine } from "./binaries.ts";
import { launchOptions } from "./directory.ts";
import { handOver } from "./user.ts";
import type { HostLink } from "./replication.ts";

const run = promisify(execFile);

/** Programs want a role's name, but the link's far end chooses the role. */
const ANY_ROLE = "follower";
const STANDBY_MARK = "standby.signal";

export type CopyOptions = Readonly<{ binaries: string; link: HostLink; isDurable: boolean; signal: AbortSignal }>;

/**
 * Replaces `directory`. The copy has no WAL of its own: it is whole only once it has been started with
 * `followingSettings` and accepts connections, so do both inside `keepingWal`.
 */
export async function copyHost(directory: string, { binaries, link, isDurable, signal }: CopyOptions): Promise<void> {
  await rm(directory, { recursive: true, force: true, maxRetries: 5 });
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await handOver(directory);
  const options = launchOptions(directory);
  const flags = ["--host", link.socketFolder, "--username", ANY_ROLE, "--pgdata", options.env.PGDATA!];
  const manner = ["--wal-method=none", "--checkpoint=fast", "--no-manifest", "--no-estimate-size"];
  const durability = isDurable ? [] : ["--no-sync"];
  await run(join(binaries, "pg_basebackup"), [...flags, ...manner, ...durability], { ...options, signal }).catch(
    (error) => {
      signal.throwIfAborted();
      throw new Error(`could not copy the host: ${/error: (.*)/.exec(error.stderr)?.[1] ?? lastLine(error)}`);
    },
  );
  await writeFile(join(directory, STANDBY_MARK), "");
  await handOver(join(directory, STANDBY_MARK));
}

/** Until it is promoted. */
export function isCopy(directory: string): boolean {
  return existsSync(join(directory, STANDBY_MARK));
}

/** The host keeps WAL for the follower only while it is connected, and only up to `max_slot_wal_keep_size`. */
export function followingSettings({ socketFolder }: HostLink): Record<string, string> {
  return {
    primary_conninfo: `host=${socketFolder} user=${ANY_ROLE}`,
    primary_slot_name: "",
    wal_receiver_create_temp_slot: "on",
    hot_standby: "on",
  };
}

/** Meanwhile no checkpoint, such as that of another copy, removes WAL that was written since the call. */
export async function keepingWal<T>({ socketFolder }: HostLink, work: () => Promise<T>): Promise<T> {
  const client = new pg.Client({ host: socketFolder, port: 5432, user: ANY_ROLE, ssl: false });
  // Whatever `work` does over the link fails too.
  client.on("error", () => undefined);
  try {
    await client.connect();
    const slot = `copy_${randomUUID().replaceAll("-", "")}`;
    await client.query(`CREATE_REPLICATION_SLOT ${slot} TEMPORARY PHYSICAL RESERVE_WAL`);
    return await work();
  } finally {
    await client.end();
  }
}
