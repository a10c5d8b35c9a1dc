import { dashboard, graph, percentiles, rate } from "./builders.ts";

export const cancellation = dashboard("cancellation", "Cancellation", [
  graph("Latency", "From a cancellation until the last segment has stopped.", "s", percentiles("damson_cancel_latency_seconds")),
  graph("Cancelled statements", "By a client, a timeout or a shutdown.", "ops", {
    statements: rate("damson_queries_total", "", 'outcome="canceled"'),
  }),
  graph("Requests to segments", "Cancel requests that the coordinator sent.", "ops", { requests: rate("damson_cancel_requests_total") }),
  graph("Slices by outcome", "Slices that ended each second.", "ops", { "{{outcome}}": rate("damson_slices_total", "outcome") }),
]);
