import { BY_PROCESS, dashboard, graph, percentiles, PROCESS, rate, series, stat } from "./builders.ts";

const segmentUp = series("damson_segment_up");
const stored = series("damson_data_bytes", 'role="segment"');

export const overview = dashboard("overview", "Overview", [
  stat("Segments up", "Segments that the coordinator is connected to.", "short", `sum(${segmentUp})`),
  stat("Connections", "Clients that are logged in.", "short", `sum(${series("damson_connections")})`),
  stat("Skew", "The fullest segment against the average one. 1 is even.", "short", `max(${stored}) / avg(${stored})`),
  stat("Unmirrored files", "Files that lack their second copy.", "short", `sum(${series("damson_unmirrored_files")})`),
  graph("Statements", "Statements that ended each second.", "ops", { "{{outcome}}": rate("damson_queries_total", "outcome") }),
  graph("Latency", "From a statement's arrival to its end.", "s", percentiles("damson_query_duration_seconds")),
  graph("Memory", "Resident memory of each process, without the coordinator's PostgreSQL.", "bytes", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("process_resident_memory_bytes", 'role=~"coordinator|segment|anser"')})`,
  }),
  graph("CPU", "Cores in use. One segment far above the others means skewed work.", "short", {
    [PROCESS]: rate("process_cpu_seconds_total", BY_PROCESS, 'role=~"coordinator|segment|anser"'),
  }),
  graph("Stored data", "Stripes and delete sets on each segment, mirror copies included.", "bytes", {
    "segment {{segment}}": `sum by (segment) (${stored})`,
  }),
  graph("Disk in use", "The share of each volume that is taken.", "percentunit", {
    [PROCESS]: `max by (${BY_PROCESS}) (1 - ${series("damson_disk_free_bytes")} / ${series("damson_disk_size_bytes")})`,
  }),
  graph("Resize progress", "Tables of the current resize.", "short", {
    done: `sum(${series("damson_resize_tables_done")})`,
    total: `sum(${series("damson_resize_tables_total")})`,
  }),
  graph("Rows moved by resizes", "Rows that reached their new segment.", "rowsps", { rows: rate("damson_resize_moved_rows_total") }),
]);
