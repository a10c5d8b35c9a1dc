import { hash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { credentials, Metadata } from "@grpc/grpc-js";
import { pino } from "pino";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { SqlError } from "../../../proto/errors.ts";
import { TASK } from "../../../proto/messages.ts";
import { Segment } from "../../../proto/services.ts";
import { COORDINATOR } from "../../../proto/task.ts";
import { dial, listen, request } from "../../../runtime/grpc.ts";
import { startSegment } from "../../../segment/main.ts";
import { connectCluster } from "./connect.ts";
import { StandingCall } from "../../../runtime/standing-call.ts";
import {
  columnsOf,
  ENDLESS,
  metricValue,
  newState,
  SECRET,
  SHARED,
  startTestCluster,
  task,
  type TestCluster,
} from "./testing/test-cluster.ts";

const CANCELED = new SqlError("57014", "canceling statement due to user request");
const ONE = task("SELECT 1 AS a", { a: "INTEGER" });
const SOON = { timeout: 30_000, interval: 10 };

async function start(...options: Parameters<typeof startTestCluster>) {
  const cluster = await startTestCluster(...options);
  onTestFinished(() => cluster.stop());
  return cluster;
}

const running = (cluster: TestCluster, segment: number) =>
  metricValue(cluster.segments[segment].metrics, "damson_slices_running");

async function expectNothingLeft(cluster: TestCluster) {
  for (const { metrics } of cluster.segments) {
    await expect.poll(() => metricValue(metrics, "damson_node_queries_open"), SOON).toBe(0);
    expect(await metricValue(metrics, "damson_slices_running")).toBe(0);
  }
  await expect.poll(cluster.scratchFiles, SOON).toEqual([]);
}

test("a cancellation is one request to each segment that has work, however many slices", async () => {
  const cluster = await start(3);
  await cluster.query((query) => query.on(2).run(ONE));
  await cluster.query(async (query, controller) => {
    const runs = Promise.allSettled([0, 0, 1].map((node) => query.on(node).run(ENDLESS)));
    await expect
      .poll(async () => (await cluster.cluster.runningTasks()).map(({ node }) => node), SOON)
      .toEqual([0, 0, 1]);
    controller.abort(CANCELED);
    expect(await runs).toEqual(Array(3).fill({ status: "rejected", reason: CANCELED }));
    await expect(query.on(COORDINATOR).run(ONE)).rejects.toBe(CANCELED);
  });
  expect(await metricValue(cluster.metrics, "damson_cancel_requests_total")).toBe(2);
  await expectNothingLeft(cluster);
  await expect.poll(() => cluster.metrics.metrics(), SOON).toContain("damson_cancel_latency_seconds_count 1");
});

test("cancellations at any moment leave nothing, and spare the next query of the same id", async () => {
  const cluster = await start(2);
  const sql = "SELECT range AS a1, (range % 2)::INTEGER AS target FROM range(300000)";
  const sinks = [
    { kind: "spool", spool: "s", targets: [0, 1], routed: true },
    { kind: "stripes", filePrefix: "t", grouped: false, copyTo: [0, 1] },
  ] as const;
  for (let round = 0; round < 60; round++) {
    await cluster.query(async (query, controller) => {
      setTimeout(() => controller.abort(CANCELED), (round * 7) % 60);
      const runs = [0, 1].map((node) => query.on(node).run(task(sql, { a1: "BIGINT" }, sinks[round % 2])));
      for (const outcome of await Promise.allSettled(runs))
        if (outcome.status === "rejected") expect(outcome.reason).toBe(CANCELED);
    });
    expect((await cluster.query((query) => query.on(0).run(ONE))).rows).toEqual([["1"]]);
  }
  await expectNothingLeft(cluster);
});

test("a cancellation that overtakes its task still cancels it, and a stranger is refused", async () => {
  const cluster = await start(1);
  await cluster.cluster.stop();
  const address = `127.0.0.1:${cluster.segments[0].port}`;
  const [client, stranger] = [
    dial(Segment, address, { secret: SECRET }),
    dial(Segment, address, { secret: "another secret" }),
  ];
  onTestFinished(() => [client, stranger].forEach((each) => each.close()));
  const stamp = JSON.parse(await readFile(join(cluster.segments[0].dataDirectory, "segment.json"), "utf8"));
  const attendance = client.attend(stamp).on("error", () => undefined);
  const { lease } = await new Promise<{ lease: string }>((resolve) => attendance.on("data", resolve));
  const call = { query: { lease, key: "k", id: "" }, task: TASK.encode(ENDLESS) };
  await expect(new StandingCall(() => stranger.run()).run(call)).rejects.toThrow("UNAUTHENTICATED");
  await request((done) => client.endQuery(call.query, done));
  await expect(new StandingCall(() => client.run()).run(call)).rejects.toMatchObject({ code: "57014" });
  attendance.cancel();
});

test("a process of another protocol is refused, whichever of the two is older", async () => {
  const cluster = await start(1);
  const older = new Segment(`127.0.0.1:${cluster.segments[0].port}`, credentials.createInsecure());
  onTestFinished(() => older.close());
  const headers = new Metadata();
  headers.set("authorization", `Bearer ${hash("sha256", SECRET)}`);
  await expect(request((done) => older.listTasks({}, headers, done))).rejects.toThrow("of protocol 1 called");

  const { port } = cluster.segments[0];
  await cluster.segments[0].stop();
  const segment = await listen({ secret: SECRET, host: "127.0.0.1", port }, [
    [Segment.service, { Attend: (call: { write(lease: object): void }) => call.write({ lease: "old" }) }],
  ]);
  onTestFinished(segment.stop);
  const failure = () => cluster.query((query) => query.on(0).run(ONE)).catch((error) => error.fields.detail);
  await expect.poll(failure, SOON).toContain("called one of protocol 1: all must run the same release");
});

test("a segment drops the work of a coordinator that has gone", async () => {
  const cluster = await start(1);
  const proxy = await startProxy(cluster.segments[0].port);
  const coordinator = await reconnect(cluster, { segments: [proxy] });
  const run = coordinator
    .open("q", new AbortController().signal)
    .on(0)
    .run(ENDLESS)
    .catch((error) => error);
  await expect.poll(() => running(cluster, 0), SOON).toBe(1);
  proxy.cut();
  expect(await run).toMatchObject({ code: "08006", message: "lost the connection to segment 0" });
  await expectNothingLeft(cluster);
});

test("a frozen segment holds up neither the others nor the client, and is reported by name", async () => {
  const cluster = await start(2);
  const proxy = await startProxy(cluster.segments[1].port);
  const lines: string[] = [];
  const coordinator = await reconnect(cluster, {
    segments: [cluster.options.segments[0], proxy],
    cancelTiming: { graceMilliseconds: 50, attemptMilliseconds: 700, attempts: 2 },
    log: pino({ level: "error" }, { write: (line) => lines.push(line) }),
  });
  const query = coordinator.open("q", new AbortController().signal);
  const runs = Promise.allSettled([0, 1].map((node) => query.on(node).run(ENDLESS)));
  await expect.poll(async () => (await coordinator.runningTasks()).length, SOON).toBe(2);
  proxy.freeze();
  await query.close();
  await runs;
  expect(lines).toEqual([]);
  await expect.poll(() => running(cluster, 0), SOON).toBe(0);
  await expect.poll(() => lines.join(), SOON).toContain("segment 1 did not confirm the cancellation");
  expect(await running(cluster, 1)).toBe(1);
});

test("a segment that restarts fails the query that had rows there, and serves the next at once", async () => {
  const cluster = await start(2);
  await cluster.query(async (query) => {
    await query.on(0).run({ ...ONE, sink: { kind: "spool", spool: "s", targets: [1], routed: false } });
    await cluster.segments[1].stop();
    await expect.poll(() => cluster.cluster.describe()[1].up, SOON).toBe(false);
    await cluster.startAgain(1);
    const inputs = { s: { kind: "spool", spool: "s", columns: columnsOf({ a: "INTEGER" }) } as const };
    await expect(query.on(1).run({ ...ONE, sql: "FROM s", inputs })).rejects.toMatchObject({
      code: "08006",
      message: expect.stringContaining("segment 1"),
    });
  });
  const sent = await cluster.query((query) =>
    query.on(0).run({ ...ONE, sink: { kind: "spool", spool: "s", targets: [1], routed: false } }),
  );
  expect(sent.bytesSent).toBeGreaterThan(0);
  expect(cluster.cluster.describe().map(({ up }) => up)).toEqual([true, true]);
});

test("the watchdog fires when a slice outlives its cancellation", async () => {
  let stuck = 0;
  const cluster = await start(1, { watchdog: { milliseconds: 1, onStuck: () => stuck++ } });
  await cluster.query(async (query) => {
    // One scalar call cannot be interrupted.
    const sql = "SELECT levenshtein(repeat('a', 20000 + range), repeat('b', 20000)) AS a FROM range(1)";
    query
      .on(0)
      .run({ ...ONE, sql })
      .catch(() => undefined);
    await expect.poll(async () => (await cluster.cluster.runningTasks())[0]?.milliseconds, SOON).toBeGreaterThan(200);
  });
  await expect.poll(() => stuck, SOON).toBe(1);
});

test("a segment's directory refuses another cluster, another segment and another format", async () => {
  const cluster = await start(2);
  await expect(reconnect(cluster, { state: newState() })).rejects.toThrow(/belongs to cluster .* not to cluster/);
  await expect(reconnect(cluster, { segments: cluster.options.segments.toReversed() })).rejects.toThrow(
    /is answered by segment/,
  );
  const { dataDirectory } = cluster.segments[1];
  const open = (segment: number) =>
    startSegment({ ...SHARED, segment, dataDirectory, host: "127.0.0.1", port: 0, metrics: new Registry() });
  await expect(open(0)).rejects.toThrow("belongs to segment 1, not to segment 0");
  await writeFile(join(dataDirectory, "segment.json"), '{"format": 99, "segment": 1}');
  await expect(open(1)).rejects.toThrow("has storage format 99");
  await rm(join(dataDirectory, "segment.json"));
  await writeFile(join(dataDirectory, "stripes", "a.stripe"), "");
  await expect(open(1)).rejects.toThrow("which says whose they are, is missing");
});

test("a coordinator that returns after its successor has come tells its clients to connect again", async () => {
  const cluster = await start(1);
  await cluster.segments[0].stop();
  const path = join(cluster.segments[0].dataDirectory, "segment.json");
  const stamp = JSON.parse(await readFile(path, "utf8"));
  await writeFile(path, JSON.stringify({ ...stamp, epoch: stamp.epoch + 1 }));
  await cluster.startAgain(0);
  const failure = () =>
    cluster.query((query) => query.on(0).run(task("SELECT 1 AS v", { v: "" }))).catch((error) => error);
  await expect
    .poll(failure, { timeout: 30_000 })
    .toMatchObject({ code: "08006", message: expect.stringContaining("taken over") });
  await expect(reconnect(cluster, {})).rejects.toThrow("is an older copy");
});

async function reconnect(cluster: TestCluster, options: Partial<TestCluster["options"]>) {
  await cluster.cluster.stop();
  const coordinator = await connectCluster({ ...cluster.options, metrics: new Registry(), ...options });
  onTestFinished(() => coordinator.stop());
  return coordinator;
}

/** Stands between the coordinator and a segment, to go silent as a stopped process does, or to hang up. */
async function startProxy(port: number) {
  const sockets: Socket[] = [];
  const server = createServer((client) => {
    const segment = connect(port, "127.0.0.1");
    sockets.push(
      client.on("error", () => undefined),
      segment.on("error", () => undefined),
    );
    client.pipe(segment).pipe(client);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  };
  onTestFinished(cut);
  return {
    host: "127.0.0.1",
    port: (server.address() as AddressInfo).port,
    cut,
    freeze: () => sockets.forEach((socket) => socket.unpipe()),
  };
}
