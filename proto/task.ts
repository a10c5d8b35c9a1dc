// Tasks and their results, as the program holds them. task.proto has their messages.
import type { ConsumerReport, FilterChannel, ProducerReport } from "./anser.ts";
import type { Evaluation, EvaluationReport } from "./evaluation.ts";

/** A logical segment, or `COORDINATOR`. */
export type NodeId = number;
export const COORDINATOR: NodeId = -1;

/** A column of a relation in DuckDB. `type` is DuckDB's spelling. A stripe gets a side column for text that `holds` a type. */
export type EngineColumn = Readonly<{ name: string; type: string; holds?: string }>;

/** One SQL statement for one node. It starts once its inputs are complete. */
export type Task = Readonly<{
  slice: number;
  /** The relations that `sql` reads, by name. The engine binds each as an inlined CTE around `sql`. */
  inputs: Readonly<Record<string, Source>>;
  sql: string;
  /** What `sql` returns, apart from a sink's routing columns. */
  columns: readonly EngineColumn[];
  sink: Sink;
  timeZone: string;
  profile: boolean;
  share?: Share;
  /** Its query is expected to be short, and so may pass those that wait for the share's threads. */
  isShort?: boolean;
  /** The spools whose names start with this will not be read again. */
  discard?: string;
}>;

/** What a resource group may use of each node. */
export type Share = Readonly<{ group: string; cpuPercent?: number; memoryPercent?: number; memoryBytes?: number }>;

export type Source = Readonly<
  | { kind: "stripes"; columns: readonly EngineColumn[]; stripes: readonly StripeRead[] }
  /** Every frame that this node holds under the name: none at all is an empty relation. `numberedAs` adds a unique BIGINT. */
  | { kind: "spool"; spool: string; columns: readonly EngineColumn[]; numberedAs?: string }
  /** The results as text, in columns `r0`, `r1` and so on. Each of `selects` gives an input, as `TaskContext.evaluate` says. */
  | { kind: "evaluated"; evaluation: Evaluation; selects: readonly string[] }
  /** One column: the row ids in the sets. */
  | { kind: "deletedRows"; deleteSets: StripeRead["deleteSets"] }
  | { kind: "query"; sql: string }
  /**
   * The rows of `sql`, less some whose `hash` (an expression over them) the channel's filter lacks. `label` is a plain
   * name, unique in the task. `storedRows` is given when `sql` only reads stripes, and so can be sampled.
   */
  | { kind: "filtered"; sql: string; hash: string; channel: FilterChannel; label: string; storedRows?: number }
  /** Rows from outside the cluster, COPY's too. `engine/foreign/` alone understands `scan`. */
  | { kind: "foreign"; columns: readonly EngineColumn[]; scan: unknown }
>;

export type StripeRead = Readonly<{
  file: string;
  checksum: string;
  /** For each of the source's columns, an expression over the stripe's columns (`a1`, `a2`, ... and `rowid`). */
  values: readonly string[];
  rows: number;
  deleteSets: readonly (StoredFile & Readonly<{ rows: number }>)[];
  /** Only the rows from the position `from`, and before `to`. */
  part?: Readonly<{ from: number; to: number }>;
  /** Only about so many of the rows, in blocks. The others are not read. */
  sample?: Readonly<{ percent: number; seed: number }>;
  /** The stripe is about to be replaced, and then only history keeps its file. */
  isLastRead?: boolean;
}>;

/** The column of a task's rows that names the node each row goes to. */
export const TARGET_COLUMN = "target";
/** The column (bigint) that divides a task's rows among the files of a `stripes` or `deleteSets` sink. */
export const GROUP_COLUMN = "file_group";

