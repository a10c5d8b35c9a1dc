import { Registry } from "prom-client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { ChannelRequest, ClusterQuery } from "../../coordinator/context/cluster.ts";
import {
  metricValue,
  SECRET,
  startTestCluster,
  task,
  type TestCluster,
} from "../../coordinator/data/cluster/testing/test-cluster.ts";
import { HASH_COLUMN, PRODUCER_REPORT, type ConsumerReport, type FilterChannel } from "../../proto/anser.ts";
import { startAnserWorker } from "./worker.ts";

const SOON = { timeout: 30_000, interval: 10 };
const TWO_PARTS: ChannelRequest = { parts: 2, maxChannels: 10, timeoutMilliseconds: 30_000 };

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startTestCluster(2)));
afterAll(() => cluster.stop());

async function open(query: ClusterQuery, wanted: Partial<ChannelRequest> = {}) {
  const channel = await query.openChannel({ ...TWO_PARTS, ...wanted });
  if (typeof channel === "string") throw new Error(channel);
  return channel;
}

async function produce(query: ClusterQuery, node: number, channel: FilterChannel, keys: string) {
  const sql = `SELECT hash(range) AS ${HASH_COLUMN} FROM ${keys}`;
  return (await query.on(node).run(task(sql, {}, { kind: "filter", channel }))).reports![PRODUCER_REPORT];
}

/** Filters the numbers below `rows`, and counts those that pass and the multiples of 100 among them. */
async function consume(query: ClusterQuery, channel: FilterChannel, rows = 100_000, storedRows?: number) {
  const sql = `SELECT range AS k FROM range(${rows})`;
  const inputs = { f: { kind: "filtered", sql, hash: "hash(k)", channel, label: "f", storedRows } as const };
  const counts = "SELECT count(*) AS passed, count(*) FILTER (k % 100 = 0) AS hundreds FROM f";
  const result = await query
    .on(0)
    .run(task(counts, { passed: "BIGINT", hundreds: "BIGINT" }, { kind: "rows" }, inputs));
  const [passed, hundreds] = result.rows![0].map(Number);
  return { passed, hundreds, ...(result.reports!.f as ConsumerReport) };
}

async function useWorker() {
  const metrics = new Registry();
  const worker = await startAnserWorker({ host: "127.0.0.1", port: 0, secret: SECRET, metrics });
  cluster.cluster.anserWorkers.use([{ host: "127.0.0.1", port: worker.port }]);
  onTestFinished(() => cluster.cluster.anserWorkers.use([]));
  await expect.poll(() => cluster.cluster.anserWorkers.up, SOON).toBe(1);
  return { ...worker, metrics };
}

test.each([
  { kind: "list", wordBits: undefined, most: 1_000 },
  { kind: "bloom filter", wordBits: 8, most: 3_000 },
])("a $kind passes the keys of all parts, for early and late consumers", ({ wordBits, most }) =>
  cluster.query(async (query) => {
    const channel = await open(query, { wordBits });
    const early = consume(query, channel);
    await produce(query, 0, channel, "range(0, 100000, 200)");
    await produce(query, 1, channel, "range(100, 100000, 200)");
    for (const found of [await early, await consume(query, channel)]) {
      expect(found).toMatchObject({ hundreds: 1_000, checked: 100_000, removed: 100_000 - found.passed });
      expect(found.passed).toBeLessThanOrEqual(most);
    }
  }),
);

test.each([undefined, 4])("an empty part counts (word bits: %s)", (wordBits) =>
  cluster.query(async (query) => {
    const channel = await open(query, { wordBits });
    await produce(query, 0, channel, "range(0)");
    await produce(query, 1, channel, "range(100, 101)");
    expect(await consume(query, channel, 1_000)).toMatchObject({ passed: 1, hundreds: 1 });
  }),
);

test("a filter that lacks a producer's part is never applied, even if another publishes twice", () =>
  cluster.query(async (query) => {
    const channel = await open(query);
    await produce(query, 0, channel, "range(1)");
    await produce(query, 0, channel, "range(1)");
    const found = await consume(query, { ...channel, timeoutMilliseconds: 50 });
    expect(found).toMatchObject({ passed: 100_000, failure: "timeout" });
  }));

test("a filter that removes little of a sample is dropped, and one that removes much is kept", () =>
  cluster.query(async (query) => {
    const [weak, strong] = [
      await open(query, { parts: 1, wordBits: 16 }),
      await open(query, { parts: 1, wordBits: 16 }),
    ];
    await produce(query, 0, weak, "range(300000) WHERE range % 100 <> 0");
    await produce(query, 0, strong, "range(100000)");
    expect(await consume(query, weak, 300_000, 300_000)).toMatchObject({ passed: 300_000, isDropped: true });
    expect((await consume(query, strong, 300_000, 300_000)).removed).toBeGreaterThan(190_000);
  }));

test("a worker takes the channels, refuses past the limit, and forgets them with their query", async () => {
  const worker = await useWorker();
  const channel = await cluster.query(async (query) => {
    const first = await open(query);
    expect(await query.openChannel({ ...TWO_PARTS, maxChannels: 1 })).toBe("channels_full");
    expect(await metricValue(worker.metrics, "damson_anser_channels_open")).toBe(1);
    return first;
  });
  await expect.poll(() => metricValue(worker.metrics, "damson_anser_channels_open"), SOON).toBe(0);
  expect(await cluster.query((query) => consume(query, channel))).toMatchObject({
    passed: 100_000,
    failure: "worker_lost",
  });
  await worker.stop();
});

test("a worker that dies leaves scans unfiltered, and the coordinator serves the next channel", async () => {
  const worker = await useWorker();
  await cluster.query(async (query) => {
    const channel = await open(query);
    const waiting = consume(query, channel);
    await produce(query, 0, channel, "range(1)");
    await worker.stop();
    expect(await waiting).toMatchObject({ passed: 100_000, failure: "worker_lost" });
    expect(await produce(query, 1, channel, "range(1)")).toMatchObject({ failure: "worker_lost" });
    await expect.poll(() => cluster.cluster.anserWorkers.up, SOON).toBe(0);
    const next = await open(query, { parts: 1 });
    await produce(query, 1, next, "range(5)");
    expect(await consume(query, next)).toMatchObject({ passed: 5 });
  });
});
