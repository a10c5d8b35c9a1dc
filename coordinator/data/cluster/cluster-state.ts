import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { HostServer } from "../../context/host/server.ts";
import { runScript } from "../../context/host/system-session.ts";

/** Format 1 kept each in a file of this name, in the coordinator's folder. */
export const STATE_FILES = {
  identity: "cluster-identity",
  epoch: "epoch",
  topology: "topology.json",
  lastBackup: "last-backup",
} as const;

export type StateName = keyof typeof STATE_FILES;

/** What a coordinator remembers of its cluster. */
export interface ClusterState {
  get(name: StateName): string | undefined;
  /** Resolves once the value is durable, also on the standby. */
  set(name: StateName, value: string): Promise<void>;
}

/** The state is kept in the host, so that the standby has it. */
export async function openClusterState(host: HostServer, dataDirectory: string): Promise<ClusterState> {
  const run = async (sql: PgSql): ReturnType<typeof runScript> => {
    const backend = await host.connectAsSystem("postgres");
    return runScript(backend, sql).finally(() => backend.close());
  };
  const values = new Map((await run(pg`SELECT name, value FROM pg_damson.cluster_state`)) as [StateName, string][]);
  const state: ClusterState = {
    get: (name) => values.get(name),
    async set(name, value) {
      await run(pg`SET synchronous_commit = on;
        INSERT INTO pg_damson.cluster_state VALUES ('${name}', ${pg.literal(value)})
        ON CONFLICT (name) DO UPDATE SET value = excluded.value`);
      await host.confirmCommits();
      values.set(name, value);
    },
  };
  for (const [name, file] of Object.entries(STATE_FILES) as [StateName, string][]) {
    const path = join(dataDirectory, file);
    if (!existsSync(path)) continue;
    if (!values.has(name)) await state.set(name, (await readFile(path, "utf8")).trim());
    await rm(path);
  }
  return state;
}
