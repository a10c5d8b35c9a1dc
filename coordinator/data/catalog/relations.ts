import { pg, type PgSql } from "../../../proto/sql.ts";
import { catalogLookup } from "./lookup.ts";
import type { RowField } from "./types.ts";

export type RelationColumn = RowField &
  Readonly<{
    notNull: boolean;
    generated: boolean;
    /** The node tree of its default or generation expression. */
    expression?: string;
    identitySequence?: number;
  }>;

/** An attnum of 0 stands for the next of the `expressions`. They and the `predicate` are node trees. */
export type UniqueKey = Readonly<{
  name: string;
  index: number;
  constraint?: number;
  attnums: readonly number[];
  expressions?: string;
  predicate?: string;
  nullsMatch: boolean;
}>;

/** As `pg_damson.is_computed`. */
export function isComputed({ expressions, predicate, nullsMatch }: UniqueKey): boolean {
  return expressions !== undefined || predicate !== undefined || nullsMatch;
}

/** A table, view or foreign table as the host knows it. */
export type RelationEntry = Readonly<{
  schema: string;
  name: string;
  kind: string;
  temporary: boolean;
  rows: number;
  columns: readonly RelationColumn[];
  /** Enforced CHECK constraints, as node trees. */
  checks: readonly Readonly<{ name: string; tree: string }>[];
  uniqueKeys: readonly UniqueKey[];
  /** By a foreign key. */
  refersToItself: boolean;
  /** False if a partition below it computes a virtual column in its own way, so that its value depends on who asks. */
  generatesAlike: boolean;
  /** For a partition, the SQL condition that its rows meet. */
  partitionCondition?: PgSql;
  /** Whether a partition below it has a CHECK, a NOT NULL or a generation expression of its own. */
  partitions: readonly Readonly<{ oid: number; hasOwnRules: boolean }>[];
}>;

export const lookUpRelations = catalogLookup<RelationEntry>(
  pg`SELECT oid, pg_damson.describe_relation(oid) FROM unnest($1::oid[]) oid`,
);
