import type { PgSql } from "../../../proto/sql.ts";
import type { PgType } from "./type.ts";

/** Where a table's rows are. `segments` is per table, so that a resize can go table by table. */
export type Placement = Readonly<
  { kind: "hashed"; segments: number; attnums: readonly number[] } | { kind: "random" | "replicated"; segments: number }
>;

/** Values are canonical text. */
export type ColumnStatistics = Readonly<{
  nullFraction: number;
  distinct: number;
  width: number;
  mostCommon: readonly Readonly<{ value: string; fraction: number }>[];
  /** Equal-depth bounds of the other values, from the minimum to the maximum. */
  histogram: readonly string[];
}>;

export type TableColumn = Readonly<{
  attnum: number;
  name: string;
  type: PgType;
  notNull: boolean;
  /** The value in stripes that were written before the column was added. */
  missingValue?: string;
  statistics?: ColumnStatistics;
}>;

/** Values are canonical text, one for each key column. */
export type PartitionBound = Readonly<
  | { kind: "range"; from: readonly RangeLimit[]; to: readonly RangeLimit[] }
  | { kind: "list"; values: readonly (string | null)[] }
  | { kind: "hash"; modulus: number; remainder: number }
  | { kind: "default" }
>;
export type RangeLimit = "min" | "max" | Readonly<{ value: string }>;

export type Partitioning = Readonly<{
  /** The attnums of the described table at every level, or for an expression its SQL. */
  key: readonly (number | PgSql)[];
  /** The key is hashed by an operator class that only the host knows. */
  hasOwnClass?: true;
  children: readonly Partition[];
}>;

export type Partition = Readonly<{
  oid: number;
  name: string;
  rows: number;
  bound: PartitionBound;
  /** A leaf that is a table of one of Damson's wrappers, and has no stripes. */
  isExternal?: true;
  partitioning?: Partitioning;
}>;

/** A distributed table. Plain data, so that a minidump can hold it. */
export type Table = Readonly<{
  oid: number;
  schema: string;
  name: string;
  columns: readonly TableColumn[];
  placement: Placement;
  rows: number;
  /** Enforced unique keys, as attnums. */
  uniqueKeys: readonly (readonly number[])[];
  /** It has other unique keys too: partial ones, on expressions, or whose NULLs match. */
  hasComputedKeys?: true;
  /** The order that CLUSTER recorded, as attnums. */
  sortOrder: readonly number[];
  /** A materialized view that was made or refreshed WITH NO DATA. */
  isUnpopulated?: true;
  /** Whether it, or one of its partitions or parents, is either end of an enforced one. */
  hasForeignKeys?: true;
  /** The attnums in its own enforced foreign keys. */
  referringColumns?: readonly number[];
  /** The past moment that a scan reads it at. */
  asOf?: string;
  partitioning?: Partitioning;
}>;

/** Columns that a scan offers beside the table's own. `stripe` and `row` say where a row is, and `id` which it is. */
export const SYSTEM_ATTNUM = { segment: -101, tableOid: -6, stripe: -102, row: -103, id: -104 } as const;

export function isTemporary({ schema }: Table): boolean {
  return schema.startsWith("pg_temp_");
}

export type RelationName = Readonly<{ schema?: string; name: string }>;
