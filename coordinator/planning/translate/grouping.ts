// GROUP BY and aggregates.
import { isAnonymousRow } from "../../base/host-sql/scalar-sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { constant, isVolatile, reference, someScalar, TRUE, uniqueColumns } from "../../base/plan/scalar.ts";
import type { AggregateCall, Column, Scalar, SortKey } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { aggregateCall, choose } from "../../base/plan/build.ts";
import { Projection } from "./build.ts";
import { collated } from "./calls.ts";
import { scalarOf } from "./expression.ts";
import type { OrderedRelation } from "./from.ts";
import { typeOverRows } from "./row-values.ts";
import type { Scope } from "./scope.ts";
import { positionOf, sortKey } from "./select.ts";
import { SetCalls } from "./set-calls.ts";
import { RTE, type Expr, type ExprOf, type GroupingSet, type QueryNode, type TargetEntry } from "./tree/nodes.ts";
import { presenceOf } from "./variables.ts";

const SET = { empty: 0, simple: 1, rollup: 2, cube: 3, sets: 4 } as const;
/** These aggregates show the order of their input. */
export const KEEPS_ORDER = /^(array_agg|string_agg|xmlagg|jsonb?_(object_)?agg.*)$/;

/** Collects the aggregates of one query level while its select list and HAVING are translated. */
export class Grouping {
  private readonly query: QueryNode;
  private readonly scope: Scope;
  private readonly inputOrder: readonly SortKey[];
  private readonly below: Projection;
  /** By the number that sort and group clauses use. */
  private readonly keys = new Map<number, Column>();
  private readonly calls = new Map<string, AggregateCall>();
  private readonly groupings: { column: Column; of: Column[] }[] = [];
  private readsInput = false;

  constructor(query: QueryNode, { relation, order }: OrderedRelation, scope: Scope) {
    this.query = query;
    this.scope = scope;
    this.inputOrder = order;
    const index = query.rtable.findIndex(({ rtekind }) => rtekind === RTE.group);
    const { groupexprs = [], eref } = query.rtable[index] ?? {};
    scope.setCalls = new SetCalls(scope);
    const values = groupexprs.map((expr) => scalarOf(expr, scope));
    this.below = new Projection(scope.setCalls.apply(relation), scope.translation.ids);
    const columns = values.map((value, at) => {
      const name = eref.colnames[at];
      // A grouping set makes its omitted keys NULL, but not for the aggregates that read the same column.
      return query.groupingSets.length > 0 ? this.below.newColumn(value, name) : this.below.columnFor(value, name);
    });
    query.groupClause.forEach(({ tleSortGroupRef }, at) => this.keys.set(tleSortGroupRef, columns[at]));
    const named = new Map(columns.map((column, at) => [at + 1, reference(column)]));
    // Where keys repeat an expression, its other uses mean the first of them in the select list, as in PostgreSQL.
    for (const entry of query.targetList.toReversed()) {
      const key = this.keyOf(entry);
      if (key && entry.expr.tag === "VAR" && entry.expr.varno === index + 1) named.set(entry.expr.varattno, key);
    }
    scope.ranges.set(index + 1, { values: named });
  }

  /** The key that an item of the select list is. Equal items are separate keys, which grouping sets omit separately. */
  keyOf({ ressortgroupref }: TargetEntry): Scalar | undefined {
    const column = this.keys.get(ressortgroupref);
    return column && reference(column);
  }

  /** `scope` is where the call is written, which may be a subquery of the level that it belongs to. */
  aggregate(node: ExprOf<"AGGREF">, scope: Scope): Scalar {
    const { ref } = scope.catalog.function(node.aggfnoid);
    const withinGroup = node.aggkind !== "n";
    const direct = node.aggdirectargs.map((arg) => scalarOf(arg, scope));
    const condition = node.aggfilter && this.ofInput(node.aggfilter, scope);
    const filter = condition && this.withoutSubqueries(condition);
    this.readsInput = true;
    const operands = node.args.map(({ expr }) =>
      ref.name === "count" && node.aggdistinct.length === 0 ? counted(expr, scope) : scalarOf(expr, scope),
    );
    this.readsInput = false;

    const isArgument = (at: number): boolean => !node.args[at].resjunk;
    const values = operands.map((value, at) =>
      isArgument(at) ? collated([value], node.inputcollid, scope)[0] : value,
    );
    // The condition is translated again, so that a subquery in it gets columns of its own.
    const guarded = (value: Scalar): Scalar =>
      node.aggfilter && value.kind !== "column" && !isVolatile(condition ?? TRUE)
        ? choose(value.type, this.ofInput(node.aggfilter, scope), value, constant(null, value.type))
        : value;
    // DISTINCT sorts in PostgreSQL, which shows in an aggregate that keeps order.
    const clauses = KEEPS_ORDER.test(ref.name) && node.aggdistinct.length > 0 ? node.aggdistinct : node.aggorder;
    const sorted = clauses.flatMap((clause) => {
      const at = positionOf(clause, node.args);
      if (clause.sortop === 0 || (isAnonymousRow(values[at].type) && node.aggorder.length === 0)) return [];
      const column = this.below.columnFor(guarded(values[at]));
      values[at] = reference(column);
      return [sortKey(clause, column, scope)];
    });
    const order =
      sorted.length === 0 && node.aggdistinct.length === 0 && KEEPS_ORDER.test(ref.name) ? this.inputOrder : sorted;
    const args = withinGroup
      ? direct
      : values.filter((_, at) => isArgument(at)).map((value) => this.withoutSubqueries(value, guarded));
    const type = typeOverRows(ref, scope.type(node.aggtype, -1, node.aggcollid), args);
    return this.add(scope.column(ref.name, type), {
      fn: node.aggvariadic ? { ...ref, variadic: true } : ref,
      args,
      distinct: node.aggdistinct.length > 0,
      order,
      ...(filter && { filter }),
      ...(withinGroup && { withinGroup }),
    });
  }

