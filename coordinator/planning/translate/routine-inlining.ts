// Puts a SQL function's body in the place of its call.
import type { Relation } from "../../base/plan/relation.ts";
import { constant, isNull, isVolatile, not, or, reference, someScalar } from "../../base/plan/scalar.ts";
import type { Column, Scalar } from "../../base/plan/scalar.ts";
import type { PgType } from "../../base/plan/type.ts";
import { substituteWithin } from "../optimizer/normalize/copy.ts";
import { hasSubquery, sizeOf, yieldsNull } from "../optimizer/normalize/expressions.ts";
import { hasExactlyOneRow } from "../optimizer/normalize/properties.ts";
import { freeColumns, subqueriesIn } from "../optimizer/normalize/traverse.ts";
import { choose, filter, join, oneRow } from "../../base/plan/build.ts";
import { Projection, relabel } from "./build.ts";
import { operandOf } from "./expression.ts";
import { Scope, type Rows } from "./scope.ts";
import { translateSelect } from "./select.ts";
import { scalarSubquery } from "./subqueries.ts";
import { isExpression, type Body } from "./routine-catalog.ts";

/** An argument up to this size is computed again for each use. */
const MAX_REPEATED_SIZE = 20;

export type Inlining = Readonly<{ body: Body; args: readonly Scalar[]; isStrict: boolean }>;

/** Undefined if an argument would have to be computed twice, and cannot be. */
export function inlineValue(inlining: Inlining, type: PgType, scope: Scope): Scalar | undefined {
  const value = isExpression(inlining.body) ? asExpression(inlining, scope) : asSubquery(inlining, scope);
  return value && relabel(value, type);
}

export function inlineRows({ body, args, isStrict }: Inlining, scope: Scope): Rows {
  const { ids, folder } = scope.translation;
  const once = new Projection(oneRow(), ids);
  const given = args.map((arg) => (mayRepeat(arg) ? arg : reference(once.newColumn(folder.fold(arg), "argument"))));
  const { enclosing, parameters } = enter(body, given, scope);
  const rows = translateSelect(body.select, enclosing);
  const tests = isStrict ? parameters.map((value) => folder.fold(not(isNull(value)))) : [];
  const isPlain = once.computed.length === 0 && tests.length === 0;
  return isPlain
    ? rows
    : { ...rows, relation: join("inner", filter(once.extended(), tests), rows.relation, [], { lateral: true }) };
}

function mayRepeat(arg: Scalar): boolean {
  return !isVolatile(arg) && !hasSubquery(arg) && sizeOf(arg) <= MAX_REPEATED_SIZE;
}

/** The scope that the body's query lies in. */
function enter(
  body: Body,
  args: readonly Scalar[],
  { translation }: Scope,
): { enclosing: Scope; parameters: Scalar[] } {
  const enclosing = new Scope(translation, body.enclosing);
  const parameters = enclosing.withPlaceholders({ arguments: args }, () =>
    body.parameters.map((node) => operandOf(node, enclosing)),
  );
  enclosing.ranges.set(1, { values: new Map(parameters.map((value, at) => [at + 1, value])) });
  // A parameter that has a name is listed a second time.
  const names = body.enclosing.rtable[0].eref.colnames;
  return { enclosing, parameters: parameters.filter((_, at) => names[at].startsWith("damson $")) };
}

function asSubquery(inlining: Inlining, scope: Scope): Scalar {
  const { args, isStrict, body } = inlining;
  // A CASE leaves the subquery in a form that is easier to join.
  const testsOutside = isStrict && args.every(mayRepeat);
  const { relation, output, order } = inlineRows({ ...inlining, isStrict: isStrict && !testsOutside }, scope);
  const first: Relation = hasExactlyOneRow(relation)
    ? relation
    : { kind: "limit", phase: "single", order, count: 1, offset: 0, inputs: [relation] };
  const value = { ...scalarSubquery(first, reference(output[0])), ...(args.some(isVolatile) && { isPerRow: true }) };
  return testsOutside ? unlessNull(enter(body, args, scope).parameters, value) : value;
}

function unlessNull(parameters: readonly Scalar[], value: Scalar): Scalar {
  return parameters.length === 0
    ? value
    : choose(value.type, or(parameters.map(isNull)), constant(null, value.type), value);
}

function asExpression({ body, args, isStrict }: Inlining, scope: Scope): Scalar | undefined {
  const standIns = args.map(({ type }) => scope.column("argument", type));
  // Within a subquery, nothing would fold a constant that came later.
  const given = args.map((arg, at) => (arg.kind === "constant" ? arg : reference(standIns[at])));
  const { enclosing, parameters } = enter(body, given, scope);
  const casting = new Scope(scope.translation, body.select, enclosing);
  const { subquery } = body.select.rtable[0];
  const result = operandOf(subquery.targetList[0].expr, new Scope(scope.translation, subquery, casting));
  casting.ranges.set(1, { values: new Map([[1, result]]) });
  const cast = operandOf(body.select.targetList[0].expr, casting);
  const needsTest = (value: Scalar): boolean =>
    value.kind === "constant"
      ? value.value === null
      : value.kind !== "column" || !yieldsNull(cast, new Set([value.column.id]));
  const value = unlessNull(isStrict ? parameters.filter(needsTest) : [], cast);
  if (args.some((arg, at) => !mayRepeat(arg) && usesOf(standIns[at], value) > 1)) return undefined;
  return substituteWithin(value, new Map(standIns.map(({ id }, at) => [id, args[at]])));
}

function usesOf(column: Column, value: Scalar): number {
  if (subqueriesIn(value).some((query) => freeColumns(query).has(column.id))) return Infinity;
  let uses = 0;
  someScalar(value, (part) => part.kind === "column" && part.column.id === column.id && ++uses > 1);
  return uses;
}
