// Static partition elimination: a scan keeps only the leaves whose bounds its conditions leave possible.
import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import type { Scalar } from "../../../base/plan/scalar.ts";
import type { Partition, PartitionBound, Partitioning, RangeLimit } from "../../../base/plan/table.ts";
import { noRows, type RelationOf } from "../../../base/plan/build.ts";
import { partitionHash } from "./partition-hash.ts";
import type { Context } from "./rules.ts";
import { mapInputs } from "./traverse.ts";
import {
  BOTTOM,
  complement,
  intersect,
  overlaps,
  point,
  possibleValues,
  TOP,
  unite,
  withOrder,
  type Cut,
  type Interval,
} from "./value-sets.ts";

const MAX_HASHED_KEYS = 1000;

export function eliminatePartitions(relation: Relation, context: Context): Relation {
  const [scan] = relation.inputs;
  if (relation.kind !== "filter" || scan.kind !== "scan" || !scan.table.partitioning) {
    return mapInputs(relation, (input) => eliminatePartitions(input, context));
  }
  const before = new Set(scan.partitions ?? possibleLeaves(scan.table.partitioning, scan, []));
  const partitions = possibleLeaves(scan.table.partitioning, scan, relation.conditions).filter((oid) =>
    before.has(oid),
  );
  const narrows = partitions.length < before.size && context.fire("EliminatePartitions");
  return narrows ? { ...relation, inputs: [{ ...scan, partitions }] } : relation;
}

/** An external partition is a branch of a union, which goes once it has no rows. */
export function eliminateExternalPartitions(relation: Relation, context: Context): Relation {
  const [scan] = relation.inputs;
  if (relation.kind !== "filter" || scan.kind !== "foreignScan" || !scan.foreign.partition) {
    return mapInputs(relation, (input) => eliminateExternalPartitions(input, context));
  }
  const { oid, of, rootAttnums } = scan.foreign.partition;
  const columns = scan.columns.map(({ column, attnum }) => ({ column, attnum: rootAttnums[attnum] }));
  const isPossible = possiblePartitions(of, { columns }, relation.conditions).some((leaf) => leaf.oid === oid);
  return !isPossible && context.fire("EliminatePartitions") ? noRows(outputOf(relation)) : relation;
}

type ScannedColumns = Pick<RelationOf<"scan">, "columns">;

/** Of those that have stripes. */
export function possibleLeaves(
  partitioning: Partitioning,
  scan: ScannedColumns,
  conditions: readonly Scalar[],
): number[] {
  return possiblePartitions(partitioning, scan, conditions).flatMap(({ oid, isExternal }) => (isExternal ? [] : oid));
}

function possiblePartitions(
  partitioning: Partitioning,
  scan: ScannedColumns,
  conditions: readonly Scalar[],
): Partition[] {
  return possibleChildren(partitioning, scan, conditions).flatMap((child) =>
    child.partitioning ? possiblePartitions(child.partitioning, scan, conditions) : [child],
  );
}

/** Every key column must be held to a few values. */
function possibleHashes(
  key: Partitioning["key"],
  scan: ScannedColumns,
  conditions: readonly Scalar[],
): bigint[] | undefined {
  let rows: Parameters<typeof partitionHash>[0][] = [[]];
  for (const part of key) {
    const column = scan.columns.find(({ attnum }) => attnum === part)?.column;
    const possible = column && withOrder(column.type, (order) => possibleValues(conditions, column, order));
    if (!possible?.intervals.every(([from, to]) => from.value !== undefined && from.value === to.value))
      return undefined;
    const values = [...possible.intervals.map(([from]) => from.value!), ...(possible.hasNull ? [null] : [])];
    if (rows.length * values.length > MAX_HASHED_KEYS) return undefined;
    rows = rows.flatMap((row) => values.map((value) => [...row, { type: column!.type, value }]));
  }
  const hashes = rows.map(partitionHash);
  return hashes.every((hash) => hash !== undefined) ? hashes : undefined;
}

/** For ranges, looks at the key's first column only. */
function possibleChildren(
  { key, children, hasOwnClass }: Partitioning,
  scan: ScannedColumns,
  conditions: readonly Scalar[],
): readonly Partition[] {
  const hashes = children[0]?.bound.kind === "hash" && !hasOwnClass ? possibleHashes(key, scan, conditions) : undefined;
  if (hashes) {
    return children.filter(
      ({ bound }) =>
        bound.kind !== "hash" || hashes.some((hash) => Number(hash % BigInt(bound.modulus)) === bound.remainder),
    );
  }
  const column = scan.columns.find(({ attnum }) => attnum === key[0])?.column;
  if (!column || conditions.length === 0) return children;
  const possible = withOrder(column.type, (order) => {
    const { intervals, hasNull } = possibleValues(conditions, column, order);
    const listsNull = (bound: PartitionBound): boolean => bound.kind === "list" && bound.values.includes(null);
    const reachesDefault = (): boolean => {
      if (key.length > 1 || (hasNull && !children.some(({ bound }) => listsNull(bound)))) return true;
      const taken = unite(
        children.flatMap(({ bound }) => intervalsOf(bound, true)),
        order,
      );
      return intersect(intervals, complement(taken, order), order).length > 0;
    };
    return children.filter(({ bound }) => {
      if (bound.kind === "hash") return true;
      if (bound.kind === "default") return reachesDefault();
      const own = intervalsOf(bound, key.length === 1);
      return (hasNull && listsNull(bound)) || own.some((interval) => overlaps(intervals, interval, order));
    });
  });
  return possible ?? children;
}

/** With more key columns, a range may hold rows whose first column equals that of its upper limit. */
function intervalsOf(bound: PartitionBound, isWholeKey: boolean): Interval[] {
  if (bound.kind === "list") return bound.values.flatMap((value) => (value === null ? [] : [point(value)]));
  if (bound.kind !== "range") return [];
  const cut = (limit: RangeLimit, side: Cut["side"]): Cut =>
    limit === "min" ? BOTTOM : limit === "max" ? TOP : { value: limit.value, side };
  return [[cut(bound.from[0], -1), cut(bound.to[0], isWholeKey ? -1 : 1)]];
}
