import { unsupported, type SqlError } from "../../../proto/errors.ts";
import { duck, isSql, type DuckSql } from "../../../proto/sql.ts";
import { isVolatile, someInBody, type Scalar } from "../plan/scalar.ts";
import { isRowPointer, type PgType } from "../plan/type.ts";
import { compareSql, equalsAsText, isEquality, segmentsCompare, segmentsEquate } from "./compare.ts";
import { extreme, isAmong, pickAmong } from "./conditional.ts";
import { paddedText } from "./convert.ts";
import { isUsable } from "./declining.ts";
import { engineType, isString, nullOf, plain, storedForm, type Bindings, type Settings, type Value } from "./form.ts";
import { findFunction } from "./functions/table.ts";
import { constantValue } from "./io/canonical-input.ts";
import { canOutputText, outputText } from "./io/output.ts";
import { decidedByEstimates } from "./numeric/estimate.ts";
import { underFit } from "./numeric/forms.ts";
import { narrowArithmetic } from "./numeric/magnitude.ts";
import { alwaysComputed } from "./overflow.ts";
import { cases, cast, choose, literal, raiseComputed, refuse, share, shareValues, type Branch } from "./sql.ts";
import { arrayOf } from "./functions/arrays.ts";
import { findSetFunction, type Rows } from "./functions/sets.ts";
import { hasPlainElements } from "./containers/array.ts";
import { castFromText } from "./io/text-casts.ts";

/** `name` has the kind of text, but cuts its input short. */
const NAME_OID = 19;
const LONGEST_REPEATED_SQL = 4000;

/** Stands for an operand whose SQL does not matter, to see whether a node compiles. */
export function placeholder(scalar: Scalar): Value {
  return scalar.kind === "constant"
    ? constantValue(scalar.value, scalar.type)
    : { sql: duck`x`, form: storedForm(scalar.type) };
}

/** Whether segments compute this node exactly, given its operands. */
export function segmentsCompute(scalar: Scalar, settings: Settings = {}): boolean {
  if (scalar.kind === "column" || scalar.kind === "constant" || scalar.kind === "parameter") return true;
  if (scalar.kind === "apply") return !someInBody(scalar, (part) => !segmentsCompute(part, settings));
  const args = scalar.args.map(placeholder);
  return isUsable(compileNode(scalar, args, settings) ?? compileSet(scalar, args, settings), settings);
}

export function compileScalar(scalar: Scalar, scope: Bindings): Value {
  if (scalar.kind === "column") return scope.column(scalar.column.id);
  if (scalar.kind === "constant") return constantValue(scalar.value, scalar.type);
  const asksForNull = scalar.kind === "isNull" || (scalar.kind === "compare" && scalar.op === "notDistinct");
  const args = scalar.args.map((arg) => {
    const value = underFit(compileScalar(arg, scope), scope.settings);
    return asksForNull ? alwaysComputed(arg, value, scope) : value;
  });
  const compile = (operands: readonly Value[]): Value => {
    const result = narrowArithmetic(scalar, operands, scope) ?? compileNode(scalar, operands, scope.settings);
    if (result !== undefined) return asValue(result, scalar.type);
    throw notComputable(scalar);
  };
  if (scalar.kind === "apply") return withShared(args, compile);
  const value = compile(args);
  const exact = isEager(scalar) && repeatsLongOperand(value, args) ? withShared(args, compile) : value;
  return decidedByEstimates(scalar, args, exact, (part) => underFit(compileScalar(part, scope), scope.settings));
}

function withShared(args: readonly Value[], compile: (operands: readonly Value[]) => Value): Value {
  let value: Value;
  const sql = shareValues(args, (...shared) => (value = compile(shared)).sql);
  return { sql, form: value!.form };
}

function isEager({ kind }: Scalar): boolean {
  return kind !== "case" && kind !== "coalesce" && kind !== "and" && kind !== "or";
}

/** Nested, such SQL would double at each level. */
function repeatsLongOperand({ sql }: Value, args: readonly Value[]): boolean {
  const lengths = args.map((arg) => (arg.constant === undefined ? (arg.origin?.document ?? arg).sql.text.length : 0));
  const longest = lengths.reduce((most, length) => Math.max(most, length), 0);
  return longest > LONGEST_REPEATED_SQL && sql.text.length >= lengths.reduce((sum, length) => sum + length, longest);
}

export function asValue(result: Value | DuckSql, type: PgType): Value {
  return isSql(result) ? plain(result, type) : { ...result, form: { ...result.form, type } };
}

/** A DuckDB list to unnest, and the value of each of its elements. */
export function compileSetReturning(scalar: Scalar, scope: Bindings): { list: DuckSql; element(sql: DuckSql): Value } {
  const args = scalar.args.map((arg) => compileScalar(arg, scope));
  const rows = compileSet(scalar, args, scope.settings);
  if (rows === undefined) throw notComputable(scalar);
  if (isSql(rows)) return { list: rows, element: (sql) => plain(sql, scalar.type) };
  return { list: rows.list, element: (sql) => asValue(rows.element(sql), scalar.type) };
}

