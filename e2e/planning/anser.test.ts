// DAMSON_FILTERED_QUERIES chooses how many generated queries with a filter are compared.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import type pg from "pg";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { connect, rows } from "../testing/client.ts";
import {
  metric,
  processIds,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";
import { generateQuery } from "../testing/generator/queries.ts";
import { Random } from "../testing/generator/random.ts";
import { schemaScript } from "../testing/generator/tables.ts";
import { openDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";

const SOON = { timeout: 60_000, interval: 50 };
const FACTS = 60_000;
const GENERATED_QUERIES = Number(process.env.DAMSON_FILTERED_QUERIES ?? 20);
const KILL_EVERY = 8;

// Metrics are the cluster's, and workers get killed, so these tests have one of their own.
let cluster: TestCluster;
let client: pg.Client;

const explain = async (sql: string) => (await rows(client, `EXPLAIN (ANALYZE, COSTS OFF) ${sql}`)).join("\n");

/** Runs the query, and gives its rows and what it added to a metric. */
async function measured(sql: string, name: string, labels?: Record<string, string>) {
  const before = await metric(cluster, name, labels);
  const found = await rows(client, sql);
  return { found, added: (await metric(cluster, name, labels)) - before };
}

async function withoutAnser(sql: string) {
  await client.query("BEGIN; SET LOCAL gp_anser_enable = off");
  return rows(client, sql).finally(() => client.query("COMMIT"));
}

/** Sums of fractions depend on the order of their rows. */
const roundedIfFraction = (text: string | null) =>
  /^-?\d+\.\d+$/.test(text ?? "") ? Number(text).toPrecision(10) : text;

async function untilWorkerMerges() {
  await client.query(RESET);
  const merged = async () => (await measured(LOOKUP, "damson_anser_parts_total", { role: "anser" })).added;
  await expect.poll(merged, SOON).toBeGreaterThan(0);
}

const LOOKUP = "SELECT count(*), count(f.note), sum(f.id) FROM wanted w LEFT JOIN fact f ON f.code = w.code";
const LOOKUP_ROWS = [["100", "100", String((100 * 101 * 500) / 2)]];

beforeAll(async () => {
  cluster = await startCluster({ segments: 3 });
  client = await connect(cluster.url());
  await client.query(`
    CREATE TABLE fact AS SELECT n AS id, n AS code, 'k' || n % 5000 AS name, (n % 700 / 4.0)::numeric(8, 2) AS price,
      date '2024-01-01' + n % 366 AS day, repeat(md5(n::text), 4) AS note
    FROM generate_series(1, ${FACTS}) n DISTRIBUTED BY (note);
    CREATE TABLE wanted AS SELECT n AS id, n::bigint * 500 AS code, ('k' || n)::varchar(9) AS name, (n / 2.0)::numeric(6, 1) AS price,
      date '2024-03-01' + n % 5 AS day
    FROM generate_series(1, 100) n DISTRIBUTED BY (id);
    ANALYZE`);
});

// On a busy machine a worker may miss the default second, which these tests would take for a fault.
const RESET = "RESET ALL; SET gp_anser_timeout_ms = 30000";
beforeEach(() => client.query(RESET));

afterAll(async () => {
  await client?.end();
  await cluster?.stop();
});

test("a filter keeps rows without a partner off the interconnect, and the metrics say so at once", async () => {
  const on = await measured(LOOKUP, "damson_motion_bytes_total");
  expect(await measured(LOOKUP, "damson_anser_rows_filtered_total")).toEqual({
    found: LOOKUP_ROWS,
    added: FACTS - 100,
  });
  expect(await explain(LOOKUP)).toMatch(/Anser Bloom Consumer.*Rows Removed by Bloom Filter: 59900/s);
  expect(await explain(LOOKUP)).toMatch(/Anser Bloom Producer.*Bloom Filter Size: \d+ bytes/s);
  await client.query("SET gp_anser_runtime_filter = off");
  const off = await measured(LOOKUP, "damson_motion_bytes_total");
  expect(off.found).toEqual(LOOKUP_ROWS);
  expect(on.added).toBeLessThan(off.added / 50);
  await expect.poll(() => metric(cluster, "damson_anser_channels_open"), SOON).toBe(0);
});

test.each([
  "f.name = w.name",
  "f.price = w.price",
  "f.day = w.day",
  "f.name = w.name AND f.price = w.price",
  "f.code = w.code AND w.id < 0",
])("a filter on %s removes rows and changes no result", async (condition) => {
  await client.query("SET gp_anser_force_runtime_filter = on; SET optimizer_enable_motion_broadcast = off");
  const sql = `SELECT w.id, count(f.id), sum(f.code) FROM wanted w JOIN fact f ON ${condition} GROUP BY 1 ORDER BY 1`;
  const { found, added } = await measured(sql, "damson_anser_rows_filtered_total");
  expect(found).toEqual(await withoutAnser(sql));
  expect(added).toBeGreaterThan(FACTS / 2);
});

test("a large build side gets a bloom filter", async () => {
  await client.query("SET gp_anser_force_runtime_filter = on; SET optimizer_enable_motion_broadcast = off");
  const sql = "SELECT count(*), max(a.note) FROM fact a JOIN fact b ON a.code = b.code WHERE b.id <= 15000";
  expect(await explain(sql)).toMatch(/Bloom Filter Size: 32768 bytes/);
  const { found, added } = await measured(sql, "damson_anser_rows_filtered_total");
  expect(found).toEqual(await withoutAnser(sql));
  expect(added).toBeGreaterThan(43_000);
});

test.each([
  { key: "day", by: "RANGE", bounds: ["FROM (MINVALUE) TO ('2024-03-01')", "FROM ('2024-03-01') TO ('2024-04-01')"] },
  { key: "name", by: "LIST", bounds: ["IN ('k4000', 'k4001')", "IN ('k1', 'k2')"] },
])("a filter on $key skips $by partitions", async ({ key, by, bounds }) => {
  await client.query(`
    CREATE TABLE parted (LIKE fact) PARTITION BY ${by} (${key}) DISTRIBUTED BY (id);
    ${bounds.map((bound, at) => `CREATE TABLE part${at} PARTITION OF parted FOR VALUES ${bound};`).join("")}
    CREATE TABLE rest PARTITION OF parted DEFAULT;
    INSERT INTO parted SELECT * FROM fact; ANALYZE parted`);
  const sql = `SELECT count(*), sum(p.id) FROM parted p JOIN wanted w ON p.${key} = w.${key}${key === "name" ? "::text" : ""} WHERE w.id < 3`;
  try {
    expect(await explain(sql)).toMatch(/Stripes Skipped: 6 of 9/);
    expect(await rows(client, sql)).toEqual(await withoutAnser(sql));
  } finally {
    await client.query("DROP TABLE parted");
  }
});

test.each([
  { what: "a list", keys: "w.id IN (3, 70)", skipped: "6 of 12" },
  { what: "a range", keys: "true", skipped: "9 of 12", from: "(SELECT id, code FROM fact WHERE id <= 500)" },
])("$what of keys skips stripes, whose rows count as filtered", async ({ keys, skipped, from = "wanted" }) => {
  // Compaction cannot merge stripes that are not committed.
  await client.query("BEGIN; CREATE TABLE loads (LIKE fact) DISTRIBUTED BY (id)");
  try {
    for (const quarter of [0, 1, 2, 3]) {
      await client.query(`INSERT INTO loads SELECT * FROM fact WHERE (id - 1) / ${FACTS / 4} = ${quarter}`);
    }
    await client.query("ANALYZE loads; SET gp_anser_force_runtime_filter = on");
    const sql = `SELECT count(l.note), sum(l.id) FROM ${from} w LEFT JOIN loads l ON l.code = w.code WHERE ${keys}`;
    expect(await explain(sql)).toContain(`Stripes Skipped: ${skipped}`);
    const { found, added } = await measured(sql, "damson_anser_rows_filtered_total");
    expect(added).toBe(FACTS - Number(found[0][0]));
    await client.query("SET gp_anser_enable = off");
    expect(found).toEqual(await rows(client, sql));
  } finally {
    await client.query("ROLLBACK");
  }
});

test("a filter skips the row groups of a Parquet file", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  const instance = await DuckDBInstance.create();
  await (
    await instance.connect()
  )
    .run(`COPY (SELECT range AS code FROM range(40960)) TO '${folder}/codes.parquet' (ROW_GROUP_SIZE 4096)`)
    .finally(() => instance.closeSync());
  await client.query(`CREATE EXTERNAL TABLE codes (code bigint) LOCATION ('file://localhost${folder}/codes.parquet')
    FORMAT 'PARQUET'`);
  const sql = "SELECT sum(c.code) FROM codes c JOIN wanted w ON c.code = w.code WHERE w.id IN (1, 50)";
  expect(await measured(sql, "damson_foreign_rows_total")).toEqual({ found: [["25500"]], added: 2 * 4096 });
});

test.each([
  ["chosen by cost", ""],
  ["forced", "-c gp_anser_force_runtime_filter=on -c optimizer_enable_motion_broadcast=off"],
])("joins give PostgreSQL's rows with filters %s", async (_, settings) => {
  const { oracle, close } = await openDatabase();
  onTestFinished(close);
  await client.query("DROP SCHEMA IF EXISTS filtered CASCADE; CREATE SCHEMA filtered");
  const damson = await connect(`${cluster.url()}?options=${encodeURIComponent(`-c search_path=filtered ${settings}`)}`);
  onTestFinished(() => damson.end());
  await expectSame({ damson, oracle }, readFileSync(new URL("filtered-joins.sql", import.meta.url), "utf8"));
});

describe("a scan runs unfiltered", () => {
  const failOpens = (reason: string) => measured(LOOKUP, "damson_anser_fail_opens_total", { reason });

  test.each([
    ["gp_anser_max_channels = 0", "channels_full"],
    ["gp_anser_max_info_size = 8", "too_large"],
  ])("with %s", async (setting, reason) => {
    await client.query(`SET ${setting}`);
    expect(await failOpens(reason)).toEqual({ found: LOOKUP_ROWS, added: 1 });
  });

  test("when its worker is frozen, and the next query does not wait for that worker", async () => {
    const worker = processIds(cluster)["anser-0"];
    process.kill(worker, "SIGSTOP");
    try {
      await client.query("SET gp_anser_timeout_ms = 200");
      expect(await explain(LOOKUP)).toContain("Filter Not Applied: timed out");
      await client.query(RESET);
      expect(await explain(LOOKUP)).toContain("Rows Removed by Bloom Filter: 59900");
    } finally {
      process.kill(worker, "SIGCONT");
    }
  });

  test("or not, with the same rows, while its worker is killed", async () => {
    await untilWorkerMerges();
    const worker = processIds(cluster)["anser-0"];
    setTimeout(() => process.kill(worker, "SIGKILL"), 15);
    while (processIds(cluster)["anser-0"] === worker) expect(await rows(client, LOOKUP)).toEqual(LOOKUP_ROWS);
  });
});

test("generated queries give the same rows with filters forced, with none, and while workers are killed", async () => {
  await client.query(schemaScript());
  const outcome = (settings: string, sql: string) =>
    rows(client, `RESET ALL; ${settings}; ${sql}`).then(
      (found) => found.map((row) => JSON.stringify(row.map(roundedIfFraction))).sort(),
      (error) => String(error.code),
    );
  const forced = "SET gp_anser_force_runtime_filter = on; SET optimizer_enable_motion_broadcast = off";
  const random = new Random("kills");
  const before = await metric(cluster, "damson_anser_rows_filtered_total");
  for (let seed = 1, compared = 0; compared < GENERATED_QUERIES; seed++) {
    const { sql } = generateQuery(seed);
    expect(seed, "seeds tried for plans with a filter").toBeLessThan(GENERATED_QUERIES * 20);
    if (!String(await outcome(forced, `EXPLAIN ${sql}`)).includes("Anser Bloom Consumer")) continue;
    const expected = await outcome("SET gp_anser_enable = off", sql);
    expect.soft(await outcome(forced, sql), `seed ${seed}: ${sql}`).toEqual(expected);
    if (++compared % KILL_EVERY !== 0) continue;
    await untilWorkerMerges();
    const killing = sleep(random.below(30)).then(() => process.kill(processIds(cluster)["anser-0"], "SIGKILL"));
    expect.soft(await outcome(forced, sql), `seed ${seed}, worker killed: ${sql}`).toEqual(expected);
    await killing;
  }
  expect(await metric(cluster, "damson_anser_rows_filtered_total")).toBeGreaterThan(before);
}, 600_000);

describe("a join whose build side is a surprise", () => {
  beforeEach(() => client.query("SET gp_anser_runtime_filter = off"));

  /** Takes the first of the optimizer's plans that moves the build side, `b`, and the probe side in these ways. */
  async function choosePlan(sql: string, motions: string) {
    await client.query("SET optimizer_enumerate_plans = on");
    for (let id = 1; id < 500; id++) {
      const plan = await rows(client, `SET optimizer_plan_id = ${id}; EXPLAIN (COSTS OFF) ${sql}`);
      const steps = String(plan).match(/\w+ Motion|Hash Join|on fact \w/g)!;
      if (steps.join(", ") === `Gather Motion, Hash Join, ${motions}, on fact b`) return;
    }
    throw new Error(`no plan has ${motions}`);
  }

  test.each([
    {
      to: "Broadcast to Redistribute",
      motions: "on fact a, Broadcast Motion",
      // Estimates take conditions to be independent, and these are one and the same.
      when: [1, 2, 3, 4].map((n) => `b.id * ${n} / ${n} = b.code`).join(" AND "),
      expected: [String(FACTS), String((FACTS * (FACTS + 1)) / 2)],
    },
    {
      to: "Redistribute to Broadcast",
      motions: "Redistribute Motion, on fact a, Redistribute Motion",
      when: "(b.id % 1000 = 0 OR length(b.note) <> 128)",
      expected: ["60", String((1000 * 60 * 61) / 2)],
    },
  ])("switches from $to", async ({ to, motions, when, expected }) => {
    const sql = `SELECT count(*), sum(a.id), max(b.note || a.id) FROM fact a JOIN fact b ON a.code = b.code WHERE ${when}`;
    await choosePlan(sql, motions);
    expect(await explain(sql)).toContain(`Adaptive Switch: ${to}`);
    expect((await rows(client, sql))[0].slice(0, 2)).toEqual(expected);
  });
});

test("no filter is placed to spare a scan its own conditions, which run first", async () => {
  await client.query(`CREATE TABLE tested AS SELECT n AS id, n % 50000 AS code, n % 100 AS part
    FROM generate_series(1, 1500000) n DISTRIBUTED BY (id); ANALYZE tested`);
  const conditions = Array.from({ length: 30 }, (_, at) => `t.id % ${at + 100} <> t.part`).join(" AND ");
  const plan = await rows(
    client,
    `EXPLAIN SELECT count(*) FROM tested t JOIN wanted w USING (code) WHERE t.part = 1 AND ${conditions}`,
  );
  expect(plan.join("\n")).toContain("Hash Join");
  expect(plan.join("\n")).not.toContain("Anser");
});

describe("keys that have changed since their statistics", () => {
  const ROWS = 1_300_000;
  beforeAll(() =>
    client.query(`SET gp_autostats_mode = none;
      CREATE TABLE visit (id int, device bigint, guest int, cents int) DISTRIBUTED BY (id);
      INSERT INTO visit SELECT n, n % 20000, n, 1 FROM generate_series(1, ${ROWS}) n;
      CREATE TABLE guest AS SELECT n AS id, n / 2 AS guest FROM generate_series(1, ${ROWS}) n DISTRIBUTED BY (id);
      ANALYZE visit, guest;
      DELETE FROM visit;
      INSERT INTO visit SELECT n, n - (n % 1000 = 0)::int, CASE n % 4 WHEN 0 THEN n WHEN 1 THEN NULL ELSE 7 END, nullif(n % 9, 0)
      FROM generate_series(1, ${ROWS}) n;
      DELETE FROM visit WHERE id IN (5, 6, 8); INSERT INTO visit VALUES (-1, 3, 7, 2)`),
  );

  test("a partial aggregate is dropped where it reduces little, and only there", async () => {
    const groups = (key: string) => `SELECT n, known, count(*), sum(total), sum(least), max(mean)
      FROM (SELECT count(*) n, count(cents) known, sum(cents) total, min(id) AS least, avg(cents) mean FROM visit GROUP BY ${key}) g
      GROUP BY 1, 2 ORDER BY 1, 2`;
    expect(await explain(groups("device"))).toContain("Grouping Dropped");
    expect(await rows(client, groups("device"))).toEqual(await withoutAnser(groups("device")));
    expect(await explain(groups("device % 9000"))).toMatch(/^(?![^]*Grouping Dropped)[^]*Partial HashAggregate/);
  });

  test("a join's hot keys are spread, NULL among them", async () => {
    const sql =
      "SELECT count(*), sum(v.id), count(g.id), sum(g.id) FROM visit v LEFT JOIN guest g ON g.guest = v.guest";
    await client.query("SET optimizer_join_order = query; SET optimizer_penalize_broadcast_threshold = 1");
    expect(await explain(sql)).toContain("Hot Keys Spread: 2");
    expect(await rows(client, sql)).toEqual(await withoutAnser(sql));
  });
});
