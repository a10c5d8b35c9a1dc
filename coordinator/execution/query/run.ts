// From a translated query to its rows, through the plan cache.
import { Counter, Histogram } from "prom-client";
import { runIfKeyed } from "../keyed/run.ts";
import { executePlan } from "../run/execute.ts";
import { planInSession } from "../../planning/planner/planning.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Execution, Services, Session } from "../../context/session.ts";
import type { Format } from "../../base/wire/rows.ts";
import { withinStack } from "../../planning/translate/limits.ts";
import { withKeys, withoutKeys } from "../../planning/planner/generic-plans.ts";
import { PlanCache } from "../../planning/planner/plan-cache.ts";
import { withVerdicts } from "../../planning/planner/query-verdicts.ts";
import { withFreshStatistics } from "../statistics/fresh.ts";

type Planner = Readonly<{ cache: PlanCache; duration: Histogram; cacheHits: Counter }>;

const planners = new WeakMap<Services, Planner>();

function plannerOf(services: Services): Planner {
  const registers = [services.metrics];
  const planner = planners.get(services) ?? {
    cache: new PlanCache(),
    duration: new Histogram({
      name: "damson_planning_duration_seconds",
      help: "Time that the optimizer spent on a query.",
      buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    }),
    cacheHits: new Counter({ name: "damson_plan_cache_hits_total", help: "Queries that reused a plan.", registers }),
  };
  planners.set(services, planner);
  return planner;
}

/** Always optimizes, so EXPLAIN shows the true planning time. */
export async function planQuery(session: Session, query: Query): Promise<Plan> {
  const stop = plannerOf(session.services).duration.startTimer();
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
  const { cache, cacheHits } = plannerOf(session.services);
  const { generic, keys } = withinStack(() => withoutKeys(query, settings));
  const optimize = (): Promise<Plan> => planQuery(session, generic);
  const { plan, isCached } = await cache.planOf(generic, settings, session.services.cluster.segments, optimize);
  if (isCached) cacheHits.inc();
  return { ...withKeys({ ...plan, query: undefined }, keys), query };
}
