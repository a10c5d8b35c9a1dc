// The coordinator's links to the segments: who is up, who holds which file, and each query's presence on them.
import { join } from "node:path";
import type { CallOptions, ClientUnaryCall, requestCallback } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { anserService } from "../../../engine/anser/service.ts";
import { Engine } from "../../../engine/execute/engine.ts";
import { interconnectService } from "../../../engine/execute/interconnect-service.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { LeaseRef } from "../../../proto/generated/damson/v1/LeaseRef.ts";
import type { SegmentClient } from "../../../proto/generated/damson/v1/Segment.ts";
import type { TaskList__Output } from "../../../proto/generated/damson/v1/TaskList.ts";
import type { WorkfileList__Output } from "../../../proto/generated/damson/v1/WorkfileList.ts";
import { MISSING_FILE_TOPIC } from "../../../proto/questions.ts";
import { COORDINATOR } from "../../../proto/task.ts";
import {
  formatAddress,
  listen,
  request,
  type Credentials,
  type Endpoint,
  type Service,
} from "../../../runtime/grpc.ts";
import { anserMetrics } from "./anser-metrics.ts";
import { AnserWorkers } from "./anser-workers.ts";
import { CANCEL_TIMING, Canceller, type CancelTiming } from "./cancellation.ts";
import type { Cluster } from "../../context/cluster.ts";
import { DistributedQuery } from "./distributed-query.ts";
import type { ClusterState } from "./cluster-state.ts";
import { advanceEpoch, epochOf } from "./epoch.ts";
import { Membership } from "./membership.ts";
import type { SegmentLink } from "./segment-link.ts";
import { StoredFiles } from "./stored-files.ts";
import { clusterIdentity, readTopology, type Topology } from "./topology.ts";

const LIST_TASKS_WAIT_MS = 1_000;

export type ClusterOptions = Credentials &
  Readonly<{
    /** A new cluster's segments. Later the stored count holds, and these only replace the stored addresses. */
    segments: readonly Endpoint[];
    anserWorkers: readonly Endpoint[];
    /** Where the Admin service listens, on `internalHost`. By default a free port. */
    adminPort?: number;
    /** Whether each file has a copy on a second segment. */
    mirrors?: boolean;
    /** Where the coordinator listens for segments, and how they address it. */
    internalHost: string;
    dataDirectory: string;
    state: ClusterState;
    describeCoordinators?: Cluster["describeCoordinators"];
    threads: number;
    memoryLimit: number;
    scratchLimit?: number;
    cancelTiming?: CancelTiming;
    log: Logger;
    metrics: Registry;
  }>;

/** The cluster, with what resizing, mirroring and backups need beyond queries. */
export type ManagedCluster = Cluster &
  Readonly<{
    membership: Membership;
    files: StoredFiles;
    anserWorkers: AnserWorkers;
    openQueries: ReadonlySet<DistributedQuery>;
    stop(): Promise<void>;
  }>;

