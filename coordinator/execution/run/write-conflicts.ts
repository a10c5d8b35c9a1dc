// What a plan does about other writers: which tables it locks beforehand, and what it reads when it must run again.
import type { PlanNode } from "../../base/plan/physical.ts";
import { SYSTEM_ATTNUM } from "../../base/plan/table.ts";
import type { Snapshot, TableAccess, Written } from "../../context/storage.ts";
import type { NodeOf } from "../dispatch/plan-walk.ts";
import { SURELY_LARGE_ROWS } from "../dispatch/table-writes.ts";

type TableWrite = NodeOf<"insert" | "delete">;

function isTarget({ columns }: Partial<Pick<NodeOf<"scan">, "columns">>): boolean {
  return columns?.some(({ attnum }) => attnum === SYSTEM_ATTNUM.stripe) ?? false;
}

function scansOf({ table }: TableWrite, nodes: readonly PlanNode[]): NodeOf<"scan">[] {
  return nodes
    .filter((node) => node.kind === "scan")
    .filter((scan) => scan.table.oid === table.oid && !scan.table.asOf);
}

/** Whether another writer could make the plan's result wrong: it deletes rows, or adds keys that it has looked for. */
export function reliesOnSnapshot(write: TableWrite, nodes: readonly PlanNode[]): boolean {
  const hasKeys = write.table.uniqueKeys.length > 0 || write.table.hasComputedKeys === true;
  return write.kind === "delete" || (hasKeys && scansOf(write, nodes).length > 0);
}

/** A plan locks first if running it again would cost much, or repeat what it did outside the tables. */
export function locksFirst(write: TableWrite, nodes: readonly PlanNode[]): boolean {
  const hasEffects = (node: PlanNode): boolean =>
    node.kind === "foreignScan" ||
    node.kind === "foreignInsert" ||
    (node.kind === "host" && node.volatile && (node.mode === "whole" || node.routine !== undefined));
  return write.inputs[0].estimate.rows > SURELY_LARGE_ROWS || nodes.some(hasEffects);
}

/** A delete touches only the partitions whose rows the plan identifies, and an insert depends only on those it reads. */
export function accessOf(write: TableWrite, nodes: readonly PlanNode[]): TableAccess {
  const targets = scansOf(write, nodes).filter((scan) => write.kind === "insert" || isTarget(scan));
  const isNarrowed = targets.length > 0 && targets.every((scan) => scan.partitions);
  return {
    table: write.table,
    partitions: isNarrowed ? [...new Set(targets.flatMap((scan) => scan.partitions!))] : undefined,
  };
}

/**
 * As in PostgreSQL, an UPDATE or DELETE looks again only at the newest versions of the rows that it first found, and
 * at everything else as it was. A plan that adds rows by what it does not find, or has folded a subquery into its
 * target's scan, starts afresh instead.
 */
export function recheckSnapshot(
  first: Snapshot,
  newest: Snapshot,
  written: readonly Written[],
  nodes: readonly PlanNode[],
): Snapshot {
  const startsAfresh = (node: PlanNode): boolean =>
    node.kind === "insert"
      ? !node.replaces && scansOf(node, nodes).length > 0
      : node.kind === "window" && node.calls.some(({ fn }) => fn.name !== "row_number");
  if (nodes.some(startsAfresh) || written.some((part) => "files" in part && part.kind === "deleteSets")) return newest;
  const found = ({ table }: TableAccess): string[] =>
    written.flatMap((part) =>
      part.kind === "deleted" && part.table.oid === table.oid ? part.rows.map(({ id }) => id!) : [],
    );
  const isOther = (access: TableAccess): boolean => "columns" in access && !isTarget(access as NodeOf<"scan">);
  return {
    ...newest,
    stripes: (access) => (isOther(access) ? first : newest).stripes(access),
    only: (access) => (isOther(access) ? undefined : found(access)),
  };
}
