// The shipped dashboards and alerts, against a real Prometheus that scrapes a real workload.
import { readdirSync, readFileSync } from "node:fs";
import type pg from "pg";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { BUSY_TABLE, ENDLESS_QUERY, sendCancel } from "../testing/cancel.ts";
import { connect, psql } from "../testing/client.ts";
import { startCluster, type TestCluster } from "../testing/cluster.ts";
import { startOracle, type Oracle } from "../testing/oracle.ts";
import { hasPrometheus, startPrometheus, type Prometheus } from "../testing/prometheus.ts";
import { describeIf } from "../testing/shared.ts";
import { damson } from "../testing/traffic.ts";

const SOON = { timeout: 90_000, interval: 500 };
const WHOLE_RUN_SECONDS = 900;
const CHART = new URL("../../charts/damson/", import.meta.url);

/** A healthy cluster keeps these at 0, or raises them only between two scrapes. */
const MAY_STAY_ZERO = [
  "Unmirrored files",
  "Fail-opens",
  "Open channels",
  "Active workers",
  "Scratch space",
  "Segments down",
  "Standby lag",
  "Files at risk",
  "Repairs",
  "Queued, by group",
  "Stopped subscriptions",
  "Subscription lag",
  "Write buffer",
];

const read = (path: string) => readFileSync(new URL(path, CHART), "utf8");
const dashboards = readdirSync(new URL("dashboards", CHART)).map((file) => JSON.parse(read(`dashboards/${file}`)));
const panels = dashboards.flatMap(({ uid, panels }) => panels.map((panel) => ({ ...panel, uid })));

/** As Grafana fills them in. */
const withVariables = (query: string) =>
  query.replaceAll("$namespace", "shop").replaceAll("$cluster", "demo").replaceAll("$__rate_interval", "5m");

describeIf(hasPrometheus, "prometheus", "a Prometheus that scraped a workload", () => {
  let cluster: TestCluster;
  let prometheus: Prometheus;
  let client: pg.Client;
  let publisher: Oracle;

  const values = async (query: string) =>
    (await prometheus.values(withVariables(query), WHOLE_RUN_SECONDS)).filter(Number.isFinite);

  /** Waits until Prometheus has seen what the query gives. */
  const scraped = (query: string) => vi.waitFor(async () => expect(await values(query), query).not.toEqual([]), SOON);

  async function work(): Promise<void> {
    await client.query("SET evaluators = always; SELECT max(inet '10.0.0.0' + id) FROM wanted");
    await client.query("RESET evaluators");
    await client.query("VACUUM wanted");
    await client.query("SELECT count(*), max(f.note) FROM wanted w LEFT JOIN fact f ON f.id = w.code");
    await psql(cluster.url(), "COPY wanted FROM STDIN (FORMAT csv) SEGMENT REJECT LIMIT 5;\n1,1\n2,two\n\\.\n");
  }

  async function cancelOnceScraped(): Promise<void> {
    const ended = client.query(ENDLESS_QUERY).catch(({ code }) => code);
    await scraped(`timestamp(damson_slices_running) > ${Date.now() / 1000} and damson_slices_running > 0`);
    await sendCancel(cluster, client);
    expect(await ended).toBe("57014");
  }

  beforeAll(async () => {
    cluster = await startCluster({ segments: 2, flags: ["--mirrors", "--standby"] });
    prometheus = await startPrometheus(cluster.metricsUrl, { namespace: "shop", damson_cluster: "demo" });
    client = await connect(cluster.url());
    await client.query(`CREATE TABLE wanted AS SELECT n AS id, n AS code FROM generate_series(1, 9) n DISTRIBUTED BY (id);
      CREATE TABLE fact AS SELECT n AS id, repeat(md5(n::text), 4) AS note FROM generate_series(1, 60000) n DISTRIBUTED BY (note);
      ANALYZE; SET gp_anser_timeout_ms = 30000; ${BUSY_TABLE}`);
    publisher = await startOracle({ fsync: "off", wal_level: "logical" });
    await psql(publisher.url(), "CREATE TABLE fed (n int); CREATE PUBLICATION feed FOR TABLE fed");
    await client.query(
      `CREATE SUBSCRIPTION feed CONNECTION '${publisher.url()}' PUBLICATION feed WITH (create_tables)`,
    );
    // A rate needs a counter to be seen, and then to grow.
    await work();
    await cancelOnceScraped();
    await scraped(`damson_queries_total{outcome="canceled"}`);
    // Each COPY may go to another segment, whose counters are then new.
    await vi.waitFor(async () => {
      await work();
      expect(await values("rate(damson_foreign_rejected_rows_total[5m]) > 0")).not.toEqual([]);
    }, SOON);
    await cancelOnceScraped();
    await damson(cluster, "scale", "--segments", "3");
  }, 600_000);

  afterAll(async () => {
    await client?.end();
    await prometheus?.stop();
    await cluster?.stop();
    await publisher?.stop();
  });

  test.concurrent.for(panels)("$uid: $title has data", async ({ title, targets }) => {
    for (const { expr } of targets) await scraped(MAY_STAY_ZERO.includes(title) ? expr : `(${expr}) > 0`);
  });

  test("the dashboards' variables find the cluster", async () => {
    for (const { query } of dashboards[0].templating.list.filter(({ type }) => type === "query")) {
      const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(query)!;
      await scraped(`count by (${label}) (${series}) unless count(${series})`);
    }
  });

  test("every metric that an alert reads exists, and no alert's condition holds at the end", async () => {
    for (const { alert, expr } of parse(read("alerts.yaml")).groups[0].rules) {
      // Its counter has a series for each reason, and only once that has come up.
      if (alert === "DamsonEvaluatorsUnused") continue;
      for (const name of expr.match(/\b(damson(?!_cluster)|process)_\w+/g)) await scraped(name);
      // These two depend on the machine.
      if (alert === "DamsonDiskAlmostFull" || alert === "DamsonCancelsSlow") continue;
      await expect.poll(() => prometheus.values(expr, 0), SOON).toEqual([]);
    }
  });
});
