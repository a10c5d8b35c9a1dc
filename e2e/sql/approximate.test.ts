import { beforeAll, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();
const VISITS = `SELECT n AS id, n % 3 AS part, (n % (ARRAY[50, 9001, 1000003])[n % 3 + 1])::text AS visitor,
  CASE WHEN n % 11 > 0 THEN exp(n % 997 / 50.0::float8) - 40 END AS delay FROM generate_series(1, $count) n`;

beforeAll(() => db.damson.query(`CREATE TABLE visits AS ${VISITS.replace("$count", "150000")} DISTRIBUTED BY (id)`));

async function expectWithin(tolerance: number, sql: string) {
  const found = await rows(db.damson, sql);
  expect(found).toHaveLength(3);
  for (const [estimate, exact] of found) expect(Math.abs(Number(estimate) / Number(exact) - 1)).toBeLessThan(tolerance);
}

it.each(["visits", `(${VISITS.replace("$count", "3000")})`])("keeps within the stated errors", async (from) => {
  await expectWithin(
    0.025,
    `SELECT approx_count_distinct(visitor), count(DISTINCT visitor) FROM ${from} GROUP BY part`,
  );
  for (const fraction of [0, 0.1, 0.5, 1]) {
    const exact = `percentile_disc(${fraction}) WITHIN GROUP (ORDER BY delay)`;
    await expectWithin(0.005, `SELECT approx_percentile(delay, ${fraction}), ${exact} FROM ${from} GROUP BY part`);
  }
});

it("combines the segments' summaries", async () => {
  const sql = "SELECT approx_count_distinct(visitor), approx_percentile(delay, 0.5) FROM visits";
  const plan = (await rows(db.damson, `EXPLAIN ${sql}`)).join("\n");
  expect(plan).toMatch(/Partial/);
  expect(plan).not.toMatch(/On (Evaluator|Coordinator)/);
  expect(await rows(db.damson, `${sql} WHERE delay < -99`)).toEqual([["0", null]]);
});

it("orders special values as PostgreSQL does, and checks the fraction", async () => {
  const value = "(ARRAY['-Infinity', 0, 7, 'Infinity', 'NaN']::float8[])[id]";
  const calls = [0, 0.3, 0.5, 0.7, 1].map((fraction) => `approx_percentile(${value}, ${fraction})`);
  expect(await rows(db.damson, `SELECT ${calls} FROM visits WHERE id <= 5`)).toEqual([
    ["-Infinity", "0", "7", "Infinity", "NaN"],
  ]);
  await expect(db.damson.query("SELECT approx_percentile(delay, 2) FROM visits")).rejects.toMatchObject({
    code: "22003",
  });
});
