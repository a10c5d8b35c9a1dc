import { BY_PROCESS, dashboard, graph, percentiles, PROCESS, rate, series, stat } from "./builders.ts";

const segmentUp = series("damson_segment_up");
const stored = series("damson_data_bytes", 'role="segment"');
const diskInUse = `1 - ${series("damson_disk_free_bytes")} / ${series("damson_disk_size_bytes")}`;
const byGroup = (metric: string): Record<string, string> => ({ "{{group}}": `sum by (group) (${series(metric)})` });

/** Is it healthy? Is it slow? Who makes it so? And why? */
export const overview = dashboard("overview", "Overview", [
  stat("Segments up", "Segments that the coordinator is connected to.", "short", `sum(${segmentUp})`),
  stat("Segments down", "Segments that it has lost.", "short", `count(${segmentUp}) - sum(${segmentUp})`),
  stat("Standby ready", "1 while the standby can take over. Empty without one.", "short", `max(${series("damson_standby_ready")})`),
  stat("Unmirrored files", "Files that lack their second copy.", "short", `sum(${series("damson_unmirrored_files")})`),
  stat("Fullest disk", "The share of the fullest volume that is taken.", "percentunit", `max(${diskInUse})`),
  stat("Skew", "The fullest segment against the average one. 1 is even.", "short", `max(${stored}) / avg(${stored})`),
  stat("Connections", "Clients that are logged in.", "short", `sum(${series("damson_connections")})`),
  stat("Subscription lag", "The furthest behind. Empty without one.", "s", `max(${series("damson_subscription_lag_seconds")})`),

  graph("Statements", "Statements that ended each second.", "ops", { "{{outcome}}": rate("damson_queries_total", "outcome") }),
  graph("Latency", "From a statement's arrival to its end.", "s", percentiles("damson_query_duration_seconds")),

  graph("Running, by group", "Statements on the segments now. pg_stat_activity names them.", "short", byGroup("damson_group_queries_running")),
  graph("Queued, by group", "Statements that wait for a place, or for their group's limit.", "short", byGroup("damson_group_queries_queued")),

  graph("Where the time goes", "Seconds of statements' time in each second.", "short", {
    "all statements": rate("damson_query_duration_seconds_sum"),
    queued: rate("damson_admission_wait_seconds_sum"),
    planning: rate("damson_planning_duration_seconds_sum"),
    "in PostgreSQL, on the {{on}}": rate("damson_evaluation_seconds_total", "on"),
  }),
  graph("Time used, by group", "Seconds that each group's statements ran in each second, counted as they end.", "short", {
    "{{group}}": rate("damson_group_query_seconds_total", "group"),
  }),
  graph("CPU", "Cores in use. One segment far above the others means skewed work.", "short", {
    [PROCESS]: rate("process_cpu_seconds_total", BY_PROCESS, 'role=~"coordinator|segment|anser"'),
  }),
  graph("Memory", "Resident memory of each process, without its PostgreSQL.", "bytes", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("process_resident_memory_bytes", 'role=~"coordinator|segment|anser"')})`,
  }),
  graph("Stored data", "Stripes and delete sets on each segment, with history and mirror copies.", "bytes", {
    "segment {{segment}}": `sum by (segment) (${stored})`,
  }),
  graph("Disk in use", "The share of each volume that is taken.", "percentunit", { [PROCESS]: `max by (${BY_PROCESS}) (${diskInUse})` }),
  graph("Resize progress", "Tables of the current resize.", "short", {
    done: `sum(${series("damson_resize_tables_done")})`,
    total: `sum(${series("damson_resize_tables_total")})`,
  }),
  graph("Rows moved by resizes", "Rows that reached their new segment.", "rowsps", { rows: rate("damson_resize_moved_rows_total") }),
]);
