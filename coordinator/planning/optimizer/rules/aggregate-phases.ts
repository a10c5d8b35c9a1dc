// What the rules that compute an aggregate in several steps have in common.
import type { AggregateCall, Column, Computed, IdSource } from "../../../base/plan/scalar.ts";
import { splitAggregate } from "../../../base/types/index.ts";
import type { Expression, Group, Memo } from "../memo/memo.ts";
import type { OperatorOf } from "../memo/operators.ts";

export type Aggregate = OperatorOf<"aggregate">;

export type Phases = Readonly<{ partials: AggregateCall[]; finals: AggregateCall[]; results: Computed[] }>;

/** The most columns that one GROUPING() takes. */
export const MAX_GROUPING_COLUMNS = 31;

/** Undefined if some call cannot be computed in parts. */
export function splitCalls(calls: readonly AggregateCall[], ids: IdSource): Phases | undefined {
  const phases: Phases = { partials: [], finals: [], results: [] };
  for (const call of calls) {
    const split = call.distinct ? undefined : splitAggregate(call, ids);
    if (!split) return undefined;
    const { partials, finals, result } = split;
    phases.partials.push(...partials);
    if (finals.length === 1 && result.kind === "column") {
      phases.finals.push({ ...finals[0], column: call.column });
    } else {
      phases.finals.push(...finals);
      phases.results.push({ column: call.column, value: result });
    }
  }
  return phases;
}

/** The last aggregate, under a projection if its results still need computing. */
export function finish(
  memo: Memo,
  last: Aggregate,
  input: Group,
  results: readonly Computed[],
  rows?: number,
): Expression {
  if (results.length === 0) return { operator: last, inputs: [input] };
  const aggregated = memo.insert(last, [input], { rows });
  return { operator: { kind: "project", keep: aggregated.output, computed: results }, inputs: [aggregated] };
}

/** A set that is listed twice returns its rows twice, which grouping them again would undo. */
export function areDistinctSets(sets: readonly (readonly Column[])[]): boolean {
  const names = sets.map((set) => [...new Set(set.map(({ id }) => id))].sort().join());
  return new Set(names).size === sets.length;
}

/** Whether a NULL argument leaves the result as if the row were absent. */
export function ignoresNulls({ fn, args, order }: AggregateCall): boolean {
  const isPlain = fn.schema === "pg_catalog" && args.length === 1 && order.length === 0;
  return isPlain && ["count", "sum", "avg", "min", "max"].includes(fn.name);
}
