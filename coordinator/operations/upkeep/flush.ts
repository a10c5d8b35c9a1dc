// Turns a leaf's buffered rows into stripes, and its buffered deletes into delete sets.
import { duck } from "../../../proto/sql.ts";
import { GROUP_COLUMN, type NodeId, type Source, type Task } from "../../../proto/task.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import type { Stripe } from "../../context/storage.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import type { IdRange } from "../../data/manifest/buffer.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import type { Files } from "../../data/manifest/stripes.ts";
import { ALL_IDS } from "../../data/storage/row-ids.ts";
import { stripesOf } from "../../data/storage/leaf-stripes.ts";
import { bufferedSql, byIds, ROW_ID } from "../../execution/dispatch/buffered-rows.ts";
import { engineColumnsOf, storedColumns, stripesOn, stripesSource } from "../../execution/dispatch/stripes.ts";
import { copiesOf, sortOrderOf } from "../../execution/dispatch/table-writes.ts";

const BATCH_ENTRIES = 50_000;
/** Delete sets below this all count as the same size. */
const TINY_SET_ROWS = 500;

type Work = Pick<Task, "inputs" | "sql" | "columns" | "sink">;
type Destination = Readonly<{ filePrefix: string; copyTo: readonly NodeId[] }>;

/**
 * Flushes what the session sees, and gives the number of rows. Nothing else may flush or merge the leaf meanwhile.
 * `ownIds` limits it to rows that the session's transaction has made, which concern nobody else.
 */
export async function flushLeaf(
  session: Session,
  leaf: number,
  signal: AbortSignal,
  ownIds?: IdRange,
): Promise<number> {
  const table = (await describeTables(session, [leaf])).get(leaf);
  const [first, high] = ownIds ?? ALL_IDS;
  let [low, total] = [first, 0];
  while (table) {
    const { count, last, isAll } = await flushBatch(session, table, [low, high], signal, ownIds !== undefined);
    total += count;
    if (isAll) break;
    low = last + 1n;
  }
  return total;
}

async function flushBatch(
  session: Session,
  table: Table,
  ids: IdRange,
  signal: AbortSignal,
  isOwn: boolean,
): Promise<Readonly<{ count: number; last: bigint; isAll: boolean }>> {
  const { cluster, storage } = session.services;
  const manifest = manifestOf(session);
  const read = await manifest.buffer.readForFlush(table.oid, ids, BATCH_ENTRIES);
  if (read.buffered.length === 0) return { count: 0, last: ids[1], isAll: true };
  const stripes = stripesOf(table, read);
  const retired = new Set(read.stripes.flatMap(({ id, isRetired }) => (isRetired ? [id] : [])));
  const smallSets = (stripe: Stripe): Stripe["deleteSets"] => (retired.has(stripe.id) ? [] : setsToReplace(stripe));

  const destination = { filePrefix: storage.reserveFilePrefix(session), copyTo: copiesOf(table) };
  const query = cluster.open(`flush-${destination.filePrefix}`, signal);
  const write = async (
    some: readonly Stripe[],
    work: (own: readonly Stripe[], node: NodeId) => Work,
  ): Promise<Files> => {
    const written = [...new Set(some.map(({ segment }) => segment ?? 0))].map(async (segment) => {
      const task = { ...work(stripesOn(segment, some), segment), slice: 0, timeZone: "UTC", profile: false };
      const { files = [] } = await query.on(segment).run(task);
      return files.map((file) => ({ ...file, segment, copies: destination.copyTo }));
    });
    return (await Promise.all(written)).flat();
  };
  const [added, deleteSets] = await Promise.all([
    write(
      stripes.filter(({ buffered }) => buffered),
      (own, node) => stripeWork(table, own, node, destination),
    ),
    write(
      stripes.filter(({ hidden }) => hidden.length > 0),
      (own, node) => deleteWork(table, own, node, destination, smallSets),
    ),
  ]).finally(() => query.close());

  const changed = new Set(deleteSets.map(({ group }) => group));
  const replaced = stripes.filter(({ id }) => changed.has(id)).flatMap(smallSets);
  if (!isOwn) await manifest.tables.lockStripes(table.oid);
  await manifest.buffer.finishFlush(
    read,
    deleteSets,
    replaced.map(({ file }) => file),
  );
  await manifest.stripes.add(table, added);
  return { count: read.buffered.length, last: BigInt(read.buffered.at(-1)![0]), isAll: !read.hasMore };
}

/** A set is written again with the smaller ones if they have half its rows. So a stripe has few, and a row is seldom rewritten. */
function setsToReplace({ deleteSets }: Stripe): Stripe["deleteSets"] {
  let total = TINY_SET_ROWS;
  return deleteSets.toSorted((a, b) => a.rows - b.rows).filter(({ rows }) => rows <= 2 * total && (total += rows));
}

function stripeWork(table: Table, buffered: readonly Stripe[], node: NodeId, destination: Destination): Work {
  const columns = [...storedColumns(table), ROW_ID];
  const expectedRows = buffered.reduce((sum, { rows }) => sum + rows, 0);
  return {
    inputs: {},
    sql: bufferedSql(table, columns, buffered, node).text,
    columns: engineColumnsOf(columns),
    sink: { kind: "stripes", ...destination, grouped: false, orderBy: sortOrderOf(table), expectedRows },
  };
}

function deleteWork(
  table: Table,
  stripes: readonly Stripe[],
  node: NodeId,
  destination: Destination,
  smallSets: (stripe: Stripe) => Stripe["deleteSets"],
): Work {
  const deleted = { name: "deleted", attnum: SYSTEM_ATTNUM.row, type: TYPES.int8 };
  const columns = [deleted, { ...deleted, name: GROUP_COLUMN, attnum: SYSTEM_ATTNUM.stripe }, ROW_ID];
  const earlier = stripes.filter((stripe) => smallSets(stripe).length > 0);
  const sets = earlier.map((stripe): [string, Source] => [
    `of${stripe.id}`,
    { kind: "deletedRows", deleteSets: smallSets(stripe) },
  ]);
  const hidden = [...new Set(stripes.flatMap((stripe) => stripe.hidden))];
  const kept = earlier.map(
    ({ id }) => duck`SELECT *, ${id} FROM of${id} WHERE EXISTS (FROM found WHERE ${GROUP_COLUMN} = ${id})`,
  );
  const found = duck`SELECT deleted, ${GROUP_COLUMN} FROM stored ${byIds("SEMI", hidden)}`;
  return {
    inputs: { stored: stripesSource(table, columns, stripes, node), ...Object.fromEntries(sets) },
    sql: duck`FROM (WITH found AS MATERIALIZED (${found}) ${duck.join([duck`FROM found`, ...kept], " UNION ALL ")})`
      .text,
    columns: engineColumnsOf([deleted]),
    sink: { kind: "deleteSets", ...destination },
  };
}
