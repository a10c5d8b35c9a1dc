import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ADMIN_ADDRESS_FILE } from "../../proto/admin.ts";
import { connect, rows, value, withClient } from "../testing/client.ts";
import {
  isAlive,
  metric,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";
import { ACCOUNTS, AUDIT, audited, createBank, damson, underTraffic } from "../testing/traffic.ts";

const SOON = { timeout: 60_000, interval: 50 };

const dataDirectory = temporaryFolder();
let cluster: TestCluster;
let client: pg.Client;

const scale = (segments: number) => damson(cluster, "scale", "--segments", String(segments));
const spread = async (table: string, on = client) =>
  (await rows(on, `SELECT DISTINCT gp_segment_id FROM ${table} ORDER BY 1`)).join();

/** Direct dispatch and a join without motion find a row only on the segment that should have it. */
async function expectPlaced(): Promise<void> {
  await client.query("CREATE TABLE fresh AS SELECT id FROM account DISTRIBUTED BY (id)");
  expect(await value(client, "SELECT count(*) FROM account JOIN fresh USING (id)")).toBe(String(ACCOUNTS));
  expect(await value(client, "SELECT count(*) FROM account WHERE id IN (5, 77, 1234, 20000, 29999)")).toBe("5");
  await client.query("DROP TABLE fresh");
}

/** From six segments on, a motion that is expected to be small goes through one of them. */
async function expectRelayed(): Promise<void> {
  // Estimates take these to be independent. Segment 0 then has too many rows for the relay, and the others have not.
  const misjudged = [2, 3, 4].map((n) => `id * ${n} / ${n} = id + branch - branch`).join(" AND ");
  const made = `SELECT id * 20 + g AS n FROM account, generate_series(0, 19) g
    WHERE ${misjudged} AND (g = 0 OR account.gp_segment_id = 0)`;
  await client.query("CREATE TABLE relayed (n int) DISTRIBUTED BY (n)");
  expect(String(await rows(client, `EXPLAIN ANALYZE INSERT INTO relayed ${made}`))).toMatch(/Relay: segment \d/);
  const totals = (from: string) => rows(client, `SELECT count(*), sum(n) FROM ${from}`);
  expect(await totals("relayed")).toEqual(await totals(`(${made}) made`));
  // A join without motion finds a row only on the segment that should have it.
  const placed = await value(client, "SELECT count(*) FROM relayed JOIN account ON id = n");
  expect(placed).toBe(await value(client, `SELECT sum(1) FROM relayed WHERE n <= ${ACCOUNTS}`));
  const broadcast = "SELECT count(*) FROM account a, account b WHERE a.id <= b.id AND b.id <= 100";
  expect(await value(client, broadcast)).toBe("5050");
  await client.query("DROP TABLE relayed");
}

beforeAll(async () => {
  cluster = await startCluster({ segments: 2, dataDirectory, flags: ["--anser-workers", "0"] });
  client = await connect(cluster.url());
  await createBank(client);
  await client.query(`
    CREATE TABLE event (day int, tag text, amount numeric(8, 2)) PARTITION BY RANGE (day) DISTRIBUTED BY (tag, day);
    CREATE TABLE early PARTITION OF event FOR VALUES FROM (0) TO (50);
    CREATE TABLE late PARTITION OF event DEFAULT;
    INSERT INTO event SELECT n % 100, 't' || n % 31, n / 7.0 FROM generate_series(1, 3000) n;
    DELETE FROM event WHERE day % 10 = 0;
    ALTER TABLE event ADD note text DEFAULT 'added';
    CREATE TABLE lone AS SELECT n FROM generate_series(1, 300) n DISTRIBUTED BY (n);
    CREATE TABLE loose AS SELECT n FROM generate_series(1, 3000) n DISTRIBUTED RANDOMLY;
    CREATE TABLE adopter (n int) PARTITION BY RANGE (n) DISTRIBUTED BY (n);
    CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM account WITH NO DATA`);
  await client.query("CREATE DATABASE other");
  await withClient(cluster.url("other"), (other) =>
    other.query("CREATE TABLE far AS SELECT n FROM generate_series(1, 500) n DISTRIBUTED BY (n)"),
  );
});

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
  removeFolder(dataDirectory);
});

