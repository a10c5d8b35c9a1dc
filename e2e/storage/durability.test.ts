// These need a cluster of their own: they kill its processes, and any other session's snapshot would hold files back.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type pg from "pg";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { connect, postgresTool, psql, rows, value, withClient } from "../testing/client.ts";
import {
  hostProcessId,
  metric,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";
import { openDatabase } from "../testing/database.ts";
import { Random } from "../testing/generator/random.ts";
import { describeIf } from "../testing/shared.ts";
import { Ledger, STEPS, type Step } from "./ledger.ts";
import { expectSample, SAMPLE } from "./sample.ts";

const patience = { timeout: 60_000, interval: 200 };
const dataDirectory = temporaryFolder();
let cluster: TestCluster;
let clients: pg.Client[] = [];

async function session(database?: string) {
  clients.push(await connect(cluster.url(database)));
  return clients.at(-1)!;
}

const storeOf = (segment: number | string) => join(dataDirectory, `segment-${segment}`, "stripes");

async function pathsOf(client: pg.Client, table: string) {
  const found = await rows(client, "SELECT segment, file FROM pg_damson.live_stripes(ARRAY[$1::regclass::oid])", [
    table,
  ]);
  return found.map(([segment, file]) => join(storeOf(segment!), file!));
}

beforeAll(async () => {
  // History would keep the files that upkeep is to free.
  cluster = await startCluster({ segments: 2, dataDirectory, flags: ["--set", "history_retention=0"] });
});
afterEach(async () => {
  await Promise.all(clients.map((client) => client.end()));
  clients = [];
});
afterAll(async () => {
  await cluster?.stop();
  removeFolder(dataDirectory);
});

describe("upkeep", () => {
  it("flushes buffered rows and merges small stripes in the background", async () => {
    const client = await session();
    await client.query("CREATE TABLE trickle (id int) DISTRIBUTED REPLICATED");
    await client.query("INSERT INTO trickle SELECT generate_series(1, 1001);".repeat(5));
    await client.query("INSERT INTO trickle SELECT 0 FROM generate_series(1, 500);".repeat(2));
    const stored = "SELECT count(*), sum(rows) FROM pg_damson.live_stripes(ARRAY['trickle'::regclass::oid])";
    await expect.poll(() => rows(client, stored), patience).toEqual([["1", "6005"]]);
    expect(await rows(client, "SELECT count(*), sum(id) FROM trickle")).toEqual([["6005", "2507505"]]);
  });

  it("frees what is deleted, dropped, rolled back or temporary, and reports true sizes", async () => {
    const client = await session();
    const onDisk = () =>
      [0, 1].flatMap((segment) => readdirSync(storeOf(segment)).map((file) => join(storeOf(segment), file)));
    await client.query("DROP TABLE IF EXISTS trickle");
    await client.query("VACUUM");
    const fill = (name: string) =>
      `${name} AS SELECT g, md5(g::text) FROM generate_series(1, 20000) g DISTRIBUTED BY (g)`;
    await client.query(`CREATE TABLE ${fill("shrunk")}; CREATE SCHEMA doomed; CREATE TABLE ${fill("doomed.t")}`);
    await client.query(`BEGIN; CREATE TABLE ${fill("undone")}; ROLLBACK; DROP SCHEMA doomed CASCADE`);
    await client.query(`CREATE TEMP TABLE ${fill("fleeting")}; DISCARD TEMP`);
    const before = Number(await value(client, "SELECT pg_table_size('shrunk')"));
    await client.query("DELETE FROM shrunk WHERE g > 100");
    await client.query("VACUUM shrunk");
    const paths = await pathsOf(client, "shrunk");
    await expect.poll(() => client.query("VACUUM shrunk").then(() => onDisk().sort()), patience).toEqual(paths.sort());
    const bytes = paths.reduce((sum, path) => sum + statSync(path).size, 0);
    expect(await value(client, "SELECT pg_table_size('shrunk')")).toBe(String(bytes));
    expect(bytes).toBeLessThan(before / 2);
  });

  it("looks up only the files that came or went, unless VACUUM names no table", async () => {
    const client = await session();
    await client.query("CREATE TABLE still AS SELECT generate_series(1, 5000) g DISTRIBUTED BY (g)");
    await client.query("CREATE TABLE twin CLONE still");
    await client.query("VACUUM");
    const paths = await pathsOf(client, "still");
    const checked = () => metric(cluster, "damson_sweep_checked_files_total");
    const before = await checked();
    await client.query("VACUUM still");
    expect(await checked()).toBe(before);

    const orphan = join(storeOf(0), "orphan-0.stripe");
    writeFileSync(orphan, "");
    await client.query("DROP TABLE still");
    await client.query("VACUUM twin");
    expect(await checked()).toBe(before + paths.length);
    expect([...paths, orphan].map(existsSync)).toEqual([true, true, true]);
    await expect.poll(() => client.query("VACUUM").then(() => existsSync(orphan)), patience).toBe(false);
    expect(await value(client, "SELECT sum(g) FROM twin")).toBe("12502500");
  });

  it("takes no file from a cursor, an old snapshot, an open transaction or a copied database", async () => {
    const [admin, cursor, snapshot, writer] = [await session(), await session(), await session(), await session()];
    await admin.query("CREATE DATABASE original");
    await withClient(cluster.url("original"), (client) => client.query("CREATE TABLE t AS SELECT 42 AS answer"));
    await admin.query("CREATE DATABASE copied TEMPLATE original");
    await admin.query("DROP DATABASE original");
    await admin.query("CREATE TABLE held AS SELECT g FROM generate_series(1, 10) g; CREATE TABLE pending (g int)");
    await cursor.query("BEGIN; DECLARE c CURSOR FOR SELECT sum(g) FROM held");
    await snapshot.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    await writer.query("BEGIN; INSERT INTO pending VALUES (7)");
    await admin.query("DELETE FROM held");
    await admin.query("VACUUM");
    expect(await value(snapshot, "SELECT sum(g) FROM held")).toBe("55");
    await snapshot.query("COMMIT");
    await writer.query("COMMIT");
    await admin.query("VACUUM");
    expect(await value(cursor, "FETCH c")).toBe("55");
    expect(await value(admin, "SELECT g FROM pending")).toBe("7");
    expect(await value(await session("copied"), "SELECT answer FROM t")).toBe("42");
  });

  it("gives way to a transaction whose snapshot is older than a merge", async () => {
    const [admin, older] = [await session(), await session()];
    await admin.query("CREATE TABLE merged (id int PRIMARY KEY) DISTRIBUTED REPLICATED");
    await admin.query(`
      INSERT INTO merged SELECT generate_series(1, 1500); INSERT INTO merged SELECT generate_series(1501, 3000);
      DELETE FROM merged WHERE id = 3000`);
    await older.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM merged");
    await admin.query("VACUUM merged");
    expect(await pathsOf(admin, "merged")).toHaveLength(1);
    await older.query("DELETE FROM merged WHERE id BETWEEN 3 AND 2998; UPDATE merged SET id = 10 WHERE id = 1; COMMIT");
    const ids = () => value(admin, "SELECT string_agg(id::text, ' ' ORDER BY id) FROM merged");
    expect(await ids()).toBe("2 10 2999");
    await admin.query("VACUUM merged");
    expect(await pathsOf(admin, "merged")).toHaveLength(1);
    expect(await ids()).toBe("2 10 2999");
  });

  it.runIf(existsSync("/proc"))("lets go of merged stripes whose files must stay", async () => {
    const [admin, older] = [await session(), await session()];
    await admin.query("CREATE TABLE piled (id int) DISTRIBUTED BY (id)");
    await admin.query("INSERT INTO piled SELECT generate_series(1, 1001);".repeat(3));
    await older.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT sum(id) FROM piled");
    const paths = await pathsOf(admin, "piled");
    const folders = [0, 1].map((segment) => `/proc/${processIds(cluster)[`segment-${segment}`]}/fd`);
    const opened = (folder: string) => readdirSync(folder).map((name) => readlinkSync(join(folder, name)));
    const stillOpen = () => folders.flatMap(opened).filter((path) => paths.includes(path)).length;
    await expect.poll(stillOpen, patience).toBe(6);
    await admin.query("VACUUM piled");
    await expect.poll(stillOpen, patience).toBe(0);
    expect(await value(older, "SELECT sum(id) FROM piled")).toBe("1504503");
    await older.query("COMMIT; DROP TABLE piled");
  });

  it("logs no internal error when VACUUM interrupts a merge in the background", async () => {
    const [admin, writer] = [await session(), await session()];
    await admin.query("CREATE TABLE contested (id int) DISTRIBUTED REPLICATED; CREATE TABLE idle (id int)");
    await writer.query(`BEGIN; ${"INSERT INTO contested SELECT generate_series(1, 1001);".repeat(6)}
      COMMIT; BEGIN; DELETE FROM contested`);
    const isWaiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
    const merges = "SELECT count(*) FROM pg_damson.live_stripes(ARRAY['contested'::regclass::oid])";
    // A merge that came before the DELETE leaves nothing to interrupt.
    const isReady = async () => (await value(admin, isWaiting)) !== "0" || (await value(admin, merges)) === "1";
    await expect.poll(isReady, patience).toBe(true);
    const earlier = cluster.logs().length;
    await admin.query("VACUUM idle");
    await writer.query("ROLLBACK; DROP TABLE contested, idle");
    expect(cluster.logs().slice(earlier)).not.toContain("internal error");
  });

  it("keeps the order that CLUSTER recorded through loads and merges", async () => {
    const client = await session();
    await client.query("CREATE TABLE sorted (n int) DISTRIBUTED REPLICATED; CREATE INDEX by_n ON sorted (n)");
    await client.query(
      "INSERT INTO sorted VALUES (5), (1); CLUSTER sorted USING by_n; INSERT INTO sorted VALUES (4), (2)",
    );
    await client.query("VACUUM sorted");
    expect((await rows(client, "SELECT n FROM sorted")).flat()).toEqual(["1", "2", "4", "5"]);
  });
});

describe("a fault of the disk", () => {
  it.each([
    ["missing", "58P01", (path: string) => rmSync(path)],
    ["cut short", "XX001", (path: string) => writeFileSync(path, readFileSync(path).subarray(0, 20_000))],
    ["overwritten", "XX001", (path: string) => writeFileSync(path, readFileSync(path).fill(1, 14_000, 14_100))],
    ["swapped for another", "XX001", (path: string, other: string) => writeFileSync(path, readFileSync(other))],
  ])("names a stripe that is %s", async (_how, code, damage) => {
    const client = await session();
    await client.query("CREATE TABLE harmed (g int, hash text) DISTRIBUTED BY (g)");
    await client.query("INSERT INTO harmed SELECT g, md5(g::text) FROM generate_series(1, 5000) g");
    const [path, other] = await pathsOf(client, "harmed");
    damage(path, other);
    const failure = await client.query("SELECT max(hash), sum(g) FROM harmed").catch((error) => error);
    await client.query("DROP TABLE harmed");
    expect(failure).toMatchObject({ code, message: expect.stringContaining(basename(path)) });
  });

  describeIf(existsSync("/usr/bin/prlimit"), "prlimit", "a full disk", () => {
    it("fails the statement that finds no room, and harms nothing", async () => {
      const client = await session();
      const limitFiles = (bytes: string) =>
        execFileSync("prlimit", [`--pid=${processIds(cluster)["segment-1"]}`, `--fsize=${bytes}:`]);
      const load = "INSERT INTO roomy SELECT g, md5(g::text) FROM generate_series(1, 100000) g";
      await client.query("CREATE TABLE roomy AS SELECT 0 AS g, '' AS hash DISTRIBUTED BY (g)");
      limitFiles("700000");
      const failure = await client.query(load).catch((error) => error);
      limitFiles("unlimited");
      expect(failure.code).toMatch(/^(53100|58030)$/);
      expect(await value(client, "SELECT sum(1) FROM roomy")).toBe("1");
      await client.query(load);
      expect(await value(client, "SELECT sum(1) FROM roomy")).toBe("100001");
    });
  });
});

it("restores pg_dump's dump of a cluster of another size", async () => {
  const source = await openDatabase();
  onTestFinished(source.close);
  await psql(source.url, `${SAMPLE}; SELECT lo_from_bytea(7, 'large')`);
  const dump = await postgresTool("pg_dump", [source.url]);
  expect(dump).toMatchObject({ status: 0, stderr: "" });
  const admin = await session();
  await admin.query("CREATE DATABASE restored TEMPLATE template0");
  await psql(cluster.url("restored"), dump.stdout);
  await withClient(cluster.url("restored"), expectSample);
  expect(await psql(cluster.url("restored"), "SELECT encode(lo_get(7), 'escape')", "-At")).toBe("large\n");
  await admin.query("DROP DATABASE restored");
});

describe("random transfers", () => {
  let ledger: Ledger;
  beforeAll(async () => void (ledger = await withClient(cluster.url(), Ledger.open)));

  it("keep their total in every snapshot, beside VACUUM", async () => {
    let isRunning = true;
    const repeat = async (work: (client: pg.Client) => Promise<unknown>) => {
      const client = await session();
      while (isRunning) await work(client);
    };
    const writers = [1, 2, 3].map(async (seed) => {
      const [client, random] = [await session(), new Random(seed)];
      // Transfers lock their accounts in any order, so two can deadlock, as in PostgreSQL.
      for (let round = 0; round < 8; round++)
        expect([undefined, "40001", "40P01"]).toContain((await ledger.transact(client, random))?.code);
    });
    await Promise.all([
      Promise.all(writers).finally(() => (isRunning = false)),
      repeat((client) => ledger.expectTotal(client)),
      repeat((client) => client.query("VACUUM accounts, journal")),
    ]);
    expect(ledger.committed).toBeGreaterThan(8);
    await ledger.expectModel(await session());
  });

  const kill = (pid: () => number) => () => process.kill(pid(), "SIGKILL");
  const VICTIMS = {
    "a segment": kill(() => processIds(cluster)["segment-1"]),
    "the coordinator": kill(() => processIds(cluster).coordinator),
    "the host": kill(() => hostProcessId(cluster)),
    "every process": () => cluster.kill(),
  };

  type Death = [keyof typeof VICTIMS, Step];
  const everyDeath = Object.keys(VICTIMS).flatMap((victim) => STEPS.map((step) => [victim, step] as Death));
  const someDeaths: Death[] = [
    ["a segment", "writing"],
    ["the coordinator", "written"],
    ["the host", "committing"],
    ["every process", "committed"],
  ];

  it.each(process.env.EVERY_DEATH ? everyDeath : someDeaths)(
    "are whole or absent when %s dies at the step %s",
    async (victim, step) => {
      let death: unknown;
      const strike = (reached: Step) => (reached === step ? (death ??= VICTIMS[victim]()) : undefined);
      const bystander = await session();
      await bystander.query("BEGIN; INSERT INTO journal VALUES (-1, 0)");
      await ledger.transact(await session(), new Random(victim + step), strike);
      expect(death).toBeDefined();
      if (victim === "every process") cluster = await startCluster({ dataDirectory });
      const isUp = () => withClient(cluster.url(), (client) => value(client, "SELECT sum(1) > 0 FROM accounts"));
      await expect.poll(isUp, patience).toBe("t");
      await ledger.expectModel(await session());
    },
  );
});
