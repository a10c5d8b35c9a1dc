// A plan may compute a sum for rows that PostgreSQL would pass over, since that is faster and nearly never overflows. A
// wary plan treats such calls as it does a division, which waits for whatever guards it.
import { SQLSTATE } from "../../../../proto/errors.ts";
import { mayRunTwice, type Relation } from "../../../base/plan/relation.ts";
import { isVolatile, mapScalar, type AggregateCall, type Scalar, type WindowCall } from "../../../base/plan/scalar.ts";
import { mapChildren } from "./copy.ts";
import type { Context } from "./rules.ts";
import { mapOwnScalars, ownScalars, someRelation } from "./traverse.ts";

/** Set for the plan that follows a failed one. */
export const WARY_SETTING = "wary";
/** What a suspect call fails with. */
export const EXTREMES: readonly string[] = [
  SQLSTATE.numericValueOutOfRange,
  SQLSTATE.datetimeFieldOverflow,
  SQLSTATE.stringDataRightTruncation,
  SQLSTATE.substringError,
];

/** A call of such a result type cannot leave its range, unless it has a length or a precision. */
const UNBOUNDED_TYPES = new Set(["bool", "numeric", "text", "varchar", "bpchar", "json", "jsonb"]);
const TAKES_LENGTH = new Set(["substr", "substring"]);

const EXACT_TOTALS = new Set(["int8", "numeric"]);
const TOTAL_AGGREGATES = new Set(["min", "max", "any_value", "bool_and", "bool_or", "string_agg"]);

/**
 * A statement that cannot run twice has a wary plan from the start. One whose recursion may rely on a LIMIT has none,
 * since a guarded subquery waits for all of its outer rows.
 */
export function suspectExtremes(root: Relation, { settings }: Context): Relation {
  const runsOnce = (relation: Relation): boolean => !mayRunTwice(relation) || ownScalars(relation).some(isVolatile);
  if (!settings[WARY_SETTING] && !someRelation(root, runsOnce)) return root;
  const mayBeEndless =
    someRelation(root, ({ kind }) => kind === "recursiveUnion") &&
    someRelation(root, (part) => part.kind === "limit" && part.order.length === 0);
  return mayBeEndless ? root : suspectAll(root);
}

export function suspected(scalar: Scalar): Scalar {
  return mapScalar(scalar, (part) => {
    if (part.kind !== "call" || part.fn.leakproof || part.fn.isSuspect) return part;
    const isTotal = UNBOUNDED_TYPES.has(part.type.kind) && part.type.typmod < 0 && !TAKES_LENGTH.has(part.fn.name);
    return isTotal || part.fn.name === "random" ? part : { ...part, fn: { ...part.fn, isSuspect: true } };
  });
}

function suspectAll(original: Relation): Relation {
  const relation = mapOwnScalars(mapChildren(original, suspectAll), suspected);
  if (relation.kind === "aggregate") return { ...relation, calls: relation.calls.map(suspectedCall) };
  return relation.kind === "window" ? { ...relation, calls: relation.calls.map(suspectedCall) } : relation;
}

function suspectedCall<Call extends AggregateCall | WindowCall>(call: Call): Call {
  const { fn, column } = call;
  const isExact = EXACT_TOTALS.has(column.type.kind) && !("withinGroup" in call && call.withinGroup);
  const isTotal = fn.schema === "pg_catalog" && (isExact || TOTAL_AGGREGATES.has(fn.name));
  return isTotal ? call : { ...call, fn: { ...fn, isSuspect: true } };
}
