// Records what a statement wrote. A statement computes first and locks afterwards, and then learns whether anything that
// it relied on has changed in between.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { isTemporary, type Table } from "../../base/plan/table.ts";
import type { Session, WithServices } from "../../context/session.ts";
import { type ChangedRow, type Recording, type TableAccess } from "../../context/storage.ts";
import type { Written, WrittenFiles, WrittenRows } from "../../context/storage.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Changes } from "../manifest/locks.ts";
import { manifestOf } from "../manifest/manifest.ts";
import type { NewStripe } from "../manifest/stripes.ts";
import { accessedLeaves } from "./partition-tree.ts";
import { rowChanges, type RowChanges } from "./row-changes.ts";
import type { RowIds } from "./row-ids.ts";
import { requirePlacement } from "./snapshot.ts";

/** What may repeat a unique key. `withOwnKeys` are the leaves that have keys besides `uniqueKeys`. */
export type Added = Readonly<{
  stripes: readonly NewStripe[];
  rows: readonly ChangedRow[];
  withOwnKeys: readonly number[];
}>;

/** The checks fail if a key is repeated. `checkLatest` looks beyond the snapshot, for rows that are not written. */
export type KeyChecks = Readonly<{
  withMoreKeys(session: Session, leaves: readonly number[], keys: number): Promise<number[]>;
  checkAdded(session: Session, table: Table, added: Added): Promise<void>;
  checkLatest(session: Session, table: Table, rows: readonly ChangedRow[]): Promise<void>;
}>;

type TableWrite = RowChanges &
  Pick<Added, "withOwnKeys"> &
  Readonly<{
    table: Table;
    files: readonly WrittenFiles[];
    inserted: readonly ChangedRow[];
    /** The leaves that it locks whole, instead of its rows and keys. */
    exclusive: readonly number[];
  }>;

export function concurrentUpdate(): SqlError {
  return new SqlError(SQLSTATE.serializationFailure, "could not serialize access due to concurrent update");
}

export async function keepPlacements(session: WithHost, tables: readonly Table[]): Promise<void> {
  const placements = await manifestOf(session).tables.keepPlacements(tables.map(({ oid }) => oid));
  for (const table of tables) requirePlacement(table, placements[table.oid]);
}

export async function lockWhole(session: WithHost & WithServices, accesses: readonly TableAccess[]): Promise<void> {
  await lockLeaves(session, accesses.filter(({ table }) => !isTemporary(table)).flatMap(accessedLeaves));
}

/** Says whether others have changed the leaves since `seen`, unless that is an error. */
async function lockLeaves(
  session: WithHost & WithServices,
  leaves: readonly number[],
  seen?: string,
): Promise<boolean> {
  if (leaves.length === 0) return false;
  const { locks } = manifestOf(session);
  const kept = await locks.takeLeaves(leaves, "exclusive");
  if (kept === undefined) return seen !== undefined && locks.haveChanged(leaves, seen);
  // The transaction itself cannot see what its snapshot hides.
  if (
    await session.services.withSession(session.database, (other) => manifestOf(other).locks.haveChanged(leaves, kept))
  ) {
    throw concurrentUpdate();
  }
  return false;
}

export async function recordWrites(
  session: Session,
  written: readonly Written[],
  { seen, rewritten, hasUniqueKeys, resolvesConflicts }: Recording,
  ids: RowIds,
  keys: KeyChecks,
): Promise<Changes> {
  const { buffer, locks, stripes } = manifestOf(session);
  const writes: TableWrite[] = [];
  for (const table of new Map(written.map(({ table }) => [table.oid, table])).values()) {
    const own = written.filter((part) => part.table.oid === table.oid);
    writes.push(await describeWrite(session, table, own, ids, keys, table.oid === rewritten || isTemporary(table)));
  }

  const exclusive = writes.flatMap((write) => write.exclusive);
  if (await lockLeaves(session, exclusive, seen)) return "leaf";
  const deleteSets = written.flatMap((part) => (part.kind === "deleteSets" ? part.files : []));
  // A merge may have replaced them, since the host knows of no snapshot between its own statements.
  if (seen && deleteSets.length > 0 && !(await stripes.allExist(deleteSets.map(({ group }) => group!)))) return "leaf";

  const buffered = writes.filter(({ entries }) => entries.length > 0);
  const claims = writes.flatMap((write) =>
    write.exclusive.length > 0 ? [] : [...write.rowClaims, ...write.keyClaims],
  );
  const isPlainInsert = !resolvesConflicts && writes.every(({ rowClaims }) => rowClaims.length === 0);
  const changes = buffered.length > 0 ? await buffer.write(buffered, claims, seen, isPlainInsert) : undefined;
  if (changes === "keys") {
    for (const { table, inserted } of writes) await keys.checkLatest(session, table, inserted);
    throw concurrentUpdate();
  }
  if (changes) return changes;
  if (exclusive.length > 0) await locks.markLeaves(exclusive);
  if (deleteSets.length > 0) await stripes.addDeleteSets(deleteSets);

  for (const { table, files, inserted, newlyKeyed, withOwnKeys } of writes) {
    const added = files.flatMap((part) => (part.kind === "stripes" ? part.files : []));
    const rows = withOwnKeys.length > 0 ? inserted : newlyKeyed;
    const all = { stripes: await stripes.add(table, added), rows, withOwnKeys };
    // Only now, because an UPDATE may add a key that it also deletes.
    if (table.oid !== rewritten && !(hasUniqueKeys && withOwnKeys.length === 0))
      await keys.checkAdded(session, table, all);
  }
  return undefined;
}

async function describeWrite(
  session: Session,
  table: Table,
  written: readonly Written[],
  ids: RowIds,
  keys: KeyChecks,
  isPrivate: boolean,
): Promise<TableWrite> {
  const rowsOf = (kind: WrittenRows["kind"]): ChangedRow[] =>
    written.flatMap((part) => (part.kind === kind ? part.rows : []));
  const [deleted, inserted] = [rowsOf("deleted"), rowsOf("inserted")];
  const files = written.filter((part) => "files" in part);
  const leaves = [
    ...new Set([...deleted, ...inserted, ...files.flatMap((part) => part.files)].map(({ leaf }) => leaf)),
  ];
  const withOwnKeys =
    table.partitioning || table.hasComputedKeys
      ? await keys.withMoreKeys(session, leaves, table.uniqueKeys.length)
      : [];

  const isLarge = written.some((part) => "files" in part || part.areScattered);
  const mayConflict =
    table.uniqueKeys.length > 0 || written.some(({ kind }) => kind === "deleted" || kind === "deleteSets");
  const isExclusive = !isPrivate && ((isLarge && mayConflict) || withOwnKeys.length > 0);
  const changes = rowChanges(table, deleted, inserted, await ids.reserve(session, inserted.length));
  return { ...changes, table, files, inserted, withOwnKeys, exclusive: isExclusive ? leaves : [] };
}
