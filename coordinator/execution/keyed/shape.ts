// Which writes need no plan: those of a few given rows, which reach stored rows only by a unique key.
import type { Relation } from "../../base/plan/relation.ts";
import { isSpelled } from "../../base/plan/row-keys.ts";
import { conjunctsOf, someScalar, type Column, type Scalar, type SortKey } from "../../base/plan/scalar.ts";
import { isTemporary, type Table } from "../../base/plan/table.ts";
import { ownScalars } from "../../planning/optimizer/normalize/traverse.ts";
import { spellAlike, valuesOf } from "../dispatch/lookups.ts";

export type Scan = Extract<Relation, { kind: "scan" }>;
type Of<Kind> = Extract<Relation, { kind: Kind }>;

export const MOST_ROWS = 200;

/** Whether all rows with one value of the key are on one known segment, and JavaScript can tell equal values. */
export function isLookupKey({ placement, columns, partitioning }: Table, key: readonly number[]): boolean {
  const isPlaced =
    placement.kind === "hashed"
      ? placement.attnums.every((attnum) => key.includes(attnum))
      : placement.kind === "replicated";
  return isPlaced && !partitioning && columns.every(({ attnum, type }) => !key.includes(attnum) || isSpelled(type));
}

/** The scan's first unique key for all of whose columns `find` has something, with what it has. */
function boundKey<T>(
  scan: Relation,
  find: (column: Column) => T | undefined,
): { key: readonly number[]; bound: T[] } | undefined {
  if (scan.kind !== "scan" || scan.sample) return undefined;
  for (const key of scan.table.uniqueKeys.filter((each) => isLookupKey(scan.table, each))) {
    const bound = key.flatMap((attnum) => {
      const found = find(scan.columns.find((each) => each.attnum === attnum)!.column);
      return found === undefined ? [] : [found];
    });
    if (bound.length === key.length) return { key, bound };
  }
  return undefined;
}

/** The keys that a filter over a scan allows. */
export function filteredKeys({
  conditions,
  inputs: [scan],
}: Of<"filter">): { key: readonly number[]; values: string[][] } | undefined {
  const found = boundKey(scan, (column) => valuesOf(column, conditions));
  if (!found || found.bound.reduce((count, { length }) => count * length, 1) > MOST_ROWS) return undefined;
  const values = found.bound.reduce<string[][]>(
    (keys, each) => keys.flatMap((key) => each.map((value) => [...key, value])),
    [[]],
  );
  return { key: found.key, values };
}

/** The left columns that a join compares with a key of the scan on its right, if it asks nothing else. */
export function joinedKey({
  type,
  on,
  lateral,
  inputs: [, scan],
}: Of<"join">): { key: readonly number[]; bound: Column[] } | undefined {
  const conditions = on.flatMap(conjunctsOf);
  const partnerIn = (column: Column, condition: Scalar): Column[] => {
    const [left, right] = condition.kind === "compare" && condition.op === "=" ? condition.args : [];
    const matches = left?.kind === "column" && right.kind === "column" && right.column.id === column.id;
    return matches && spellAlike(left.type, column.type) ? [left.column] : [];
  };
  const found = boundKey(scan, (column) => conditions.flatMap((condition) => partnerIn(column, condition)).at(0));
  const isOwn = ({ id }: Column): boolean => (scan as Scan).columns.some(({ column }) => column.id === id);
  const isLookup = (type === "left" || type === "anti") && !lateral && found?.key.length === conditions.length;
  return isLookup && !found.bound.some(isOwn) ? found : undefined;
}

/** No order, or one such as that of the rows of VALUES. */
export function isByPosition(order: readonly SortKey[]): boolean {
  return (
    order.length <= 1 &&
    order.every(({ column, descending, nullsFirst }) => column.type.kind === "int8" && !descending && !nullsFirst)
  );
}

export function isKeyed(relation: Relation): boolean {
  if (ownScalars(relation).some((scalar) => someScalar(scalar, ({ kind }) => kind === "subquery"))) return false;
  const [first] = relation.inputs;
  switch (relation.kind) {
    case "values":
      return relation.rows.length <= MOST_ROWS;
    case "filter":
      return first.kind === "scan" ? filteredKeys(relation) !== undefined : isKeyed(first);
    case "join":
      return joinedKey(relation) !== undefined && isKeyed(first);
    case "window":
      return (
        isByPosition(relation.order) &&
        relation.partition.every(({ type }) => isSpelled(type)) &&
        relation.calls.every(({ fn, args, filter, frame }) => {
          const isWhole =
            frame.unit === "range" &&
            frame.start.kind === "unboundedPreceding" &&
            frame.end.kind === "currentRow" &&
            !frame.exclude;
          return (
            fn.schema === "pg_catalog" &&
            ["row_number", "count"].includes(fn.name) &&
            args.length === 0 &&
            !filter &&
            isWhole
          );
        }) &&
        isKeyed(first)
      );
    case "insert":
    case "delete":
      return !isTemporary(relation.table) && isKeyed(first);
    case "unionAll":
    case "project":
    case "assert":
    case "with":
    case "sequence":
    case "cteScan":
      return relation.inputs.every(isKeyed);
    default:
      return false;
  }
}
