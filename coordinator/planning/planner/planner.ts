// Plans on other threads, so that no session waits for another's planning, and a cancel can stop it.
import { Piscina } from "piscina";
import { Counter, Histogram, type Registry } from "prom-client";
import { SqlError } from "../../../proto/errors.ts";
import type { Plan, PlanNode } from "../../base/plan/physical.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Planner } from "../../context/session.ts";
import { mapChildren } from "../optimizer/normalize/copy.ts";
import { cached } from "../optimizer/normalize/traverse.ts";
import type { OptimizeOptions } from "../optimizer/optimize.ts";
import { tooComplex, withinStack } from "../translate/limits.ts";
import { PlanCache } from "./plan-cache.ts";
import type { PlanReply, PlanRequest } from "./planner-thread.ts";
import { shareTable } from "./shared-tables.ts";

const MAX_THREAD_MEGABYTES = 1024;

type Threads = Piscina<PlanRequest, PlanReply>;

export function createPlanner(metrics: Registry): Planner {
  const registers = [metrics];
  const cache = new PlanCache();
  const hits = new Counter({ name: "damson_plan_cache_hits_total", help: "Queries that reused a plan.", registers });
  let threads: Threads | undefined;
  return {
    optimize: (...request) => planOnThread((threads ??= startThreads()), ...request),
    async cached(query, { settings, segments }, optimize) {
      const { plan, isCached } = await cache.planOf(query, settings, segments, optimize);
      if (isCached) hits.inc();
      return plan;
    },
    duration: new Histogram({
      name: "damson_planning_duration_seconds",
      help: "Time that the optimizer spent on a query.",
      buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    }),
  };
}

function startThreads(): Threads {
  return new Piscina({
    filename: new URL("planner-thread.js", import.meta.url).href,
    minThreads: 1,
    maxThreads: 8,
    idleTimeout: 30_000,
    recordTiming: false,
    resourceLimits: { maxOldGenerationSizeMb: MAX_THREAD_MEGABYTES, stackSizeMb: 1 },
  });
}

async function planOnThread(
  threads: Threads,
  query: Query,
  options: Omit<OptimizeOptions, "trace">,
  signal: AbortSignal,
  trace: (text: string) => void,
): Promise<Plan> {
  // Tables and foreign sources stay here, and the query holds their numbers: they are large, or cannot be copied.
  const [tables, sources] = [new Array<Table>(), new Array<unknown>()];
  const detach = cached((relation): Relation => {
    const own = mapChildren(relation, detach);
    if ("table" in own) return { ...own, table: (tables.push(own.table) - 1) as never };
    return "foreign" in own
      ? { ...own, foreign: { ...own.foreign, source: sources.push(own.foreign.source) - 1 } }
      : own;
  });
  const attach = (node: PlanNode): PlanNode => ({
    ...node,
    ...("table" in node && { table: tables[node.table as never as number] }),
    ...("foreign" in node && { foreign: { ...node.foreign, source: sources[node.foreign.source as number] } }),
    inputs: node.inputs.map(attach),
  });
  try {
    const request = { ...options, query: { ...query, root: detach(query.root) }, tables: tables.map(shareTable) };
    const reply = await threads.run(request, { signal });
    reply.traces.forEach((text) => trace(text));
    if ("refusal" in reply) throw SqlError.fromData(reply.refusal);
    return { ...reply.plan, root: attach(reply.plan.root) };
  } catch (error) {
    signal.throwIfAborted();
    if ((error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY") {
      throw tooComplex(`It needs over ${MAX_THREAD_MEGABYTES} MB.`);
    }
    return withinStack(() => {
      throw error;
    });
  }
}
