import { BY_PROCESS, dashboard, graph, percentiles, PROCESS, rate, series } from "./builders.ts";

const [checked, filtered] = [rate("damson_anser_rows_checked_total"), rate("damson_anser_rows_filtered_total")];

export const anser = dashboard("anser", "Anser", [
  graph("Rows", "Rows that runtime filters checked, and those that they removed.", "rowsps", { checked, filtered }),
  graph("Share filtered", "Near 0, the filters cost more than they save.", "percentunit", { filtered: `${filtered} / ${checked}` }),
  graph("Waits", "How long a scan waited for its filter.", "s", percentiles("damson_anser_wait_seconds")),
  graph("Fail-opens", "Scans that ran unfiltered. Their rows are still right.", "ops", {
    "{{reason}}": rate("damson_anser_fail_opens_total", "reason"),
  }),
  graph("Open channels", "Filters that are being merged or served.", "short", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("damson_anser_channels_open")})`,
  }),
  graph("Filter traffic", "Bytes of filters.", "Bps", { bytes: rate("damson_anser_filter_bytes_total") }),
]);
