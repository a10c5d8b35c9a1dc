// FOR UPDATE and its kin. Each level that locks is first run alone, to find and lock its rows, and is then limited to those.
import { unsupported } from "../../../proto/errors.ts";
import { outputOf, type Relation } from "../../base/plan/relation.ts";
import {
  conjunctsOf,
  constant,
  FALSE,
  isNull,
  isVolatile,
  or,
  reference,
  type Column,
  type Scalar,
} from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Row } from "../../base/wire/rows.ts";
import { freeColumns, mapInputs, someRelation } from "../optimizer/normalize/traverse.ts";
import { filter } from "../../base/plan/build.ts";
import { Projection } from "./build.ts";
import type { Enclosure } from "./common-tables.ts";
import { scalarOf } from "./expression.ts";
import type { OrderedRelation } from "./from.ts";
import type { Rows, Scope } from "./scope.ts";
import { positionOf, sortKey } from "./select.ts";
import type { QueryNode, RowMark } from "./tree/nodes.ts";

export const WAIT_POLICY = { wait: 0, skip: 1, fail: 2 } as const;
const WITH_TIES = 1;

export type MarkedScan = Readonly<{ mark: RowMark; table: Table; leaf: Column; id: Column }>;

/** `rows` gives the leaf and the id of each scan's row. It is absent if the level cannot be run alone. */
export type LockingLevel = Readonly<{
  query: QueryNode;
  scans: readonly MarkedScan[];
  rows?: Rows;
  wanted: number;
  isVolatile: boolean;
}>;

export type RowLocking = {
  /** For each level that is done, each scan's locked ids (NULL for an outer join's missing row), or nothing if its tables are locked whole. */
  readonly locked: ReadonlyMap<QueryNode, readonly Row[] | undefined>;
  /** Scans that wait for the level that will lock them. */
  readonly scans: MarkedScan[];
  /** The first level that is not done. */
  next?: LockingLevel;
};

export function noteMarkedScan(mark: RowMark, table: Table, values: ReadonlyMap<number, Scalar>, scope: Scope): void {
  const [leaf, id] = [SYSTEM_ATTNUM.tableOid, SYSTEM_ATTNUM.id].map(
    (attnum) => (values.get(attnum) as { column: Column }).column,
  );
  scope.translation.locking?.scans.push({ mark, table, leaf, id });
}

/** `translate` gives the rows of the level's FROM and WHERE. */
export function withRowLocks(
  query: QueryNode,
  scope: Scope,
  enclose: Enclosure,
  translate: () => OrderedRelation,
): OrderedRelation {
  const { locking } = scope.translation;
  const before = locking?.scans.length;
  const source = translate();
  // A view's or subquery's rows are locked only if the level above keeps them.
  const locksHere = query.rowMarks.some(({ pushedDown }) => !pushedDown) || query.limitCount || query.limitOffset;
  const scans = locking && query.rowMarks.length > 0 && locksHere ? locking.scans.splice(before!) : [];
  if (!locking || scans.length === 0) return source;

  const identities = scans.flatMap(({ leaf, id }) => [leaf, id]);
  const relation = identities.reduce(exposing, source.relation);
  if (!locking.locked.has(query)) {
    locking.next ??= {
      query,
      scans,
      isVolatile: withoutVolatile(relation) !== relation,
      ...candidates({ ...source, relation }, identities, scans, scope, enclose),
    };
  }
  const locked = locking.locked.get(query);
  if (!locked) return source;
  const isLocked = ({ id }: MarkedScan, at: number): Scalar => {
    const ids = locked[at].flatMap((each) => (each === null ? [] : [constant(each, TYPES.int8)]));
    const isAmong: Scalar = ids.length === 0 ? FALSE : { kind: "in", type: TYPES.bool, args: [reference(id), ...ids] };
    return locked[at].includes(null) ? or([isAmong, isNull(reference(id))]) : isAmong;
  };
  return { ...source, relation: filter(withoutVolatile(relation), scans.map(isLocked)) };
}

/** A volatile condition on one table has chosen the locked rows, and must not choose among them again. */
function withoutVolatile(relation: Relation): Relation {
  if (relation.kind !== "filter" || someRelation(relation.inputs[0], ({ kind }) => kind === "join")) return relation;
  const conditions = relation.conditions.flatMap(conjunctsOf);
  return conditions.some(isVolatile)
    ? filter(
        relation.inputs[0],
        conditions.filter((each) => !isVolatile(each)),
      )
    : relation;
}

/** Lets a column through the projections of subqueries. */
function exposing(relation: Relation, column: Column): Relation {
  const has = (part: Relation): boolean => outputOf(part).some(({ id }) => id === column.id);
  if (has(relation) || !someRelation(relation, has)) return relation;
  const opened = mapInputs(relation, (input) => exposing(input, column));
  return opened.kind === "project" && has(opened.inputs[0]) ? { ...opened, keep: [...opened.keep, column] } : opened;
}

function candidates(
  source: OrderedRelation,
  identities: readonly Column[],
  scans: readonly MarkedScan[],
  scope: Scope,
  enclose: Enclosure,
): Pick<LockingLevel, "rows" | "wanted"> {
  const { sortClause, targetList, limitOffset, limitCount, limitOption } = scope.query!;
  const projection = new Projection(source.relation, scope.translation.ids);
  const order = sortClause.map((clause) =>
    sortKey(clause, projection.columnFor(scalarOf(targetList[positionOf(clause, targetList)].expr, scope)), scope),
  );
  const relation = enclose(projection.extended());
  const [offset, count] = [limitOffset, limitCount].map((node) => node && scalarOf(node, scope));
  const bound = (limit: Scalar | undefined, none: number): number =>
    limit && limit.kind !== "constant" ? Infinity : Number(limit?.value ?? none);
  const wanted = limitOption === WITH_TIES ? Infinity : Math.max(0, bound(offset, 0) + bound(count, Infinity));

  const waits = scans.every(({ mark }) => mark.waitPolicy === WAIT_POLICY.wait);
  const defines = (cte: number): boolean =>
    someRelation(relation, (part) => part.kind !== "cteScan" && "cte" in part && part.cte === cte);
  const standsAlone =
    freeColumns(relation).size === 0 &&
    identities.every((column) => outputOf(relation).some(({ id }) => id === column.id)) &&
    !someRelation(
      relation,
      (part) =>
        ["foreignScan", "insert", "delete"].includes(part.kind) || (part.kind === "cteScan" && !defines(part.cte)),
    );
  if (!standsAlone && !waits) {
    throw unsupported(
      "NOWAIT or SKIP LOCKED in a query that reads a foreign table, or names an outer query's column or WITH query,",
    );
  }
  return {
    wanted,
    rows: standsAlone ? { relation, output: identities, order: order.length > 0 ? order : source.order } : undefined,
  };
}
