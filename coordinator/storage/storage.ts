import type { NodeId, StoredFile, WrittenFile } from "../../proto/task.ts";
import type { Table } from "../plan/table.ts";
import type { Session } from "../session/session.ts";

export type Stripe = Readonly<{
  id: number;
  /** The leaf partition, or the table itself. */
  relation: number;
  file: string;
  rows: number;
  bytes: number;
  /** Absent for a replicated table, whose stripes are on every segment. */
  segment?: NodeId;
  /** The stripe's column for each attnum of the scanned table. A column added since then has none. */
  columns: ReadonlyMap<number, string>;
  ranges: NonNullable<WrittenFile["ranges"]>;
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

export interface Storage {
  /** Queues behind the writers that the statement conflicts with. Comes before the statement's snapshot. */
  lock(session: Session, writes: readonly (TableAccess & Readonly<{ deletes: boolean }>)[]): Promise<void>;
  /** Reads the manifests of all the tables under one host snapshot, and pins their files. */
  snapshot(session: Session, reads: readonly TableAccess[]): Promise<Snapshot>;
  /** A prefix for new files, which the sweeper leaves alone until the transaction has ended. */
  reserveFilePrefix(session: Session): string;
  /** Adds all of a statement's files to the manifest, in its transaction, and enforces unique keys. */
  record(session: Session, written: readonly WrittenFiles[]): Promise<void>;
}
