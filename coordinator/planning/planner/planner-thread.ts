// The optimizer behind plain data, which can cross between threads.
import { SqlError, type ErrorData } from "../../../proto/errors.ts";
import type { Plan, PlanNode } from "../../base/plan/physical.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { mapChildren } from "../optimizer/normalize/copy.ts";
import { cached } from "../optimizer/normalize/traverse.ts";
import { optimize, type OptimizeOptions } from "../optimizer/optimize.ts";
import { withinStack } from "../translate/limits.ts";
import { readTable, type SharedTable } from "./shared-tables.ts";

/** In place of each table, the query and the plan hold an index into `tables`. */
export type PlanRequest = Omit<OptimizeOptions, "trace"> & Readonly<{ query: Query; tables: readonly SharedTable[] }>;

export type PlanReply = Readonly<{ traces: readonly string[] } & ({ plan: Plan } | { refusal: ErrorData })>;

export default function planAndTrace({ query, tables: shared, ...options }: PlanRequest): PlanReply {
  const tables = shared.map(readTable);
  const attach = cached((relation): Relation => {
    const own = mapChildren(relation, attach);
    return "table" in own ? { ...own, table: tables[own.table as never as number] } : own;
  });
  const detach = (node: PlanNode): PlanNode => ({
    ...node,
    ...("table" in node && { table: tables.indexOf(node.table) as never }),
    inputs: node.inputs.map(detach),
  });
  const traces: string[] = [];
  const trace = (text: string): unknown => traces.push(text);
  try {
    return withinStack(() => {
      const plan = optimize({ ...query, root: attach(query.root) }, { ...options, trace });
      return { traces, plan: { ...plan, root: detach(plan.root) } };
    });
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return { traces, refusal: error.toData() };
  }
}
