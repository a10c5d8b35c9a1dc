// The FROM clause.
import { unsupported } from "../../../proto/errors.ts";
import type { JoinType, Relation } from "../../base/plan/relation.ts";
import { reference, someScalar, TRUE, type Column, type Scalar, type SortKey } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { bigint, extend, filter, join, oneRow } from "../../base/plan/build.ts";
import { ascending, Projection, relabel, withCommonTypmod } from "./build.ts";
import { readCommonTable } from "./common-tables.ts";
import { conditionsOf, scalarOf } from "./expression.ts";
import { scanFunctions } from "./function-scans.ts";
import { systemTimeOf } from "./system-time.ts";
import { isHostView, scanRelation } from "./scans.ts";
import type { Rows, Scope } from "./scope.ts";
import { scanTableFunction } from "./table-functions.ts";
import { translateSelect } from "./select.ts";
import { RTE, type FromExpr, type FromItem, type RangeEntry } from "./tree/nodes.ts";

/** `order` is that of a sorted subquery. SQL does not promise that it lasts, but PostgreSQL's users rely on it. */
export type OrderedRelation = Readonly<{ relation: Relation; order: readonly SortKey[] }>;

const JOIN_TYPES: readonly JoinType[] = ["inner", "left", "full", "right"];

export function entryAt(index: number, scope: Scope): RangeEntry {
  const entry = scope.query?.rtable[index - 1];
  if (!entry) throw new Error(`range table entry ${index} is missing`);
  return entry;
}

export function translateFrom({ fromlist, quals }: FromExpr, scope: Scope): OrderedRelation {
  let source: OrderedRelation =
    fromlist.length > 0 ? translateItem(fromlist[0], scope) : { relation: oneRow(), order: [] };
  for (const item of fromlist.slice(1))
    source = { relation: joinWith(source.relation, "inner", item, scope), order: [] };
  return { ...source, relation: filter(source.relation, conditionsOf(quals, scope)) };
}

export function translateItem(item: FromItem, scope: Scope): OrderedRelation {
  if (item.tag === "FROMEXPR") return translateFrom(item, scope);
  if (item.tag === "RANGETBLREF") return translateEntry(item.rtindex, scope);
  const past = systemTimeOf(item, scope);
  if (past) {
    scope.pastRanges.add(past.index);
    return { relation: scanRelation(past.index, scope, past.asOf), order: [] };
  }
  const left = translateItem(item.larg, scope).relation;
  const on = (): Scalar[] => conditionsOf(item.quals, scope);
  return { relation: joinWith(left, JOIN_TYPES[item.jointype], item.rarg, scope, on), order: [] };
}

function joinWith(left: Relation, type: JoinType, item: FromItem, scope: Scope, on = (): Scalar[] => []): Relation {
  const lateral = (type === "inner" || type === "left") && isLateral(item, scope);
  if (
    lateral &&
    type === "inner" &&
    item.tag === "RANGETBLREF" &&
    entryAt(item.rtindex, scope).rtekind === RTE.function
  ) {
    const { relation, output } = scanFunctions(entryAt(item.rtindex, scope), scope, left);
    return filter(bindRange(item.rtindex, relation, byPosition(output), scope), on());
  }
  return join(type, left, translateItem(item, scope).relation, on(), { lateral });
}

function isLateral(item: FromItem, scope: Scope): boolean {
  if (item.tag === "RANGETBLREF") return entryAt(item.rtindex, scope).lateral;
  return (item.tag === "FROMEXPR" ? item.fromlist : [item.larg, item.rarg]).some((part) => isLateral(part, scope));
}

export function translateEntry(index: number, scope: Scope): OrderedRelation {
  const entry = entryAt(index, scope);
  if (entry.rtekind === RTE.relation || isHostView(entry, scope.catalog)) {
    return { relation: scanRelation(index, scope), order: [] };
  }
  const { relation, output, order } = rowsOf(entry, scope);
  return { relation: bindRange(index, relation, byPosition(output), scope), order };
}

