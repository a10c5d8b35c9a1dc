import { randomBytes } from "node:crypto";
import type pg from "pg";
import { afterAll, beforeAll, inject } from "vitest";
import { connect, withClient } from "./client.ts";
import type { ClusterAddress } from "./cluster.ts";
import { startOracle, type Oracle } from "./oracle.ts";

export type TestDatabase = {
  cluster: ClusterAddress;
  name: string;
  url: string;
  oracleUrl: string;
  damson: pg.Client;
  oracle: pg.Client;
  /** A further session on Damson, closed with the database. */
  connect(url?: string): Promise<pg.Client>;
  close(): Promise<void>;
};

/** A new database on the run's shared cluster, and one of the same name on plain PostgreSQL. */
export async function openDatabase(): Promise<TestDatabase> {
  const cluster = inject("cluster");
  const name = `test_${randomBytes(6).toString("hex")}`;
  const servers = [cluster.port, inject("oraclePort")].map((port) => `postgresql://damson@127.0.0.1:${port}`);
  await Promise.all(
    servers.map((server) => withClient(`${server}/postgres`, (client) => client.query(`CREATE DATABASE ${name}`))),
  );
  const [url, oracleUrl] = servers.map((server) => `${server}/${name}`);
  const clients: pg.Client[] = [];
  const open = async (to = url) => {
    const client = await connect(to);
    clients.push(client);
    return client;
  };
  const [damson, oracle] = [await open(url), await open(oracleUrl)];
  const close = async () => {
    await Promise.all(clients.map((client) => client.end()));
    await withClient(`${servers[0]}/postgres`, (client) => client.query(`DROP DATABASE ${name} WITH (FORCE)`));
  };
  return { cluster, name, url, oracleUrl, damson, oracle, connect: open, close };
}

/** `openDatabase` for a file or a `describe`. The fields are there once its tests run. */
export function useDatabase(): TestDatabase {
  const database = {} as TestDatabase;
  beforeAll(async () => void Object.assign(database, await openDatabase()));
  afterAll(() => database.close?.());
  return database;
}

/** A PostgreSQL of the file's own, for tests that need no cluster. */
export function useOracle(): { client: pg.Client; url: string } {
  const handle = {} as { client: pg.Client; url: string };
  let oracle: Oracle;
  beforeAll(async () => {
    oracle = await startOracle();
    Object.assign(handle, { url: oracle.url(), client: await connect(oracle.url()) });
  });
  afterAll(async () => {
    await handle.client?.end();
    await oracle?.stop();
  });
  return handle;
}