/** Starts the coordinator's own engine, and resolves once the segments have answered. They reach `others` too. */
export async function connectCluster(
  options: ClusterOptions,
  others: readonly Service[] = [],
): Promise<ManagedCluster> {
  const { dataDirectory, state, internalHost, mirrors = false, log, metrics } = options;
  const stored = readTopology(state);
  const topology = startingTopology(stored, options.segments);
  if (mirrors) requireRoomForMirrors(topology.target);
  const cluster = await clusterIdentity(state);
  if (epochOf(state) === 0) await advanceEpoch(state);
  const engine = await Engine.open({ ...options, node: COORDINATOR, dataDirectory: join(dataDirectory, "engine") });
  const services = [interconnectService(engine), anserService(metrics), ...others];
  const listener = await listen({ ...options, host: internalHost, port: 0 }, services);
  const address = formatAddress(internalHost, listener.port);
  const anserWorkers = new AnserWorkers(address, options, log);
  anserWorkers.use(options.anserWorkers);
  const membership = new Membership({ state, mirrors, cluster, credentials: options, log }, topology);
  const stop = async (): Promise<void> => {
    membership.stop();
    anserWorkers.stop();
    listener.stop();
    await engine.stop();
  };
  try {
    await membership.meet(stored === undefined);
    await membership.update((met) => met);
  } catch (error) {
    await stop();
    throw error;
  }

  watchSegments(membership, metrics);
  const canceller = new Canceller(options.cancelTiming ?? CANCEL_TIMING, log, metrics);
  const files = new StoredFiles(membership, engine, canceller);
  engine.answerers.set(MISSING_FILE_TOPIC, {
    missingFile: ({ segment, file, checksum, isDamaged }) =>
      files[isDamaged ? "repair" : "fetch"](segment, file, checksum),
  });
  const openQueries = new Set<DistributedQuery>();
  const environment = { engine, address, canceller, membership, anserWorkers, openQueries };
  return {
    membership,
    files,
    anserWorkers,
    anserMetrics: anserMetrics(metrics),
    openQueries,
    get segments() {
      return membership.topology.target;
    },
    open: (id, signal) => new DistributedQuery(environment, id, signal),
    listFiles: (segment) => files.list(segment),
    diskUse: (segment) => files.diskUse(segment),
    takeNewFiles: (segment) => files.takeNew(segment),
    removeFiles: (segment, names) => files.remove(segment, names),
    advanceEpoch: () => announceEpoch(state, membership.links),
    describeCoordinators: options.describeCoordinators ?? (() => ({ member: 0 })),
    runningTasks: async () => [
      ...engine.runningTasks(),
      ...(await askAll<TaskList__Output>(membership, (client) => client.listTasks)).flatMap(({ tasks }) => tasks),
    ],
    workfiles: async () => [
      ...(await engine.workfiles()),
      ...(await askAll<WorkfileList__Output>(membership, (client) => client.listWorkfiles)).flatMap(({ uses }) => uses),
    ],
    describe: () =>
      membership.links.map(({ options: { segment, host, port }, dataDirectory, current }) => ({
        segment,
        host,
        port,
        dataDirectory,
        up: current !== undefined,
        mirror: membership.mirrorOf(segment),
      })),
    stop,
  };
}

export function requireRoomForMirrors(segments: number): void {
  if (segments < 2) throw new SqlError(SQLSTATE.invalidParameterValue, "mirrors need at least 2 segments");
}

function startingTopology(stored: Topology | undefined, given: readonly Endpoint[]): Topology {
  if (stored) return { ...stored, segments: stored.segments.map((endpoint, segment) => given[segment] ?? endpoint) };
  return { segments: given, target: given.length, settled: given.length, isResizing: false };
}

/** Waits until every segment has admitted this coordinator: one that is away may know of a later epoch. */
async function announceEpoch(state: ClusterState, links: readonly SegmentLink[]): Promise<void> {
  const leases = links.map(({ current }) => current);
  if (!leases.every((lease) => lease !== undefined)) return;
  await advanceEpoch(state);
  await Promise.all(
    leases.map(({ client, lease, lost }) =>
      request((done) => client.noteEpoch({ lease, epoch: epochOf(state) }, done), lost),
    ),
  );
}

function watchSegments(membership: Membership, metrics: Registry): void {
  new Gauge({
    name: "damson_segment_up",
    help: "Whether the coordinator is connected to the segment.",
    labelNames: ["target"],
    registers: [metrics],
    collect() {
      this.reset();
      for (const { options, current } of membership.links) this.set({ target: options.segment }, current ? 1 : 0);
    },
  });
}

/** A segment that is down or frozen must not keep anyone from seeing what the others do. */
async function askAll<List extends TaskList__Output | WorkfileList__Output>(
  { links }: Membership,
  methodOf: (
    client: SegmentClient,
  ) => (ref: LeaseRef, options: CallOptions, done: requestCallback<List>) => ClientUnaryCall,
): Promise<List[]> {
  const deadline = Date.now() + LIST_TASKS_WAIT_MS;
  const calls = links
    .flatMap(({ current }) => current ?? [])
    .map(({ client, lease }) => request<List>((done) => methodOf(client).call(client, { lease }, { deadline }, done)));
  return (await Promise.allSettled(calls)).flatMap((call) => (call.status === "fulfilled" ? [call.value] : []));
}
