import type { Relation } from "../../../base/plan/relation.ts";
import { builtInFunction, compare, constant, isNull, isVolatile, reference } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Column, Computed, IdSource, Scalar, SortKey } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { parseVector } from "../../../base/types/containers/array.ts";
import { segmentsAggregate, segmentsCompare } from "../../../base/types/index.ts";
import { aggregateCall, caseOf, extend, onlyIf, rowNumber, type RelationOf } from "./build.ts";
import { keyOf, valuesById } from "./expressions.ts";
import type { Context } from "./rules.ts";
import { mapInputs } from "./traverse.ts";

/** A row's value, its place in its group's order, and how many of the group's values are not NULL. */
type Ranked = Readonly<{ value: Column; place: Column; count: Column }>;

const WHOLE_PARTITION = {
  unit: "rows",
  start: { kind: "unboundedPreceding" },
  end: { kind: "unboundedFollowing" },
} as const;

/**
 * An aggregate would hold each group's values in memory. A window spills, and can be spread over the segments.
 *
 *   Aggregate by k: percentile_disc(f) order by x   =>   Aggregate by k: any_value(x) FILTER (WHERE p = ceil(f * n))
 *                                                          Window by k order by x: p = row_number(), n = count(x)
 */
export function rankPercentiles(original: Relation, context: Context): Relation {
  // A recursion's step has few rows, and must stay one statement.
  if (original.kind === "recursiveUnion") return original;
  const relation = mapInputs(original, (input) => rankPercentiles(input, context));
  if (relation.kind !== "aggregate" || relation.sets || !relation.calls.some(isPercentile)) return relation;
  const isNative =
    relation.keys.every(({ type }) => segmentsCompare(type)) && relation.calls.every((call) => segmentsAggregate(call));
  return isNative && context.fire("PercentileToWindow") ? rewritten(relation, context.ids) : relation;
}

function isPercentile({ fn, withinGroup }: AggregateCall): boolean {
  return withinGroup === true && fn.schema === "pg_catalog" && /^percentile_(cont|disc)$/.test(fn.name);
}

function rewritten(aggregate: RelationOf<"aggregate">, ids: IdSource): Relation {
  let [input] = aggregate.inputs;
  // Each call has its own copy of an expression.
  const values = valuesById(input.kind === "project" ? input.computed.filter(({ value }) => !isVolatile(value)) : []);
  const orders = new Map<string, Ranked>();
  const rank = ({ column, descending }: SortKey, filter?: Scalar): Ranked => {
    const value = filter ? ids.column(column.name, column.type) : column;
    const place = rowNumber(ids);
    const count = { ...aggregateCall(ids, "count", [reference(value)], TYPES.int8), frame: WHOLE_PARTITION };
    input = {
      kind: "window",
      partition: aggregate.keys,
      order: [{ column: value, descending, nullsFirst: false }],
      calls: [place, { column: count.column, fn: count.fn, args: count.args, frame: count.frame }],
      inputs: [extend(input, filter ? [{ column: value, value: onlyIf([filter], reference(column)) }] : [])],
    };
    return { value, place: place.column, count: count.column };
  };

  const calls = aggregate.calls.filter((call) => !isPercentile(call));
  const results = aggregate.calls
    .filter(isPercentile)
    .map(({ column, fn, args: [given], order: [key], filter }): Computed => {
      const name = [
        keyOf(values.get(key.column.id) ?? reference(key.column)),
        key.descending,
        filter && keyOf(filter),
      ].join();
      if (!orders.has(name)) orders.set(name, rank(key, filter));
      const ranked = orders.get(name)!;
      const pick = (value: Scalar, condition?: Scalar): Scalar => {
        calls.push({ ...aggregateCall(ids, "any_value", [value], value.type), filter: condition });
        return reference(calls.at(-1)!.column);
      };
      const text = (given as Scalar & { value: string }).value;
      const fractions = given.type.kind === "array" ? parseVector(text)! : [text];
      const percentile = fn.name === "percentile_cont" ? continuous : discrete;
      const found = fractions.map((fraction) => percentile(constant(fraction, TYPES.float8), ranked, pick));
      if (given.type.kind !== "array") return { column, value: found[0] };
      const list: Scalar = { kind: "array", type: column.type, args: found };
      return { column, value: caseOf(isNull(pick(reference(ranked.value))), constant(null, column.type), list) };
    });
  return extend({ ...aggregate, calls, inputs: [input] }, results);
}

/** Adds an aggregate that gives the value of some row that meets the condition. */
type Pick = (value: Scalar, condition?: Scalar) => Scalar;

const ONE = constant("1", TYPES.float8);

function float(name: string, ...args: Scalar[]): Scalar {
  return { kind: "call", fn: builtInFunction(name), type: TYPES.float8, args };
}

function discrete(fraction: Scalar, { value, place, count }: Ranked, pick: Pick): Scalar {
  const wanted = float("ceil", float("float8mul", fraction, float("float8", reference(count))));
  const atLeastFirst: Scalar = { kind: "greatest", type: TYPES.float8, args: [wanted, ONE] };
  return pick(reference(value), compare("=", float("float8", reference(place)), atLeastFirst));
}

function continuous(fraction: Scalar, { value, place, count }: Ranked, pick: Pick): Scalar {
  const fromZero = (column: Column): Scalar => float("float8mi", float("float8", reference(column)), ONE);
  const exact = float("float8mul", fraction, fromZero(count));
  const [low, high] = ["floor", "ceil"].map((round) =>
    pick(reference(value), compare("=", fromZero(place), float(round, exact))),
  );
  const share = pick(float("float8mi", exact, float("floor", exact)));
  const between = float("float8pl", low, float("float8mul", share, float("float8mi", high, low)));
  return caseOf(compare("=", share, constant("0", TYPES.float8)), low, between);
}
