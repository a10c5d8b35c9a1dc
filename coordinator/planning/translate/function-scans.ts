// Functions in FROM.
import { unsupported } from "../../../proto/errors.ts";
import { quoteIdentifier } from "../../../proto/quote.ts";
import { hostLateral, hostSource } from "../optimizer/isolate/operators.ts";
import { isAnonymousRow, reasonOf, scalarSql, typeSql } from "../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { isVolatile, reference, someScalar, type Column, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { bigint, extend, oneRow, Projection } from "./build.ts";
import { functionCall } from "./calls.ts";
import { scalarOf } from "./expression.ts";
import type { Rows, Scope } from "./scope.ts";
import type { RangeEntry, RangeFunction } from "./tree/nodes.ts";

type Scanned = Readonly<{ node: RangeFunction; value: Scalar; returnsSet: boolean; fields?: readonly Column[] }>;

/** Calls the entry's functions for each row of `left`, or once. */
export function scanFunctions(entry: RangeEntry, scope: Scope, left?: Relation): Rows {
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
  const from = `ROWS FROM (${functions.map(functionItem).join(", ")})${ordinality ? " WITH ORDINALITY" : ""}`;
  const reason = reasonOf(values[0]);
  const relation =
    !left && projection.computed.length === 0
      ? hostSource(`SELECT * FROM ${from}`, output, { reason, volatile: values.some(isVolatile) })
      : hostLateral(input, from, values, output, reason);
  return { relation, output, order: [] };
}

function prepare(node: RangeFunction, projection: Projection, scope: Scope): Scanned {
  const { funcexpr } = node;
  const call = funcexpr.tag === "FUNCEXPR" ? functionCall(funcexpr, scope) : undefined;
  const whole = call ?? scalarOf(funcexpr, scope);
  const args = whole.args.map((arg) => {
    const folded = scope.translation.folder.fold(arg);
    const readsRows = someScalar(folded, ({ kind }) => kind === "column" || kind === "subquery");
    return readsRows && !isAnonymousRow(folded.type) ? reference(projection.columnFor(folded)) : folded;
  });
  const value = call ? { ...call, args } : whole.kind === "constant" ? whole : reference(projection.columnFor(whole));
  const returnsSet = funcexpr.tag === "FUNCEXPR" && funcexpr.funcretset;
  return { node, value, returnsSet, fields: fieldsOf(node, value, scope) };
}

/** Undefined for a function that returns a scalar. */
function fieldsOf(node: RangeFunction, value: Scalar, scope: Scope): Column[] | undefined {
  const { funcexpr, funccolnames, funccoltypes, funccoltypmods, funccolcollations } = node;
  if (funccolnames.length > 0) {
    return funccolnames.map((name, at) =>
      scope.column(name, scope.type(funccoltypes[at], funccoltypmods[at], funccolcollations[at])),
    );
  }
  const { types } = scope.catalog;
  if (!isAnonymousRow(value.type) || value.type.element) {
    const { fields } = types.entry(value.type.oid);
    if (fields?.some(({ attnum }, at) => attnum !== at + 1))
      throw unsupported("a function in FROM whose row type has dropped columns");
    return fields?.map(({ name, oid, typmod, collation }) => scope.column(name, scope.type(oid, typmod, collation)));
  }
  const outputs = funcexpr.tag === "FUNCEXPR" ? scope.catalog.function(funcexpr.funcid).outputs : [];
  if (outputs.length === 0 || outputs.some(({ oid }) => types.entry(oid).sqlName.startsWith("pg_catalog.any"))) {
    throw unsupported("a function in FROM with polymorphic output columns, beside distributed tables");
  }
  return outputs.map(({ name, oid }) => scope.column(name ?? "?column?", scope.type(oid)));
}

function functionItem({ node, value, fields = [] }: Scanned): string {
  const sql = node.funcexpr.tag === "FUNCEXPR" ? scalarSql(value, { bare: true }) : `COALESCE(${scalarSql(value)})`;
  if (node.funccolnames.length === 0) return sql;
  return `${sql} AS (${fields.map(({ name, type }) => `${quoteIdentifier(name)} ${typeSql(type)}`).join(", ")})`;
}
