import { withRowLocks } from "./row-marks.ts";
import { unsupported } from "../../../proto/errors.ts";
import { columnsOf } from "../optimizer/isolate/operators.ts";
import type { Relation } from "../../base/plan/relation.ts";
import {
  compare,
  isVolatile,
  reference,
  someScalar,
  type Column,
  type Scalar,
  type SortKey,
} from "../../base/plan/scalar.ts";
import { segmentsCompute } from "../../base/types/index.ts";
import { bigint, filter } from "../../base/plan/build.ts";
import { distinct, numbered, Projection } from "./build.ts";
import { translateCommonTables } from "./common-tables.ts";
import { conditionsOf, scalarOf } from "./expression.ts";
import { translateFrom, type OrderedRelation } from "./from.ts";
import { Grouping } from "./grouping.ts";
import { applyLimit, inOrder } from "./limit.ts";
import { Scope, type Rows, type Translation } from "./scope.ts";
import { SetCalls } from "./set-calls.ts";
import { firstOperand, translateSetOperation } from "./set-operations.ts";
import type { QueryNode, SortGroupClause, TargetEntry } from "./tree/nodes.ts";
import { Windows } from "./windows.ts";

export function translateSelect(query: QueryNode, parent: Scope | Translation): Rows {
  const scope = parent instanceof Scope ? new Scope(parent.translation, query, parent) : new Scope(parent, query);
  const enclose = translateCommonTables(scope);
  const source = withRowLocks(query, scope, enclose, () => sourceOf(query, scope));
  const isGrouped = query.hasAggs || query.groupClause.length + query.groupingSets.length > 0 || query.havingQual;
  const grouping = isGrouped ? new Grouping(query, source, scope) : undefined;
  const inherited = grouping || query.distinctClause.length > 0 ? [] : source.order;
  const windows = new Windows(query, grouping ? [] : source.order, scope);
  const setCalls = new SetCalls(scope);
  Object.assign(scope, { grouping, windows, setCalls });
  const listed = query.targetList.map((entry) => grouping?.keyOf(entry) ?? scalarOf(entry.expr, scope));
  const having = conditionsOf(query.havingQual, scope);
  const windowed = windows.apply(filter(grouping?.apply() ?? source.relation, having), listed);

  const { values } = windowed;
  const expanded = setCalls.apply(windowed.relation);
  const isLate = query.hasTargetSRFs ? values.map(() => false) : lateTargets(query, values);
  const early = new Projection(expanded, scope.translation.ids);
  const columns = query.targetList.map(({ resname }, at) =>
    isLate[at] ? undefined : early.columnFor(values[at], resname),
  );
  const columnOf = (clause: SortGroupClause): Column => columns[positionOf(clause, query.targetList)] as Column;
  const order =
    query.sortClause.length > 0
      ? query.sortClause.map((clause) => sortKey(clause, columnOf(clause), scope))
      : inherited;
  const kept = [...columns.filter((column) => column !== undefined), ...order.map(({ column }) => column)];
  const projected = early.narrowed([...kept, ...columnsOf(values.filter((_, at) => isLate[at]))]);
  const unique = withoutDuplicates(projected, query, query.distinctClause.map(columnOf), order, scope);
  const limited = applyLimit(unique, query, order, scope);
  const late = new Projection(
    isLate.includes(true) && limited === unique ? inOrder(unique, order) : limited,
    scope.translation.ids,
  );
  const output = query.targetList.flatMap(({ resjunk, resname }, at) =>
    resjunk ? [] : [columns[at] ?? late.columnFor(values[at], resname)],
  );
  return { relation: enclose(late.extended()), output, order };
}

/**
 * Which values the host computes only after the sort and the limit. As in PostgreSQL, `nextval` then numbers the rows
 * in their order, and a function is not called for rows that nobody sees.
 */
function lateTargets(query: QueryNode, values: readonly Scalar[]): boolean[] {
  const isWorthWaiting = (value: Scalar): boolean =>
    (query.limitCount !== undefined || (query.sortClause.length > 0 && isVolatile(value))) &&
    !someScalar(value, ({ kind }) => kind === "subquery") &&
    someScalar(value, (part) => !segmentsCompute(part));
  return values.map(
    (value, at) =>
      query.distinctClause.length === 0 && query.targetList[at].ressortgroupref === 0 && isWorthWaiting(value),
  );
}

function sourceOf(query: QueryNode, scope: Scope): OrderedRelation {
  if (!query.setOperations) return translateFrom(query.jointree, scope);
  const { relation, output } = translateSetOperation(query.setOperations, scope);
  const values = new Map(output.map((column, at) => [at + 1, reference(column)]));
  scope.ranges.set(firstOperand(query.setOperations), { values });
  return { relation, order: [] };
}

export function positionOf({ tleSortGroupRef }: SortGroupClause, entries: readonly TargetEntry[]): number {
  return entries.findIndex(({ ressortgroupref }) => ressortgroupref === tleSortGroupRef);
}

export function sortKey({ sortop, nulls_first }: SortGroupClause, column: Column, scope: Scope): SortKey {
  const { comparison, name } = scope.catalog.operator(sortop);
  if (comparison !== "<" && comparison !== ">") throw unsupported(`ORDER BY ... USING ${name} on distributed tables`);
  return { column, descending: comparison === ">", nullsFirst: nulls_first };
}

function withoutDuplicates(
  input: Relation,
  query: QueryNode,
  keys: readonly Column[],
  order: readonly SortKey[],
  scope: Scope,
): Relation {
  if (query.distinctClause.length === 0) return input;
  if (!query.hasDistinctOn) return distinct(input, keys);
  const withinGroup = order.filter(({ column }) => !keys.includes(column));
  const { relation, number } = numbered(input, scope.translation.ids, "row_number", keys, withinGroup);
  return filter(relation, [compare("=", number, bigint(1))]);
}
