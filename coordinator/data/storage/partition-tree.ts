import { pg, type PgSql } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import type { Partition, PartitionBound, Partitioning, RangeLimit } from "../../base/plan/table.ts";
import type { TableAccess } from "../../context/storage.ts";

/** A NULL attnum stands for the next of the expressions. */
export type StoredKey = Readonly<{
  attnums: readonly (number | null)[];
  expressions: PgSql | null;
  hasOwnClass: boolean;
}>;

export type StoredPartition = Readonly<{
  oid: number;
  name: string;
  parent: number;
  bound: string;
  key: StoredKey | null;
  external?: boolean;
}>;

type Member = Pick<Partition, "oid" | "partitioning" | "isExternal">;

const BOUND_VALUE = /'(?:[^']|'')*'|[^\s,()]+/g;

/** Reads a bound as `pg_get_expr` prints it. */
export function parseBound(text: string): PartitionBound {
  const [first, , form, ...words] = text.match(BOUND_VALUE)!;
  if (first === "DEFAULT") return { kind: "default" };
  if (form === "WITH") return { kind: "hash", modulus: Number(words[1]), remainder: Number(words[3]) };
  if (form === "IN") return { kind: "list", values: words.map((word) => (word === "NULL" ? null : valueOf(word))) };
  const to = words.indexOf("TO");
  return { kind: "range", from: words.slice(0, to).map(limitOf), to: words.slice(to + 1).map(limitOf) };
}

function limitOf(word: string): RangeLimit {
  if (word === "MINVALUE") return "min";
  return word === "MAXVALUE" ? "max" : { value: valueOf(word) };
}

function valueOf(word: string): string {
  if (word.startsWith("'")) return word.slice(1, -1).replaceAll("''", "'");
  return word === "true" || word === "false" ? word[0] : word;
}

function parseKey({ attnums, expressions }: StoredKey): Partitioning["key"] {
  const tokens = expressions === null ? undefined : new Tokens(pg`(${expressions})`);
  const parts = tokens?.list(() => tokens.expression()) ?? [];
  return attnums.map((attnum) => attnum ?? parts.shift()!);
}

/** `rows` has the live rows of each leaf that has any. */
export function buildPartitioning(
  root: number,
  rootKey: StoredKey,
  partitions: readonly StoredPartition[],
  rows: Readonly<Record<number, number>>,
): Partitioning {
  const byParent = new Map<number, StoredPartition[]>();
  for (const partition of partitions) {
    if (!byParent.has(partition.parent)) byParent.set(partition.parent, []);
    byParent.get(partition.parent)!.push(partition);
  }
  const level = (parent: number, key: StoredKey): Partitioning => ({
    key: parseKey(key),
    hasOwnClass: key.hasOwnClass || undefined,
    children: (byParent.get(parent) ?? []).map(({ oid, name, bound, key: ownKey, external }): Partition => {
      if (external) return { oid, name, bound: parseBound(bound), rows: 0, isExternal: true };
      if (!ownKey) return { oid, name, bound: parseBound(bound), rows: rows[oid] ?? 0 };
      const partitioning = level(oid, ownKey);
      const total = partitioning.children.reduce((sum, child) => sum + child.rows, 0);
      return { oid, name, bound: parseBound(bound), rows: total, partitioning };
    }),
  });
  return level(root, rootKey);
}

/** With new counts for some of its leaves. */
export function withRows<Part extends Member & Pick<Partition, "rows">>(
  part: Part,
  rows: ReadonlyMap<number, number>,
): Part {
  if (!part.partitioning) return rows.has(part.oid) ? { ...part, rows: rows.get(part.oid)! } : part;
  const children = part.partitioning.children.map((child) => withRows(child, rows));
  const total = children.reduce((sum, child) => sum + child.rows, 0);
  return { ...part, rows: total, partitioning: { ...part.partitioning, children } };
}

/** The relations that hold a table's stripes: its leaf partitions, or itself. */
export function leavesOf({ oid, partitioning, isExternal }: Member): number[] {
  return partitioning ? partitioning.children.flatMap(leavesOf) : isExternal ? [] : [oid];
}

export function externalLeavesOf({ oid, partitioning, isExternal }: Member): number[] {
  return partitioning ? partitioning.children.flatMap(externalLeavesOf) : isExternal ? [oid] : [];
}

export function accessedLeaves({ table, partitions }: TableAccess): readonly number[] {
  return partitions ?? leavesOf(table);
}
