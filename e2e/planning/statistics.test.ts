import { expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const database = useDatabase();
const run = (sql: string) => rows(database.damson, sql);
const reltuples = (table: string) =>
  value(database.damson, `SELECT reltuples FROM pg_class WHERE relname = '${table}'`);

async function estimate(sql: string): Promise<number> {
  return JSON.parse((await value(database.damson, `EXPLAIN (FORMAT JSON) ${sql}`))!)[0].Plan["Plan Rows"];
}

it("shows in pg_stats what PostgreSQL finds in the same rows", async () => {
  const script = `
    CREATE TABLE small (id int, kind text, day date, price numeric(6, 2), doc jsonb);
    INSERT INTO small SELECT n, (ARRAY['a"b', 'a"b', 'a"b', 'NULL', 'NULL', 'x,y'])[n % 8], date '2020-01-01' + n, n / 4.0,
      CASE WHEN n % 2 = 0 THEN to_jsonb(n) END FROM generate_series(1, 80) n;
    ANALYZE small;
    SELECT attname, null_frac, n_distinct, most_common_vals, most_common_freqs, CASE WHEN attname <> 'doc' THEN histogram_bounds::text END
    FROM pg_stats WHERE tablename = 'small' ORDER BY attname`;
  expect(await run(script)).toEqual(await rows(database.oracle, script));
  expect(await reltuples("small")).toBe("80");
});

it("estimates facts joined by week through a calendar that is far longer than they are", async () => {
  await run(`CREATE TABLE calendar AS SELECT n AS day, n / 7 AS week, n / 364 AS year FROM generate_series(0, 13999) n;
             CREATE TABLE stock AS SELECT 7280 + n % 728 AS day FROM generate_series(1, 7280) n; ANALYZE calendar, stock`);
  const sql = `SELECT FROM stock JOIN calendar own USING (day) JOIN calendar chosen USING (week) WHERE chosen.year = 20`;
  const ratio = (await run(sql)).length / (await estimate(sql));
  expect(Math.max(ratio, 1 / ratio)).toBeLessThan(4);
});

it("estimates weekly facts joined to more days of a long calendar than the facts have", async () => {
  await run(`CREATE TABLE days AS SELECT n AS day, n / 364 AS year FROM generate_series(0, 13999) n;
             CREATE TABLE counted AS SELECT 7280 + n % 104 * 7 AS day FROM generate_series(1, 7280) n; ANALYZE days, counted`);
  const sql = "SELECT FROM counted JOIN days USING (day) WHERE year = 20";
  const ratio = (await run(sql)).length / (await estimate(sql));
  expect(Math.max(ratio, 1 / ratio)).toBeLessThan(2);
});

it("estimates from a sample of a large table", async () => {
  await run(`CREATE TABLE large AS SELECT n AS id, n / 4 AS fours, CASE WHEN n % 5 = 0 THEN 0 ELSE n END AS skewed,
               repeat('x', n % 2 * 1000) AS wide FROM generate_series(1, 200000) n DISTRIBUTED BY (id); ANALYZE large`);
  const actual = {
    "SELECT DISTINCT fours FROM large": 50_000,
    "SELECT FROM large WHERE skewed = 0": 40_000,
    "SELECT FROM large WHERE id < 20000": 20_000,
  };
  for (const [sql, count] of Object.entries(actual))
    expect(Math.abs((await estimate(sql)) / count - 1), sql).toBeLessThan(0.2);
  expect(await run("SELECT most_common_vals, avg_width / 100 IN (4, 5) FROM pg_stats WHERE attname = 'wide'")).toEqual([
    ['{""}', "t"],
  ]);
});

it("gathers statistics without being asked", async () => {
  await run("CREATE TABLE loaded (id int, k int); INSERT INTO loaded SELECT n, n % 7 FROM generate_series(1, 5000) n");
  await run("BEGIN READ ONLY");
  expect(await estimate("SELECT DISTINCT k FROM loaded")).toBe(7);
  await run("COMMIT");
  await expect.poll(() => reltuples("loaded"), { timeout: 60_000 }).toBe("5000");
  expect(await run("SELECT n_distinct FROM pg_stats WHERE tablename = 'loaded' AND attname = 'k'")).toEqual([["7"]]);
});

it("fails no GRANT while it saves them", async () => {
  await run("CREATE SCHEMA granted");
  const saved = "SELECT count(*) FROM pg_class WHERE relnamespace = 'granted'::regnamespace AND reltuples > 0";
  for (let round = 0; Number(await value(database.damson, saved)) < 4; round++) {
    if (round % 50 === 0) await run(`CREATE TABLE granted.t${round} AS SELECT generate_series(1, 100) AS n`);
    await run(`GRANT SELECT ON ALL TABLES IN SCHEMA granted TO PUBLIC; SELECT pg_sleep(0.01)`);
    await run("DO $$ BEGIN REVOKE SELECT ON ALL TABLES IN SCHEMA granted FROM PUBLIC; END $$");
  }
  expect(await value(database.damson, "SELECT has_table_privilege('public', 'granted.t0', 'SELECT')")).toBe("f");
});

it("follows ANALYZE, its rollback and changes of type", async () => {
  const matching = () => estimate("SELECT FROM changing WHERE k = '1'");
  await run(`SET gp_autostats_mode = none; CREATE TABLE changing (id int, k int);
             INSERT INTO changing SELECT n, n % 2 FROM generate_series(1, 1000) n; ANALYZE changing`);
  expect(await matching()).toBe(500);
  await run("BEGIN; UPDATE changing SET k = 1");
  expect(await matching()).toBe(500);
  await run("ANALYZE changing (k)");
  expect(await matching()).toBe(1000);
  await run("ROLLBACK");
  expect(await matching()).toBe(500);
  await run("ALTER TABLE changing ALTER k TYPE text; RESET gp_autostats_mode");
  expect(await matching()).toBeLessThan(500);
});

it("counts the rows of each partition", async () => {
  await run(`CREATE TABLE parted (k int) PARTITION BY LIST (k); CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
             CREATE TABLE parted_rest PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1), (1), (2); ANALYZE`);
  expect([await reltuples("parted"), await reltuples("parted_1")]).toEqual(["3", "2"]);
  expect(await run("SELECT inherited, most_common_vals FROM pg_stats WHERE tablename = 'parted'")).toEqual([
    ["t", "{1}"],
  ]);
});

it("skips a table that the user may not maintain, and names what it cannot find", async () => {
  await run(`CREATE TABLE guarded AS SELECT 1 AS k; CREATE ROLE ${database.name}; SET ROLE ${database.name}`);
  expect(await withNotices(database.damson, () => run("ANALYZE guarded"))).toEqual([
    'permission denied to analyze "guarded", skipping it',
  ]);
  await run(`RESET ROLE; DROP ROLE ${database.name}`);
  await expect(run("ANALYZE missing")).rejects.toMatchObject({ code: "42P01" });
  await expect(run("ANALYZE guarded (missing)")).rejects.toMatchObject({ code: "42703" });
});
