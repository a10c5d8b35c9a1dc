// A partial aggregate over keys that are nearly unique builds a table of all its rows, and passes them all on.
import { duck } from "../../../proto/sql.ts";
import type { NodeId } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { ofOneRow } from "../../base/types/index.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import type { Input } from "../dispatch/input.ts";
import { sampleKeys } from "./sample.ts";

/** Keys that seem to have fewer values than this are taken at their word. */
const LEAST_GROUPS = 1_000;
/** Of the rows, so many would have to vanish for each one that is left. */
const LEAST_GAIN = 0.375;

/** Gives each row as a group of its own, if a sample says that grouping them would gain little. */
export async function withoutGrouping(
  dispatcher: Dispatcher,
  plan: PlanNode,
  nodes: readonly NodeId[],
): Promise<Input | undefined> {
  if (plan.kind !== "aggregate" || plan.phase !== "partial" || plan.sets || plan.groupings?.length) return undefined;
  const { gp_anser_enable: anser, optimizer_force_multistage_agg: forced } = dispatcher.context.settings;
  if (anser === "off" || forced === "on" || plan.keys.length === 0 || plan.estimate.rows < LEAST_GROUPS)
    return undefined;
  const computed = plan.calls.flatMap((call) => {
    const value = ofOneRow(call);
    return value ? [{ column: call.column, value }] : [];
  });
  const sample =
    computed.length === plan.calls.length && (await sampleKeys(dispatcher, plan.inputs[0], nodes, plan.keys));
  if (!sample) return undefined;
  // Two rows of a group are both in the sample with the square of its fraction.
  const repeated = Number((await sample.ask(duck`SELECT 1 - count(DISTINCT hash) / count(*) FROM sampled`)) || NaN);
  if (!(repeated < LEAST_GAIN * sample.fraction)) return undefined;
  dispatcher.measurements.add(plan.id, { details: { "Grouping Dropped": "a sample had few rows with equal keys" } });
  const { inputs, output, distribution, estimate } = plan;
  const rows = {
    kind: "project",
    id: -plan.id,
    keep: plan.keys,
    computed,
    inputs,
    output,
    distribution,
    estimate,
  } as const;
  return (await dispatcher.slice(rows, nodes)).asInput();
}
