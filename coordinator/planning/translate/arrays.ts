// Array constructors, casts and subscripts, and `op ANY (array)`.
import { pg, type PgSql } from "../../../proto/sql.ts";
import { columnName, scalarSql } from "../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import {
  and,
  builtInFunction,
  compare,
  constant,
  FALSE,
  isVolatile,
  not,
  or,
  reference,
  TRUE,
} from "../../base/plan/scalar.ts";
import type { Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { call } from "../../base/plan/build.ts";
import { hostSql, listParts, withCommonTypmod } from "./build.ts";
import { applyOperator, collated, comparedOperands, comparisonOf, operatorSql } from "./calls.ts";
import { operandOf, operandsOf } from "./expression.ts";
import { withOperand } from "./operands.ts";
import type { Scope } from "./scope.ts";
import type { Expr, ExprOf, TreeNode } from "./tree/nodes.ts";
import { someNode } from "./tree/walk.ts";
import { withFieldsOf } from "./row-values.ts";

/** Longer lists under an operator other than equality go to the host as one array. */
const MAX_EXPANDED_ELEMENTS = 200;
/** Longer lists of constants become a join with VALUES, which segments read as data and not as SQL. */
const MAX_LISTED_ELEMENTS = 1000;
const EXPLICIT_CAST = 1;
const ARRAY_ELEMENT = /"((?:[^"\\]|\\.)*)"|([^{},]+)/gs;

export function arrayConstructor(node: ExprOf<"ARRAYEXPR">, scope: Scope): Scalar {
  const type = scope.type(node.array_typeid, -1, node.array_collid);
  const args = operandsOf(node.elements, scope);
  if (args.length === 0) return constant("{}", type);
  const cast = elementCast(type, scope);
  if (cast && !node.multidims)
    return hostSql([pg`ARRAY[`, ...args.slice(1).map(() => pg`${cast}, `), pg`${cast}]`], type, args);
  return node.multidims
    ? hostSql(listParts(pg`ARRAY[`, args.length, pg`]`), type, args)
    : {
        kind: "array",
        type: withFieldsOf(
          type,
          args.map((arg) => arg.type),
        ),
        args,
      };
}

/** Only as a domain can an array be the element of another, and the plan knows a domain by its base type. */
export function elementCast(array: PgType, { catalog: { types } }: Scope): PgSql {
  return array.element?.element ? pg`::${types.entry(types.entry(array.oid).element!).sqlName}` : pg``;
}

export function arrayCoercion(node: ExprOf<"ARRAYCOERCEEXPR">, scope: Scope): Scalar {
  const type = scope.type(node.resulttype, node.resulttypmod, node.resultcollid);
  const array = operandOf(node.arg, scope);
  const convert = (element: Scalar): Scalar =>
    scope.withPlaceholders({ operand: () => element }, () => operandOf(node.elemexpr, scope));
  if (array.kind === "array" && !someNode(node.elemexpr, ({ tag }) => tag === "COERCETODOMAIN")) {
    return { kind: "array", type, args: array.args.map(convert) };
  }
  const element = scope.column("element", array.type.element ?? TYPES.text);
  const converted = convert(reference(element));
  const isRelabelling = converted.kind === "column" || (converted.kind === "convert" && converted.via === "relabel");
  if (isRelabelling && type.element?.kind === "text") return { kind: "convert", via: "relabel", type, args: [array] };
  if (node.resulttypmod < 0 && node.coerceformat !== EXPLICIT_CAST && someNode(node.elemexpr, isLengthCoercion)) {
    // A cast would cut the strings that an assignment to a domain refuses, so each element is assigned first.
    const elements = pg`(SELECT pg_catalog.unnest(whole) AS ${columnName(element)}) elements`;
    const assigned = pg`(SELECT pg_catalog.count(${scalarSql(converted)}) FROM ${elements})`;
    const cast = pg`SELECT CASE WHEN ${assigned} IS NOT NULL THEN whole::${type.sqlName} END`;
    return hostSql([pg`(${cast} FROM (SELECT `, pg` OFFSET 0) given (whole))`], type, [array], "stable");
  }
  if (node.resulttypmod < 0) return hostSql([pg`(`, pg`)::${type.sqlName}`], type, [array], "stable");
  const isAssignment = node.coerceformat !== EXPLICIT_CAST;
  const fitted = pg`, ${type.element!.oid}, ${node.resulttypmod}, ${isAssignment}, NULL::${type.sqlName})`;
  return hostSql([pg`pg_damson.fit_array(`, fitted], type, [array], "stable");
}

