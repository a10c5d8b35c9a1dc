import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, rows, value } from "../testing/client.ts";
import { flipBit, metric, removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { damson } from "../testing/traffic.ts";

const SOON = { timeout: 60_000, interval: 100 };
const ROWS = 40_000;

const folder = temporaryFolder();
const dataDirectory = join(folder, "cluster");
let cluster: TestCluster;
let client: pg.Client;
let tables = 0;

const pathOf = (segment: number, file: string) => join(dataDirectory, `segment-${segment}`, "stripes", file);

async function start(scrubInterval: number) {
  const flags = ["--mirrors", "--anser-workers", "0", "--set", `scrub_interval=${scrubInterval}`];
  cluster = await startCluster({ dataDirectory, segments: tables === 0 ? 2 : undefined, flags });
  client = await connect(cluster.url());
  await client.query("SET gp_autostats_mode = none");
}

/** A table that nothing has read yet, and segment 0's own stripe of it. */
async function newTable() {
  const table = `t${tables++}`;
  await client.query(
    `CREATE TABLE ${table} AS SELECT n, md5(n::text) FROM generate_series(1, ${ROWS}) n DISTRIBUTED BY (n)`,
  );
  const files = await rows(
    client,
    `SELECT file FROM pg_damson.stripes WHERE relation = '${table}'::regclass ORDER BY segment`,
  );
  const [file] = files.flat() as string[];
  return { table, file, isRepaired: () => readFileSync(pathOf(0, file)).equals(readFileSync(pathOf(1, file))) };
}

/** One bit of every block, since a file has blocks that no query reads. */
function flipBlocks(path: string) {
  const content = readFileSync(path);
  for (let position = 20_000; position < content.length; position += 2 ** 18) content[position] ^= 1;
  writeFileSync(path, content, { flag: "r+" });
}

beforeAll(() => start(3600));

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
  removeFolder(folder);
});

test.each<[string, (path: string) => void]>([
  ["flipped bits", flipBlocks],
  ["a flipped bit in its header", (path) => flipBit(path, 13)],
  ["no bytes", (path) => writeFileSync(path, "")],
])("a read of a stripe with %s is right, and repairs it", async (_how, damage) => {
  const { table, file, isRepaired } = await newTable();
  damage(pathOf(0, file));
  expect(await value(client, `SELECT count(*) FROM ${table} WHERE md5 = md5(n::text)`)).toBe(String(ROWS));
  expect(isRepaired()).toBe(true);
});

test("so is one that has the stripe open already, and sends its rows straight to the client", async () => {
  const { table, file, isRepaired } = await newTable();
  await client.query(`SELECT min(n) FROM ${table} WHERE n % 7 = 0`);
  flipBlocks(pathOf(0, file));
  expect(new Set((await rows(client, `SELECT md5 FROM ${table}`)).flat()).size).toBe(ROWS);
  expect(isRepaired()).toBe(true);
  expect(await metric(cluster, "damson_repaired_files_total")).toBe(4);
});

test("and one whose rows go to an evaluator", async () => {
  const { table, file, isRepaired } = await newTable();
  flipBlocks(pathOf(0, file));
  expect(
    await value(
      client,
      `SELECT count(*) FROM ${table} WHERE masklen(set_masklen('10.0.0.0'::inet, length(md5) - 2)) = 30`,
    ),
  ).toBe(String(ROWS));
  expect(isRepaired()).toBe(true);
  await client.query(`DROP TABLE ${table}`);
  tables--;
});

test("a backup and a resize take the good copy", async () => {
  const backedUp = await newTable();
  flipBit(pathOf(0, backedUp.file));
  await damson(cluster, "backup", "--to", join(folder, "backups"));
  expect(backedUp.isRepaired()).toBe(true);
  flipBlocks(pathOf(0, (await newTable()).file));
  await client.query("DROP TABLE t0, t1, t2, t3, t4");
  await damson(cluster, "scale", "--segments", "3");
  expect(await value(client, "SELECT count(*) FROM t5 WHERE md5 = md5(n::text)")).toBe(String(ROWS));
});

test("the scrub repairs a copy that no query reads, and counts a file that has no good one", async () => {
  const [mendable, doomed] = [await newTable(), await newTable()];
  await client.end();
  await cluster.stop();
  flipBit(pathOf(1, mendable.file));
  for (const segment of [0, 1, 2])
    if (existsSync(pathOf(segment, doomed.file))) flipBlocks(pathOf(segment, doomed.file));
  await start(1);
  await expect.poll(() => metric(cluster, "damson_damaged_files"), SOON).toBe(1);
  expect(mendable.isRepaired()).toBe(true);
  await expect(client.query(`SELECT max(md5) FROM ${doomed.table}`)).rejects.toMatchObject({
    code: "XX001",
    message: expect.stringContaining(doomed.file),
  });
});
