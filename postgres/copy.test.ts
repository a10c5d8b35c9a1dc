import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen, type Listener } from "../runtime/grpc.ts";
import { findPostgres } from "./binaries.ts";
import { copyHost, followingSettings, keepingWal } from "./copy.ts";
import { openDirectory } from "./directory.ts";
import { Postmaster } from "./postmaster.ts";
import { openHostLink, replicationService } from "./replication.ts";

const log = pino({ level: "silent" });
const credentials = { secret: "shared" };
const folder = mkdtempSync(join(tmpdir(), "damson-"));
const signal = new AbortController().signal;
let binaries: string;
let host: Postmaster;
let listener: Listener;

async function query(socketFolder: string, sql: string) {
  const client = new pg.Client({ host: socketFolder, port: 5432, user: "owner", database: "postgres" });
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

beforeAll(async () => {
  chmodSync(folder, 0o755);
  binaries = await findPostgres();
  await openDirectory(binaries, join(folder, "host"), "owner");
  host = new Postmaster(binaries, join(folder, "host"), log, { settings: { fsync: "off" } });
  await host.start();
  const service = replicationService(() => host.socketPath, "owner");
  listener = await listen({ host: "127.0.0.1", port: 0, ...credentials }, [service]);
});

afterAll(async () => {
  listener.stop();
  await host.stop();
  rmSync(folder, { recursive: true });
});

test("a copy follows the host, and lacks its transient files", async () => {
  mkdirSync(join(folder, "host", "pgsql_tmp"));
  writeFileSync(join(folder, "host", "pgsql_tmp", "key"), "private");
  const link = await openHostLink(`127.0.0.1:${listener.port}`, credentials, "the copy");
  const directory = join(folder, "copy");
  const copy = new Postmaster(binaries, directory, log, { settings: { ...followingSettings(link), fsync: "off" } });
  try {
    await keepingWal(link, async () => {
      await copyHost(directory, { binaries, link, isDurable: false, signal });
      for (const sql of ["CREATE TABLE t ()", "SELECT pg_switch_wal()", "CHECKPOINT"])
        await query(dirname(host.socketPath), sql);
      await copy.start();
    });
    expect(existsSync(join(directory, "pgsql_tmp"))).toBe(false);
    await query(dirname(host.socketPath), "CREATE TABLE later AS SELECT 7 AS n");
    const read = () => query(dirname(copy.socketPath), "TABLE later");
    await expect.poll(read, { timeout: 30_000 }).toEqual([{ n: 7 }]);
    const followers = "SELECT application_name FROM pg_stat_replication WHERE state = 'streaming'";
    expect(await query(dirname(host.socketPath), followers)).toEqual([{ application_name: "the copy" }]);
  } finally {
    await copy.stop();
    await link.close();
  }
});

test("the link runs no SQL, and needs the secret", async () => {
  const address = `127.0.0.1:${listener.port}`;
  const [link, stranger] = [
    await openHostLink(address, credentials, "a"),
    await openHostLink(address, { secret: "x" }, "b"),
  ];
  await expect(query(link.socketFolder, "SELECT 1")).rejects.toThrow(/cannot execute SQL commands/);
  await expect(query(stranger.socketFolder, "IDENTIFY_SYSTEM")).rejects.toThrow(/terminated/);
  await Promise.all([link.close(), stranger.close()]);
});
