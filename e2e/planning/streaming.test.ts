import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const ROWS = 1_500_000;
const database = useDatabase();
beforeAll(() =>
  database.damson.query(`
    CREATE TABLE visits AS SELECT n AS id, n % 40000 AS page FROM generate_series(1, ${ROWS}) n DISTRIBUTED BY (id);
    CREATE TABLE pages AS SELECT n AS id, n % 3 AS kind FROM generate_series(0, 39999) n DISTRIBUTED BY (id);
    DELETE FROM visits WHERE id % 1000 = 0;
    INSERT INTO visits VALUES (-1, 5), (-2, 50000);
    ANALYZE visits, pages;
    SET optimizer_enable_motion_broadcast = off`),
);

const JOIN = "FROM visits v JOIN pages p ON p.id = v.page";
const JOINED = ROWS - ROWS / 1000 + 1;

async function portionsOf(sql: string): Promise<number> {
  const plan = (await rows(database.damson, `EXPLAIN ANALYZE ${sql}`)).join("\n");
  return Number(/Portions: (\d+)/.exec(plan)?.[1]);
}

it("stops the senders of a LIMIT that is satisfied", async () => {
  const found = await rows(database.damson, `SELECT v.id % 40000 - p.id ${JOIN} WHERE v.id > 0 LIMIT 3 OFFSET 2`);
  expect(found).toEqual([["0"], ["0"], ["0"]]);
  expect(await portionsOf(`SELECT v.id, kind ${JOIN} LIMIT 10`)).toBe(1);
  const counted = `SELECT count(DISTINCT id) FROM (SELECT v.id ${JOIN} LIMIT 10) few`;
  expect(await value(database.damson, counted)).toBe("10");
  expect(await portionsOf(counted)).toBe(1);
});

it("goes on while a LIMIT lacks rows", async () => {
  const rare = `SELECT v.id ${JOIN} WHERE (v.id + kind) % 500000 < 2 AND v.id > 1 LIMIT 100`;
  const all = await rows(database.damson, `${rare.replace("LIMIT 100", "")} ORDER BY 1`);
  expect(all.length).toBeGreaterThan(2);
  expect((await rows(database.damson, rare)).sort()).toEqual(all.sort());
  expect(await portionsOf(rare)).toBe(2);
  expect(await value(database.damson, `SELECT count(*) FROM (${rare}) few`)).toBe(String(all.length));
});

it("returns each row of a large result once, in portions", async () => {
  const client = await database.connect();
  await client.query(
    `SET optimizer_enable_motion_broadcast = off; BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT v.id ${JOIN}`,
  );
  const seen = new Uint8Array(ROWS + 2);
  let count = 0;
  for (let batch; (batch = await rows(client, "FETCH 200000 FROM c")).length > 0;) {
    for (const [id] of batch) count += ++seen[Number(id) + 1] === 1 ? 1 : NaN;
  }
  await client.query("COMMIT");
  expect(count).toBe(JOINED);
  expect(await portionsOf(`SELECT v.id ${JOIN}`)).toBe(2);
});

it("compresses frames for a slow link", async () => {
  const client = await database.connect();
  const sent = async (mbit: number) => {
    await client.query(`SET optimizer_enable_motion_broadcast = off; SET gp_interconnect_mbit = ${mbit}`);
    const sql = `SELECT sum(length(note || kind)) FROM (SELECT page, 'visit number ' || id AS note FROM visits OFFSET 0) v
      JOIN pages p ON p.id = v.page`;
    const sizes = (await rows(client, `EXPLAIN ANALYZE ${sql}`)).join().matchAll(/Bytes Sent: (\d+)/g);
    return { sum: await value(client, sql), bytes: Math.max(...[...sizes].map(([, bytes]) => Number(bytes))) };
  };
  const [fast, slow] = [await sent(10_000), await sent(100)];
  expect(slow.sum).toBe(fast.sum);
  expect(slow.bytes).toBeLessThan(fast.bytes);
});

it("hands a filter's range to a scan of sorted rows", async () => {
  await database.damson.query(`
    CREATE TABLE days AS SELECT n AS id, date '2020-01-01' + n / 1000 AS day FROM generate_series(0, 899999) n DISTRIBUTED BY (id);
    CREATE TABLE holidays AS SELECT date '2021-01-01' + n AS day, n FROM generate_series(0, 199) n DISTRIBUTED BY (day);
    SET gp_anser_force_runtime_filter = on`);
  const sql = "SELECT count(*), min(id) FROM days JOIN holidays USING (day) WHERE n + id > 0";
  expect((await rows(database.damson, `EXPLAIN ANALYZE ${sql}`)).join()).toContain("Row Groups Skipped By");
  expect(await rows(database.damson, sql)).toEqual([["200000", "366000"]]);
});
