/** The session's settings that change a plan, parsed once. */
export type OptimizerSettings = Readonly<{
  /** False under `optimizer = off`: greedy joins, and only the rules that every plan needs. */
  fullSearch: boolean;
  joinOrder: "query" | "greedy" | "exhaustive";
  joinOrderThreshold: number;
  disabledRules: ReadonlySet<string>;
  /** The segment count assumed in costing, or 0 for the real one. */
  costedSegments: number;
  linkMbit: number;
  broadcastThreshold: number;
  penalizeSkew: boolean;
  forceMultistageAggregate: boolean;
  runtimeFilters: "off" | "byCost" | "forced";
  /** Which of the enumerated plans to return, from 1; 0 is the cheapest. Undefined when plans are not enumerated. */
  planId: number | undefined;
  enabled(feature: Feature): boolean;
  prints(subject: PrintSubject): boolean;
}>;

type Feature = "motion_broadcast" | "motion_redistribute" | "motion_gather" | "hashjoin" | "nljoin" | "direct_dispatch";

type PrintSubject =
  "query" | "plan" | "xform" | "optimization_stats" | `memo_after_${"exploration" | "implementation" | "optimization"}`;

/** Subsets of this many inputs are enumerated as bits of one small integer. */
const MAX_JOIN_ORDER_THRESHOLD = 12;

/** The session has already checked each value and spelled booleans `on` or `off`. */
export function parseSettings(values: Readonly<Record<string, string | undefined>>): OptimizerSettings {
  const flag = (name: string, fallback: boolean): boolean => (values[name] ? values[name] === "on" : fallback);
  const integer = (name: string, fallback: number): number => (values[name] ? Number(values[name]) : fallback);
  const fullSearch = flag("optimizer", true);
  const order = values.optimizer_join_order;
  const filters = fullSearch && flag("gp_anser_enable", true) && flag("gp_anser_runtime_filter", true);
  const switchedOff = new Set(Object.keys(values).filter((name) => values[name] === "off"));
  return {
    fullSearch,
    joinOrder: order === "query" || order === "greedy" ? order : fullSearch ? "exhaustive" : "greedy",
    joinOrderThreshold: Math.min(integer("optimizer_join_order_threshold", 10), MAX_JOIN_ORDER_THRESHOLD),
    disabledRules: new Set(values.optimizer_disabled_rules?.match(/\w+/g)),
    costedSegments: integer("optimizer_segments", 0),
    linkMbit: integer("gp_interconnect_mbit", 10_000),
    broadcastThreshold: integer("optimizer_penalize_broadcast_threshold", 100_000),
    penalizeSkew: flag("optimizer_penalize_skew", true),
    forceMultistageAggregate: flag("optimizer_force_multistage_agg", false),
    runtimeFilters: !filters ? "off" : flag("gp_anser_force_runtime_filter", false) ? "forced" : "byCost",
    planId: flag("optimizer_enumerate_plans", false) ? integer("optimizer_plan_id", 0) : undefined,
    enabled: (feature) => switchedOff.size === 0 || !switchedOff.has(`optimizer_enable_${feature}`),
    prints: (subject) => flag(`optimizer_print_${subject}`, false),
  };
}
