// Ranks only the values that lie near a percentile.
import type { Relation } from "../../../base/plan/relation.ts";
import { builtInFunction, compare, constant, isNull, not, or, reference } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Column, IdSource, SortKey, WindowCall } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { aggregate, aggregateCall, bigint, call, extend, filter, join } from "../../../base/plan/build.ts";
import { copyRelation } from "./copy.ts";
import { share } from "./decorrelate/share.ts";
import { fractionsOf, neededBy, type Places, type Ranked } from "./percentile-places.ts";
import { rangeAmong } from "./ranges.ts";

/** Rows that may be copied freely, grouped by `keys`. */
export type Values = Readonly<{ rows: Relation; keys: readonly Column[]; order: SortKey }>;

const SAMPLE_ROWS = 4096;
/** The sample is cut into so many parts, and a place in it is off by half of one, as a standard deviation. */
const PARTS = 64;
const PARTS_AROUND = 3;

const RUNNING = { unit: "rows", start: { kind: "unboundedPreceding" }, end: { kind: "currentRow" } } as const;
const WHOLE = { ...RUNNING, end: { kind: "unboundedFollowing" } } as const;

/**
 * A sample cuts the order into ranges, whose counts say which of them the calls need. Every group keeps some row. The
 * sample decides only how much is sorted, and never the result.
 *
 *   Window by k, range order by x: sum(n)
 *     Aggregate by k, x: n = count(x)
 *       Join on k, range
 *         rows
 *         Filter: the range holds a wanted place
 *           Window by k order by range: sum(n)
 *             Aggregate by k, range: n = count(x)
 *               rows
 */
export function rankNeededRanges(
  values: Values,
  calls: readonly AggregateCall[],
  ids: IdSource,
): Readonly<{ rows: Relation; ranked: Ranked }> {
  const { reader, enclose } = share(sampledBounds(values, calls, ids), "range_bounds", ids);
  const bounds = (reader as Relation & { kind: "cteScan" }).columns.map(({ column }) => reference(column));
  const { keys, order } = values;
  const range = ids.column("range", TYPES.int4);
  const numbered = extend(join("inner", values.rows, reader, []), [
    { column: range, value: rangeAmong(bounds, order) },
  ]);

  const { relation, columnFor } = copyRelation(numbered, ids);
  const [theirKeys, theirRange] = [keys.map(columnFor), columnFor(range)];
  const byRange = { column: theirRange, descending: false, nullsFirst: false };
  const inRange = aggregateCall(ids, "count", [reference(columnFor(order.column))], TYPES.int8);
  const ranges = placed(
    aggregate(relation, [...theirKeys, theirRange], [inRange]),
    theirKeys,
    byRange,
    inRange.column,
    ids,
  );
  const isEmpty = compare("=", ranges.places.count, bigint(0));
  const needed = filter(ranges.rows, [or([isEmpty, ...calls.flatMap((call) => neededBy(call, ranges.places))])]);
  const near = join("inner", numbered, needed, [
    ...keys.map((key) => compare("notDistinct", reference(key), reference(columnFor(key)))),
    compare("=", reference(range), reference(theirRange)),
  ]);

  // The range is no key, so that all segments count its duplicates.
  const totals = [
    aggregateCall(ids, "count", [reference(order.column)], TYPES.int8),
    ...[ranges.places.before, ranges.places.count].map((same) => aggregateCall(ids, "min", [same], TYPES.int8)),
  ];
  const [copies, earlier, count] = totals.map(({ column }) => column);
  const { rows, places } = placed(
    aggregate(near, [...keys, order.column], totals),
    [...keys, earlier],
    order,
    copies,
    ids,
  );
  const [before, last] = [places.before, places.last].map((own) =>
    call("int8pl", TYPES.int8, [reference(earlier), own]),
  );
  return { rows: enclose(rows), ranked: { value: order.column, before, last, count: reference(count) } };
}

/** Gives each row as many places as its `weight`. */
function placed(
  input: Relation,
  partition: readonly Column[],
  order: SortKey,
  weight: Column,
  ids: IdSource,
): Readonly<{ rows: Relation; places: Required<Places> }> {
  const sum = { fn: builtInFunction("sum"), args: [reference(weight)] };
  const calls = [RUNNING, WHOLE].map((frame): WindowCall => ({
    ...sum,
    column: ids.column("sum", TYPES.numeric),
    frame,
  }));
  const [last, count] = calls.map(({ column }) => call("int8", TYPES.int8, [reference(column)]));
  const before = call("int8mi", TYPES.int8, [last, reference(weight)]);
  return {
    rows: { kind: "window", partition, order: [order], calls, inputs: [input] },
    places: { before, last, count },
  };
}

/** One row of values, in order. A group's percentile may be anywhere among all rows, but that of all rows is not. */
function sampledBounds({ rows, keys, order }: Values, calls: readonly AggregateCall[], ids: IdSource): Relation {
  const { relation, columnFor } = copyRelation(rows, ids);
  const value = columnFor(order.column);
  const draw = ids.column("random", TYPES.float8);
  const fn = { ...builtInFunction("random"), volatility: "volatile" } as const;
  const known = filter(relation, [not(isNull(reference(value)))]);
  const sample: Relation = {
    kind: "limit",
    phase: "single",
    order: [{ column: draw, descending: false, nullsFirst: false }],
    count: SAMPLE_ROWS,
    offset: 0,
    inputs: [extend(known, [{ column: draw, value: { kind: "call", fn, type: TYPES.float8, args: [] } }])],
  };
  const wanted = calls.flatMap((call) => fractionsOf(call)!).map((fraction) => Number(fraction) * PARTS);
  const cuts = Array.from({ length: PARTS - 1 }, (_, at) => at + 1).filter((cut) =>
    keys.length > 0 ? cut % 2 === 0 : wanted.some((place) => Math.abs(place - cut) <= PARTS_AROUND),
  );
  const bounds = cuts.map((cut) => ({
    ...aggregateCall(ids, "percentile_disc", [constant(String(cut / PARTS), TYPES.float8)], value.type),
    order: [{ ...order, column: value }],
    withinGroup: true,
  }));
  return aggregate(sample, [], bounds);
}
