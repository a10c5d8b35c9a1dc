// A percentile, from values that know their places in their group's order.
import { compare, constant, and, isNull, reference } from "../../../base/plan/scalar.ts";
import type { AggregateCall, Column, Scalar } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { parseVector } from "../../../base/types/containers/array.ts";
import { call, caseOf } from "../../../base/plan/build.ts";

/**
 * A row fills the place `last`, counted from 1, or all places after `before` as far as that. `count` of its group's
 * values are not NULL.
 */
export type Places = Readonly<{ before?: Scalar; last: Scalar; count: Scalar }>;
export type Ranked = Places & Readonly<{ value: Column }>;

/** Adds an aggregate that gives the value of some row that meets the condition. */
export type Pick = (value: Scalar, condition?: Scalar) => Scalar;

const ONE = constant("1", TYPES.float8);

const float = (name: string, ...args: Scalar[]): Scalar => call(name, TYPES.float8, [...args]);

/** Undefined unless they are constants that PostgreSQL accepts. */
export function fractionsOf({ args: [given] }: AggregateCall): readonly (string | null)[] | undefined {
  if (given.kind !== "constant") return undefined;
  if (given.value === null) return [];
  const fractions = given.type.kind === "array" ? parseVector(given.value) : [given.value];
  return fractions?.every((text) => Number(text) >= 0 && Number(text) <= 1) ? fractions : undefined;
}

/** Conditions of which one holds for the values that the call's result is made from. */
export function neededBy(call: AggregateCall, places: Places): Scalar[] {
  return fractionsOf(call)!.flatMap((fraction) =>
    fraction === null ? [] : wantedPlaces(call, fraction, places).map((place) => fills(places, place)),
  );
}

export function percentileOf(call: AggregateCall, ranked: Ranked, pick: Pick): Scalar {
  const { column, args } = call;
  const value = reference(ranked.value);
  const found = fractionsOf(call)!.map((fraction) => {
    if (fraction === null) return constant(null, value.type);
    const [low, high] = wantedPlaces(call, fraction, ranked).map((place) => pick(value, fills(ranked, place)));
    if (!high) return low;
    const exact = fromZero(fraction, ranked);
    const share = pick(float("float8mi", exact, float("floor", exact)));
    return caseOf(compare("=", share, constant("0", TYPES.float8)), low, between(low, high, share));
  });
  const none = constant(null, column.type);
  if (args[0].kind === "constant" && args[0].value === null) return none;
  if (args[0].type.kind !== "array") return found[0];
  const list: Scalar =
    found.length > 0 ? { kind: "array", type: column.type, args: found } : constant("{}", column.type);
  return caseOf(isNull(pick(value)), none, list);
}

function fromZero(fraction: string, { count }: Places): Scalar {
  return float("float8mul", constant(fraction, TYPES.float8), float("float8mi", float("float8", count), ONE));
}

function wantedPlaces({ fn }: AggregateCall, fraction: string, places: Places): Scalar[] {
  if (fn.name === "percentile_cont")
    return ["floor", "ceil"].map((round) => float("float8pl", float(round, fromZero(fraction, places)), ONE));
  const place = float("ceil", float("float8mul", constant(fraction, TYPES.float8), float("float8", places.count)));
  return [{ kind: "greatest", type: TYPES.float8, args: [place, ONE] }];
}

function fills({ before, last }: Places, place: Scalar): Scalar {
  if (!before) return compare("=", float("float8", last), place);
  return and([compare("<", float("float8", before), place), compare(">=", float("float8", last), place)]);
}

/** In PostgreSQL's order of operations, which decides the rounding. */
function between(low: Scalar, high: Scalar, share: Scalar): Scalar {
  const { type } = low;
  if (type.kind !== "interval") return float("float8pl", low, float("float8mul", share, float("float8mi", high, low)));
  const part = call("interval_mul", type, [call("interval_mi", type, [high, low]), share]);
  return call("interval_pl", type, [part, low]);
}