  /** A column that is not grouped by can be named when a grouped primary key decides it. */
  ungrouped(value: Scalar): Scalar {
    if (this.readsInput || value.kind !== "column") return value;
    const { column, ...call } = aggregateCall(
      this.scope.translation.ids,
      "any_value",
      [value],
      value.type,
      value.column.name,
    );
    return this.add(column, call);
  }

  groupingOf(references: readonly number[]): Scalar {
    if (this.query.groupingSets.length === 0) return constant("0", TYPES.int4);
    const of = references.map((number) => this.keys.get(number) as Column);
    const known = this.groupings.find(
      (other) => other.of.length === of.length && other.of.every((key, at) => key === of[at]),
    );
    const column = known?.column ?? this.scope.column("grouping", TYPES.int4);
    if (!known) this.groupings.push({ column, of });
    return reference(column);
  }

  apply(): Relation {
    const { groupingSets, groupDistinct } = this.query;
    const keys = uniqueColumns([...this.keys.values()]);
    const aggregate = {
      kind: "aggregate",
      phase: "single",
      keys,
      calls: [...this.calls.values()],
      inputs: [this.below.extended()],
    } as const;
    if (groupingSets.length === 0) return aggregate;
    const all = crossProduct(groupingSets.map(expandSet)).map((set) => [...new Set(set)].sort((a, b) => a - b));
    const kept = groupDistinct ? [...new Map(all.map((set) => [set.join(), set])).values()] : all;
    const sets = kept.map((set) => set.map((number) => this.keys.get(number) as Column));
    return { ...aggregate, sets, groupings: this.groupings };
  }

  private ofInput(node: Expr, scope: Scope): Scalar {
    this.readsInput = true;
    const value = scalarOf(node, scope);
    this.readsInput = false;
    return value;
  }

  /** Equal calls share a column. */
  private add(column: Column, call: Omit<AggregateCall, "column">): Scalar {
    const isRepeatable = ![...call.args, call.filter ?? TRUE].some(isVolatile);
    const key = isRepeatable ? JSON.stringify(call) : String(column.id);
    const known = this.calls.get(key) ?? { ...call, column };
    this.calls.set(key, known);
    return reference(known.column);
  }

  private withoutSubqueries(value: Scalar, guard = (same: Scalar): Scalar => same): Scalar {
    return someScalar(value, ({ kind }) => kind === "subquery") ? reference(this.below.columnFor(guard(value))) : value;
  }
}

/** `count(t.*)` needs only to know whether there is a row. */
function counted(node: Expr, scope: Scope): Scalar {
  const isRow =
    node.tag === "VAR" &&
    node.varattno === 0 &&
    scope.up(node.varlevelsup).query?.rtable[node.varno - 1].rtekind !== RTE.function;
  return isRow ? (presenceOf(node, scope) ?? TRUE) : scalarOf(node, scope);
}

function crossProduct(choices: readonly (readonly (readonly number[])[])[]): number[][] {
  return choices.reduce<number[][]>((sets, next) => sets.flatMap((set) => next.map((more) => [...set, ...more])), [[]]);
}

function expandSet({ kind, content }: GroupingSet): number[][] {
  if (kind === SET.empty || kind === SET.simple) return [[...(content as number[])]];
  const members = (content as GroupingSet[]).flatMap(expandSet);
  if (kind === SET.rollup) return [...members.map((_, at) => members.slice(0, members.length - at).flat()), []];
  return kind === SET.cube ? crossProduct(members.map((member) => [member, []])) : members;
}
