import { flushLeaf } from "../upkeep/flush.ts";
import { setTimeout as sleep } from "node:timers/promises";
import { describeTables } from "../../data/catalog/tables.ts";
import type { ManagedCluster } from "../../data/cluster/connect.ts";
import type { Stripe } from "../../context/storage.ts";
import { TableCopy, type CopyOptions } from "./table-copy.ts";
import { tryLockOutWriters } from "./write-lock.ts";
import { writersOf } from "../../data/catalog/transactions.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { isPartition } from "../../data/catalog/partitions.ts";

/** After a round this short, the next has little to do, and can do it while writers wait. */
const SHORT_ROUND_MS = 250;
const MOST_ROUNDS = 4;
const BLOCKED_PAUSE_MS = 250;

export type MoveOptions = CopyOptions &
  Readonly<{ cluster: ManagedCluster; root: number; onBlocked(by: string | undefined): void }>;

/**
 * Puts a table and its partitions on `target` segments, in the session's transaction. The rows are copied with no lock
 * held; writers wait only while the last changes are carried over and the manifest is switched.
 */
export async function moveTable(options: MoveOptions): Promise<void> {
  const { session, root, target } = options;
  let copy: TableCopy | undefined;
  const catchUp = async (): Promise<void> => {
    copy = await copyRound(options, copy);
  };
  do {
    await session.services.storage.flush(session, [root]);
    for (let round = 0, took = Infinity; round < MOST_ROUNDS && took > SHORT_ROUND_MS; round++) {
      const started = performance.now();
      await catchUp();
      took = performance.now() - started;
    }
  } while (!(await lockOrWait(options)));
  // All partitions share a placement, so one that has been attached meanwhile moves with its parent.
  if (await isPartition(session, root)) return;
  for (const { leaf } of await manifestOf(session).buffer.backlog([root]))
    await flushLeaf(session, leaf, options.signal);
  await catchUp();
  if (copy) await manifestOf(session).stripes.removeAll(root);
  await copy?.record();
  await manifestOf(session).tables.setSegments(root, target);
}

/** Gives nothing when the table's own stripes will do: it has none, or they are replicated. */
async function copyRound(options: MoveOptions, earlier: TableCopy | undefined): Promise<TableCopy | undefined> {
  const { session, root, signal } = options;
  signal.throwIfAborted();
  const table = (await manifestOf(session).stripes.exist(root))
    ? (await describeTables(session, [root])).get(root)
    : undefined;
  if (!table) return undefined;
  const snapshot = await session.services.storage.snapshot(session, [{ table, keys: [] }]);
  try {
    const stripes = snapshot.stripes({ table });
    if (table.placement.kind === "replicated") {
      await replicate(options, stripes, table.placement.segments);
      return undefined;
    }
    const copy = earlier ?? new TableCopy(options);
    await copy.catchUp(table, stripes);
    return copy;
  } finally {
    snapshot.release();
  }
}

async function replicate(
  { cluster, target, signal }: MoveOptions,
  stripes: readonly Stripe[],
  from: number,
): Promise<void> {
  const files = stripes.flatMap((stripe) => [stripe, ...stripe.deleteSets]);
  // Those that stay are checked too, since the ones that leave may hold the last copy.
  for (let segment = from > target ? 0 : from; segment < target; segment++) {
    const held = new Set((await cluster.files.list(segment)).map(({ file }) => file));
    for (const { file, checksum } of files.filter(({ file }) => !held.has(file))) {
      signal.throwIfAborted();
      await cluster.files.fetch(segment, file, checksum);
    }
  }
}

/** Failing to get the lock, waits for the writers in its way to end, so that others do not queue again and again. */
async function lockOrWait({ session, root, signal, onBlocked }: MoveOptions): Promise<boolean> {
  const before = new Set((await writersOf(session, root)).map(({ id }) => id));
  if (await tryLockOutWriters(session, root)) return true;
  for (;;) {
    await sleep(BLOCKED_PAUSE_MS, undefined, { signal });
    const blocker = (await writersOf(session, root)).find(({ id }) => before.has(id));
    onBlocked(blocker?.description);
    if (!blocker) return false;
  }
}
