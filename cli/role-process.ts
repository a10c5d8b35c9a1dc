// What every process of a cluster does around its role: logs, metrics, readiness and stopping.
import type { Logger } from "pino";
import { collectDefaultMetrics, Registry } from "prom-client";
import type { Progress } from "../coordinator/operations/backup/copying.ts";
import { readPeerTls, type Credentials } from "../runtime/grpc.ts";
import { createLogger } from "../runtime/log.ts";
import { serveMetrics } from "./metrics-endpoint.ts";

export type RoleFlags = Readonly<{ listen: string; port: number; metricsPort?: number; tlsDir?: string }>;
export type RoleContext = Credentials & Readonly<{ log: Logger; metrics: Registry }>;
export type RunningRole = Readonly<{ port: number; stop(): Promise<void> }>;

/** What a process tells the `damson start` that forked it. */
export type ChildMessage = Readonly<{
  ready?: number;
  failed?: string;
  metrics?: object[];
  progress?: Progress;
  hasClient?: number;
}>;

export function tell(message: ChildMessage): void {
  if (process.connected) process.send!(message);
}

export async function runRole(
  labels: Readonly<{ role: string; segment?: number; worker?: number; member?: number }>,
  flags: RoleFlags,
  start: (context: RoleContext) => Promise<RunningRole>,
): Promise<void> {
  const secret = process.env.DAMSON_SECRET;
  if (!secret) throw new Error("set DAMSON_SECRET to the secret that all processes of the cluster share");
  // Programs that the process starts for users must not inherit it.
  delete process.env.DAMSON_SECRET;
  const log = createLogger(labels.role, labels.segment).child({ member: labels.member });
  const metrics = new Registry();
  metrics.setDefaultLabels(labels);
  collectDefaultMetrics({ register: metrics, eventLoopMonitoringPrecision: 100 });
  process.on("unhandledRejection", (err) => log.error({ err }, "an error went unhandled"));

  const peerTls = flags.tlsDir ? await readPeerTls(flags.tlsDir) : undefined;
  const starting = start({ log, metrics, secret, peerTls });
  let stopping: Promise<void> | undefined;
  const stop = (): void => {
    stopping ??= starting.then((role) => role.stop()).finally(() => process.exit(0));
  };
  process.on("SIGINT", stop).on("SIGTERM", stop).on("disconnect", stop);
  const { port } = await starting;

  if (flags.metricsPort !== undefined) await serveMetrics(flags.listen, flags.metricsPort, () => metrics.metrics());
  process.on(
    "message",
    async (message) => message === "metrics" && tell({ metrics: await metrics.getMetricsAsJSON() }),
  );
  tell({ ready: port });
  log.info({ port }, "ready");
}
