// The contract between Damson and a source of foreign data. docs/foreign-data.md has an example.
import type { DateOrder, Dialect } from "./text/dialect.ts";

export type Options = Readonly<Record<string, string | undefined>>;
export type Row = readonly (string | null)[];

export type ForeignColumn = Readonly<{
  name: string;
  /** As `pg_type` names it, such as `int4`. A domain appears as its base type. */
  type: string;
  typeOid: number;
  typmod: number;
  /** The column's `column_name` option, or else its name. */
  sourceName: string;
}>;

export type FileFormat = Readonly<
  | { kind: "delimited"; dialect: Dialect }
  | { kind: "jsonl"; encoding: string; dateOrder?: DateOrder }
  | { kind: "parquet" }
>;

/** Plain data, since it travels to the segments. */
export type ForeignTable = Readonly<{
  schema: string;
  name: string;
  columns: readonly ForeignColumn[];
  wrapper: string;
  serverName: string;
  /** The table's options over the server's over the wrapper's. */
  options: Options;
  /** Without the table's, for what a table's owner must not be able to change. */
  serverOptions: Options;
  /** Those of `options` that neither Damson nor the wrapper names, if it `takesAnyOption`. */
  otherOptions: Options;
  /** The current user's mapping. Never put these in a message. */
  userOptions: Options;
  /** How the table's files are read and written. */
  format: FileFormat;
  isServerOwnedBySuperuser: boolean;
  user: Readonly<{ name: string; isSuperuser: boolean }>;
  database: string;
}>;

/** A condition on the column with this index. Values are PostgreSQL's text, with ISO dates, of the type `typeOid`. */
export type Filter = Readonly<{
  column: number;
  op: "=" | "<>" | "<" | "<=" | ">" | ">=" | "in" | "isNull" | "isNotNull";
  values: readonly string[];
  typeOid: number;
}>;

/** What the table's owner needs: one of PostgreSQL's server roles, or the grant for network sources. */
export type Access = "readFiles" | "writeFiles" | "programs" | "network";

export type Traits = Readonly<{
  access?: readonly Access[];
  /** The default of `mpp_execute`, which is otherwise the coordinator. */
  runsOn?: "coordinator" | "any" | "all segments";
  /** The default of `enable_parallel`. Leave it off where each worker adds load to somebody's server. */
  isParallel?: boolean;
  /** Whether `write` takes a file in the table's format instead of rows. */
  writesFiles?: boolean;
  /** Whether a scan may have an `asOf`. */
  hasHistory?: boolean;
  /** Labels the metrics in place of the wrapper's name. */
  label?: string;
  /** What the source is asked to leave out. Damson applies every filter again, so declining is always right. */
  pushdown?: Readonly<{
    columns?: boolean;
    limit?: boolean;
    /** A limit is passed on only when every condition is `exact`. */
    filter?(filter: Filter): "exact" | "inexact" | undefined;
  }>;
}>;

/** One statement's use of one table. */
export type Request = Readonly<{
  table: ForeignTable;
  /** Differs between two scans, even in one statement. */
  id: string;
  sessionId: number;
  /** The nodes that take part. `segment` is -1 for the coordinator. */
  nodes: readonly Readonly<{ segment: number; host: string }>[];
  /** For a table that runs a command: the variables that tell it about the statement, for each of `nodes`. */
  environment?: readonly Readonly<{ variables: Options }>[];
}>;

export type ScanRequest = Request &
  Readonly<{
    /** Indexes of the columns that must have values. The others may be NULL. */
    columns: readonly number[];
    filters: readonly Filter[];
    /** No split need give more rows. */
    limit?: number;
    /** On each node. */
    workers: number;
    /** The time of FOR SYSTEM_TIME AS OF, in UTC, such as `2024-01-31 09:00:00+00`. */
    asOf?: string;
  }>;

/** `split` is plain data. Without `node`, an index into the request's, splits are shared out evenly by `bytes`. */
export type PlannedSplit<Split> = Readonly<{ split: Split; bytes?: number; node?: number }>;

/** A file in the table's format, compressed or not. */
export type FileBatch = Readonly<{
  /** For messages. */
  file: string;
  /** The part of its path whose Hive-style folders give columns. By default, all of `file`. */
  relativePath?: string;
  /** The bytes from `start` up to `end`. Without `size`, it is called once, for all of them. */
  read(range?: Readonly<{ start: number; end: number }>): AsyncIterable<Buffer>;
  size?: number;
  /** Set when the file is on this machine's disk. */
  path?: string;
  /** For a file that never changes: a name for it and its reader, under which a segment keeps what it has fetched. */
  keptAs?: string;
  /** Several nodes were given this file, and each keeps its own part of the rows. */
  share?: Readonly<{ index: number; of: number }>;
  /** In place of the table's. */
  format?: FileFormat;
  /** For a Parquet file of a table format, such as Iceberg, in which names do not find the columns. */
  identity?: FileIdentity;
}>;

