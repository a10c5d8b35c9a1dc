import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { accessedLeaves } from "./partition-tree.ts";
import { requirePlacement } from "./snapshot.ts";
import type { TableWrite, WrittenFiles } from "../../context/storage.ts";
import { manifestOf } from "../manifest/manifest.ts";
import type { NewStripe } from "../manifest/stripes.ts";

type CheckKeys = (session: Session, table: Table, added: readonly NewStripe[]) => Promise<void>;

/** A plain insert into a table with keys queues later, in `recordFiles`, and only for the partitions it filled. */
export async function lockTables(session: Session, writes: readonly TableWrite[], rewritten?: number): Promise<void> {
  if (writes.length === 0) return;
  const exclusive = writes.filter(({ table, deletes, reads }) => deletes || (reads && table.uniqueKeys.length > 0));
  const placements = await manifestOf(session).tables.lock(
    writes.map(({ table }) => table.oid),
    exclusive.flatMap(accessedLeaves),
  );
  for (const { table } of writes) if (table.oid !== rewritten) requirePlacement(table, placements[table.oid]);
}

export async function recordFiles(
  session: Session,
  written: readonly WrittenFiles[],
  checkKeys: CheckKeys,
  rewritten?: number,
): Promise<void> {
  const added: [Table, NewStripe[]][] = [];
  for (const { table, kind, files } of written.filter(({ files }) => files.length > 0)) {
    if (kind === "stripes") added.push([table, await manifestOf(session).stripes.add(table, files)]);
    else await manifestOf(session).stripes.addDeleteSets(files);
  }
  // Only now, because an UPDATE may add a key that it also deletes.
  for (const [table, stripes] of added) {
    if (table.oid !== rewritten) await checkKeys(session, table, stripes);
  }
}
