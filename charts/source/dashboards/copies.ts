import { dashboard, graph, rate, series } from "./builders.ts";

export const copies = dashboard("copies", "Standby, mirrors and evaluators", [
  graph("Leader", "1 on the coordinator that leads.", "short", {
    "{{member}}": `max by (member) (${series("damson_coordinator_leader")})`,
  }),
  graph("Standby lag", "WAL that the leader has flushed and the standby has not.", "bytes", {
    lag: `max(${series("damson_standby_lag_bytes")})`,
  }),
  graph("Files at risk", "Files with one copy, and files with no good copy.", "short", {
    unmirrored: `sum(${series("damson_unmirrored_files")})`,
    damaged: `sum(${series("damson_damaged_files")})`,
  }),
  graph("Repairs", "Damaged copies that were replaced by a good one.", "ops", { repaired: rate("damson_repaired_files_total") }),
  graph("Evaluators up", "An evaluator runs once it has been needed.", "short", {
    up: `sum(${series("damson_evaluator_up")})`,
  }),
  graph("Evaluated rows", "Rows that PostgreSQL computed. Those on the coordinator do not scale.", "rowsps", {
    "{{on}}": rate("damson_evaluated_rows_total", "on"),
  }),
]);