function rowsOf(
  entry: RangeEntry,
  scope: Scope,
): Omit<Rows, "output"> & Readonly<{ output: readonly (Column | undefined)[] }> {
  switch (entry.rtekind) {
    case RTE.subquery: {
      const rows = translateSelect(entry.subquery, scope);
      return entry.security_barrier
        ? { ...rows, relation: { kind: "securityBarrier", inputs: [rows.relation] } }
        : rows;
    }
    case RTE.function:
      return scanFunctions(entry, scope);
    case RTE.tableFunction:
      return scanTableFunction(entry, scope);
    case RTE.values:
      return valuesList(entry, scope);
    case RTE.cte:
      return readCommonTable(scope.up(entry.ctelevelsup).commonTables.get(entry.ctename), scope);
    case RTE.result:
      return { relation: oneRow(), output: [], order: [] };
    default:
      throw unsupported("a transition table in a statement on distributed tables");
  }
}

function byPosition(columns: readonly (Column | undefined)[]): Map<number, Scalar> {
  return new Map(columns.flatMap((column, at) => (column ? [[at + 1, reference(column)] as const] : [])));
}

/** Makes an entry's values visible to expressions. */
export function bindRange(
  index: number,
  relation: Relation,
  values: ReadonlyMap<number, Scalar>,
  scope: Scope,
): Relation {
  if (!scope.catalog.usesWholeRows) {
    scope.ranges.set(index, { values });
    return relation;
  }
  const present = scope.column("present", TRUE.type);
  scope.ranges.set(index, { values, present: reference(present) });
  return extend(relation, [{ column: present, value: TRUE }]);
}

function valuesList(entry: RangeEntry, scope: Scope): Rows {
  const rows = entry.values_lists.map((row = []) => row.map((cell) => scalarOf(cell, scope)));
  const columns = rows[0].map((_, at) => {
    const cells = rows.map((row) => row[at]);
    const type = withCommonTypmod(
      { ...(cells.find(({ type }) => type.collation) ?? cells[0]).type, typmod: -1 },
      cells,
    );
    return scope.column(entry.eref.colnames[at] ?? `column${at + 1}`, type);
  });
  const needsInput = (row: readonly Scalar[]): boolean =>
    row.some((cell) => someScalar(cell, ({ kind }) => kind === "subquery" || kind === "column"));
  if (entry.isUnordered) return { relation: { kind: "values", columns, rows, inputs: [] }, output: columns, order: [] };
  if (!rows.some(needsInput)) return valuesInOrder(columns, rows, scope);
  const branches = rows.map((row) => {
    const projection = new Projection(oneRow(), scope.translation.ids);
    const output = row.map((cell, at) => projection.newColumn(relabel(cell, columns[at].type), columns[at].name));
    return { relation: projection.narrowed(output), output };
  });
  const inputs = branches.map(({ relation }) => relation);
  const relation: Relation = { kind: "unionAll", columns, inputColumns: branches.map(({ output }) => output), inputs };
  return { relation, output: columns, order: [] };
}

/**
 * An INSERT returns its rows in the order of its VALUES, which drivers use to match them with generated keys.
 * The order also decides which of two conflicting rows is first.
 */
function valuesInOrder(columns: readonly Column[], rows: readonly (readonly Scalar[])[], scope: Scope): Rows {
  if (!scope.query?.returningList.length && !scope.query?.onConflict) {
    return { relation: { kind: "values", columns, rows, inputs: [] }, output: columns, order: [] };
  }
  const position = scope.column("position", TYPES.int8);
  const numbered = rows.map((row, at) => [...row, bigint(at)]);
  const relation: Relation = { kind: "values", columns: [...columns, position], rows: numbered, inputs: [] };
  return { relation, output: columns, order: [ascending(position)] };
}
