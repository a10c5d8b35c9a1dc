import { unsupported } from "../../proto/errors.ts";
import { isVolatile, type Scalar } from "../plan/scalar.ts";
import type { PgType } from "../plan/type.ts";
import { compareSql, segmentsCompare } from "./compare.ts";
import { extreme, isAmong, pickAmong } from "./conditional.ts";
import { paddedText } from "./convert.ts";
import { engineType, isString, nullOf, plain, storedForm, type Scope, type Settings, type Value } from "./form.ts";
import { findFunction } from "./functions/table.ts";
import { constantValue } from "./io/canonical-input.ts";
import { canOutputText, outputText } from "./io/output.ts";
import { cases, cast, literal, raiseComputed, type Branch } from "./sql.ts";

/** Stands for an operand whose SQL does not matter, to see whether a node compiles. */
export function placeholder(scalar: Scalar): Value {
  return scalar.kind === "constant"
    ? constantValue(scalar.value, scalar.type)
    : { sql: "x", form: storedForm(scalar.type) };
}

/** Whether segments compute this node exactly, given its operands. */
export function segmentsCompute(scalar: Scalar, settings: Settings = {}): boolean {
  if (scalar.kind === "column" || scalar.kind === "constant") return true;
  return compileNode(scalar, scalar.args.map(placeholder), settings) !== undefined;
}

export function compileScalar(scalar: Scalar, scope: Scope): Value {
  if (scalar.kind === "column") return scope.column(scalar.column.id);
  if (scalar.kind === "constant") return constantValue(scalar.value, scalar.type);
  const args = scalar.args.map((arg) => compileScalar(arg, scope));
  const result = compileNode(scalar, args, scope.settings);
  if (result !== undefined) return asValue(result, scalar.type);
  throw unsupported(`computing ${scalar.kind === "call" ? scalar.fn.name : "this expression"} on segments`);
}

export function asValue(result: Value | string, type: PgType): Value {
  return typeof result === "string" ? plain(result, type) : { ...result, form: { ...result.form, type } };
}

export function compileSetReturning(scalar: Scalar, _scope: Scope): { list: string; element(sql: string): Value } {
  throw unsupported(`computing ${scalar.kind === "call" ? scalar.fn.name : "this expression"} on segments`);
}

type Operation = Exclude<Scalar, { kind: "column" | "constant" }>;

function compileNode(scalar: Operation, args: readonly Value[], settings: Settings): Value | string | undefined {
  const { type } = scalar;
  const operands = args.map(({ sql }) => sql);
  const areComparable = args.every(({ form }) => segmentsCompare(form.type));
  switch (scalar.kind) {
    case "call": {
      const types = scalar.args.map((arg) => arg.type);
      const implementation = scalar.fn.variadic ? undefined : findFunction(scalar.fn, types);
      if (implementation && scalar.fn.strict && args.some(({ constant }) => constant === null)) {
        return nullOf(storedForm(type));
      }
      return implementation?.(args, { type, settings });
    }
    case "compare":
      return areComparable ? compareSql(scalar.op, args[0], args[1]) : undefined;
    case "in":
      return areComparable ? isAmong(args) : undefined;
    case "greatest":
    case "least":
      return areComparable ? extreme(scalar.kind, args, type) : undefined;
    case "and":
    case "or":
      return `(${operands.join(` ${scalar.kind.toUpperCase()} `) || scalar.kind === "and"})`;
    case "not":
      return `(NOT ${operands[0]})`;
    case "isNull":
      return `(${operands[0]} IS NULL)`;
    case "coalesce":
      return pickAmong(args, type, (results) => `coalesce(${results.join(", ")})`, isRepeatable(scalar));
    case "case": {
      const conditions = operands.filter((_, index) => index % 2 === 0 && index < args.length - 1);
      const pick = (results: string[]): string =>
        `(${cases(
          conditions.map((condition, index): Branch => [condition, results[index]]),
          results.at(-1),
        )})`;
      const results = args.filter((_, index) => index % 2 === 1 || index === args.length - 1);
      return pickAmong(results, type, pick, isRepeatable(scalar));
    }
    case "convert":
      return scalar.via === "relabel" ? relabel(args[0], type) : viaText(args[0], type, settings);
    case "raise": {
      const names = Object.entries(scalar.names ?? {}).map(([field, name]) => [field, literal(name)] as const);
      const fields = { message: operands[0], detail: operands[1] ?? "NULL", ...Object.fromEntries(names) };
      // The narrowest form of the type, so that a CASE takes the form of its other results.
      const { form } = constantValue(null, type);
      return { sql: cast(raiseComputed(scalar.code, fields), engineType(form)), form };
    }
    case "array":
    case "hostSql":
    case "subquery":
      return undefined;
  }
}

function isRepeatable(scalar: Scalar): boolean {
  return scalar.type.kind === "numeric" && !isVolatile(scalar);
}

function relabel(value: Value, type: PgType): Value | string | undefined {
  const from = value.form.type;
  if (
    from.kind === type.kind &&
    (isString(type) || (type.kind !== "opaque" && type.kind !== "array") || from.oid === type.oid)
  ) {
    return value;
  }
  return isString(from) && isString(type)
    ? { ...value, sql: paddedText(value), form: { kind: "plain", type } }
    : undefined;
}

function viaText(value: Value, type: PgType, settings: Settings): Value | string | undefined {
  if (!canOutputText(value.form.type, settings)) return undefined;
  return isString(type) && type.oid !== NAME_OID ? outputText(value, settings) : undefined;
}

const NAME_OID = 19;
