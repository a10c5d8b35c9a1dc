// The gRPC service through which the command and the operator resize, back up and watch a cluster.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ADMIN_ADDRESS_FILE } from "../../../proto/admin.ts";
import type { AdminHandlers } from "../../../proto/generated/damson/v1/Admin.ts";
import type { ClusterStatus } from "../../../proto/generated/damson/v1/ClusterStatus.ts";
import { Admin, PROTOCOL } from "../../../proto/services.ts";
import { formatAddress, listen, parseAddress, replying } from "../../../runtime/grpc.ts";
import { readDisks } from "./disks.ts";
import { reportHealth } from "./health.ts";
import { Backups } from "../backup/backups.ts";
import type { ClusterOptions, ManagedCluster } from "../../data/cluster/connect.ts";
import { MirrorKeeper } from "../../data/cluster/mirror-keeper.ts";
import { Scrubber } from "../../data/cluster/scrubber.ts";
import type { HostServer } from "../../context/host/server.ts";
import { configureSegments } from "../resize/configure.ts";
import type { LiveSettings } from "./live-settings.ts";
import { Resizer } from "../resize/resizer.ts";
import type { Services } from "../../context/session.ts";

/** Starts the work that keeps a cluster in shape, and the service through which it is told what shape. */
export async function startAdmin(
  options: Omit<ClusterOptions, "state"> & Readonly<{ scrubInterval: number; liveSettings: LiveSettings }>,
  services: Services,
  cluster: ManagedCluster,
  host: HostServer,
): Promise<Readonly<{ stop(): Promise<void> }>> {
  const { membership, anserWorkers } = cluster;
  const status = (): ClusterStatus => ({
    ...resizer.progress,
    segments: membership.topology.settled,
    targetSegments: membership.topology.target,
    segmentsInUse: membership.links.length,
    resizing: membership.topology.isResizing,
    downSegments: cluster.describe().flatMap(({ segment, up }) => (up ? [] : [segment])),
    mirrors: membership.options.mirrors,
    unmirroredFiles: mirrors.unmirroredFiles,
    backupBytesDone: backups.progress?.bytesDone,
    backupBytesTotal: backups.progress?.bytesTotal,
    drainedSegments: membership.drained((segment) => [...cluster.openQueries].some((query) => query.runsOn(segment))),
    settingsError: options.liveSettings.refusal,
    anserWorkersUp: anserWorkers.up,
    protocol: PROTOCOL,
  });
  const handlers: AdminHandlers = {
    Status: replying(async () => status()),
    Health: replying(async () => ({
      lines: await reportHealth(services, cluster, status(), await backups.lastSuccess()),
    })),
    Configure: replying(async ({ request }) => {
      anserWorkers.use(request.anserWorkers.map(parseAddress));
      membership.drain(request.draining);
      if (request.settings) await options.liveSettings.replace(request.settings.values);
      if (await configureSegments(cluster, request.segments.map(parseAddress))) resizer.restart();
      return status();
    }),
    Backup: replying((call) => {
      const caller = new AbortController();
      call.on("cancelled", () => caller.abort());
      const { destination, keepCount: count, keepMilliseconds: milliseconds } = call.request;
      return backups.take(destination, { count, milliseconds }, caller.signal);
    }),
  };
  services.answer("disks", () => readDisks(cluster));
  const endpoint = { host: options.internalHost, port: options.adminPort ?? 0 };
  const listener = await listen({ ...options, ...endpoint }, [[Admin.service, handlers]]);
  const backups = new Backups(services, { cluster, host });
  const mirrors = new MirrorKeeper(services, cluster);
  const scrubber = new Scrubber(services, cluster, options.scrubInterval);
  const resizer = new Resizer(services, cluster, {
    isBackingUp: () => backups.isRunning,
    mirrorAll: (signal) => mirrors.mirrorAll(signal),
  });
  await writeFile(join(options.dataDirectory, ADMIN_ADDRESS_FILE), formatAddress(endpoint.host, listener.port));
  resizer.restart();
  return {
    async stop() {
      listener.stop();
      await Promise.all([resizer.stop(), mirrors.stop(), scrubber.stop()]);
    },
  };
}
