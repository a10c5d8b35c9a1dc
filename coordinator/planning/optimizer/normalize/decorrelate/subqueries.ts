// Replaces the subqueries of expressions by columns, which joins add to the expressions' input.
import { SQLSTATE } from "../../../../../proto/errors.ts";
import { isAnonymousRow } from "../../../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../../../base/plan/relation.ts";
import { compare, constant, isNull, isVolatile, not, reference, type Scalar } from "../../../../base/plan/scalar.ts";
import { TYPES } from "../../../../base/plan/type.ts";
import {
  aggregate,
  aggregateCall,
  bigint,
  caseOf,
  extend,
  filter,
  isTrue,
  onlyIf,
} from "../../../../base/plan/build.ts";
import { hasSubquery, mayFail, mentions, partition, substitute, valuesById } from "../expressions.ts";
import { hasExactlyOneRow, isRepeatable, isUniqueOn, notNullColumns } from "../properties.ts";
import type { Context } from "../rules.ts";
import { freeColumns, outputIds, ownScalars, someRelation } from "../traverse.ts";
import { lateralJoin, type LateralJoin } from "./lateral.ts";
import { protectConditions, protects } from "./protect.ts";
import { isAlwaysFalse, isEverTrue, threeValued, type Quantified } from "./quantified.ts";
import { share } from "./share.ts";

type Subquery = Extract<Scalar, { kind: "subquery" }>;

/** Where an expression stands: the conditions under which it is evaluated, and whether only its being true matters. */
type Place = Readonly<{ guard: readonly Scalar[]; nullIsFalse: boolean }>;

const AS_VALUE: Place = { guard: [], nullIsFalse: false };
const AS_CONDITION: Place = { guard: [], nullIsFalse: true };

export class SubqueryJoiner {
  /** The input, with all that has been joined to it so far. */
  relation: Relation;
  private readonly context: Context;
  private readonly decorrelate: (relation: Relation) => Relation;

  constructor(input: Relation, context: Context, decorrelate: (relation: Relation) => Relation) {
    this.relation = input;
    this.context = context;
    this.decorrelate = decorrelate;
  }

  /** Filters the rows, first by the conditions that need no join. */
  require(conditions: readonly Scalar[]): void {
    const [nested, plain] = partition(conditions, hasSubquery);
    const [whole, others] = partition(nested, (condition) => existenceTest(condition) !== undefined);
    const [late, early] = partition(plain, (test) => others.some((other) => protects(other, test, this.relation)));
    this.relation = filter(this.relation, early);
    for (const condition of whole) this.requireOne(condition);
    const passed: Scalar[] = [];
    for (const condition of others) {
      const test = this.replace(condition, AS_CONDITION);
      if (!mayFail(condition) && !isVolatile(test)) passed.push(test);
      this.relation = filter(this.relation, [mayFail(condition) ? onlyIf(passed, test) : test]);
    }
    this.relation = filter(
      this.relation,
      late.map((test) => onlyIf(passed, test)),
    );
  }

  private requireOne(condition: Scalar): void {
    const subquery = existenceTest(condition);
    const isNegated = subquery !== condition;
    if (subquery?.form === "any") {
      const quantified = this.quantified(subquery, AS_VALUE);
      if (!isNegated) return this.requireOne(isEverTrue(quantified));
      this.readingTwice(quantified, (shared) => {
        for (const part of isAlwaysFalse(shared, this.context.ids)) this.requireOne(part);
      });
    } else if (subquery && this.context.fire("SubqueryToSemiJoin")) {
      const right = this.prepare(subquery.query);
      this.relation = lateralJoin(
        { type: isNegated ? "anti" : "semi", left: this.relation, right, on: [] },
        this.context,
      );
    } else {
      const replaced = this.replace(condition, AS_CONDITION);
      this.relation = filter(this.relation, [replaced]);
    }
  }

  replace(scalar: Scalar, place = AS_VALUE): Scalar {
    if (!hasSubquery(scalar)) return scalar;
    if (scalar.kind === "subquery") return this.replaceSubquery(scalar, place);
    const args: Scalar[] = [];
    const last = scalar.args.findLastIndex(hasSubquery);
    for (const [at, arg] of scalar.args.entries()) {
      const own = placeOfNext(scalar, args, place);
      const value = this.replace(arg, own);
      args.push(at < last && decides(scalar, at) ? this.settle(value, own) : value);
    }
    return { ...scalar, args };
  }

  /** A guard is tested again and out of turn, so one that may fail or change is computed once, as a column. */
  private settle(value: Scalar, { guard }: Place): Scalar {
    if ((!mayFail(value) && !isVolatile(value)) || isAnonymousRow(value.type)) return value;
    const column = this.context.ids.column("guard", value.type);
    this.relation = extend(this.relation, [{ column, value: onlyIf(guard, value) }]);
    return reference(column);
  }

  private prepare(query: Relation): Relation {
    return this.decorrelate(protectConditions(query, outputIds(this.relation)));
  }

  private replaceSubquery(subquery: Subquery, place: Place): Scalar {
    const { ids } = this.context;
    if (subquery.form === "scalar") return this.scalarValue(subquery, place);
    if (subquery.form === "any") {
      const quantified = this.quantified(subquery, place);
      if (place.nullIsFalse) return this.replace(isEverTrue(quantified), place);
      return this.readingTwice(quantified, (shared) => this.replace(threeValued(shared, ids), place));
    }
    const mark = ids.column("found", TYPES.bool);
    const right = this.prepare(subquery.query);
    this.relation = lateralJoin(
      { type: "mark", left: this.relation, right, on: [], mark, ...this.laziness(place) },
      this.context,
    );
    return reference(mark);
  }

