// Functions and operators.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import type { CollationUse } from "../../data/catalog/types.ts";
import { functionSql, isAnonymousRow, notDistinctParts } from "../../base/host-sql/scalar-sql.ts";
import { compare, isVolatile, not, type Comparison, type FunctionRef, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { bigint, call, choose } from "../../base/plan/build.ts";
import { hostSql, listParts, relabel } from "./build.ts";
import { operandOf, operandsOf } from "./expression.ts";
import { withOperand } from "./operands.ts";
import type { Scope } from "./scope.ts";
import type { Expr, ExprOf } from "./tree/nodes.ts";
import { typeOidOf } from "./tree/type-of.ts";
import { withFieldsOf } from "./row-values.ts";

const CAST_FORMATS = new Set([1, 2]);
const DEPENDS_ON_LETTER_CASE = /^(lower|upper|initcap|casefold|substring)$|icn?like|regex/;
const ONLY_MATCHES = /^((text|bpchar)n?like|strpos|position|starts_with|replace|split_part)$/;
const ALWAYS_COLLATES =
  /^((text|bpchar)(_?(eq|ne|lt|le|gt|ge)|(ic)?(n?like|regex(eq|ne)))|lower|upper|initcap|casefold|starts_with)$/;
const INTEGERS = new Set(["int2", "int4", "int8"]);

/** Puts the operands under the collation that the operation uses. */
export function collated(args: readonly Scalar[], collationOid: number, scope: Scope, use?: CollationUse): Scalar[] {
  if (collationOid === 0) return [...args];
  const collation = scope.catalog.types.collationName(collationOid, use);
  return args.map((arg) => (isCollatable(arg.type) ? relabel(arg, withCollation(arg.type, collation)) : arg));
}

function isCollatable({ kind, element, collation }: PgType): boolean {
  return element ? isCollatable(element) : ["text", "varchar", "bpchar"].includes(kind) || collation !== undefined;
}

function withCollation(original: PgType, collation: PgSql | undefined): PgType {
  if (original.collation === collation) return original;
  const { collation: _, equalsByBytes: __, element, ...type } = original;
  return { ...type, ...(element && { element: withCollation(element, collation) }), ...(collation && { collation }) };
}

/** A user's function may do anything with the collation of its arguments. */
function useOf({ schema, name }: FunctionRef): CollationUse {
  if (schema !== "pg_catalog" || DEPENDS_ON_LETTER_CASE.test(name)) return "letterCase";
  return ONLY_MATCHES.test(name) ? "equality" : "order";
}

/** Operands whose collations conflict have none, which only some functions can do without. */
function needsCollation(node: ExprOf<"FUNCEXPR" | "OPEXPR">, { catalog }: Scope): boolean {
  const { ref } = catalog.function(node.tag === "FUNCEXPR" ? node.funcid : catalog.operator(node.opno).function);
  return ref.schema === "pg_catalog" && ALWAYS_COLLATES.test(ref.name);
}

export function argumentsOf(node: ExprOf<"FUNCEXPR" | "OPEXPR">, scope: Scope): Scalar[] {
  return node.args.map((arg) => operandOf(arg.tag === "NAMEDARGEXPR" ? arg.arg : arg, scope));
}

export function applyCall(node: ExprOf<"FUNCEXPR" | "OPEXPR">, args: readonly Scalar[], scope: Scope): Scalar {
  if (node.inputcollid === 0 && args.some(({ type }) => isCollatable(type)) && needsCollation(node, scope)) {
    throw new SqlError(SQLSTATE.indeterminateCollation, "could not determine which collation to use", {
      hint: "Use the COLLATE clause to set the collation explicitly.",
    });
  }
  if (node.tag === "FUNCEXPR") return applyFunction(node, args, scope);
  return applyOperator(node.opno, args, node.inputcollid, scope, scope.type(node.opresulttype, -1, node.opcollid));
}

function applyFunction(node: ExprOf<"FUNCEXPR">, values: readonly Scalar[], scope: Scope): Scalar {
  const { ref, parameterTypes } = scope.catalog.function(node.funcid);
  const names = node.args.map((arg) => (arg.tag === "NAMEDARGEXPR" ? pg`${pg.identifier(arg.name)} => ` : pg``));
  const operands = node.args.map((arg, at) =>
    argument(values[at], parameterTypes[arg.tag === "NAMEDARGEXPR" ? arg.argnumber : at], scope),
  );
  const args = collated(operands, node.inputcollid, scope, useOf(ref));
  const isCast = CAST_FORMATS.has(node.funcformat);
  const typmod = isCast && args[1]?.kind === "constant" ? Number(args[1].value) : -1;
  const type = resultType(ref, scope.type(node.funcresulttype, typmod, node.funccollid), args);
  if (ref.schema === "pg_catalog" && ref.name === "pg_typeof") return declaredType(node.args[0], args[0], type, scope);
  if (names.some(Boolean) || (node.funcvariadic && ref.schema !== "pg_catalog")) {
    const before = names.map((name, at) =>
      node.funcvariadic && at === names.length - 1 ? pg`VARIADIC ${name}` : name,
    );
    const parts = [...before.map((label, at) => (at === 0 ? pg`${functionSql(ref)}(${label}` : pg`, ${label}`)), pg`)`];
    return hostSql(parts, type, args, ref.volatility);
  }
  const fn = { ...ref, ...(isCast && { isCast }), ...(node.funcvariadic && { variadic: true }) };
  if (useOf(ref) !== "equality" || !isCollatable(type)) return call(fn, type, args);
  // The arguments may have shed a collation that the result still has.
  return relabel(call(fn, withCollation(type, args[0].type.collation), args), type);
}

function resultType({ schema, name }: FunctionRef, type: PgType, args: readonly Scalar[]): PgType {
  const keepsRows = schema === "pg_catalog" && /^array_(cat|append|prepend)$/.test(name);
  return keepsRows
    ? withFieldsOf(
        type,
        args.map((arg) => arg.type),
      )
    : type;
}

function argument(value: Scalar, declared: number | undefined, scope: Scope): Scalar {
  const parameter = declared === undefined ? undefined : scope.catalog.types.entry(declared);
  // The host finds a function by its argument types, and a domain is a type of its own there.
  return parameter?.domain ? hostSql([pg`(`, pg`)::${parameter.sqlName}`], value.type, [value], "stable") : value;
}

/** The plan knows a domain only as its base type. */
function declaredType(node: Expr, value: Scalar, regtype: PgType, scope: Scope): Scalar {
  const oid = typeOidOf(node) ?? value.type.oid;
  return hostSql([pg`${oid}::pg_catalog.regtype`], scope.type(regtype.oid), [], "stable");
}

export function applyOperator(
  oid: number,
  operands: readonly Scalar[],
  collation: number,
  scope: Scope,
  type = TYPES.bool,
): Scalar {
  const operator = scope.catalog.operator(oid);
  const op = operands.length === 2 ? comparisonOf(oid, operands[0].type, operands[1].type, scope) : undefined;
  if (op) {
    const [left, right] = comparedOperands(op, operands, collation, scope);
    return compare(op, left, right);
  }
  const { ref } = scope.catalog.function(operator.function);
  const args = collated(operands, collation, scope, useOf(ref));
  return call(oid < FIRST_USER_OID ? { ...ref, operator: operator.name } : ref, resultType(ref, type, args), args);
}

/** What the operator means, if a `compare` can stand for it. */
export function comparisonOf(oid: number, left: PgType, right: PgType, scope: Scope): Comparison | undefined {
  if (oid >= FIRST_USER_OID) return undefined;
  const isAlike =
    left.kind === "opaque" || left.kind === "array"
      ? left.oid === right.oid && left.oid < FIRST_USER_OID && !isAnonymousRow(left)
      : left.kind === right.kind ||
        (INTEGERS.has(left.kind) && INTEGERS.has(right.kind)) ||
        (left.kind.startsWith("float") && right.kind.startsWith("float"));
  return isAlike ? scope.catalog.operator(oid).comparison : undefined;
}

export function comparedOperands(
  op: Comparison,
  operands: readonly Scalar[],
  collation: number,
  scope: Scope,
): Scalar[] {
  const args = collated(operands, collation, scope, op === "=" || op === "<>" ? "equality" : "order");
  if (!args.some(({ type }) => type.kind === "float8")) return args;
  return args.map((arg) => (arg.type.kind === "float4" ? call("float8", TYPES.float8, [arg]) : arg));
}

export function operatorSql(oid: number, scope: Scope): PgSql {
  const { schema, name } = scope.catalog.operator(oid);
  return pg`OPERATOR(${pg.identifier(schema)}.${deparsed(name)})`;
}

export function isDistinct(node: ExprOf<"DISTINCTEXPR">, scope: Scope): Scalar {
  const args = operandsOf(node.args, scope);
  if (comparisonOf(node.opno, args[0].type, args[1].type, scope) !== "=") {
    const parts = notDistinctParts(operatorSql(node.opno, scope));
    return not(hostSql(parts, TYPES.bool, collated(args, node.inputcollid, scope), "stable"));
  }
  const [left, right] = comparedOperands("=", args, node.inputcollid, scope);
  return not(compare("notDistinct", left, right));
}

/** `(a, b) <= (x, y)` is decided by the first pair that is not equal, or that holds a NULL. */
export function rowComparison(node: ExprOf<"ROWCOMPAREEXPR">, scope: Scope): Scalar {
  const fields = node.opnos.flatMap((_, at) => [node.largs[at], node.rargs[at]]);
  const withFields = (taken: readonly (() => Scalar)[]): Scalar =>
    taken.length === fields.length
      ? comparePairs(node, (at) => [taken[2 * at](), taken[2 * at + 1]()], scope)
      : withOperand(
          () => operandOf(fields[taken.length], scope),
          scope,
          (field) => withFields([...taken, field]),
        );
  return withFields([]);
}

function comparePairs(node: ExprOf<"ROWCOMPAREEXPR">, pair: (at: number) => Scalar[], scope: Scope): Scalar {
  const pairs = node.opnos.map((_, at) => pair(at));
  const ops = pairs.map(([left, right], at) => comparisonOf(node.opnos[at], left.type, right.type, scope));
  if (ops.includes(undefined) || pairs.flat().some(isVolatile)) {
    const sides = [0, 1].flatMap((side) => pairs.map((both, at) => collated(both, node.inputcollids[at], scope)[side]));
    const parts = [
      ...listParts(pg`ROW(`, pairs.length, pg`) ${operatorSql(node.opnos[0], scope)} ROW(`),
      ...listParts(pg``, pairs.length, pg`)`).slice(1),
    ];
    return hostSql(parts, TYPES.bool, sides, "stable");
  }
  const test = (op: Comparison, at: number): Scalar => {
    const [left, right] = comparedOperands(op, pair(at), node.inputcollids[at], scope);
    return compare(op, left, right);
  };
  const op = ops[0] as Comparison;
  const strict = op.startsWith("<") ? "<" : ">";
  const from = (at: number): Scalar =>
    at === pairs.length - 1 ? test(op, at) : choose(TYPES.bool, test("=", at), from(at + 1), test(strict, at));
  return from(0);
}

/** The next value of an identity column, which needs no privilege on its sequence. */
export function nextValue(sequence: number, type: PgType): Scalar {
  const next = hostSql([pg`pg_damson.next_identity(`, pg`)`], TYPES.int8, [bigint(sequence)], "volatile");
  return type.kind === "int8" ? next : call(type.kind, type, [next]);
}
