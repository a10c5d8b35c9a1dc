// Plans are immutable data: relations and scalars before the optimizer, physical operators after it.
import type { PgSql } from "../../../proto/sql.ts";
import type { PhysicalOperator } from "./physical.ts";
import type { Portability, Reliance, Verdicts } from "./portability.ts";
import type { AggregateCall, Column, Computed, Scalar, SortKey, WindowCall } from "./scalar.ts";
import type { ColumnStatistics, Partitioning, Table } from "./table.ts";

/** Semi and anti joins return left columns only. A mark join adds `mark`: whether a right row matched, never NULL. */
export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti" | "mark";

/** Rows from outside the cluster, COPY's too. Only `coordinator/foreign/` understands `source`. */
export type ForeignRows = Readonly<{
  /** The operator's line in EXPLAIN, such as `Foreign Scan on sales`. */
  label: string;
  runsOn: "coordinator" | "oneSegment" | "allSegments";
  source: unknown;
  hasHistory?: boolean;
  /** The time of FOR SYSTEM_TIME AS OF, as canonical text. */
  asOf?: string;
  /** Reading it again gives the same rows, and has no effect. */
  isRepeatable?: boolean;
  /** What ANALYZE found, by attnum. */
  statistics?: Readonly<Record<number, ColumnStatistics>>;
  /** For a table that is read as a leaf of another, whose attnums may differ. */
  partition?: Readonly<{ oid: number; of: Partitioning; rootAttnums: Readonly<Record<number, number>> }>;
}>;

/** A `source` has no input, and `whole` returns only its own columns. The others add theirs to input rows. */
export type HostMode =
  | "source"
  | "whole"
  /** Once for each row. */
  | "perRow"
  /** Any number of times for each row. */
  | "lateral"
  /** At most once for each row, having seen all rows on the node. */
  | "across"
  /** Once for each row, having seen the distinct arguments of all nodes. */
  | "ranks";

export function keepsInputColumns(mode: HostMode): boolean {
  return mode !== "source" && mode !== "whole";
}

/** Operators that mean the same before and after optimization. */
export type CommonOperator = Readonly<
  | {
      kind: "scan";
      table: Table;
      alias: string;
      columns: readonly Readonly<{ column: Column; attnum: number }>[];
      /** The leaf partitions that may hold matching rows; absent means all. */
      partitions?: readonly number[];
      sample?: Readonly<{ percent: number; seed?: number }>;
    }
  | {
      kind: "foreignScan";
      foreign: ForeignRows;
      columns: readonly Readonly<{ column: Column; attnum: number }>[];
      rows: number;
    }
  /** No rows is an empty relation, and one row of no columns a query without FROM. */
  | { kind: "values"; columns: readonly Column[]; rows: readonly (readonly Scalar[])[] }
  | { kind: "filter"; conditions: readonly Scalar[] }
  /** Returns the input columns in `keep`, then the computed ones, which read only the input. */
  | { kind: "project"; keep: readonly Column[]; computed: readonly Computed[] }
  /** Repeats each input row beside the results of set-returning calls, which advance in step. */
  | { kind: "expand"; calls: readonly Computed[]; ordinality?: Column }
  /** Returns the keys, the calls and the grouping columns. With no keys and no sets, always one row. */
  | {
      kind: "aggregate";
      phase: "single" | "partial" | "final";
      keys: readonly Column[];
      calls: readonly AggregateCall[];
      /** Grouping sets. A key that a set omits is NULL in that set's rows, under the same id. */
      sets?: readonly (readonly Column[])[];
      /** Columns that hold `GROUPING(of)`. */
      groupings?: readonly Readonly<{ column: Column; of: readonly Column[] }>[];
    }
  | { kind: "window"; partition: readonly Column[]; order: readonly SortKey[]; calls: readonly WindowCall[] }
  /** `inputColumns[i][j]` of input `i` becomes `columns[j]`. Other set operations are built from joins and groups. */
  | { kind: "unionAll"; columns: readonly Column[]; inputColumns: readonly (readonly Column[])[] }
  | { kind: "limit"; phase: "single" | "partial" | "final"; order: readonly SortKey[]; count?: number; offset: number }
  /** Inputs: the definition, which returns `columns`, then the body. */
  | { kind: "with"; cte: number; name: string; columns: readonly Column[]; materialized: "always" | "never" | "byCost" }
  /** Reads a `with`, or inside a `recursiveUnion` its last step. `source` is a column of that operator's `columns`. */
  | { kind: "cteScan"; cte: number; name: string; columns: readonly Readonly<{ column: Column; source: Column }>[] }
  /** Inputs: the first rows, then the step. */
  | {
      kind: "recursiveUnion";
      cte: number;
      all: boolean;
      /** A limit above takes no more than these. */
      rowsWanted?: number;
      /** It runs on all segments, a step at a time. */
      isSpread?: boolean;
      columns: readonly Column[];
      inputColumns: readonly (readonly Column[])[];
    }
  /** Passes its input on, and fails with `error` (a `raise`) on a row where `violated` is true. Nothing moves below it. */
  | { kind: "assert"; checks: readonly Readonly<{ violated: Scalar; error: Scalar }>[] }
  /** Passes its input on. Only leakproof conditions may move below it. */
  | { kind: "securityBarrier" }
  /** SQL that a PostgreSQL runs: the segment's evaluator, or on the coordinator the host. */
  | {
      kind: "host";
      mode: HostMode;
      /** Reads the arguments of its inputs by position, from `given0` and `given1`. */
      sql: PgSql;
      arguments: readonly Column[];
      columns: readonly Column[];
      volatile: boolean;
      /** Why DuckDB cannot do it, for EXPLAIN. */
      reason: string;
      rows?: number;
      /**
       * A call that uses distributed tables. Its `sql` gives the columns for one row of arguments, as canonical text.
       * `isAlone` if the statement has no other.
       */
      routine?: Readonly<{ name: string; sql: PgSql; isAlone: boolean }>;
      /** What `sql` uses. Without it, only the coordinator may run the step. */
      reliance?: Reliance;
      /** The optimizer's finding on `reliance`. */
      portability?: Portability;
      /** Rows that are equal in these must be on one node. Absent if any division of the rows will do. */
      together?: readonly Column[];
      /** Of two inputs, those that may be whole on every segment while the other is divided. */
      broadcastable?: readonly number[];
    }
  /**
   * Writes return no rows, and those that are `counted` add up to the command tag's count. `values` follows
   * `table.columns`. `partition` (bigint) holds the oid of each row's leaf partition, `replaces` the id of the row that
   * an update deletes for it, and `keys` follows `oldColumns(table)`.
   */
  | {
      kind: "insert";
      table: Table;
      values: readonly Column[];
      partition?: Column;
      replaces?: Column;
      onConflict?: true;
      assigned?: readonly number[];
      counted: boolean;
    }
  | {
      kind: "delete";
      table: Table;
      segment: Column;
      stripe: Column;
      row: Column;
      rowId: Column;
      keys: readonly Column[];
      counted: boolean;
    }
  | { kind: "foreignInsert"; foreign: ForeignRows; values: readonly Column[]; hashedBy: readonly Column[] }
  /** Runs every input to its end and returns the last one's rows. All see the statement's snapshot. */
  | { kind: "sequence" }