export type Sink = Readonly<
  /**
   * Frames, added to the spool on each target; the task ends once all have arrived. A routed row goes to the node in
   * its `TARGET_COLUMN`, any other to every target.
   */
  | {
      kind: "spool";
      spool: string;
      targets: readonly NodeId[];
      routed: boolean;
      /** Also keeps the rows here, in a spool of this name, and sends nothing if there are more than `above`. */
      hold?: Readonly<{ spool: string; above: number }>;
      isCompressed?: boolean;
    }
  /** CSV in the statement's order, in a file of this node's scratch space. Every value is quoted, and NULL is `N`. */
  | {
      kind: "bytes";
      file: string;
      /** The rows are few and all text. They come with the reply unless they are large, and cannot be read before it. */
      isFew?: boolean;
    }
  /** This node's part of a runtime filter, from the hashes in `HASH_COLUMN`. */
  | { kind: "filter"; channel: FilterChannel }
  /** A few rows, returned in the result with each value cast to text. */
  | { kind: "rows" }
  /** Durable stripes, also copied to `copyTo`: none for no rows, and one for each `GROUP_COLUMN` when `grouped`. */
  | {
      kind: "stripes";
      filePrefix: string;
      grouped: boolean;
      orderBy?: string;
      copyTo: readonly NodeId[];
      /** Chooses the block size. Without it, the size of the inputs does. */
      expectedRows?: number;
    }
  /** Durable sets of the row ids in the one column: a file for each `GROUP_COLUMN`, which holds a stripe's id. */
  | { kind: "deleteSets"; filePrefix: string; copyTo: readonly NodeId[] }
  /** Rows that leave the cluster. `engine/foreign/` alone understands `write`. */
  | { kind: "foreign"; write: unknown }
>;

/** The volume under a segment's data directory, and how much of it the stored files take. */
export type DiskUse = Readonly<{ size: number; free: number; stored: number }>;

export type StoredFile = Readonly<{ file: string; bytes: number; checksum: string }>;

export type WrittenFile = StoredFile &
  Readonly<{
    rows: number;
    group?: number;
    /** A stripe's minimum and maximum as DuckDB prints them, by column name, for types that compare cheaply. */
    ranges?: Readonly<Record<string, readonly [string, string]>>;
  }>;

/** The rows that passed a LIMIT of this count, and the time of all operators up to it. */
export type CountedLimit = Readonly<{ limit: number; rows: number; milliseconds: number }>;

export type Report = Readonly<
  | ({ kind: "producer" } & ProducerReport)
  | ({ kind: "consumer" } & ConsumerReport)
  | ({ kind: "evaluation" } & EvaluationReport)
  | { kind: "scan"; workers: number; rows: number; bytes: number }
  /** The scratch file of a foreign write. */
  | { kind: "spooled"; path: string }
>;

export type TaskResult = Readonly<{
  rowCount: number;
  milliseconds: number;
  /** The size of the frames that left this node. */
  bytesSent: number;
  /** The most that the node was seen to have spilled while the task ran. */
  spillBytes?: number;
  /** The targets of a `spool` sink that got rows. */
  reached?: readonly NodeId[];
  rows?: readonly (readonly (string | null)[])[];
  files?: readonly WrittenFile[];
  profile?: readonly CountedLimit[];
  /** What sources and sinks reported through `TaskContext.report`. */
  reports?: Readonly<Record<string, Report>>;
}>;

/** One query's presence on one node, in this process or behind gRPC. */
export interface QueryNode {
  run(task: Task): Promise<TaskResult>;
  /** Streams a scratch file with backpressure, following it while a `bytes` task that was started earlier writes it. */
  readFile(file: string): AsyncIterable<Buffer>;
  /** Stores a scratch file for the rest of the query, and returns its path on the node for use in SQL. */
  writeFile(file: string, content: Buffer): Promise<string>;
}

export function describeNode(node: NodeId): string {
  return node === COORDINATOR ? "the coordinator" : `segment ${node}`;
}

/** A task that is running now. `rows` estimates how many rows of its stripes and frames it has read. */
export type RunningTask = Readonly<{ query: string; node: NodeId; slice: number; milliseconds: number; rows: number }>;

/** A query's scratch files on a node. Without `query`, what the node's operators spill, for all queries together. */
export type Workfiles = Readonly<{ query?: string; node: NodeId; files: number; bytes: number }>;
