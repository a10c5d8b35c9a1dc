// Aggregates as DuckDB's SQL. `table.ts` lists them, and `split.ts` cuts one into phases.
import { unsupported } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { reference, type AggregateCall, type Scalar } from "../../plan/scalar.ts";
import { comparisonKey, direction, orderingKey, segmentsCompare } from "../compare.ts";
import { isUsable } from "../declining.ts";
import type { Bindings, Settings, Value } from "../form.ts";
import { alwaysComputed } from "../overflow.ts";
import { asValue, compileScalar, placeholder } from "../scalar.ts";
import { distinctAggregate } from "./distinct.ts";
import { findAggregate } from "./table.ts";
import { findOrderedSet, orderedSet } from "./ordered-set.ts";

export function segmentsAggregate(call: AggregateCall, settings: Settings = {}): boolean {
  return isUsable(build(call, placeholder, settings), settings);
}

export function compileAggregate(call: AggregateCall, scope: Bindings): Value {
  const compile = (scalar: Scalar): Value => {
    const value = compileScalar(scalar, scope);
    return call.fn.name === "count" ? alwaysComputed(scalar, value, scope) : value;
  };
  const result = build(call, compile, scope.settings);
  if (result === undefined) throw unsupported(`computing ${call.fn.name} on segments`);
  return asValue(result, call.column.type);
}

export function filterClause(filter: Scalar | undefined, compile: (scalar: Scalar) => Value): DuckSql {
  return filter ? duck` FILTER (${compile(filter).sql})` : duck``;
}

function build(
  call: AggregateCall,
  compile: (scalar: Scalar) => Value,
  settings: Settings,
): Value | DuckSql | undefined {
  const types = call.args.map(({ type }) => type);
  const ordered = call.order.map(({ column }) => column.type);
  if (![...ordered, ...(call.distinct ? types : [])].every(segmentsCompare)) return undefined;
  const args = call.args.map(compile);
  if (call.withinGroup) {
    const [key] = call.order;
    const found = findOrderedSet(call.fn, [...types, ...ordered]);
    return found && orderedSet(found, args, compile(reference(key.column)), key, call.filter && compile(call.filter));
  }
  const implementation = findAggregate(call.fn, types);
  if (!implementation) return undefined;
  const filter = filterClause(call.filter, compile);
  const keys = call.order.map((key) => duck`${orderingKey(compile(reference(key.column)))} ${direction(key)}`);
  const context = { type: call.column.type, settings };
  if (call.distinct && !["min", "max", "approx_count_distinct"].includes(call.fn.name)) {
    if (call.fn.name === "count") return duck`count(DISTINCT ${comparisonKey(args[0])})${filter}`;
    if (call.fn.name === "approx_percentile") return undefined;
    return distinctAggregate(implementation, args, call.order, filter, context);
  }
  const calling =
    (order: DuckSql) =>
    (name: string, ...operands: DuckSql[]) =>
      duck`${duck.identifier(name)}(${operands}${order})${filter}`;
  return implementation(args, {
    ...context,
    over: calling(duck``),
    ordered: calling(keys.length > 0 ? duck` ORDER BY ${keys}` : duck``),
  });
}
