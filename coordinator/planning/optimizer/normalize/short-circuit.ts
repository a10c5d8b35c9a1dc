// PostgreSQL skips an operand that FILTER, COALESCE, AND or OR has made needless. The engine computes it for every row unless a
// CASE stands in the way.
import { isAnonymousRow } from "../../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import {
  constant,
  FALSE,
  isNull,
  isVolatile,
  mapScalar,
  not,
  TRUE,
  type AggregateCall,
  type Scalar,
  type WindowCall,
} from "../../../base/plan/scalar.ts";
import { caseOf, onlyIf } from "../../../base/plan/build.ts";
import { mayFail, partition, sizeOf } from "./expressions.ts";
import { mapInputs, mapOwnScalars } from "./traverse.ts";
import { suspected } from "./wary.ts";

/** Guarding repeats the operands, which would double an expression at each level of nesting. */
const MAX_GUARDED_SIZE = 2000;

/** The engine does stop early in the conditions of filters and joins, so those need only be in order. */
export function shortCircuit(original: Relation): Relation {
  const relation = mapInputs(original, shortCircuit);
  const guarded = (operator: Relation): Relation => mapOwnScalars(operator, (value) => mapScalar(value, guardOperands));
  switch (relation.kind) {
    case "filter":
      return { ...relation, conditions: safeFirst(relation.conditions) };
    case "join":
      return { ...relation, on: safeFirst(relation.on) };
    // Its rows may be with the client by the time that one overflows, and it is then too late for a wary plan.
    case "project":
      return guarded(mapOwnScalars(relation, suspectLaterOperands));
    case "aggregate":
      return guarded({ ...relation, calls: relation.calls.map(guardArguments) });
    case "window":
      return guarded({ ...relation, calls: relation.calls.map(guardArguments) });
    default:
      return relation;
  }
}

function suspectLaterOperands(scalar: Scalar): Scalar {
  return mapScalar(scalar, (part) =>
    part.kind === "and" || part.kind === "or" || part.kind === "coalesce"
      ? { ...part, args: part.args.map((arg, at) => (at > 0 ? suspected(arg) : arg)) }
      : part,
  );
}

/** PostgreSQL tests the cheapest condition first, so `10 / x > 1 AND x <> 0` does not fail there. */
function safeFirst(conditions: readonly Scalar[]): Scalar[] {
  return partition(conditions, (condition) => !mayFail(condition))
    .flat()
    .map(guardValuesIn);
}

/** Below a comparison or a call, AND and OR are values, which the engine computes whole. */
function guardValuesIn(condition: Scalar): Scalar {
  if (!mayFail(condition)) return condition;
  return condition.kind === "and" || condition.kind === "or"
    ? { ...condition, args: condition.args.map(guardValuesIn) }
    : mapScalar(condition, guardOperands);
}

/** `a AND b` becomes `CASE WHEN NOT a THEN false ELSE a AND b END`. */
function guardOperands(scalar: Scalar): Scalar {
  if (scalar.kind === "coalesce") return guardAlternatives(scalar);
  if (scalar.kind !== "and" && scalar.kind !== "or") return scalar;
  const lastFailing = scalar.args.findLastIndex(mayFail);
  if (lastFailing < 1 || isVolatile(scalar) || sizeOf(scalar) > MAX_GUARDED_SIZE) return scalar;
  const exits = scalar.args
    .slice(0, lastFailing)
    .flatMap((operand) => (scalar.kind === "and" ? [not(operand), FALSE] : [operand, TRUE]));
  return caseOf(...exits, scalar);
}

/** `COALESCE(a, b)` becomes `COALESCE(a, CASE WHEN a IS NULL THEN b END)`. */
function guardAlternatives(scalar: Scalar): Scalar {
  const { args } = scalar;
  if (!args.slice(1).some(mayFail) || isVolatile(scalar) || isAnonymousRow(scalar.type)) return scalar;
  if (sizeOf(scalar) * args.length > MAX_GUARDED_SIZE) return scalar;
  const guard = (arg: Scalar, at: number): Scalar => (mayFail(arg) ? onlyIf(args.slice(0, at).map(isNull), arg) : arg);
  return { ...scalar, args: args.map(guard) };
}

function guardArguments<Call extends AggregateCall | WindowCall>(call: Call): Call {
  const { filter } = call;
  if (!filter || isVolatile(filter) || "withinGroup" in call) return call;
  return {
    ...call,
    args: call.args.map((arg) =>
      mayFail(arg) && !isAnonymousRow(arg.type) ? caseOf(filter, arg, constant(null, arg.type)) : arg,
    ),
  };
}
