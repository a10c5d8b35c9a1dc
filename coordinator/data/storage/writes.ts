import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { accessedLeaves } from "./partition-tree.ts";
import type { StoredPlacement } from "./placement.ts";
import { isRewriting } from "./rewriting.ts";
import { requirePlacement } from "./snapshot.ts";
import type { TableWrite, WrittenFiles, Stripe } from "../../context/storage.ts";

export type NewStripe = Readonly<{
  id: number;
  file: string;
  leaf: number;
  isKeyed: boolean;
  ranges: Stripe["ranges"];
}>;

type CheckKeys = (session: Session, table: Table, added: readonly NewStripe[]) => Promise<void>;

/** A plain insert into a table with keys queues later, in `recordFiles`, and only for the partitions it filled. */
export async function lockTables(session: Session, writes: readonly TableWrite[]): Promise<void> {
  if (writes.length === 0) return;
  const exclusive = writes.filter(({ table, deletes, reads }) => deletes || (reads && table.uniqueKeys.length > 0));
  const [[text]] = await session.host.trusted("SELECT pg_damson.lock_tables($1::oid[], $2::oid[])", [
    writes.map(({ table }) => table.oid),
    exclusive.flatMap(accessedLeaves),
  ]);
  const placements = JSON.parse(text!) as Record<number, StoredPlacement>;
  for (const { table } of writes) requirePlacement(session, table, placements[table.oid]);
}

export async function recordFiles(
  session: Session,
  written: readonly WrittenFiles[],
  checkKeys: CheckKeys,
): Promise<void> {
  const added: [Table, NewStripe[]][] = [];
  for (const { table, kind, files } of written.filter(({ files }) => files.length > 0)) {
    if (kind === "stripes") added.push([table, await addStripes(session, table, files)]);
    else await addDeleteSets(session, files);
  }
  // Only now, because an UPDATE may add a key that it also deletes.
  for (const [table, stripes] of added) {
    if (!isRewriting(session, table.oid)) await checkKeys(session, table, stripes);
  }
}

type Files = WrittenFiles["files"];

function manifestEntry({ file, bytes, checksum, rows, segment, copies }: Files[number]): object {
  return { file, bytes, checksum, rows, copies: [...new Set([segment, ...copies])] };
}

/** Adds stripes to the manifest and checks no keys. */
export async function addStripes(session: Session, table: Table, files: Files, isMerge = false): Promise<NewStripe[]> {
  const entries = files.map((file) => ({
    ...manifestEntry(file),
    relation: file.group ?? table.oid,
    segment: table.placement.kind === "replicated" ? null : file.segment,
    ranges: file.ranges ?? {},
  }));
  const added = await session.host.trusted(
    "SELECT * FROM pg_damson.add_stripes($1::oid, $2::int2[], $3::json, $4::boolean)",
    [table.oid, table.columns.map(({ attnum }) => attnum), JSON.stringify(entries), isMerge],
  );
  const byName = new Map(files.map((file) => [file.file, file]));
  return added.map(([id, leaf, file, keyed]) => ({
    id: Number(id),
    file: file!,
    leaf: Number(leaf),
    isKeyed: keyed === "t",
    ranges: byName.get(file!)!.ranges ?? {},
  }));
}

async function addDeleteSets(session: Session, files: Files): Promise<void> {
  const entries = files.map((file) => ({ ...manifestEntry(file), stripe: file.group }));
  await session.host.trusted("SELECT pg_damson.add_delete_sets($1::json)", [JSON.stringify(entries)]);
}