  private laziness({ guard }: Place): Pick<LateralJoin, "guard" | "isLazy"> {
    return { guard, isLazy: guard.length > 0 || !hasExactlyOneRow(this.relation) };
  }

  /** Telling false from NULL reads the query twice. It is computed once if copies could differ, or would multiply. */
  private readingTwice<Result>(quantified: Quantified, use: (quantified: Quantified) => Result): Result {
    const { query } = quantified;
    const isNested = someRelation(query, (part) => ownScalars(part).some(hasSubquery));
    if (freeColumns(query).size > 0 || (isRepeatable(query) && !isNested)) return use(quantified);
    const { reader, enclose } = share(query, "subquery", this.context.ids, this.decorrelate);
    const result = use({ ...quantified, query: reader });
    this.relation = enclose(this.relation);
    return result;
  }

  /** The test's outer operands are evaluated once for each outer row, not for each pair of rows. */
  private quantified({ query, args: [test] }: Subquery, { guard }: Place): Quantified {
    const hoist = (scalar: Scalar): Scalar => {
      if (mentions(scalar, outputIds(query))) return { ...scalar, args: scalar.args.map(hoist) };
      if (!hasSubquery(scalar) && !isVolatile(scalar)) return scalar;
      const computed = {
        value: onlyIf(guard, this.replace(scalar, { guard, nullIsFalse: false })),
        column: this.context.ids.column("operand", scalar.type),
      };
      this.relation = extend(this.relation, [computed]);
      return reference(computed.column);
    };
    return { query, test: hoist(test), outerNotNull: notNullColumns(this.relation) };
  }

  private scalarValue({ query, args: [value], type, isPerRow }: Subquery, place: Place): Scalar {
    const { ids } = this.context;
    const column = value.kind === "column" && outputIds(query).has(value.column.id) ? value.column : undefined;
    const result = column ?? ids.column("subquery", type);
    const right = this.prepare(column ? query : extend(query, [{ column: result, value }]));
    const attach = (joined: Relation, joinType: "inner" | "left"): void => {
      const lateral = { type: joinType, left: this.relation, right: joined, on: [], isPerRow, ...this.laziness(place) };
      this.relation = lateralJoin(lateral, this.context);
    };
    if (hasExactlyOneRow(right)) {
      const [source, lifted] =
        place.guard.length > 0 ? liftFailing(right, reference(result)) : [right, reference(result)];
      attach(source, "inner");
      return lifted;
    }
    if (isUniqueOn(right, new Set())) {
      attach(right, "left");
      return reference(result);
    }
    // The check is part of the value, so that a row that never asks for the value does not fail.
    const rows = aggregateCall(ids, "count", [], TYPES.int8);
    const only = aggregateCall(ids, "any_value", [reference(result)], result.type);
    attach(aggregate(right, [], [rows, only]), "inner");
    const message = constant("more than one row returned by a subquery used as an expression", TYPES.text);
    const failure: Scalar = { kind: "raise", code: SQLSTATE.cardinalityViolation, type: result.type, args: [message] };
    return caseOf(compare(">", reference(rows.column), bigint(1)), failure, reference(only.column));
  }
}

/** The EXISTS or ANY subquery that a condition is, or negates. */
function existenceTest(condition: Scalar): Subquery | undefined {
  const tested = condition.kind === "not" ? condition.args[0] : condition;
  return tested.kind === "subquery" && tested.form !== "scalar" ? tested : undefined;
}

/** Whether the operand has a say in which of the later ones are evaluated. */
function decides({ kind }: Scalar, at: number): boolean {
  return kind === "and" || kind === "or" || kind === "coalesce" || (kind === "case" && at % 2 === 0);
}

/** The place of the operand that follows those in `before`. */
function placeOfNext(parent: Scalar, before: readonly Scalar[], { guard, nullIsFalse }: Place): Place {
  const under = (conditions: readonly Scalar[], asCondition: boolean): Place => ({
    guard: [...guard, ...conditions.filter((condition) => !isVolatile(condition) && !mayFail(condition))],
    nullIsFalse: asCondition,
  });
  switch (parent.kind) {
    case "and":
      return under(
        before.map((operand) => not(isTrue(not(operand)))),
        nullIsFalse,
      );
    case "or":
      return under(
        before.map((operand) => not(isTrue(operand))),
        nullIsFalse,
      );
    case "coalesce":
      return under(before.map(isNull), false);
    case "case": {
      const isResult = before.length % 2 === 1;
      const passedOver = before.filter((_, index) => index % 2 === 0 && index + 1 < before.length);
      const conditions = [
        ...passedOver.map((condition) => not(isTrue(condition))),
        ...(isResult ? before.slice(-1) : []),
      ];
      return under(conditions, isResult || before.length === parent.args.length - 1 ? nullIsFalse : true);
    }
    default:
      return under([], false);
  }
}

/** Moves what may fail at the top of a one-row subquery into the value, where a CASE decides whether it runs. */
function liftFailing(relation: Relation, value: Scalar): [Relation, Scalar] {
  if (relation.kind !== "project" || relation.computed.some((item) => isVolatile(item.value))) return [relation, value];
  const [source, lifted] = liftFailing(relation.inputs[0], substitute(value, valuesById(relation.computed)));
  return mayFail(lifted) ? [source, lifted] : [relation, value];
}
