import type { Share } from "../../../../proto/task.ts";
import type { Tokens } from "./tokens.ts";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { PgSql } from "../../../../proto/sql.ts";

export type Distribution = Readonly<{ kind: "hashed"; columns: readonly string[] } | { kind: "random" | "replicated" }>;

/** One end of a classic range partition. Values are SQL expressions. */
export type RangeEnd = Readonly<{ values: readonly PgSql[]; inclusive: boolean }>;

export type PartitionItem = Readonly<{
  name?: string;
  /** The child table's whole name, which dumps give as `WITH (tablename = ...)`. */
  tableName?: string;
  bound: Readonly<
    | { kind: "default" }
    | { kind: "list"; values: readonly PgSql[] }
    | { kind: "range"; start?: RangeEnd; end?: RangeEnd; every?: PgSql }
  >;
  children?: readonly PartitionItem[];
}>;

export type PartitionLevel = Readonly<{
  strategy: "range" | "list";
  columns: readonly string[];
  template?: readonly PartitionItem[];
}>;

export type ClassicPartitions = Readonly<{ levels: readonly PartitionLevel[]; items: readonly PartitionItem[] }>;

export type PartitionSelector = Readonly<
  | { kind: "default" }
  | { kind: "name"; name: string }
  | { kind: "rank"; rank: number }
  | { kind: "value"; value: PgSql }
>;

/** An action of classic partition maintenance. */
export type PartitionAction = Readonly<
  | { kind: "add"; item: PartitionItem }
  | { kind: "template"; items: readonly PartitionItem[] }
  | { kind: "alter"; partition: PartitionSelector; action: PartitionAction }
  | { kind: "drop"; partition: PartitionSelector; ifExists: boolean; cascade: boolean }
  | { kind: "truncate"; partition: PartitionSelector; cascade: boolean }
  | { kind: "rename"; partition: PartitionSelector; name: string }
  | { kind: "exchange"; partition: PartitionSelector; table: readonly string[] }
  /** `AT` is a list bound here, whatever the strategy. */
  | { kind: "split"; partition: PartitionSelector; at: PartitionItem["bound"]; into: readonly PartitionSelector[] }
>;

/** A resource queue or a resource group. */
export type ResourcePool = Readonly<{ kind: "queue" | "group"; name: string }>;

export type GroupLimits = Omit<Share, "group"> & Readonly<{ concurrency?: number }>;

/** The clauses of a statement that PostgreSQL does not know. */
export type GreenplumClauses = Readonly<{
  distribution?: Distribution;
  rejects?: Readonly<{ limit: number; unit: "rows" | "percent"; logErrors: boolean; persistently: boolean }>;
  /** COPY's `NEWLINE` and `FILL MISSING FIELDS`, as options. */
  copyOptions?: readonly (readonly [string, string])[];
  partitions?: ClassicPartitions;
  /** Stand instead of `hostText`'s action. */
  partitionActions?: readonly PartitionAction[];
  /** A notice for each clause that is accepted and has no effect. */
  ignored?: readonly string[];
  /** Stands instead of `hostText`. A limit that is given as undefined is removed. */
  poolChange?: Readonly<{ verb: "create" | "alter" | "drop"; pool: ResourcePool; limits: GroupLimits }>;
  /** CLONE or UNDROP, instead of `hostText`. `moment` is an expression. */
  fromHistory?: Readonly<{
    verb: "clone" | "undrop";
    object: "table" | "schema";
    source: readonly string[];
    target?: readonly string[];
    moment?: PgSql;
  }>;
  /** The pools that CREATE ROLE or ALTER ROLE puts the role in. */
  rolePools?: readonly ResourcePool[];
  /** `ALTER TABLE ... SET DISTRIBUTED`, `SET WITH (reorganize = ...)` or `EXPAND TABLE`, instead of `hostText`'s action. */
  redistribute?: Readonly<{ reorganize?: boolean }>;
}>;

/** Reads one family of Greenplum's clauses from the start of a statement, and edits them out. */
export type ClauseReader = (tokens: Tokens) => GreenplumClauses | undefined;

export type RejectLimit = NonNullable<GreenplumClauses["rejects"]>;

export function checkRejectLimit({ limit, unit }: RejectLimit): void {
  const invalid = (message: string): SqlError => new SqlError(SQLSTATE.syntaxError, message);
  if (unit === "rows" && !(limit >= 2)) throw invalid("segment reject limit in ROWS must be 2 or larger");
  if (unit === "percent" && !(limit >= 1 && limit <= 100)) {
    throw invalid("segment reject limit in PERCENT must be between 1 and 100");
  }
}