/** `mappedNames` find it in a file that has no field ids. `parts` are its fields, its element, or its key and value. */
export type FieldIdentity = Readonly<{
  id: number;
  name: string;
  mappedNames: readonly string[];
  parts: readonly FieldIdentity[];
}>;

export type FileIdentity = Readonly<{
  /** As delete files name it. */
  path: string;
  /** One for each of the table's columns. */
  fields: readonly FieldIdentity[];
  /** By id, the text of fields that are not NULL if the file lacks them. */
  constants: Readonly<Record<number, string | undefined>>;
  deletes: readonly DeleteFile[];
}>;

/** Parquet that deletes the rows with its values in `equalFields`, or else those at its `file_path` and `pos`. */
export type DeleteFile = FileBatch & Readonly<{ equalFields?: readonly FieldIdentity[] }>;

/** Whole rows from somewhere in a file, with no header. */
export type Block = Readonly<{ file: string; firstLine: number; bytes: Buffer }>;

/** A row has a value for each of the table's columns, as text that the column's type accepts. */
export type Batch = Readonly<{ rows: readonly Row[] }> | FileBatch | Readonly<{ blocks: AsyncIterable<Block> }>;

export type WriteRequest = Request &
  Readonly<{
    /** This node's index in `nodes`. */
    node: number;
    rowCount: number;
    /** Unless `writesFiles`. */
    rows(): AsyncIterable<readonly Row[]>;
    /** With `writesFiles`. */
    content(): AsyncIterable<Buffer>;
    /** A name that no other node or statement uses, such as `<id>-0.csv.gz`. */
    fileName: string;
    /** The table's `timeout`, for a wrapper that retries. 0 is no limit. */
    timeoutSeconds: number;
  }>;

/** What one node has written, but no reader sees yet. */
export type Staged = Readonly<{
  /** Called once every node has written its part. */
  publish(): Promise<void>;
  /** Removes it, published or not, when the statement fails. The write's own signal may have aborted by then. */
  discard(signal: AbortSignal): Promise<void>;
}>;

/** `min` and `max` are PostgreSQL's text. */
export type ColumnEstimate = Readonly<{ min: string; max: string; distinct: number; nullFraction: number }>;

export type Estimate = Readonly<{
  rows?: number;
  bytes?: number;
  splits?: number;
  /** In the table's order. What ANALYZE found wins. */
  columns?: readonly (ColumnEstimate | undefined)[];
}>;

export type ImportedTable = Readonly<{
  name: string;
  /** `type` is SQL, such as `numeric(12, 2)`. Without columns, they are derived from the table's files. */
  columns?: readonly Readonly<{ name: string; type: string; sourceName?: string }>[];
  options: Options;
}>;

/** Every `signal` aborts once its scan or write has ended, however it ended: free all connections then. */
export interface ForeignDataWrapper<Split = unknown> {
  readonly name: string;
  /** The options that it takes, beside those of every table. */
  readonly options: readonly string[];
  readonly takesAnyOption?: boolean;
  /** The format of its files, if the table has no say in it. */
  readonly format?: Extract<FileFormat, { kind: "parquet" }>;
  /** Throws at CREATE FOREIGN TABLE and before each use, so that a bad option never reaches a segment. */
  validate(table: ForeignTable, use: "read" | "write"): Traits;
  /** On the coordinator. */
  estimate?(table: ForeignTable, signal: AbortSignal): Promise<Estimate>;
  /** On the coordinator. Together, the splits hold each row once. */
  plan(request: ScanRequest, signal: AbortSignal): Promise<readonly PlannedSplit<Split>[]>;
  /** On a segment. It must throw if the source ends early. */
  scan(split: Split, request: ScanRequest, signal: AbortSignal): AsyncIterable<Batch>;
  /** On each node, also on one that has no rows, once the statement has computed all of them. */
  write?(request: WriteRequest, signal: AbortSignal): Promise<Staged | void>;
  /** `template` has the server's and the statement's options, and no columns. Unwanted tables may be left out. */
  importSchema?(
    schema: string,
    template: ForeignTable,
    signal: AbortSignal,
    isWanted: (table: string) => boolean,
  ): Promise<readonly ImportedTable[]>;
}
