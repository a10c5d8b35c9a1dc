// Functions in FROM.
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { hostLateral, hostSource } from "../optimizer/isolate/operators.ts";
import { isAnonymousRow, reasonOf, scalarSql, typeSql } from "../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { isVolatile, reference, someScalar, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { bigint, extend, join, oneRow } from "../../base/plan/build.ts";
import { ascending, Projection } from "./build.ts";
import { applyCall, argumentsOf } from "./calls.ts";
import { scalarOf } from "./expression.ts";
import { jsonRows } from "./json-rows.ts";
import { inStep, isRoutineCall, routineRows, type CallRows } from "./routine-calls.ts";
import type { Rows, Scope } from "./scope.ts";
import type { ExprOf, RangeEntry, RangeFunction } from "./tree/nodes.ts";
import { typeOidOf } from "./tree/type-of.ts";

type FunctionRows = Omit<Rows, "output"> & Readonly<{ output: readonly (Column | undefined)[] }>;
type Scanned = Readonly<{ node: RangeFunction; value: Scalar; returnsSet: boolean; fields?: readonly Column[] }>;

/** Calls the entry's functions for each row of `left`, or once. */
export function scanFunctions(entry: RangeEntry, scope: Scope, left?: Relation): FunctionRows {
  const { relation, output, order } = entry.functions.some((node) => givesRoutineRows(node, scope))
    ? scanEach(entry, scope, left)
    : scanTogether(entry, scope, left);
  // A row type's dropped columns keep their places.
  const rest = [...output];
  const isAlone = entry.functions.length === 1 && !entry.funcordinality;
  const placed = entry.functions.flatMap((node) => {
    const own = placesOf(node, scope).map((isLive) => (isLive ? rest.shift() : undefined));
    // A view has no place for the columns that the type has gained since, though a lone function's whole row holds them.
    return isAlone ? own : own.slice(0, node.funccolcount);
  });
  return { relation, output: [...placed, ...rest], order };
}

function placesOf(node: RangeFunction, { catalog: { types } }: Scope): boolean[] {
  const oid = typeOidOf(node.funcexpr);
  const fields = oid && node.funccolnames.length === 0 ? types.entry(types.type(oid).oid).fields : undefined;
  const length = Math.max(node.funccolcount, fields?.at(-1)?.attnum ?? 0);
  return Array.from({ length }, (_, at) => fields?.some(({ attnum }) => attnum === at + 1) ?? true);
}

/** A routine that returns one plain value is an expression like any other. */
function givesRoutineRows(node: RangeFunction, scope: Scope): boolean {
  const { funcexpr } = node;
  if (funcexpr.tag !== "FUNCEXPR" || !isRoutineCall(funcexpr, scope)) return false;
  return funcexpr.funcretset || fieldsOf(node, scope.type(funcexpr.funcresulttype), scope) !== undefined;
}

function scanEach(entry: RangeEntry, scope: Scope, left?: Relation): Rows {
  const parts = entry.functions.map((node): CallRows => {
    if (givesRoutineRows(node, scope)) {
      const call = node.funcexpr as ExprOf<"FUNCEXPR">;
      const fields = fieldsOf(node, scope.type(call.funcresulttype), scope);
      return routineRows(
        call,
        scope,
        fields,
        node.funccolnames.map((_, at) => typeSql(fields![at].type)),
      );
    }
    const { relation, output } = scanTogether({ ...entry, functions: [node], funcordinality: true }, scope);
    const numbered = { relation, ordinality: output.at(-1)! };
    return { relation, output: output.slice(0, -1), order: [], numbered: () => numbered };
  });
  const beside = (rows: Relation): Relation => (left ? join("inner", left, rows, [], { lateral: true }) : rows);
  if (parts.length === 1 && !entry.funcordinality) return { ...parts[0], relation: beside(parts[0].relation) };
  const { relation, ordinality } = inStep(
    parts.map((part) => part.numbered()),
    scope,
  );
  const output = [...parts.flatMap((part) => part.output), ...(entry.funcordinality ? [ordinality] : [])];
  return { relation: beside(relation), output, order: [ascending(ordinality)] };
}