/** Such a function takes the value, the length, and whether the cast is explicit. */
function isLengthCoercion(node: TreeNode): boolean {
  return node.tag === "FUNCEXPR" && node.args.length === 3;
}

export function subscript(node: ExprOf<"SUBSCRIPTINGREF">, container: Scalar, type: PgType, scope: Scope): Scalar {
  const isSlice = node.reflowerindexpr.length > 0;
  const parts = [pg`(`, pg`)`];
  const args = [container];
  const add = (before: "[" | ":" | "]", index: Expr | undefined): void => {
    parts.push(pg`${parts.pop()!}${before}`);
    if (!index) return;
    args.push(operandOf(index, scope));
    parts.push(pg``);
  };
  node.refupperindexpr.forEach((upper, at) => {
    add("[", isSlice ? node.reflowerindexpr[at] : upper);
    if (isSlice) add(":", upper);
    add("]", undefined);
  });
  if (container.type.kind === "jsonb") {
    const keys = args
      .slice(1)
      .map((key): Scalar =>
        key.type.kind === "text" ? key : { kind: "convert", via: "text", type: TYPES.text, args: [key] },
      );
    return call("jsonb_extract_path", type, [container, ...keys]);
  }
  if (isSlice || args.length !== 2 || container.type.kind !== "array") return hostSql(parts, type, args);
  return call({ ...builtInFunction("array_element"), schema: "damson" }, type, args);
}

export function quantified(node: ExprOf<"SCALARARRAYOPEXPR">, scope: Scope): Scalar {
  const translate = (): Scalar => operandOf(node.args[0], scope);
  return withOperand(translate, scope, (operand) => testEach(node, operand, scope));
}

function testEach(node: ExprOf<"SCALARARRAYOPEXPR">, operand: () => Scalar, scope: Scope): Scalar {
  const left = operand();
  const written = operandOf(node.args[1], scope);
  const { folder } = scope.translation;
  const array =
    written.kind === "array" ? { ...written, args: written.args.map((arg) => folder.fold(arg)) } : folder.fold(written);
  if (array.kind === "constant" && array.value === null) return constant(null, TYPES.bool);
  const elements = elementsOf(array);
  if (elements?.length === 0) return node.useOr ? FALSE : TRUE;
  const elementType = array.type.element;
  const op = elementType && comparisonOf(node.opno, left.type, elementType, scope);
  if (op === (node.useOr ? "=" : "<>") && (elements || left.type.kind === elementType?.kind)) {
    const args = comparedOperands(op, [left, ...(elements ?? [array])], node.inputcollid, scope);
    const isAmong: Scalar = elements
      ? amongList(args, scope)
      : call({ ...builtInFunction("any_equal"), schema: "damson", strict: false }, TYPES.bool, args);
    return node.useOr ? isAmong : not(isAmong);
  }
  if (elements && elements.length <= MAX_EXPANDED_ELEMENTS && !isVolatile(left)) {
    const tests = elements.map((element) => applyOperator(node.opno, [operand(), element], node.inputcollid, scope));
    return node.useOr ? or(tests) : and(tests);
  }
  const { ref } = scope.catalog.function(scope.catalog.operator(node.opno).function);
  const parts = [pg``, pg` ${operatorSql(node.opno, scope)} ${node.useOr ? "ANY" : "ALL"} (`, pg`)`];
  return hostSql(parts, TYPES.bool, collated([left, array], node.inputcollid, scope), ref.volatility);
}

function amongList([value, ...list]: readonly Scalar[], scope: Scope): Scalar {
  if (list.length <= MAX_LISTED_ELEMENTS || !scope.query || list.some(({ kind }) => kind !== "constant")) {
    return { kind: "in", type: TYPES.bool, args: [value, ...list] };
  }
  const column = scope.column("listed", withCommonTypmod({ ...list[0].type, typmod: -1 }, list));
  const query: Relation = { kind: "values", columns: [column], rows: list.map((item) => [item]), inputs: [] };
  return { kind: "subquery", form: "any", query, type: TYPES.bool, args: [compare("=", value, reference(column))] };
}

function elementsOf(array: Scalar): readonly Scalar[] | undefined {
  if (array.kind === "array") return array.args;
  const { element } = array.type;
  // Some opaque types have another delimiter than the comma.
  if (array.kind !== "constant" || array.value === null || !element || element.kind === "opaque") return undefined;
  const body = array.value.slice(array.value.indexOf("{"));
  return Array.from(body.matchAll(ARRAY_ELEMENT), ([, quoted, bare]) =>
    constant(quoted?.replace(/\\(.)/gs, "$1") ?? (bare === "NULL" ? null : bare), element),
  );
}
