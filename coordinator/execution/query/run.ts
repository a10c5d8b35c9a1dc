// From a translated query to its rows, through the plan cache.
import { runIfKeyed } from "../keyed/run.ts";
import { executePlan } from "../run/execute.ts";
import { planInSession } from "../../planning/planner/planning.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Execution, Session } from "../../context/session.ts";
import type { Format } from "../../base/wire/rows.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { withKeys, withoutKeys } from "../../planning/planner/generic-plans.ts";
import { withVerdicts } from "../../planning/planner/query-verdicts.ts";
import { withFreshStatistics } from "../statistics/fresh.ts";

/** Always optimizes, so EXPLAIN shows the true planning time. */
export async function planQuery(session: Session, query: Query): Promise<Plan> {
  const stop = session.services.planner.duration.startTimer();
  const plan = await planInSession(session, await withFreshStatistics(session, query));
  stop();
  return plan;
}

export async function runQuery(
  session: Session,
  query: Query,
  formats: readonly Format[],
  tag: (count: number) => string,
): Promise<Execution> {
  const keyed = await runIfKeyed(session, query, formats);
  if (keyed) return { rows: keyed.rows, tag: () => tag(keyed.count) };
  const { rows, count } = await executePlan(session, await cachedPlan(session, await withVerdicts(session, query)), {
    formats,
  });
  return { rows, tag: () => tag(count()) };
}

async function cachedPlan(session: Session, query: Query): Promise<Plan> {
  const settings = await session.settings();
  const isWatched =
    settings.optimizer_minidump === "always" ||
    Object.entries(settings).some(([name, value]) => name.startsWith("optimizer_print_") && value === "on");
  if (isWatched || settings.optimizer_plan_cache === "off") return planQuery(session, query);
  const { planner, cluster } = session.services;
  const { generic, keys } = withinStack(() => withoutKeys(query, settings));
  const optimize = (): Promise<Plan> => planQuery(session, generic);
  const plan = await planner.cached(generic, { settings, segments: cluster.segments }, optimize);
  return { ...withKeys({ ...plan, query: undefined }, keys), query };
}
