import type { Relation } from "../../../base/plan/relation.ts";
import { compare, isVolatile, reference } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Computed, IdSource, Scalar, SortKey } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { segmentsAggregate, segmentsCompare } from "../../../base/types/index.ts";
import {
  aggregate,
  aggregateCall,
  extend,
  join,
  onlyIf,
  rowNumber,
  type RelationOf,
} from "../../../base/plan/build.ts";
import { copyRelation, type Copy } from "./copy.ts";
import { share } from "./decorrelate/share.ts";
import { keyOf, valuesById } from "./expressions.ts";
import { fractionsOf, percentileOf, type Ranked } from "./percentile-places.ts";
import { rankNeededRanges } from "./percentile-ranges.ts";
import type { Context } from "./rules.ts";
import { mapInputs } from "./traverse.ts";

type Aggregate = RelationOf<"aggregate">;

/** Percentiles of the same values in the same order. A row that their FILTER drops has NULL in `order.column`. */
type Ordering = Readonly<{ order: SortKey; computed: readonly Computed[]; calls: AggregateCall[] }>;

const WHOLE_PARTITION = {
  unit: "rows",
  start: { kind: "unboundedPreceding" },
  end: { kind: "unboundedFollowing" },
} as const;

/** An aggregate would hold each group's values in memory. A window spills, and can be spread over the segments. */
export function rankPercentiles(original: Relation, context: Context): Relation {
  // A recursion's step has few rows, and must stay one statement.
  if (original.kind === "recursiveUnion") return original;
  const relation = mapInputs(original, (input) => rankPercentiles(input, context));
  if (relation.kind !== "aggregate" || relation.sets || !relation.calls.some(isPercentile)) return relation;
  const isNative =
    relation.keys.every(({ type }) => segmentsCompare(type)) &&
    relation.calls.every((call) => (isPercentile(call) ? canRank(call) : segmentsAggregate(call)));
  if (!isNative || !context.fire("PercentileToWindow")) return relation;
  const rewrite = context.choose("PercentileInRange", relation.calls[0].column.id) ? rankingSome : rankingAll;
  return rewrite(relation, orderingsOf(relation, context.ids), context.ids);
}

function isPercentile({ fn, withinGroup }: AggregateCall): boolean {
  return withinGroup === true && fn.schema === "pg_catalog" && /^percentile_(cont|disc)$/.test(fn.name);
}

function canRank(call: AggregateCall): boolean {
  return fractionsOf(call) !== undefined && segmentsCompare(call.order[0].column.type);
}

function orderingsOf({ calls, inputs: [input] }: Aggregate, ids: IdSource): Ordering[] {
  // Each call has its own copy of an expression.
  const values = valuesById(input.kind === "project" ? input.computed.filter(({ value }) => !isVolatile(value)) : []);
  const orderings = new Map<string, Ordering>();
  for (const call of calls.filter(isPercentile)) {
    const { filter } = call;
    const { column, descending } = call.order[0];
    const name = [keyOf(values.get(column.id) ?? reference(column)), descending, filter && keyOf(filter)].join();
    if (!orderings.has(name)) {
      // A copy, since the column may be a grouping key too.
      const kept = ids.column(column.name, column.type);
      const computed = [{ column: kept, value: onlyIf(filter ? [filter] : [], reference(column)) }];
      orderings.set(name, { order: { column: kept, descending, nullsFirst: false }, computed, calls: [] });
    }
    orderings.get(name)!.calls.push(call);
  }
  return [...orderings.values()];
}

/** The percentiles, and the aggregates that they read. */
function picked(
  calls: readonly AggregateCall[],
  ranked: Ranked,
  ids: IdSource,
): Readonly<{ picks: AggregateCall[]; results: Computed[] }> {
  const picks: AggregateCall[] = [];
  const pick = (value: Scalar, filter?: Scalar): Scalar => {
    picks.push({ ...aggregateCall(ids, "any_value", [value], value.type), filter });
    return reference(picks.at(-1)!.column);
  };
  return { picks, results: calls.map((call) => ({ column: call.column, value: percentileOf(call, ranked, pick) })) };
}

/**
 *   Aggregate by k: percentile_disc(f) order by x   =>   Aggregate by k: any_value(x) FILTER (WHERE p = ceil(f * n))
 *                                                          Window by k order by x: p = row_number(), n = count(x)
 */
function rankingAll(original: Aggregate, orderings: readonly Ordering[], ids: IdSource): Relation {
  let [input] = original.inputs;
  const parts = orderings.map(({ order, computed, calls }) => {
    const numbering = rowNumber(ids);
    const { column, fn, args } = aggregateCall(ids, "count", [reference(order.column)], TYPES.int8);
    input = {
      kind: "window",
      partition: original.keys,
      order: [order],
      calls: [numbering, { column, fn, args, frame: WHOLE_PARTITION }],
      inputs: [extend(input, computed)],
    };
    return picked(calls, { value: order.column, last: reference(numbering.column), count: reference(column) }, ids);
  });
  const calls = [...original.calls.filter((call) => !isPercentile(call)), ...parts.flatMap(({ picks }) => picks)];
  return extend(
    { ...original, calls, inputs: [input] },
    parts.flatMap(({ results }) => results),
  );
}

/** Each ordering is grouped by itself, as are the other aggregates, and the groups are then joined. */
function rankingSome(original: Aggregate, orderings: readonly Ordering[], ids: IdSource): Relation {
  const others = original.calls.filter((call) => !isPercentile(call));
  const input = extend(
    original.inputs[0],
    orderings.flatMap(({ computed }) => computed),
  );
  const { reader, enclose } = share(input, "percentile_input", ids);
  const parts = orderings.map(({ order, calls }, at) => {
    const isOriginal = at === 0 && others.length === 0;
    const { relation, columnFor }: Copy = isOriginal
      ? { relation: reader, columnFor: (own) => own }
      : copyRelation(reader, ids);
    const keys = original.keys.map(columnFor);
    const values = { rows: relation, keys, order: { ...order, column: columnFor(order.column) } };
    const { rows, ranked } = rankNeededRanges(values, calls, ids);
    const { picks, results } = picked(calls, ranked, ids);
    const on = original.keys.map((key, place) => compare("notDistinct", reference(key), reference(keys[place])));
    return { groups: extend(aggregate(rows, keys, picks), results), on };
  });
  const first = others.length > 0 ? aggregate(reader, original.keys, others) : parts.shift()!.groups;
  return enclose(parts.reduce((joined, { groups, on }) => join("inner", joined, groups, on), first));
}
