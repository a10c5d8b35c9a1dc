import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export type ForeignMetrics = Readonly<{
  parallelism: Histogram;
  activeWorkers: Gauge;
  rows: Counter<"wrapper" | "direction">;
  bytes: Counter<"wrapper" | "direction">;
  rejects: Counter<"wrapper">;
}>;

export function createForeignMetrics(registry: Registry): ForeignMetrics {
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `damson_${name}`,
    help,
    registers: [registry],
  });
  const labelNames = ["wrapper", "direction"] as const;
  return {
    parallelism: new Histogram({
      ...named("scan_parallelism", "Workers that a foreign scan or COPY launched on this node."),
      buckets: [1, 2, 4, 8, 16, 32],
    }),
    activeWorkers: new Gauge(named("scan_workers_active", "Workers of foreign scans that run on this node now.")),
    rows: new Counter({ ...named("foreign_rows_total", "Rows read or written, by wrapper."), labelNames }),
    bytes: new Counter({ ...named("foreign_bytes_total", "Bytes read or written, by wrapper."), labelNames }),
    rejects: new Counter({
      ...named("foreign_rejected_rows_total", "Bad rows that were skipped, by wrapper."),
      labelNames: ["wrapper"],
    }),
  };
}
