import { BY_PROCESS, dashboard, graph, PROCESS, rate, series } from "./builders.ts";

export const scans = dashboard("scans", "Scans", [
  graph("Parallelism", "Workers that a foreign scan or COPY launched on one node, on average.", "short", {
    workers: `${rate("damson_scan_parallelism_sum")} / ${rate("damson_scan_parallelism_count")}`,
  }),
  graph("Active workers", "Scan workers that run now.", "short", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("damson_scan_workers_active")})`,
  }),
  graph("Rows", "Rows that each wrapper read or wrote.", "rowsps", {
    "{{wrapper}} {{direction}}": rate("damson_foreign_rows_total", "wrapper, direction"),
  }),
  graph("Bytes", "Bytes that each wrapper read or wrote.", "Bps", {
    "{{wrapper}} {{direction}}": rate("damson_foreign_bytes_total", "wrapper, direction"),
  }),
  graph("Rejects", "Bad rows that were skipped under a reject limit.", "rowsps", {
    "{{wrapper}}": rate("damson_foreign_rejected_rows_total", "wrapper"),
  }),
]);
