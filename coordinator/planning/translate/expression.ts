import { unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { and, constant, FALSE, isNull, isVolatile, not, or, TRUE, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { arrayConstructor, arrayCoercion, quantified, subscript } from "./arrays.ts";
import { storeFields, storeSubscript } from "./assignments.ts";
import { choose, coalesce } from "../../base/plan/build.ts";
import { hostSql, relabel, withCommonTypmod } from "./build.ts";
import { applyCall, applyOperator, argumentsOf, collated, isDistinct, nextValue, rowComparison } from "./calls.ts";
import { toDomain } from "./domains.ts";
import { MAX_EXPRESSION_NODES, tooComplex } from "./limits.ts";
import { withOperand } from "./operands.ts";
import { isRoutineCall, routineRows, routineValue } from "./routine-calls.ts";
import { fieldOf, rowConstructor, rowConversion, rowNullTest, withOutputFields } from "./row-values.ts";
import type { Scope } from "./scope.ts";
import { subLink } from "./subqueries.ts";
import type { Expr, ExprOf } from "./tree/nodes.ts";
import { XML_OID } from "./tree/references.ts";
import { returningValue, segmentNumber, variable } from "./variables.ts";

const PARAMETER = { client: 0, subquery: 2, assignment: 3 } as const;
const XML_IS_DOCUMENT = 7;

/** Translates an expression and folds its constant parts. */
export function scalarOf(node: Expr, scope: Scope): Scalar {
  return scope.translation.folder.fold(operandOf(node, scope));
}

export function conditionsOf(node: Expr | undefined, scope: Scope): Scalar[] {
  return node ? [scalarOf(node, scope)] : [];
}

/** Translates part of an expression, which its caller folds. */
export function operandOf(node: Expr, scope: Scope): Scalar {
  if (++scope.translation.expressionNodes > MAX_EXPRESSION_NODES) {
    throw tooComplex(`Its expressions have more than ${MAX_EXPRESSION_NODES} parts.`);
  }
  switch (node.tag) {
    case "VAR":
      return variable(node, scope);
    case "CONST":
      return constant(scope.catalog.constantText(node), scope.type(node.consttype, node.consttypmod, node.constcollid));
    case "PARAM":
      return parameter(node, scope);
    case "FUNCEXPR":
    case "OPEXPR": {
      const isRoutine = isRoutineCall(node, scope);
      const plain = (): Scalar => {
        const call = applyCall(node, argumentsOf(node, scope), scope);
        return node.tag === "FUNCEXPR" ? withOutputFields(call, node.funcid, scope) : call;
      };
      if (!(node.tag === "FUNCEXPR" ? node.funcretset : node.opretset))
        return isRoutine ? routineValue(node, scope) : plain();
      const setCalls = required(scope.setCalls, "a set-returning function");
      return isRoutine ? setCalls.addRows(routineRows(node, scope)) : setCalls.add(plain());
    }
    case "DISTINCTEXPR":
      return isDistinct(node, scope);
    case "NULLIFEXPR":
      return nullIf(node, scope);
    case "SCALARARRAYOPEXPR":
      return quantified(node, scope);
    case "BOOLEXPR": {
      const args = operandsOf(node.args, scope);
      return node.boolop === "not" ? not(args[0]) : node.boolop === "and" ? and(args) : or(args);
    }
    case "AGGREF":
      return required(scope.up(node.agglevelsup).grouping, "an aggregate").aggregate(node, scope);
    case "GROUPINGFUNC":
      return required(scope.up(node.agglevelsup).grouping, "GROUPING").groupingOf(node.refs);
    case "WINDOWFUNC":
      return required(scope.windows, "a window function").add(node);
    case "SUBLINK":
      return subLink(node, scope);
    case "RELABELTYPE":
      return relabel(operandOf(node.arg, scope), scope.type(node.resulttype, node.resulttypmod, node.resultcollid));
    case "COLLATEEXPR":
      return collated([operandOf(node.arg, scope)], node.collOid, scope)[0];
    case "COERCEVIAIO":
      return (
        segmentNumber(node, scope) ??
        viaText(operandOf(node.arg, scope), scope.type(node.resulttype, -1, node.resultcollid))
      );
    case "COERCETODOMAIN":
      return toDomain(() => operandOf(node.arg, scope), node.resulttype, scope, node.resultcollid);
    case "CASETESTEXPR":
    case "COERCETODOMAINVALUE":
      return required(scope.placeholders.operand, "a placeholder")();
    case "CASEEXPR":
      return caseExpression(node, scope);
    case "COALESCEEXPR": {
      const args = operandsOf(node.args, scope);
      return {
        kind: "coalesce",
        type: withCommonTypmod(scope.type(node.coalescetype, -1, node.coalescecollid), args),
        args,
      };
    }
    case "MINMAXEXPR": {
      const args = collated(operandsOf(node.args, scope), node.inputcollid, scope);
      const type = withCommonTypmod(scope.type(node.minmaxtype, -1, node.minmaxcollid), args);
      return { kind: node.op === 0 ? "greatest" : "least", type, args };
    }
    case "NULLTEST": {
      if (node.argisrow) return rowNullTest(node, scope);
      const test = isNull(operandOf(node.arg, scope));
      return node.nulltesttype === 0 ? test : not(test);
    }
    case "BOOLEANTEST":
      return booleanTest(operandOf(node.arg, scope), node.booltesttype);
    case "ARRAYEXPR":
      return arrayConstructor(node, scope);
    case "ARRAYCOERCEEXPR":
      return arrayCoercion(node, scope);
    case "SUBSCRIPTINGREF": {
      const type = scope.type(node.refrestype, node.reftypmod, node.refcollid);
      return node.refassgnexpr
        ? storeSubscript(node, node.refassgnexpr, type, scope)
        : subscript(node, operandOf(node.refexpr, scope), type, scope);
    }
    case "ROWEXPR":
      return rowConstructor(node, scope);
    case "ROWCOMPAREEXPR":
      return rowComparison(node, scope);
    case "CONVERTROWTYPEEXPR":
      return rowConversion(node, scope);
    case "FIELDSELECT":
      return fieldOf(node, scope);
    case "FIELDSTORE":
      return storeFields(node, scope);
    case "NEXTVALUEEXPR":
      return nextValue(node.seqid, scope.type(node.typeId));
    case "MERGESUPPORTFUNC":
      return mergeAction(scope);
    case "RETURNINGEXPR":
      return returningValue(node, scope);
    case "JSONVALUEEXPR":
      return operandOf(node.formatted_expr, scope);
    case "JSONCONSTRUCTOREXPR":
      return node.func
        ? jsonAggregate(node.func, node.coercion, scope)
        : spelled(node, scope.type(node.returning.typid), scope);
    case "JSONEXPR":
      return spelled(node, scope.type(node.returning.typid, node.returning.typmod), scope);
    case "JSONISPREDICATE":
      return spelled(node, TYPES.bool, scope);
    case "SQLVALUEFUNCTION":
      return spelled(node, scope.type(node.type, node.typmod), scope);
    case "XMLEXPR":
      return spelled(node, node.op === XML_IS_DOCUMENT ? TYPES.bool : xmlResult(node, scope), scope);
    default:
      throw unsupported(`${describeNode(node.tag)} in a statement on distributed tables`);
  }
}

export function operandsOf(nodes: readonly Expr[], scope: Scope): Scalar[] {
  return nodes.map((node) => operandOf(node, scope));
}

function describeNode(tag: string): string {
  return tag === "CURRENTOFEXPR" ? "WHERE CURRENT OF" : `expression node ${tag}`;
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw unsupported(`${what} in this part of a statement on distributed tables`);
  return value;
}

function parameter(node: ExprOf<"PARAM">, scope: Scope): Scalar {
  const { subquery, assigned } = scope.placeholders;
  if (node.paramkind === PARAMETER.subquery) return required(subquery, "a subquery's result")[node.paramid - 1];
  if (node.paramkind === PARAMETER.assignment) {
    return required(assigned?.get(node.paramid >> 16), "a multiple-column assignment")[(node.paramid & 0xffff) - 1];
  }
  if (scope.placeholders.arguments) return scope.placeholders.arguments[node.paramid - 1];
  const value = scope.translation.parameters[node.paramid - 1];
  return { ...value, type: scope.type(node.paramtype, node.paramtypmod, node.paramcollid) };
}

export function viaText(value: Scalar, type: PgType): Scalar {
  return { kind: "convert", via: "text", type, args: [value] };
}

/** `test` counts IS TRUE, IS NOT TRUE, IS FALSE, IS NOT FALSE, IS UNKNOWN, IS NOT UNKNOWN. */
function booleanTest(value: Scalar, test: number): Scalar {
  const positive = [coalesce(value, FALSE), not(coalesce(value, TRUE)), isNull(value)][test >> 1];
  return test % 2 === 0 ? positive : not(positive);
}

// A volatile operand may be computed only once, so its expression goes to the host whole.

function nullIf(node: ExprOf<"NULLIFEXPR">, scope: Scope): Scalar {
  const build = (operand: () => Scalar): Scalar => {
    const [value, other] = [operand(), operandOf(node.args[1], scope)];
    if (isVolatile(value)) return hostSql([pg`NULLIF(`, pg`, `, pg`)`], value.type, [value, other]);
    const isEqual = applyOperator(node.opno, [value, other], node.inputcollid, scope);
    return choose(value.type, isEqual, constant(null, value.type), operand());
  };
  return withOperand(() => operandOf(node.args[0], scope), scope, build);
}

function caseExpression(node: ExprOf<"CASEEXPR">, scope: Scope): Scalar {
  const results = [...node.args.map(({ result }) => result), node.defresult].map((result) => operandOf(result, scope));
  const type = withCommonTypmod(scope.type(node.casetype, -1, node.casecollid), results);
  const interleaved = (tests: readonly Scalar[]): Scalar[] =>
    results.flatMap((result, at) => [...tests.slice(at, at + 1), result]);
  const tests = (): Scalar[] => node.args.map(({ expr }) => operandOf(expr, scope));
  const { arg } = node;
  if (!arg) return { kind: "case", type, args: interleaved(tests()) };
  const outer = scope.placeholders.operand;
  const build = (operand: () => Scalar): Scalar => {
    const unused = [operand()];
    if (isVolatile(unused[0])) {
      const candidates = node.args.map(({ expr }) => operandOf((expr as ExprOf<"OPEXPR">).args[1], scope));
      const parts = [pg`CASE `, ...node.args.flatMap(() => [pg` WHEN `, pg` THEN `]), pg` ELSE `, pg` END`];
      return hostSql(parts, type, [...unused, ...interleaved(candidates)]);
    }
    const args = interleaved(scope.withPlaceholders({ operand: () => unused.pop() ?? operand() }, tests));
    return { kind: "case", type, args };
  };
  return withOperand(() => scope.withPlaceholders({ operand: outer }, () => operandOf(arg, scope)), scope, build);
}

function mergeAction(scope: Scope): Scalar {
  return scope.placeholders.mergeAction ?? mergeAction(scope.up(1));
}

function jsonAggregate(aggregate: Expr, coercion: Expr | undefined, scope: Scope): Scalar {
  const value = operandOf(aggregate, scope);
  return coercion ? scope.withPlaceholders({ operand: () => value }, () => operandOf(coercion, scope)) : value;
}

function xmlResult({ op, type }: ExprOf<"XMLEXPR">, scope: Scope): PgType {
  const XML_SERIALIZE = 6;
  return scope.type(op === XML_SERIALIZE ? type : XML_OID);
}

export function spelled(node: Expr, type: PgType, scope: Scope): Scalar {
  const { parts, operands, functions } = required(scope.catalog.spellings.get(node), describeNode(node.tag));
  const volatile = functions.some((oid) => scope.catalog.function(oid).ref.volatility === "volatile");
  return hostSql(parts, type, operandsOf(operands, scope), volatile ? "volatile" : "stable");
}
