import { Counter, Histogram, type Registry } from "prom-client";
import type { FailOpenReason } from "../../../proto/anser.ts";
import type { AnserMetrics } from "../../context/cluster.ts";

const REASONS: readonly FailOpenReason[] = ["timeout", "worker_lost", "channels_full", "too_large"];

/** Counted on the coordinator from what tasks report, so they are current when a query returns. */
export function anserMetrics(registry: Registry): AnserMetrics {
  const registers = [registry];
  const counter = <Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> =>
    new Counter({ name: `damson_anser_${name}_total`, help, labelNames, registers });
  const failOpens = counter("fail_opens", "Runtime filters that a scan had to do without.", "reason");
  for (const reason of REASONS) failOpens.inc({ reason }, 0);
  return {
    rowsChecked: counter("rows_checked", "Rows that runtime filters checked, or skipped with their stripes."),
    rowsFiltered: counter("rows_filtered", "Rows that runtime filters removed, or skipped with their stripes."),
    filterBytes: counter("filter_bytes", "Bytes of filters that producers published and consumers received."),
    dropped: counter("filters_dropped", "Times that a segment put a filter aside because it removed little."),
    failOpens,
    switches: counter("join_switches", "Joins that changed their motions on seeing their build side.", "to"),
    waitSeconds: new Histogram({
      name: "damson_anser_wait_seconds",
      help: "Time that a consumer waited for its filter, from when the build side was complete.",
      buckets: [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
      registers,
    }),
  };
}