test("growing moves only the rows that must move, of every kind of table in every database", async () => {
  const everything = "SELECT tableoid::regclass::text, * FROM event ORDER BY 2, 3, 4";
  const placed = "SELECT id, gp_segment_id FROM account ORDER BY id";
  const [events, before] = [await rows(client, everything), await rows(client, placed)];
  expect(await scale(3)).toContain("The cluster has 3 segments.");

  const moved = (await rows(client, placed)).filter(([, segment], at) => segment !== before[at][1]);
  expect(new Set(moved.map(([, segment]) => segment))).toEqual(new Set(["2"]));
  expect(moved.length / ACCOUNTS).toBeCloseTo(1 / 3, 1);
  expect(await rows(client, everything)).toEqual(events);
  expect([await spread("early"), await spread("late"), await spread("loose")]).toEqual(["0,1,2", "0,1,2", "0,1,2"]);
  expect(await withClient(cluster.url("other"), (other) => spread("far", other))).toBe("0,1,2");
  expect(await metric(cluster, "damson_resize_moved_rows_total")).toBeGreaterThan(moved.length);
  await expectPlaced();
});

test("growing and shrinking under reads and writes fails no statement and loses no row", async () => {
  const leaving = processIds(cluster)["segment-2"];
  const { transfers } = await underTraffic(cluster.url(), async () => {
    await scale(6);
    await expectRelayed();
    await scale(2);
  });
  expect(await value(client, "SELECT sum(1) FROM transfer")).toBe(String(transfers));
  expect(await rows(client, AUDIT)).toEqual(audited());
  expect(await rows(client, "SELECT count(*), sum(n) FROM loose")).toEqual([["3000", "4501500"]]);
  expect(await spread("account")).toBe("0,1");
  expect([isAlive(leaving), existsSync(join(dataDirectory, "segment-2"))]).toEqual([false, false]);
  await expectPlaced();
});

test("a resize waits for an open writer without blocking others, names it, and can be reversed", async () => {
  const writer = await connect(cluster.url());
  await writer.query("BEGIN; INSERT INTO loose VALUES (0)");
  const pid = await value(writer, "SELECT pg_backend_pid()");
  await client.query("BEGIN; ALTER TABLE adopter ATTACH PARTITION lone DEFAULT");
  const growing = scale(3);
  const outcome = growing.catch(String);
  await expect.poll(growing.printed, SOON).toContain("which writes public.lone");
  await client.query("COMMIT");
  expect(await spread("account")).toBe("0,1,2");
  await expect.poll(growing.printed, SOON).toContain(`waiting for the transaction of process ${pid}`);
  // A table that has become a partition meanwhile must not move without its parent.
  expect(await value(client, "SELECT count(*) FROM adopter JOIN loose USING (n)")).toBe("300");
  await client.query("INSERT INTO loose VALUES (0)");
  const shrinking = scale(2);
  await expect.poll(() => spread("account"), SOON).toBe("0,1");
  await writer.query("COMMIT");
  await writer.end();
  await shrinking;
  expect(await outcome).toContain("another command has since asked for 2 segments");
  expect(await value(client, "SELECT sum(1) FROM loose")).toBe("3002");
  await expectPlaced();
});

test("a resize resumes after every process was killed", async () => {
  await client.query("BEGIN; INSERT INTO loose VALUES (0)");
  const growing = scale(3).catch(() => undefined);
  await withClient(cluster.url(), (other) => expect.poll(() => spread("account", other), SOON).toBe("0,1,2"));
  await cluster.kill();
  await growing;
  cluster = await startCluster({ dataDirectory, flags: ["--anser-workers", "0"] });
  client = await connect(cluster.url());
  await expect.poll(() => metric(cluster, "damson_resize_in_progress"), SOON).toBe(0);
  expect(await spread("loose")).toBe("0,1,2");
  expect(await value(client, "SELECT sum(1) FROM loose")).toBe("3002");
  expect(await rows(client, AUDIT)).toEqual(audited());
});

test("a command that follows a resize waits while a coordinator writes its address", async () => {
  await client.query("BEGIN; INSERT INTO loose VALUES (0)");
  const shrinking = scale(2);
  await expect.poll(shrinking.printed, SOON).toContain("waiting for");
  const path = join(dataDirectory, "coordinator", ADMIN_ADDRESS_FILE);
  const address = readFileSync(path);
  writeFileSync(path, "");
  await expect(damson(cluster, "status")).rejects.toThrow("which is starting");
  writeFileSync(path, address);
  await client.query("ROLLBACK");
  expect(await shrinking).toContain("The cluster has 2 segments");
});

test("no segments, and a cluster that is not running, are refused with the reason", async () => {
  await expect(scale(0)).rejects.toThrow("Give a whole number from 1 to 256");
  await expect(damson({ dataDirectory: join(dataDirectory, "none") }, "scale", "--segments", "2")).rejects.toThrow(
    "no Damson is running",
  );
});
