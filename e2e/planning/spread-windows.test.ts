import { beforeAll, expect, it, onTestFinished } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum } from "../testing/differential.ts";

const TABLE = `
  CREATE TABLE readings (id int, level int, price numeric(8, 2), name text) DISTRIBUTED BY (id);
  INSERT INTO readings SELECT n, nullif(n::bigint * 7919 % 1003, n % 50), nullif(n % 977, 5) / 4.0, 'n' || n % 5003
  FROM generate_series(1, 900000) n;
  ANALYZE readings`;

const database = useDatabase();
beforeAll(() => Promise.all([database.damson.query(TABLE), database.oracle.query(withoutGreenplum(TABLE))]));

// The optimizer takes this for most of the rows. So the plans are those of a large table, and the answers come quickly.
const FEW = "(SELECT * FROM readings WHERE id + id < 900 OR id + level < 0 OR id + price < 0) few";

it.each([
  `SELECT id, row_number() OVER w, rank() OVER w, ntile(7) OVER w, ntile(100000) OVER w, sum(price) OVER w, min(name) OVER w
   FROM ${FEW} WINDOW w AS (ORDER BY level, id ROWS UNBOUNDED PRECEDING)`,
  `SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, count(level) OVER w,
     sum(level) FILTER (WHERE id > 400) OVER w, max(id) OVER w
   FROM ${FEW} WINDOW w AS (ORDER BY price DESC)`,
  `SELECT id, dense_rank() OVER (ORDER BY name NULLS FIRST), avg(price) OVER (), count(*) OVER () FROM ${FEW}`,
])("spreads %s", async (sql) => {
  const plan = (await rows(database.damson, `EXPLAIN ${sql}`)).join("\n");
  expect(plan).toMatch(/Partition By: .*range|Redistribute Motion/);
  await expectSame(database, `${sql};`);
});

it("moves each row once, though its sort key has as many values as rows", async () => {
  const plan = await rows(database.damson, "EXPLAIN SELECT id, rank() OVER (ORDER BY id) FROM readings");
  expect(plan.join("\n").match(/Redistribute Motion/g)).toHaveLength(1);
});

const SPECIAL = "(ARRAY['NaN', 'Infinity', '-Infinity', '-0', 1.5]::float8[])[id % 5 + 1]";

it.each([
  `SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY level), count(*),
     percentile_cont(ARRAY[0, 0.31, NULL, 1]) WITHIN GROUP (ORDER BY level) FROM ${FEW}`,
  `SELECT percentile_cont(ARRAY[0.123456, 0.5]) WITHIN GROUP (ORDER BY id * 0.5::float8 DESC) FROM readings`,
  `SELECT percentile_cont(ARRAY[0.1, 0.3, 0.5, 0.7, 0.9]) WITHIN GROUP (ORDER BY ${SPECIAL}) FROM ${FEW}`,
  `SELECT percentile_cont(ARRAY[0.337, 1]) WITHIN GROUP (ORDER BY level * interval '1 mon 1 day 1.000001 s'),
     percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY level * interval '1 mon 1 day 1.000001 s') FROM ${FEW}`,
  `SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY nullif(level, level)) FROM ${FEW}`,
  `SELECT percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY level) FROM readings WHERE id + id < 0`,
])("ranks only a range for %s", async (sql) => {
  const plan = (await rows(database.damson, `EXPLAIN ${sql}`)).join("\n");
  expect(plan).toContain("Shares: range_bounds");
  await expectSame(database, `${sql};`);
});

it("ranks only a range of each group", async () => {
  const sql = `SELECT level % 3, percentile_disc(0.9) WITHIN GROUP (ORDER BY name DESC), max(id),
     percentile_cont(0.25) WITHIN GROUP (ORDER BY price) FILTER (WHERE level % 3 > 0) FROM ${FEW} GROUP BY 1`;
  await database.damson.query("SET optimizer_enable_motion_redistribute = off");
  onTestFinished(async () => void (await database.damson.query("RESET optimizer_enable_motion_redistribute")));
  expect((await rows(database.damson, `EXPLAIN ${sql}`)).join("\n")).toContain("Shares: range_bounds");
  await expectSame(database, `${sql};`);
});

it("sorts a small part of the rows for a median", async () => {
  const sql = "EXPLAIN ANALYZE SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY id + 1) FROM readings";
  const plan = (await rows(database.damson, sql)).join("\n");
  expect(Number(/WindowAgg.*actual.* rows=(\d+)/.exec(plan)![1])).toBeLessThan(45_000);
});

it("computes percentiles by ranking", () =>
  expectSame(
    database,
    `CREATE TABLE small AS SELECT * FROM readings WHERE id < 60 DISTRIBUTED BY (id);
     SELECT id % 4, percentile_disc(ARRAY[0, 0.5, 0.99]) WITHIN GROUP (ORDER BY name DESC), max(id),
       percentile_cont(0.25) WITHIN GROUP (ORDER BY price DESC) FILTER (WHERE id % 4 > 0 AND id > 4),
       percentile_disc(1) WITHIN GROUP (ORDER BY price), mode() WITHIN GROUP (ORDER BY id % 3)
     FROM small GROUP BY 1;
     SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY id)
     FROM small WHERE id + id < 0;
     SELECT percentile_cont(ARRAY[0.5]) WITHIN GROUP (ORDER BY nullif(id, id)) FROM small;
     SELECT id % 2, percentile_cont(0.37) WITHIN GROUP (ORDER BY id * interval '1 mon -1 day 7 s'),
       percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY id), percentile_disc(NULL::float8[]) WITHIN GROUP (ORDER BY id),
       percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY id), percentile_disc('{NULL,1}'::float8[]) WITHIN GROUP (ORDER BY name)
     FROM small GROUP BY 1;
     SELECT percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY id) FROM small;
     SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY id) FROM small;
     SELECT id, (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price) FROM small b WHERE b.id < a.id) FROM small a;`,
  ));
