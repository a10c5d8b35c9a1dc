import {
  compare,
  constant,
  isVolatile,
  reference,
  uniqueColumns,
  type AggregateCall,
  type Column,
  type Computed,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { isHashable } from "../memo/equivalences.ts";
import type { Group, Memo } from "../memo/memo.ts";
import {
  areDistinctSets,
  finish,
  ignoresNulls,
  MAX_GROUPING_COLUMNS,
  splitCalls,
  type Aggregate,
  type Phases,
} from "./aggregate-phases.ts";
import type { ExplorationRule } from "./rule.ts";

/** The DISTINCT calls without their DISTINCT, each reading one of `values`, and the other calls in phases. */
type Parts = Readonly<{ values: readonly Computed[]; plain: readonly AggregateCall[]; others: Phases }>;

/** Each grouping set multiplies the work on every input row. */
const MAX_SETS = 64;

/**
 * Removing duplicates is itself a grouping, which all segments can share. Both aggregates can be split again.
 *
 *   Aggregate by k: count(DISTINCT x), sum(y)   =>   Aggregate by k: count(x), sum(s)
 *     input                                            Aggregate by k, x: s = sum(y)
 */
export const splitDistinctAggregate: ExplorationRule<"aggregate"> = {
  name: "SplitDistinctAggregate",
  description: "Removes the duplicates of one DISTINCT argument by grouping on it, before the aggregate.",
  matches: ["aggregate"],
  level: "basic",
  apply({ operator, inputs: [input] }, group, { memo }) {
    const parts = operator.sets ? undefined : separate(operator, memo, false);
    if (parts?.values.length !== 1) return [];
    const keys = uniqueColumns([...operator.keys, parts.values[0].column]);
    const inner: Aggregate = { kind: "aggregate", phase: "single", keys, calls: parts.others.partials };
    const outer = { ...operator, calls: [...parts.plain, ...parts.others.finals] };
    const unique = memo.insert(inner, [withValues(memo, input, parts.values)]);
    return [finish(memo, outer, unique, parts.others.results, group.estimate.rows)];
  },
};

/**
 * One pass removes the duplicates of several arguments, with a grouping set for each.
 *
 *   Aggregate by k: count(DISTINCT x), count(DISTINCT y), sum(z)
 *     =>   Aggregate by k: count(x), count(y), sum(s) FILTER (WHERE both x and y are omitted)
 *            Aggregate sets ((k), (k, x), (k, y)): s = sum(z)
 *
 * An argument is NULL in the other arguments' sets, so only calls that ignore NULLs qualify.
 */
export const splitSeveralDistinctAggregates: ExplorationRule<"aggregate"> = {
  name: "SplitSeveralDistinctAggregates",
  description: "Removes the duplicates of several DISTINCT arguments, or within grouping sets, on all segments.",
  matches: ["aggregate"],
  level: "basic",
  apply({ operator, inputs: [input] }, group, { memo }) {
    const { keys, sets = [keys] } = operator;
    const parts = separate(operator, memo, true);
    if (!parts || (parts.values.length === 1 && !operator.sets)) return [];
    const values = parts.values.map(({ column }) => column);
    const tooMany = sets.length * (values.length + 1) > MAX_SETS || keys.length + values.length > MAX_GROUPING_COLUMNS;
    if (tooMany || !areDistinctSets(sets)) return [];

    const whichSet = sets.length > 1 ? [{ column: memo.ids.column("grouping_set", TYPES.int4), of: keys }] : [];
    const groupings = [...(operator.groupings ?? []), ...whichSet];
    const omitted = memo.ids.column("omitted", TYPES.int4);
    const inner: Aggregate = {
      kind: "aggregate",
      phase: "single",
      keys: [...keys, ...values],
      sets: sets.flatMap((set) => [set, ...values.map((value) => [...set, value])]),
      groupings: [...groupings, { column: omitted, of: values }],
      calls: parts.others.partials,
    };
    const filter = compare("=", reference(omitted), constant(String(2 ** values.length - 1), TYPES.int4));
    const outer: Aggregate = {
      kind: "aggregate",
      phase: "single",
      keys: [...keys, ...groupings.map(({ column }) => column)],
      calls: [...parts.plain, ...parts.others.finals.map((call) => ({ ...call, filter }))],
    };
    const unique = memo.insert(inner, [withValues(memo, input, parts.values)]);
    return [finish(memo, outer, unique, parts.others.results, group.estimate.rows)];
  },
};

/** With `copy`, each argument gets a column of its own even if it is one already, since it may be a key as well. */
function separate({ phase, calls }: Aggregate, memo: Memo, copy: boolean): Parts | undefined {
  const distinct = calls.filter((call) => call.distinct);
  if (phase !== "single" || distinct.length === 0 || !distinct.every(ignoresNulls)) return undefined;
  const values = new Map<string | Scalar, Computed>();
  const plain = distinct.map((call): AggregateCall => {
    const [argument] = call.args;
    const { type } = argument;
    const value: Scalar = call.filter
      ? { kind: "case", type, args: [call.filter, argument, constant(null, type)] }
      : argument;
    const identity = isVolatile(value) ? value : JSON.stringify(value);
    const column: Column =
      values.get(identity)?.column ??
      (value.kind === "column" && !copy
        ? value.column
        : memo.ids.column(value.kind === "column" ? value.column.name : "value", type));
    values.set(identity, { column, value });
    return { ...call, distinct: false, filter: undefined, args: [reference(column)] };
  });
  const others = splitCalls(
    calls.filter((call) => !call.distinct),
    memo.ids,
  );
  const areHashable = [...values.values()].every(({ column }) => isHashable(column));
  return others && areHashable ? { values: [...values.values()], plain, others } : undefined;
}

function withValues(memo: Memo, input: Group, values: readonly Computed[]): Group {
  const computed = values.filter(({ column }) => !input.outputIds.has(column.id));
  return computed.length === 0 ? input : memo.insert({ kind: "project", keep: input.output, computed }, [input]);
}
