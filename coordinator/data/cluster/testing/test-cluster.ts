import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { Registry } from "prom-client";
import type { EngineColumn, Sink, Task } from "../../../../proto/task.ts";
import { startSegment, type SegmentOptions } from "../../../../segment/main.ts";
import type { ClusterQuery } from "../../../context/cluster.ts";
import { connectCluster, type ClusterOptions } from "../connect.ts";

export const log = pino({ level: "silent" });
export const SECRET = "a secret with ünïcode";
export const SHARED = { secret: SECRET, threads: 1, memoryLimit: 200e6, log };

/** As a new host has it. */
export function newState(): ClusterOptions["state"] {
  const values = new Map<string, string>();
  return { get: (name) => values.get(name), set: async (name, value) => void values.set(name, value) };
}

/** Segments and a coordinator's cluster in this process, talking real gRPC. */
export async function startTestCluster(
  count: number,
  segmentOptions: Partial<SegmentOptions> = {},
  clusterOptions: Partial<ClusterOptions> = {},
) {
  const directory = await mkdtemp(join(tmpdir(), "damson's engine p=1 "));
  const start = async (segment: number, port = 0) => {
    const options = {
      ...SHARED,
      segment,
      dataDirectory: join(directory, `segment${segment}`),
      metrics: new Registry(),
    };
    return { ...options, ...(await startSegment({ ...options, host: "127.0.0.1", port, ...segmentOptions })) };
  };
  const segments = await Promise.all(Array.from({ length: count }, (_, segment) => start(segment)));
  const metrics = new Registry();
  const options = {
    ...SHARED,
    segments: segments.map(({ port }) => ({ host: "127.0.0.1", port })),
    anserWorkers: [],
    internalHost: "127.0.0.1",
    dataDirectory: join(directory, "coordinator"),
    state: newState(),
    metrics,
    ...clusterOptions,
  };
  const cluster = await connectCluster(options);
  return {
    directory,
    segments,
    cluster,
    options,
    metrics,
    async query<T>(work: (query: ClusterQuery, controller: AbortController) => Promise<T>): Promise<T> {
      const controller = new AbortController();
      const query = cluster.open("test", controller.signal);
      try {
        return await work(query, controller);
      } finally {
        await query.close();
      }
    },
    async startAgain(segment: number) {
      segments[segment] = await start(segment, segments[segment].port);
    },
    async scratchFiles() {
      const folders = [...segments.map((segment) => segment.dataDirectory), join(options.dataDirectory, "engine")];
      const names = await Promise.all(folders.map((folder) => readdir(join(folder, "scratch"))));
      return names.flat().filter((name) => !name.startsWith("spill"));
    },
    async stop() {
      await cluster.stop();
      await Promise.all(segments.map((segment) => segment.stop()));
      await rm(directory, { recursive: true, force: true });
    },
  };
}

export type TestCluster = Awaited<ReturnType<typeof startTestCluster>>;

export function columnsOf(types: Record<string, string>): EngineColumn[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

export function task(
  sql: string,
  types: Record<string, string>,
  sink: Sink = { kind: "rows" },
  inputs: Task["inputs"] = {},
): Task {
  return { slice: 1, inputs, sql, columns: columnsOf(types), sink, timeZone: "UTC", profile: false };
}

/** Would run for hours. */
export const ENDLESS = task("SELECT max(hash(range)) AS a FROM range(1000000000000)", { a: "UBIGINT" });

/** The sum of a metric's series, or of those with the labels. */
export async function metricValue(registry: Registry, name: string, labels: Record<string, string> = {}) {
  const { values } = await registry.getSingleMetric(name)!.get();
  return values
    .filter((series) => Object.entries(labels).every(([label, value]) => series.labels[label] === value))
    .reduce((sum, { value }) => sum + value, 0);
}
