import type { CommonOperator, JoinType, Query } from "./relation.ts";
import type { Column, Scalar, SortKey } from "./scalar.ts";

/** Where an operator's rows are. */
export type Distribution = Readonly<
  /** `singleton` is the coordinator. `anywhere` needs no data, and runs in full wherever its parent does. */
  | { kind: "singleton" | "replicated" | "random" | "anywhere" }
  | { kind: "hashed"; keys: readonly Column[]; segments: number }
>;

export type MotionTarget = Readonly<
  /** `gather` goes to the coordinator, `oneSegment` to segment 0, and `spread` to any segment, evenly. */
  | { kind: "gather" | "broadcast" | "oneSegment" | "spread" }
  /** Rows whose keys have a hash that a run has found `hot` go to any segment. */
  | { kind: "hash"; keys: readonly Column[]; segments: number; hot?: readonly bigint[] }
  /** To the segment whose number is in the column. */
  | { kind: "explicit"; segment: Column }
>;

/** Which nodes run the slice below a motion. */
export type Senders = Readonly<
  | { kind: "coordinator" | "oneSegment" | "allSegments" }
  /** Direct dispatch: the segments that own these rows of constant distribution keys. */
  | { kind: "owners"; keys: readonly (readonly Scalar[])[]; segments: number }
>;

export type JoinKey = Readonly<{ left: Column; right: Column; nullsMatch: boolean }>;

export type PhysicalOperator =
  | CommonOperator
  | Readonly<
      /** A hash join, or with no keys a nested loop. It builds on the right input, or on the left if `buildLeft`. */
      | {
          kind: "join";
          type: JoinType;
          keys: readonly JoinKey[];
          residual: readonly Scalar[];
          mark?: Column;
          /** For semi and anti joins only; other joins swap their inputs. */
          buildLeft?: boolean;
        }
      /** Ends a slice. Only a gather has a `merge` order. */
      | { kind: "motion"; target: MotionTarget; senders: Senders; merge?: readonly SortKey[] }
      | { kind: "sort"; order: readonly SortKey[] }
      /** Keeps one copy of rows that every segment has: on the owner of `keys`, or with no keys on segment 0. */
      | { kind: "keepOwn"; keys: readonly Column[]; segments: number }
      /** Passes on a join's build side, and publishes its keys. Its input is a motion, or is spooled. */
      | { kind: "filterProducer"; channel: number; keys: readonly Column[] }
      /** May drop rows whose keys the channel's producer, in an earlier slice, did not see. */
      | { kind: "filterConsumer"; channel: number; keys: readonly Column[] }
    >;

export type PlanNode = PhysicalOperator &
  Readonly<{
    /** Unique within the plan. */
    id: number;
    inputs: readonly PlanNode[];
    /** The columns that the parent reads; a motion carries only these. */
    output: readonly Column[];
    distribution: Distribution;
    /** `rows` counts each row once, wherever it is. `cost` includes the inputs. */
    estimate: Readonly<{ rows: number; width: number; cost: number }>;
  }>;

export type Plan = Readonly<{
  /**
   * Returned rows end on the coordinator. A write is not gathered: an `insert` or `delete` runs where its input is,
   * which for a replicated table is a motion to `oneSegment`. Each input of a `sequence`, and the definition of a
   * `with`, runs where its own distribution says.
   */
  root: PlanNode;
  output: readonly Column[];
  order: readonly SortKey[];
  /** The number of segments that take part. */
  segments: number;
  /** What was planned, to be planned again if a rare value defeats this plan. */
  query?: Query;
}>;

/** What EXPLAIN ANALYZE shows for a node, summed over the processes that ran it. */
export type NodeMeasurement = Readonly<{
  rows: number;
  milliseconds: number;
  /** Further lines, such as `Bytes Sent`. */
  details?: Readonly<Record<string, string | number>>;
}>;
