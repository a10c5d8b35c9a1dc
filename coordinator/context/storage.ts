import type { NodeId, StoredFile, StripeRead, WrittenFile } from "../../proto/task.ts";
import type { Row } from "../base/wire/rows.ts";
import type { Table } from "../base/plan/table.ts";
import type { Session, WithServices, WithStatement, WithTransaction } from "./session.ts";

/** A statement that changes more rows of a table writes files, and locks whole partitions if it could conflict. */
export const SMALL_WRITE_ROWS = 1_000;

export type BufferedRow = Readonly<{ id: string; cells: Row }>;

/** A file of rows. A leaf's buffered rows appear as stripes too, with no file and the negative of its oid for an id. */
export type Stripe = Readonly<{
  id: number;
  /** The leaf partition, or the table itself. */
  relation: number;
  file: string;
  rows: number;
  bytes: number;
  checksum: string;
  /** The segments that the file was written to. */
  copies: readonly NodeId[];
  /** Absent for a replicated table, whose stripes are on every segment. */
  segment?: NodeId;
  /** The stripe's column for each attnum of the scanned table. A column added since then has none. */
  columns: ReadonlyMap<number, string>;
  ranges: NonNullable<WrittenFile["ranges"]>;
  /** Set by a scan that reads the file in portions. */
  part?: StripeRead["part"];
  deleteSets: readonly (StoredFile & Readonly<{ rows: number }>)[];
  /** The ids of rows that the buffer has replaced or deleted, and that the file may hold. */
  hidden: readonly string[];
  /** For buffered rows, `columns` holds places in `cells`, counted from 1. */
  buffered?: readonly BufferedRow[];
}>;

/** A table, narrowed to some of its leaf partitions or not. */
export type TableAccess = Readonly<{ table: Table; partitions?: readonly number[] }>;

/** With `keys`, the reader needs only the rows that have one of these lookup keys. */
export type TableRead = TableAccess & Readonly<{ keys?: readonly string[] }>;

export interface Snapshot {
  /** The host's snapshot, unless no table was read. */
  readonly taken?: string;
  stripes(access: TableAccess): readonly Stripe[];
  /** The ids of the only rows that may be read, when a statement looks again at rows that others have changed. */
  only?(access: TableAccess): readonly string[] | undefined;
  /** Lets the sweeper have the files. */
  release(): void;
}

export type WrittenFiles = Readonly<{
  table: Table;
  /** `group` is a stripe's leaf partition, or a delete set's stripe. Stripes name columns by `table`'s attnums. */
  kind: "stripes" | "deleteSets";
  files: readonly (WrittenFile & Readonly<{ leaf: number; segment: NodeId; copies: readonly NodeId[] }>)[];
}>;

/**
 * An inserted row has canonical text for each of its table's columns, and the `id` of any row that it replaces. A
 * deleted one has its id and its `oldColumns`.
 */
export type ChangedRow = Readonly<{ leaf: number; segment: NodeId; id?: string; values: Row }>;

/** `areScattered` marks what is left of a large write that has gone to files. */
export type WrittenRows = Readonly<{
  table: Table;
  kind: "inserted" | "deleted";
  rows: readonly ChangedRow[];
  areScattered?: boolean;
}>;

/** `assigned` marks rows that replace others, and has the attnums whose values may differ. */
export type Written = (WrittenFiles | WrittenRows) & Readonly<{ assigned?: readonly number[] }>;

export type Recording = Readonly<{
  /** The snapshot in which the statement read the tables that it writes, if others may have changed them since. */
  seen?: string;
  rewritten?: number;
  /** The statement has itself found that its new keys are not in `seen`. */
  hasUniqueKeys?: boolean;
  /** It has ON CONFLICT, so a key that its snapshot hides is never a duplicate. */
  resolvesConflicts?: boolean;
}>;

/** `segment` is absent for a file of a replicated table. */
export type LiveFile = StoredFile & Readonly<{ segment?: NodeId }>;

/**
 * `prepareWrite` and `snapshot` throw `PlacementChanged` for a table that was moved after it was described. `rewritten` is a
 * table that the statement reads under its old placement and writes again under its new one. Meanwhile the manifest
 * holds each row twice, so neither its placement nor its keys are checked.
 */
export interface Storage {
  /** Keeps the tables' placements until the transaction ends. Comes before the statement's snapshot. */
  prepareWrite(session: Session, tables: readonly Table[]): Promise<void>;
  /** Tells that the transaction locks rows of these leaves. */
  noteLocks(session: Session, leaves: readonly number[]): void;
  /**
   * Whether a large write had better lock rows: its transaction shares some of the table's leaves with others, who might
   * want them whole too. If nobody else is there, this takes them.
   */
  isCrowded(session: Session, table: Table): Promise<boolean>;
  /** Waits while the buffer is full. */
  awaitRoom(session: WithServices & WithStatement): Promise<void>;
  /** Reads the manifests of all the tables under one host snapshot, and pins their files. */
  snapshot(session: Session, reads: readonly TableRead[], rewritten?: number): Promise<Snapshot>;
  /** A prefix for new files, which the sweeper leaves alone until the transaction has ended. */
  reserveFilePrefix(session: WithServices & WithTransaction): string;
  /**
   * Locks what a statement changes, adds all that it wrote in its transaction, and enforces unique keys. If others have
   * changed some of those rows, or a whole leaf, it only keeps the locks and says so: the statement must run again.
   */
  record(session: Session, written: readonly Written[], recording?: Recording): Promise<"rows" | "leaf" | undefined>;
  /** Tells that the session's transaction has added or deleted rows, after which statistics may need gathering. */
  noteWrite(session: Session, table: Table): Promise<void>;
  /** Every file that the manifest of any database names, except of one that an open transaction has locked. */
  liveFiles(): Promise<readonly LiveFile[]>;
  /** Keeps the sweeper from removing any file, until the returned function is called. */
  holdFiles(): () => void;
  /** Keeps background merges from replacing these stripes, until the session's transaction ends. */
  spareStripes(session: WithServices & WithTransaction, stripes: readonly number[]): void;
  /** Moves the tables' buffered rows to the segments, in transactions of its own. */
  flush(session: WithServices & WithStatement, roots: readonly number[]): Promise<void>;
  /** Flushes the tables, merges whatever is worth merging, and removes dead files. */
  vacuum(session: WithServices & WithStatement, relations: readonly number[]): Promise<void>;
  /** Has the next sweep look at every stored file, and not only at those that are known to have come or gone. */
  suspectAllFiles(): void;
  /** Stops the background work in a database, which is about to be dropped, renamed or copied. */
  leaveDatabase(database: string): void;
}
