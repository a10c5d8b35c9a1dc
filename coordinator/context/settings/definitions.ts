// Damson's own settings, which the host keeps for each session.
export type Setting = Readonly<
  { description: string; default: string } & (
    | { kind: "bool" | "string" }
    | { kind: "integer"; min: number; max: number }
    | { kind: "enum"; values: readonly string[] }
  )
>;

const MAX_INTEGER = 2 ** 31 - 1;

const flag = (value: "on" | "off", description: string): Setting => ({ kind: "bool", default: value, description });
const text = (value: string, description: string): Setting => ({ kind: "string", default: value, description });

function integer(value: number, description: string, min = 0, max = MAX_INTEGER): Setting {
  return { kind: "integer", default: String(value), min, max, description };
}

function oneOf(values: readonly string[], description: string): Setting {
  return { kind: "enum", default: values[0], values, description };
}

/** The settings that PostgreSQL does not have. Any role may change them, so none may guard anything. */
export const SETTINGS: Readonly<Record<string, Setting>> = {
  optimizer: flag("on", "Searches for the cheapest plan. When off, joins are ordered greedily."),
  optimizer_join_order: oneOf(["exhaustive2", "exhaustive", "greedy", "query"], "How joins are ordered."),
  optimizer_join_order_threshold: integer(10, "The most inputs of a join that is ordered exhaustively.", 0, 12),
  optimizer_disabled_rules: text("", "Optimizer rules that are not applied, separated by commas."),
  optimizer_segments: integer(0, "The number of segments assumed in costing. 0 means the real one."),
  optimizer_penalize_broadcast_threshold: integer(100_000, "Broadcasting more rows is penalized. 0 turns that off."),
  optimizer_penalize_skew: flag("on", "Penalizes redistribution on keys with few values."),
  optimizer_force_multistage_agg: flag("off", "Always aggregates on the segments before a motion."),
  optimizer_plan_cache: flag("on", "Reuses the plan of a query that is run again, and of a lookup for other keys."),
  optimizer_enumerate_plans: flag("off", "Lets optimizer_plan_id choose among the plans."),
  optimizer_plan_id: integer(0, "The enumerated plan to run. 0 means the cheapest."),
  optimizer_enable_motion_broadcast: flag("on", "Allows Broadcast motions."),
  optimizer_enable_motion_redistribute: flag("on", "Allows Redistribute motions."),
  optimizer_enable_motion_gather: flag("on", "Allows Gather motions."),
  optimizer_enable_hashjoin: flag("on", "Allows hash joins."),
  optimizer_enable_nljoin: flag("on", "Allows nested-loop joins."),
  optimizer_enable_direct_dispatch: flag("on", "Sends a lookup by distribution key to one segment only."),
  optimizer_minidump: oneOf(
    ["onerror", "always"],
    "When to write a file from which damson replay makes the plan again.",
  ),
  optimizer_print_query: flag("off", "Prints the query that the optimizer is given."),
  optimizer_print_plan: flag("off", "Prints the plan that the optimizer chose."),
  optimizer_print_xform: flag("off", "Prints the rules behind the plan."),
  optimizer_print_optimization_stats: flag("off", "Prints the size of the search."),
  optimizer_print_memo_after_exploration: flag("off", "Prints the memo after exploration."),
  optimizer_print_memo_after_implementation: flag("off", "Prints the memo after implementation."),
  optimizer_print_memo_after_optimization: flag("off", "Prints the memo after optimization."),
  gp_autostats_mode: oneOf(["on_change", "on_no_stats", "none"], "Whether statistics are gathered without ANALYZE."),

  evaluators: oneOf(
    ["on", "off", "always"],
    "Whether segments run PostgreSQL's own functions. With always, also those that they could compute themselves.",
  ),
  gp_interconnect_mbit: integer(10_000, "The speed of the network between segments, in Mbit/s.", 1),

  gp_anser_enable: flag("on", "Lets queries use Anser channels."),
  gp_anser_runtime_filter: flag("on", "Lets the optimizer place runtime filters."),
  gp_anser_force_runtime_filter: flag("off", "Places a runtime filter wherever one is allowed, whatever it costs."),
  gp_anser_adaptive_join: flag("on", "Lets a running join switch between broadcast and redistribution."),
  gp_anser_max_channels: integer(128, "The most channels that may be open at once."),
  gp_anser_max_info_size: integer(64 * 2 ** 20, "The size of the largest runtime filter, in bytes."),
  gp_anser_timeout_ms: integer(1000, "How long a call to an Anser worker may take, in milliseconds."),

  enable_parallel: flag("on", "Lets each segment read a foreign table with several workers."),
  gp_external_max_segs: integer(64, "The most segments that read one gpfdist location.", 1),
  gp_reject_percent_threshold: integer(300, "Rows read before a reject limit in percent is tested."),
  gp_initial_bad_row_limit: integer(1000, "A load fails if this many first rows are all bad. 0 turns that off."),

  history_retention: text(
    "24 hours",
    "How long tables keep their history. Only the cluster's and a database's value count.",
  ),
  gp_create_table_random_default_distribution: flag("off", "Distributes a table randomly unless it says otherwise."),
  gp_default_storage_options: text("", "Accepted so that Greenplum's dumps load. It has no effect."),
  gp_use_legacy_hashops: text("", "Accepted so that Greenplum's dumps load. It has no effect."),
  gp_enable_segment_copy_checking: text("", "Accepted so that Greenplum's dumps load. It has no effect."),
  statement_mem: text("", "Accepted so that Greenplum's dumps load. It has no effect."),
};

/** The host accepts a setting that it does not know only under a name with a dot. */
export function hostName(name: string): string {
  return `damson.${name}`;
}
