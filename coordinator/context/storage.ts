import type { NodeId, StoredFile, StripeRead, WrittenFile } from "../../proto/task.ts";
import type { Table } from "../base/plan/table.ts";
import type { Session } from "./session.ts";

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
}>;

/** A table, narrowed to some of its leaf partitions or not. */
export type TableAccess = Readonly<{ table: Table; partitions?: readonly number[] }>;

export interface Snapshot {
  stripes(access: TableAccess): readonly Stripe[];
  /** Lets the sweeper have the files. */
  release(): void;
}

export type WrittenFiles = Readonly<{
  table: Table;
  /** `group` is a stripe's leaf partition, or a delete set's stripe. Stripes name columns by `table`'s attnums. */
  kind: "stripes" | "deleteSets";
  files: readonly (WrittenFile & Readonly<{ segment: NodeId; copies: readonly NodeId[] }>)[];
}>;

/** `reads` says that the statement also scans the table, as ON CONFLICT and MERGE do. */
export type TableWrite = TableAccess & Readonly<{ deletes: boolean; reads?: boolean }>;

/** `segment` is absent for a file of a replicated table. */
export type LiveFile = StoredFile & Readonly<{ segment?: NodeId }>;

/**
 * `lock` and `snapshot` throw `PlacementChanged` for a table that was moved after it was described. `rewritten` is a
 * table that the statement reads under its old placement and writes again under its new one. Meanwhile the manifest
 * holds each row twice, so neither its placement nor its keys are checked.
 */
export interface Storage {
  /** Queues behind the writers that the statement conflicts with. Comes before the statement's snapshot. */
  lock(session: Session, writes: readonly TableWrite[], rewritten?: number): Promise<void>;
  /** Reads the manifests of all the tables under one host snapshot, and pins their files. */
  snapshot(session: Session, reads: readonly TableAccess[], rewritten?: number): Promise<Snapshot>;
  /** A prefix for new files, which the sweeper leaves alone until the transaction has ended. */
  reserveFilePrefix(session: Session): string;
  /** Adds all of a statement's files to the manifest, in its transaction, and enforces unique keys. */
  record(session: Session, written: readonly WrittenFiles[], rewritten?: number): Promise<void>;
  /** Tells that the session's transaction has added or deleted rows, after which statistics may need gathering. */
  noteWrite(session: Session, table: Table): Promise<void>;
  /** Every file that the manifest of any database names, except of one that an open transaction has locked. */
  liveFiles(): Promise<readonly LiveFile[]>;
  /** Keeps the sweeper from removing any file, until the returned function is called. */
  holdFiles(): () => void;
  /** Keeps background merges from replacing these stripes, until the session's transaction ends. */
  spareStripes(session: Session, stripes: readonly number[]): void;
  /** Merges whatever is worth merging in the tables, and removes dead files. */
  vacuum(session: Session, relations: readonly number[]): Promise<void>;
  /** Stops the background work in a database, which is about to be dropped, renamed or copied. */
  leaveDatabase(database: string): void;
}
