import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { Engine } from "../../engine/execute/engine.ts";
import { interconnectService } from "../../engine/interconnect/service.ts";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { JsonReply__Output } from "../../proto/generated/damson/v1/JsonReply.ts";
import { COORDINATOR, type NodeId, type RunningTask } from "../../proto/task.ts";
import { writeDurably } from "../../runtime/durable.ts";
import { formatAddress, listen, request, type Credentials, type Endpoint } from "../../runtime/grpc.ts";
import { CANCEL_TIMING, Canceller, type CancelTiming } from "./cancellation.ts";
import type { Cluster } from "./cluster.ts";
import { DistributedQuery, rethrowFrom } from "./distributed-query.ts";
import { SegmentLink } from "./segment-link.ts";

const START_WAIT_MS = 60_000;
const LIST_TASKS_WAIT_MS = 1_000;

export type ClusterOptions = Credentials &
  Readonly<{
    segments: readonly Endpoint[];
    anserWorkers: readonly Endpoint[];
    /** Where the Admin service listens, on `internalHost`. By default a free port. */
    adminPort?: number;
    /** Whether each file has a copy on a second segment. */
    mirrors?: boolean;
    /** Where the coordinator listens for segments, and how they address it. */
    internalHost: string;
    dataDirectory: string;
    threads: number;
    memoryLimit: number;
    scratchLimit?: number;
    cancelTiming?: CancelTiming;
    log: Logger;
    metrics: Registry;
  }>;

/** Starts the coordinator's own engine, and resolves once every segment has answered. */
export async function connectCluster(options: ClusterOptions): Promise<Cluster & { stop(): Promise<void> }> {
  const { internalHost, log, metrics } = options;
  const engine = await Engine.open({
    ...options,
    node: COORDINATOR,
    dataDirectory: join(options.dataDirectory, "engine"),
  });
  const cluster = await clusterIdentity(options.dataDirectory);
  const listener = await listen({ ...options, host: internalHost, port: 0 }, [interconnectService(engine)]);
  const links = options.segments.map(
    (endpoint, segment) => new SegmentLink({ ...endpoint, segment, cluster, credentials: options, log }),
  );
  const link = (segment: NodeId): SegmentLink => {
    if (!links[segment])
      throw new SqlError(SQLSTATE.connectionFailure, `segment ${segment} is not part of the cluster`);
    return links[segment];
  };
  const stop = async (): Promise<void> => {
    for (const each of links) each.stop();
    listener.stop();
    await engine.stop();
  };
  await Promise.all(links.map((each) => each.lease(START_WAIT_MS))).catch(async (error) => {
    await stop();
    throw error;
  });

  new Gauge({
    name: "damson_segment_up",
    help: "Whether the coordinator is connected to the segment.",
    labelNames: ["target"],
    registers: [metrics],
    collect() {
      for (const { options, current } of links) this.set({ target: options.segment }, current ? 1 : 0);
    },
  });
  const canceller = new Canceller(options.cancelTiming ?? CANCEL_TIMING, log, metrics);
  const environment = { engine, address: formatAddress(internalHost, listener.port), canceller, link };
  return {
    segments: links.length,
    open: (id, signal) => new DistributedQuery(environment, id, signal),
    async listFiles(segment) {
      const { client, lease } = await link(segment).lease();
      const reply = await request<JsonReply__Output>((done) => client.listFiles({ lease }, done)).catch(
        rethrowFrom(segment),
      );
      return JSON.parse(reply.json) as Awaited<ReturnType<Cluster["listFiles"]>>;
    },
    async removeFiles(segment, files) {
      const { client, lease } = await link(segment).lease();
      await request((done) => client.removeFiles({ lease, files: [...files] }, done)).catch(rethrowFrom(segment));
    },
    runningTasks: async () => [...engine.runningTasks(), ...(await Promise.all(links.map(listTasks))).flat()],
    describe: () =>
      links.map(({ options: { segment, host, port }, dataDirectory, current }) => ({
        segment,
        host,
        port,
        dataDirectory,
        up: current !== undefined,
      })),
    stop,
  };
}

/** A segment that is down or frozen must not keep anyone from seeing what the others do. */
async function listTasks({ current }: SegmentLink): Promise<RunningTask[]> {
  if (!current) return [];
  const deadline = Date.now() + LIST_TASKS_WAIT_MS;
  return request<JsonReply__Output>((done) =>
    current.client.listTasks({ lease: current.lease }, { deadline }, done),
  ).then(
    ({ json }) => JSON.parse(json) as RunningTask[],
    () => [],
  );
}

/** Made once, and stamped on each segment, which then refuses any other coordinator. */
async function clusterIdentity(dataDirectory: string): Promise<string> {
  const path = join(dataDirectory, "cluster-identity");
  if (!existsSync(path)) await writeDurably(path, `${randomUUID()}\n`);
  const identity = (await readFile(path, "utf8")).trim();
  if (identity === "") throw new SqlError(SQLSTATE.dataCorrupted, `file "${path}" is empty`);
  return identity;
}
