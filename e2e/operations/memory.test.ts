import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { leftovers } from "../testing/cancel.ts";
import { connect, value, withClient } from "../testing/client.ts";
import { startCluster, type TestCluster } from "../testing/cluster.ts";
import { SPILLING_QUERIES, spillingTable } from "../testing/spilling.ts";

// Their 130 MB on the one segment are more than its engine may hold.
const ROWS = 650_000;
let cluster: TestCluster;
let client: pg.Client;

beforeAll(async () => {
  const flags = ["--memory-limit", "256MB", "--scratch-limit", "512MB", "--threads", "1", "--anser-workers", "0"];
  cluster = await startCluster({ segments: 1, flags });
  client = await connect(cluster.url());
  await client.query(spillingTable(ROWS));
});

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
});

test.each(Object.entries(SPILLING_QUERIES))("%s: what does not fit in memory spills", async (_, sql) => {
  expect(await value(client, sql)).toBe(String(ROWS));
});

test.each([
  ["53200", "memory", "SELECT length(string_agg(note || note || note, '')) FROM heavy"],
  [
    "53100",
    "scratch space",
    `WITH pairs AS MATERIALIZED (SELECT a.note || b.id AS pair FROM heavy a, heavy b WHERE b.id <= 1000)
    SELECT min(pair) FROM pairs UNION ALL SELECT max(pair) FROM pairs`,
  ],
])("error %s ends only the query that runs out of %s", async (code, what, sql) => {
  await withClient(cluster.url(), async (other) => {
    await other.query("BEGIN; DECLARE held CURSOR FOR SELECT id FROM heavy WHERE id <= 2 ORDER BY id; FETCH held");
    await expect(client.query(sql)).rejects.toMatchObject({ code, message: `out of ${what}` });
    expect(await value(other, "FETCH held")).toBe("2");
  });
  expect(await value(client, "SELECT sum(1) FROM heavy WHERE other > 0")).toBe(String(ROWS));
  await expect.poll(() => leftovers(cluster), { timeout: 60_000 }).toEqual([]);
});
