// Composite values, which only the host builds and takes apart.
import { unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { RowField } from "../../data/catalog/types.ts";
import { fromTextSql, isAnonymousRow } from "../../base/host-sql/scalar-sql.ts";
import { and, builtInFunction, constant, isNull, not, type FunctionRef, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { bigint, call } from "../../base/plan/build.ts";
import { hostSql, listParts } from "./build.ts";
import { operandOf, operandsOf, viaText } from "./expression.ts";
import type { Scope } from "./scope.ts";
import type { Expr, ExprOf } from "./tree/nodes.ts";
import { fieldsOfWholeRow } from "./variables.ts";

export function fieldsOfType(type: PgType, scope: Scope): readonly RowField[] {
  return scope.catalog.types.entry(type.oid).fields ?? [];
}

/** `names` matter only to an anonymous row, where `to_json` shows them. */
export function makeRow(type: PgType, values: readonly Scalar[], names: readonly string[] = []): Scalar {
  if (!isAnonymousRow(type)) return hostSql(listParts(pg`ROW(`, values.length, pg`)::${type.sqlName}`), type, values);
  const shaped = {
    ...type,
    fields: values.map((value, at) => ({ name: names[at] ?? `f${at + 1}`, type: value.type })),
  };
  if (names.every((name, at) => name === `f${at + 1}`))
    return hostSql(listParts(pg`ROW(`, values.length, pg`)`), shaped, values);
  const labels = names.map(
    (name, at) => pg` AS ${pg.identifier(name)}${at + 1 < names.length ? ", " : ') "whole row")'}`,
  );
  return hostSql([pg`(SELECT "whole row" FROM (SELECT `, ...labels], shaped, values);
}

/** An anonymous row, or an array of them, that is made of `parts` has the fields on which those all agree. */
export function withFieldsOf(type: PgType, parts: readonly PgType[]): PgType {
  if (!isAnonymousRow(type)) return type;
  const [first, ...others] = parts.filter(isAnonymousRow).map((part) => (part.element ?? part).fields);
  const shapeOf = (fields: PgType["fields"]): string =>
    JSON.stringify(fields, (key, value: unknown) => (key === "typmod" ? undefined : value));
  const fields = others.every((other) => shapeOf(other) === shapeOf(first)) ? first : undefined;
  return type.element ? { ...type, element: { ...type.element, fields } } : { ...type, fields };
}

/** These built-in aggregates and window functions give rows of their arguments, or an array of them. */
const PASSES_ROWS = /^(min|max|any_value|array_agg|lag|lead|(first|last|nth)_value)$/;

export function typeOverRows({ schema, name }: FunctionRef, type: PgType, args: readonly Scalar[]): PgType {
  const types = args.map((arg) => arg.type);
  // An array of rows is read back with one dimension, and `array_agg` of arrays has more.
  const passesRows = schema === "pg_catalog" && PASSES_ROWS.test(name) && !types.some(({ element }) => element);
  return passesRows ? withFieldsOf(type, types) : type;
}

/** The row that a function makes of its OUT parameters has those as its fields. */
export function withOutputFields(call: Scalar, functionOid: number, scope: Scope): Scalar {
  const { outputs } = scope.catalog.function(functionOid);
  const isPolymorphic = outputs.some(({ oid }) => scope.catalog.types.entry(oid).sqlName.startsWith("pg_catalog.any"));
  if (outputs.length < 2 || isPolymorphic || call.kind !== "call") return call;
  const fields = outputs.map(({ name, oid }, at) => ({ name: name || `column${at + 1}`, type: scope.type(oid) }));
  return { ...call, type: { ...call.type, fields } };
}

export function rowConstructor(node: ExprOf<"ROWEXPR">, scope: Scope): Scalar {
  const type = scope.type(node.row_typeid);
  if (isAnonymousRow(type)) return makeRow(type, operandsOf(node.args, scope), node.colnames);
  // A named type's constructor has a place for each dropped field too, but none for those added since it was stored.
  const values = fieldsOfType(type, scope).map(({ attnum, oid }) =>
    attnum <= node.args.length ? operandOf(node.args[attnum - 1], scope) : constant(null, scope.type(oid)),
  );
  return makeRow(type, values);
}

export function rowConversion(node: ExprOf<"CONVERTROWTYPEEXPR">, scope: Scope): Scalar {
  const type = scope.type(node.resulttype);
  return hostSql([pg`(`, pg`)::${type.sqlName}`], type, [operandOf(node.arg, scope)]);
}

export function selectField(row: Scalar, name: string, type: PgType): Scalar {
  return hostSql([pg`(`, pg`).${pg.identifier(name)}`], type, [row]);
}

export function fieldOf(node: ExprOf<"FIELDSELECT">, scope: Scope): Scalar {
  const { arg, fieldnum } = node;
  if (arg.tag === "ROWEXPR") return operandOf(arg.args[fieldnum - 1], scope);
  const row = operandOf(arg, scope);
  const type = scope.type(node.resulttype, node.resulttypmod, node.resultcollid);
  const field = fieldsOfType(row.type, scope).find(({ attnum }) => attnum === fieldnum);
  if (field) return selectField(row, field.name, type);
  const text = call({ ...builtInFunction("row_field"), schema: "damson" }, TYPES.text, [row, bigint(fieldnum)]);
  return isAnonymousRow(type) ? nestedRow(text, row.type.fields?.[fieldnum - 1].type) : viaText(text, type);
}

function nestedRow(text: Scalar, type: PgType | undefined): Scalar {
  if (!type) throw unsupported("selecting an anonymous row from another");
  return hostSql([pg`(SELECT ${fromTextSql(pg`nested`, type)} FROM (SELECT `, pg`) field (nested))`], type, [text]);
}

/** A row IS NULL when all its fields are, and IS NOT NULL when none is. */
export function rowNullTest(node: ExprOf<"NULLTEST">, scope: Scope): Scalar {
  const wantsNull = node.nulltesttype === 0;
  const fields = plainFields(node.arg, scope);
  if (fields) return and(fields.map((field) => (wantsNull ? isNull(field) : not(isNull(field)))));
  return hostSql([pg``, wantsNull ? pg` IS NULL` : pg` IS NOT NULL`], TYPES.bool, [operandOf(node.arg, scope)]);
}

function plainFields(row: Expr, scope: Scope): readonly Scalar[] | undefined {
  if (row.tag === "ROWEXPR" && isAnonymousRow(scope.type(row.row_typeid))) return operandsOf(row.args, scope);
  return row.tag === "VAR" && row.varattno === 0 ? fieldsOfWholeRow(row, scope) : undefined;
}
