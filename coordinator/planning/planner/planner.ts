// Plans on the coordinator's own thread if that is quick, and otherwise on another, so that no session waits for it.
import { createContext, Script } from "node:vm";
import { Piscina } from "piscina";
import { SqlError } from "../../../proto/errors.ts";

import { mapChildren } from "../optimizer/normalize/copy.ts";
import { ownScalars } from "../optimizer/normalize/traverse.ts";
import type { Plan, PlanNode } from "../../base/plan/physical.ts";
import type { ForeignRows, Relation } from "../../base/plan/relation.ts";
import { someScalar, type Scalar } from "../../base/plan/scalar.ts";
import { tooComplex, withinStack } from "../translate/limits.ts";
import planAndTrace, { type PlanReply, type PlanRequest } from "./planner-thread.ts";

/** The optimizer is deterministic, so starting again elsewhere gives the same plan. */
const MAX_BLOCKING_MILLISECONDS = 200;
const SMALL_QUERY_PARTS = 100;
const MAX_THREAD_MEGABYTES = 1024;

const threads = new Piscina<PlanRequest, PlanReply>({
  filename: new URL("planner-thread.js", import.meta.url).href,
  minThreads: 0,
  maxThreads: 2,
  idleTimeout: 60_000,
  resourceLimits: { maxOldGenerationSizeMb: MAX_THREAD_MEGABYTES, stackSizeMb: 1 },
});

/** Only a script can be stopped in mid-run. */
const call = new Script("work()");
const sandbox = createContext({ work: undefined });

export async function planWithoutBlocking(
  request: PlanRequest,
  signal: AbortSignal,
  trace: (text: string) => void,
): Promise<Plan> {
  const reply = planHere(request) ?? (await planOnThread(request, signal));
  reply.traces.forEach((text) => trace(text));
  if ("plan" in reply) return reply.plan;
  throw SqlError.fromData(reply.refusal);
}

function hasCode(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException).code === code;
}

/** A short chain of operators, with no join, subquery or partitions. */
function isSmall(relation: Relation): boolean {
  let size = 0;
  const isTooMuch = (scalar: Scalar): boolean => ++size > SMALL_QUERY_PARTS || scalar.kind === "subquery";
  for (let part: Relation | undefined = relation; part; part = part.inputs[0]) {
    if (++size > SMALL_QUERY_PARTS || part.inputs.length > 1 || ("table" in part && part.table.partitioning))
      return false;
    if (ownScalars(part).some((scalar) => someScalar(scalar, isTooMuch))) return false;
  }
  return true;
}

function planHere(request: PlanRequest): PlanReply | undefined {
  // Watching the clock starts a thread, which costs more than such a plan.
  if (isSmall(request.query.root)) return planAndTrace(request);
  sandbox.work = (): PlanReply => planAndTrace(request);
  try {
    return call.runInContext(sandbox, { timeout: MAX_BLOCKING_MILLISECONDS, displayErrors: false });
  } catch (error) {
    if (hasCode(error, "ERR_SCRIPT_EXECUTION_TIMEOUT")) return undefined;
    throw error;
  } finally {
    sandbox.work = undefined;
  }
}

/** A foreign source's state cannot be copied, so it stays here and the thread gets its number. */
async function planOnThread({ query, ...options }: PlanRequest, signal: AbortSignal): Promise<PlanReply> {
  const sources: unknown[] = [];
  const numbered = (foreign: ForeignRows): ForeignRows => ({ ...foreign, source: sources.push(foreign.source) - 1 });
  const detach = (relation: Relation): Relation =>
    mapChildren("foreign" in relation ? { ...relation, foreign: numbered(relation.foreign) } : relation, detach);
  const attach = (node: PlanNode): PlanNode => ({
    ...node,
    ...("foreign" in node && { foreign: { ...node.foreign, source: sources[node.foreign.source as number] } }),
    inputs: node.inputs.map(attach),
  });
  try {
    const root = withinStack(() => detach(query.root));
    const reply = await threads.run({ ...options, query: { ...query, root } }, { signal });
    return "plan" in reply ? { ...reply, plan: { ...reply.plan, root: attach(reply.plan.root) } } : reply;
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, "ERR_WORKER_OUT_OF_MEMORY")) throw tooComplex(`It needs over ${MAX_THREAD_MEGABYTES} MB.`);
    return withinStack(() => {
      throw error;
    });
  }
}
