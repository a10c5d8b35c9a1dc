// The optimizer behind plain data, which can cross between threads.
import { SqlError, type ErrorData } from "../../../proto/errors.ts";
import { optimize, type OptimizeOptions } from "../optimizer/optimize.ts";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import { withinStack } from "../translate/limits.ts";

export type PlanRequest = Omit<OptimizeOptions, "trace"> & Readonly<{ query: Query }>;

export type PlanReply = Readonly<{ traces: readonly string[] } & ({ plan: Plan } | { refusal: ErrorData })>;

export default function planAndTrace({ query, ...options }: PlanRequest): PlanReply {
  const traces: string[] = [];
  try {
    return { traces, plan: withinStack(() => optimize(query, { ...options, trace: (text) => traces.push(text) })) };
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return { traces, refusal: error.toData() };
  }
}
