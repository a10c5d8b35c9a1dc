import type { Tokens } from "./tokens.ts";

export type Distribution = Readonly<{ kind: "hashed"; columns: readonly string[] } | { kind: "random" | "replicated" }>;

/** One end of a classic range partition. Values are SQL expressions. */
export type RangeEnd = Readonly<{ values: readonly string[]; inclusive: boolean }>;

export type PartitionItem = Readonly<{
  name?: string;
  /** The child table's whole name, which dumps give as `WITH (tablename = ...)`. */
  tableName?: string;
  bound: Readonly<
    | { kind: "default" }
    | { kind: "list"; values: readonly string[] }
    | { kind: "range"; start?: RangeEnd; end?: RangeEnd; every?: string }
  >;
  children?: readonly PartitionItem[];
}>;

export type PartitionLevel = Readonly<{
  strategy: "range" | "list";
  columns: readonly string[];
  template?: readonly PartitionItem[];
}>;

export type ClassicPartitions = Readonly<{ levels: readonly PartitionLevel[]; items: readonly PartitionItem[] }>;

/** The clauses of a statement that PostgreSQL does not know. */
export type GreenplumClauses = Readonly<{
  distribution?: Distribution;
  rejects?: Readonly<{ limit: number; unit: "rows" | "percent"; logErrors: boolean; persistently: boolean }>;
  /** COPY's `NEWLINE` and `FILL MISSING FIELDS`, as options. */
  copyOptions?: readonly (readonly [string, string])[];
  partitions?: ClassicPartitions;
  /** `ALTER TABLE ... SET DISTRIBUTED`, `SET WITH (reorganize = ...)` or `EXPAND TABLE`, instead of `hostText`'s action. */
  redistribute?: Readonly<{ reorganize?: boolean }>;
}>;

/** Reads one family of Greenplum's clauses from the start of a statement, and edits them out. */
export type ClauseReader = (tokens: Tokens) => GreenplumClauses | undefined;
