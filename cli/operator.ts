import { collectDefaultMetrics, Registry } from "prom-client";
import { startOperator } from "../operator/main.ts";
import { createLogger } from "../runtime/log.ts";
import { serveMetrics } from "./metrics-endpoint.ts";

type OperatorFlags = Readonly<{ namespace: string; listen: string; metricsPort?: number }>;

export async function runOperator({ namespace, listen, metricsPort }: OperatorFlags): Promise<void> {
  const log = createLogger("operator");
  const metrics = new Registry();
  metrics.setDefaultLabels({ role: "operator" });
  collectDefaultMetrics({ register: metrics, eventLoopMonitoringPrecision: 100 });
  const onFatal = (reason: string): void => {
    log.fatal(reason);
    process.exit(1);
  };
  const operator = startOperator({ namespace, log, metrics, onFatal });
  const stop = (): void => void operator.stop().finally(() => process.exit(0));
  process.once("SIGINT", stop).once("SIGTERM", stop);
  if (metricsPort !== undefined) await serveMetrics(listen, metricsPort, () => metrics.metrics());
}
