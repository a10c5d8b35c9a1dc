import type { Node, VariableSetStmt } from "libpg-query";
import { SETTINGS } from "./definitions.ts";

/** Settings of Greenplum that roles, databases and scripts often carry, and that tune what Damson does not have. */
const WITHOUT_EFFECT = new Set(
  `enable_groupagg gp_autostats_allow_nonowner gp_autostats_mode_in_functions gp_autostats_on_change_threshold
   gp_eager_two_phase_agg gp_enable_agg_distinct gp_enable_direct_dispatch gp_enable_exchange_default_partition
   gp_enable_gpperfmon gp_enable_hashjoin_size_heuristic gp_enable_multiphase_agg gp_enable_preunique
   gp_enable_relsize_collection gp_enable_sort_limit gp_interconnect_queue_depth gp_interconnect_snd_queue_depth
   gp_interconnect_type gp_max_packet_size gp_max_slices gp_motion_cost_per_row gp_recursive_cte
   gp_resgroup_memory_query_fixed_mem gp_segments_for_planner gp_vmem_idle_resource_timeout
   gp_workfile_compress_algorithm gp_workfile_compression gp_workfile_limit_files_per_query
   gp_workfile_limit_per_query max_statement_mem memory_spill_ratio optimizer_analyze_root_partition
   optimizer_control optimizer_cte_inlining_bound optimizer_enable_bitmapscan optimizer_enable_dml
   optimizer_enable_groupagg optimizer_enable_hashagg optimizer_enable_indexscan optimizer_enable_mergejoin
   optimizer_enable_sort optimizer_force_three_stage_scalar_dqa optimizer_metadata_caching optimizer_nestloop_factor
   optimizer_trace_fallback`.split(/\s+/),
);

export function hasNoEffect(setting: string): boolean {
  return WITHOUT_EFFECT.has(setting) && !(setting in SETTINGS);
}

/** The setting that a statement changes, and the statement's command tag. */
export function changedSetting(ast: Node): Readonly<{ name: string; tag: string }> | undefined {
  const found = (set: VariableSetStmt | undefined, tag: string): ReturnType<typeof changedSetting> =>
    set?.name === undefined ? undefined : { name: set.name.toLowerCase(), tag };
  if ("VariableSetStmt" in ast)
    return found(ast.VariableSetStmt, ast.VariableSetStmt.kind === "VAR_RESET" ? "RESET" : "SET");
  if ("AlterRoleSetStmt" in ast) return found(ast.AlterRoleSetStmt.setstmt, "ALTER ROLE");
  return "AlterDatabaseSetStmt" in ast ? found(ast.AlterDatabaseSetStmt.setstmt, "ALTER DATABASE") : undefined;
}