function compileSet(scalar: Scalar, args: readonly Value[], settings: Settings): Rows | undefined {
  if (scalar.kind !== "call") return undefined;
  return findSetFunction(
    scalar.fn,
    scalar.args.map(({ type }) => type),
  )?.(args, { type: scalar.type, settings });
}

function notComputable(scalar: Scalar): SqlError {
  return unsupported(`computing ${scalar.kind === "call" ? scalar.fn.name : "this expression"} on segments`);
}

type Operation = Exclude<Scalar, { kind: "column" | "constant" }>;

function compileNode(scalar: Operation, args: readonly Value[], settings: Settings): Value | DuckSql | undefined {
  const { type } = scalar;
  const operands = args.map(({ sql }) => sql);
  const areComparable = args.every(({ form }) => segmentsCompare(form.type));
  const areEquatable = args.every(({ form }) => segmentsEquate(form.type));
  switch (scalar.kind) {
    case "call": {
      const types = scalar.args.map((arg) => arg.type);
      const spreadsArray = scalar.fn.variadic && !scalar.fn.name.includes("_extract_path");
      const implementation = spreadsArray ? undefined : findFunction(scalar.fn, types);
      if (implementation && scalar.fn.strict && args.some(({ constant }) => constant === null)) {
        return nullOf(storedForm(type));
      }
      return implementation?.(args, { type, settings });
    }
    case "compare":
      return (isEquality(scalar.op) ? areEquatable : areComparable)
        ? compareSql(scalar.op, args[0], args[1])
        : undefined;
    case "in":
      return areEquatable ? isAmong(args) : undefined;
    case "greatest":
    case "least":
      return areComparable ? extreme(scalar.kind, args, type) : undefined;
    case "and":
    case "or":
      return duck`(${duck.join(operands, duck` ${scalar.kind} `, duck`${scalar.kind === "and"}`)})`;
    case "not":
      return duck`(NOT ${operands[0]})`;
    case "isNull":
      return duck`(${operands[0]} IS NULL)`;
    case "coalesce":
      return pickAmong(args, type, (results) => duck`coalesce(${results})`, isRepeatable(scalar));
    case "case": {
      const conditions = operands.filter((_, index) => index % 2 === 0 && index < args.length - 1);
      const pick = (results: DuckSql[]): DuckSql =>
        duck`(${cases(
          conditions.map((condition, index): Branch => [condition, results[index]]),
          results.at(-1),
        )})`;
      const results = args.filter((_, index) => index % 2 === 1 || index === args.length - 1);
      const picked = asValue(pickAmong(results, type, pick, isRepeatable(scalar)), type);
      return results.some(({ constant }) => constant === null) ? withoutTextStatistics(picked) : picked;
    }
    case "convert":
      return scalar.via === "relabel" ? relabel(args[0], type) : viaText(args[0], type, settings);
    case "raise": {
      const names = Object.entries(scalar.names ?? {}).map(([field, name]) => [field, literal(name)] as const);
      const fields = { message: operands[0], detail: operands[1] ?? duck`NULL`, ...Object.fromEntries(names) };
      // The narrowest form of the type, so that a CASE takes the form of its other results.
      const { form } = constantValue(null, type);
      return { sql: cast(raiseComputed(scalar.code, fields), engineType(form)), form };
    }
    case "array":
      return hasPlainElements(type) && args.every(({ form }) => form.type.kind !== "array") ? arrayOf(args) : undefined;
    case "apply": {
      const column = (id: number): Value => args[scalar.parameters.findIndex((parameter) => parameter.id === id)];
      return compileScalar(scalar.body, { column, settings });
    }
    case "parameter":
    case "hostSql":
    case "subquery":
      return undefined;
  }
}

/** DuckDB fails to plan a comparison of text that its statistics reduce to NULL. A list hides them. */
function withoutTextStatistics(value: Value): Value {
  return ["VARCHAR", "BLOB"].includes(engineType(value.form)) ? { ...value, sql: duck`([${value.sql}][1])` } : value;
}

function isRepeatable(scalar: Scalar): boolean {
  return scalar.type.kind === "numeric" && !isVolatile(scalar);
}

function relabel(value: Value, type: PgType): Value | DuckSql | undefined {
  const from = value.form.type;
  // Only `ctid` is made in this way.
  if (isString(from) && isRowPointer(type)) return value.sql;
  if (
    from.kind === type.kind &&
    (isString(type) || (type.kind !== "opaque" && type.kind !== "array") || from.oid === type.oid)
  ) {
    return value;
  }
  if ((equalsAsText(from) && isString(type)) || (isString(from) && equalsAsText(type))) return value.sql;
  return isString(from) && isString(type)
    ? { ...value, sql: paddedText(value), form: { kind: "plain", type } }
    : undefined;
}

function viaText(value: Value, type: PgType, settings: Settings): Value | DuckSql | undefined {
  if (!canOutputText(value.form.type, settings)) return undefined;
  const text = outputText(value, settings);
  if (isString(type)) return type.oid === NAME_OID ? undefined : text;
  if (type.kind === "bytea")
    return share([text], (x) => choose(duck`contains(${x}, '\')`, refuse("an escape in bytea"), duck`encode(${x})`));
  return value.form.type.kind === "jsonb" && type.kind === "json" ? text : castFromText(text, type, settings);
}