>;

export type LogicalOperator =
  | CommonOperator
  /** The right input of a `lateral` join names columns of the left. None is left after normalization. */
  | Readonly<{ kind: "join"; type: JoinType; on: readonly Scalar[]; mark?: Column; lateral?: boolean }>;

export type Relation = LogicalOperator & Readonly<{ inputs: readonly Relation[] }>;

/** What the optimizer is asked for. Parameters are constants by now. */
export type Query = Readonly<{
  root: Relation;
  /** A column may appear twice, and `order` may name columns that are not returned. */
  output: readonly Column[];
  order: readonly SortKey[];
  /** The first column or CTE id that the query does not use. */
  nextId: number;
  /** Where its functions and types may be used. Those that are not listed stay on the coordinator. */
  verdicts?: Verdicts;
}>;

/** The columns that an operator returns, given those of its inputs. */
export function outputColumns(operator: LogicalOperator, inputs: readonly (readonly Column[])[]): readonly Column[] {
  const columnsOf = (items: readonly { column: Column }[] = []): Column[] => items.map((item) => item.column);
  switch (operator.kind) {
    case "scan":
    case "foreignScan":
    case "cteScan":
      return columnsOf(operator.columns);
    case "values":
    case "unionAll":
    case "recursiveUnion":
      return operator.columns;
    case "filter":
    case "limit":
    case "assert":
    case "securityBarrier":
      return inputs[0];
    case "project":
      return [...operator.keep, ...columnsOf(operator.computed)];
    case "expand":
      return [...inputs[0], ...columnsOf(operator.calls), ...(operator.ordinality ? [operator.ordinality] : [])];
    case "aggregate":
      return [...operator.keys, ...columnsOf(operator.calls), ...columnsOf(operator.groupings)];
    case "window":
      return [...inputs[0], ...columnsOf(operator.calls)];
    case "with":
    case "sequence":
      return inputs[inputs.length - 1];
    case "host":
      return keepsInputColumns(operator.mode) ? [...inputs[0], ...operator.columns] : operator.columns;
    case "insert":
    case "delete":
    case "foreignInsert":
      return [];
    case "join":
      if (operator.mark) return [...inputs[0], operator.mark];
      return operator.type === "semi" || operator.type === "anti" ? inputs[0] : [...inputs[0], ...inputs[1]];
  }
}

/** Stripes that a failed attempt wrote are never recorded, but effects on the host or outside cannot be undone. */
export function mayRunTwice(operator: LogicalOperator | PhysicalOperator): boolean {
  if (operator.kind === "host")
    return !operator.volatile || (operator.portability !== undefined && !operator.portability.bound);
  return operator.kind === "foreignScan" ? operator.foreign.isRepeatable === true : operator.kind !== "foreignInsert";
}

const knownOutputs = new WeakMap<Relation, readonly Column[]>();

export function outputOf(relation: Relation): readonly Column[] {
  const output = knownOutputs.get(relation) ?? outputColumns(relation, relation.inputs.map(outputOf));
  knownOutputs.set(relation, output);
  return output;
}