function scanTogether(entry: RangeEntry, scope: Scope, left?: Relation): Rows {
  const projection = new Projection(left ?? oneRow(), scope.translation.ids);
  const functions = entry.functions.map((node) => prepare(node, projection, scope));
  const input = projection.extended();
  const results = functions.map(
    ({ fields, value }, at) => fields ?? [scope.column(entry.eref.colnames[at], value.type)],
  );
  const ordinality = entry.funcordinality ? scope.column("ordinality", TYPES.int8) : undefined;
  const output = [...results.flat(), ...(ordinality ? [ordinality] : [])];
  const calls = functions.map(({ value }, at) => ({ column: results[at][0], value }));
  if (functions.every(({ fields, returnsSet }) => !fields && returnsSet)) {
    return {
      relation: { kind: "expand", calls, ...(ordinality && { ordinality }), inputs: [input] },
      output,
      order: [],
    };
  }
  if (functions.every(({ fields, returnsSet }) => !fields && !returnsSet)) {
    const computed = ordinality ? [...calls, { column: ordinality, value: bigint(1) }] : calls;
    return { relation: extend(input, computed), output, order: [] };
  }
  const values = functions.map(({ value }) => value);
  const hasDomains = functions[0].node.funccoltypes.some((oid) => scope.catalog.types.entry(oid).domain);
  const isAlone = values.length === 1 && !ordinality && !hasDomains && !isVolatile(values[0]);
  const native = isAlone && jsonRows(values[0], output, input, scope);
  if (native) return { relation: native, output, order: [] };
  const from = pg`ROWS FROM (${functions.map(functionItem)})${ordinality ? " WITH ORDINALITY" : ""}`;
  const reason = reasonOf(values[0]);
  const relation =
    !left && projection.computed.length === 0
      ? hostSource(pg`SELECT * FROM ${from}`, output, { reason, volatile: values.some(isVolatile) })
      : hostLateral(input, from, values, output, reason);
  return { relation, output, order: [] };
}

function prepare(node: RangeFunction, projection: Projection, scope: Scope): Scanned {
  const { funcexpr } = node;
  const call =
    funcexpr.tag === "FUNCEXPR" && !isRoutineCall(funcexpr, scope)
      ? applyCall(funcexpr, argumentsOf(funcexpr, scope), scope)
      : undefined;
  const whole = call ?? scalarOf(funcexpr, scope);
  const args = whole.args.map((arg) => {
    const folded = scope.translation.folder.fold(arg);
    const readsRows = someScalar(folded, ({ kind }) => kind === "column" || kind === "subquery");
    return readsRows && !isAnonymousRow(folded.type) ? reference(projection.columnFor(folded)) : folded;
  });
  const value = call ? { ...call, args } : whole.kind === "constant" ? whole : reference(projection.columnFor(whole));
  const returnsSet = funcexpr.tag === "FUNCEXPR" && funcexpr.funcretset;
  return { node, value, returnsSet, fields: fieldsOf(node, value.type, scope) };
}

/** Undefined for a function that returns a scalar. */
function fieldsOf(node: RangeFunction, type: PgType, scope: Scope): Column[] | undefined {
  const { funcexpr, funccolnames, funccoltypes, funccoltypmods, funccolcollations } = node;
  if (funccolnames.length > 0) {
    return funccolnames.map((name, at) =>
      scope.column(name, scope.type(funccoltypes[at], funccoltypmods[at], funccolcollations[at])),
    );
  }
  const { types } = scope.catalog;
  if (!isAnonymousRow(type) || type.element) {
    const { fields } = types.entry(type.oid);
    return fields?.map(({ name, oid, typmod, collation }) => scope.column(name, scope.type(oid, typmod, collation)));
  }
  if (funcexpr.tag !== "FUNCEXPR") throw unsupported("an anonymous row in FROM, beside distributed tables");
  return scope.catalog
    .function(funcexpr.funcid)
    .outputs.map(({ name, oid }) => scope.column(name ?? "?column?", outputType(oid, funcexpr, scope)));
}

/** A polymorphic output takes its type from the first argument of its family. */
function outputType(oid: number, call: ExprOf<"FUNCEXPR">, scope: Scope): PgType {
  const { types } = scope.catalog;
  const shapeOf = (type: number): string[] | undefined =>
    /^pg_catalog\.any(compatible)?(element|nonarray|enum|array|\w*range)?$/.exec(types.entry(type).sqlName)?.slice(1);
  const wanted = shapeOf(oid);
  if (!wanted) return scope.type(oid);
  const { parameterTypes } = scope.catalog.function(call.funcid);
  for (const [at, arg] of call.args.entries()) {
    const [family, form = ""] = shapeOf(parameterTypes[arg.tag === "NAMEDARGEXPR" ? arg.argnumber : at]) ?? ["none"];
    const given = typeOidOf(arg);
    if (!given || family !== wanted[0] || (form !== wanted[1] && `${form} ${wanted[1]}`.includes("range"))) continue;
    const type = scope.type(given, -1, call.inputcollid);
    if ((form === "array") === (wanted[1] === "array")) return type;
    return form === "array" ? type.element! : types.arrayOf(type);
  }
  throw unsupported("a function in FROM whose output columns take their types from a range or a default");
}

function functionItem({ node, value, fields = [] }: Scanned): PgSql {
  const sql = node.funcexpr.tag === "FUNCEXPR" ? scalarSql(value, { bare: true }) : pg`COALESCE(${scalarSql(value)})`;
  if (node.funccolnames.length === 0) return sql;
  return pg`${sql} AS (${fields.map(({ name, type }) => pg`${pg.identifier(name)} ${typeSql(type)}`)})`;
}
