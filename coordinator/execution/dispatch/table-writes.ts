// Inserts and deletes. Few rows come back as text, for the buffer. Many become files, which count only once the statement
// records them in the manifest.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { GROUP_COLUMN, type NodeId } from "../../../proto/task.ts";
import type { Column } from "../../base/plan/scalar.ts";
import { isTemporary, type Table } from "../../base/plan/table.ts";
import { canonicalText, convertForm, storedForm, type Value } from "../../base/types/index.ts";
import type { Row } from "../../base/wire/rows.ts";
import { SMALL_WRITE_ROWS, type ChangedRow } from "../../context/storage.ts";
import { leavesOf } from "../../data/storage/partition-tree.ts";
import type { Dispatcher, Done, Work } from "./dispatcher.ts";
import { sourcesOn, spoolInput } from "./input.ts";
import { spoolInPlace } from "./motion.ts";
import type { NodeOf } from "./plan-walk.ts";
import type { Slice } from "./slice.ts";
import { narrowed, render, valueOf, type Select } from "./sql/select.ts";
import { engineColumn } from "./stripes.ts";

type TableWrite = NodeOf<"insert" | "delete">;

/** Rows on the writing nodes, with a way to run a statement over them. */
type Rows = Readonly<{ select: Select; run(work: Work): Promise<Done[]> }>;

/** A write that is expected to be larger than this is not counted first. */
export const SURELY_LARGE_ROWS = 100_000;
const SURELY_SMALL_ROWS = 50;
const SMALL = { rows: SMALL_WRITE_ROWS, bytes: 2 ** 22 };
const CROWDED = { rows: SURELY_LARGE_ROWS, bytes: 2 ** 25 };
/** A load's share of one partition and segment that is not worth a file, and the most of those from one node. */
const SCATTERED = { rows: 200, totalRows: 50_000, bytes: 2 ** 24 };

/** Gives the number of rows. */
export async function writeTable(dispatcher: Dispatcher, write: TableWrite, slice: Slice): Promise<number> {
  const computed: Rows = { select: slice.select, run: (work) => dispatcher.run(slice, () => work) };
  const { session, snapshot, isProfiled, mayBuffer } = dispatcher.context;
  if (!mayBuffer || isTemporary(write.table)) return writeFiles(dispatcher, write, computed);

  const spools = slice.inputs.map(({ spool }) => spool);
  const isSpooled = spools.length > 0 && spools.every((spool) => spool !== undefined);
  const expected = isSpooled ? spools.reduce((sum, { rows }) => sum + rows, 0) : slice.top.estimate.rows;
  const isForeign = slice.inputs.some(({ finish }) => finish);
  const mayBeBuffered =
    write.kind === "delete"
      ? snapshot.stripes({ table: write.table }).some(({ buffered }) => buffered)
      : write.partition !== undefined &&
        expected < leavesOf(write.table).length * slice.nodes.length * SCATTERED.rows * 10;
  const mayConflict = write.kind === "delete" || write.replaces !== undefined || write.table.uniqueKeys.length > 0;
  const isCrowded = async (): Promise<boolean> =>
    mayConflict && session.services.storage.isCrowded(session, write.table);
  if (!mayBeBuffered && (isForeign || expected > SURELY_LARGE_ROWS) && !(await isCrowded()))
    return writeFiles(dispatcher, write, computed);
  // The slice may run twice: all that has effects or cannot be repeated is below it.
  const isTried = expected <= SURELY_SMALL_ROWS && !isForeign && !isProfiled;
  const few = isTried ? await bufferWithin(SMALL, dispatcher, write, computed) : undefined;
  if (few !== undefined) return few;

  const select = narrowed(slice.select, columnsOf(write));
  const spool = await spoolInPlace(dispatcher, slice, `written${write.id}`, select);
  const input = spoolInput(spool);
  const onHolder = async (node: NodeId, work: Work): Promise<Done> => ({
    node,
    result: await dispatcher.task(node, { ...work, inputs: sourcesOn(input, node) }),
  });
  const held: Rows = {
    select: input.select,
    run: (work) => Promise.all([...spool.holders].map((node) => onHolder(node, work))),
  };
  const limits = spool.rows > SMALL.rows && (await isCrowded()) ? CROWDED : SMALL;
  if (spool.rows <= limits.rows && (await bufferWithin(limits, dispatcher, write, held)) !== undefined)
    return spool.rows;
  if (!mayBeBuffered) return writeFiles(dispatcher, write, held);

  const divide = async (node: NodeId): Promise<void> => {
    const own: Rows = { select: held.select, run: async (work) => [await onHolder(node, work)] };
    const isBuffered = write.kind === "delete" ? duck`${sqlOf(own, write.stripe)} < 0` : await scattered(write, own);
    await writeFiles(dispatcher, write, where(own, duck`NOT (${isBuffered})`));
    const lines = render(where(own, isBuffered).select, [duck`${rowText(write, own)} AS line`]);
    keepRows(dispatcher, write, await own.run(textWork(lines)), true);
  };
  await Promise.all([...spool.holders].map(divide));
  return spool.rows;
}

function columnsOf(write: TableWrite): Column[] {
  if (write.kind === "delete") return [write.stripe, write.rowId, write.row, ...write.keys];
  return [write.partition, write.replaces, ...write.values].filter((column) => column !== undefined);
}

function sqlOf({ select }: Rows, { id }: Column): DuckSql {
  return valueOf(select, id).sql;
}

function where(rows: Rows, condition: DuckSql): Rows {
  return { ...rows, select: { ...rows.select, where: [...rows.select.where, condition] } };
}

function storedValues({ table, values }: NodeOf<"insert">, { select }: Rows): Value[] {
  return table.columns.map(({ type }, at) => convertForm(valueOf(select, values[at].id), storedForm(type)));
}

/** A JSON array of the row's partition or stripe, its id, and its values or keys. */
function rowText(write: TableWrite, rows: Rows): DuckSql {
  const [place, id] = write.kind === "insert" ? [write.partition, write.replaces] : [write.stripe, write.rowId];
  const numbers = [place, id].map((column) => (column ? duck`CAST(${sqlOf(rows, column)} AS VARCHAR)` : duck`NULL`));
  const values =
    write.kind === "insert" ? storedValues(write, rows) : write.keys.map((key) => valueOf(rows.select, key.id));
  return duck`CAST(to_json(CAST([${[...numbers, ...values.map(canonicalText)]}] AS VARCHAR[])) AS VARCHAR)`;
}

function textWork(sql: DuckSql): Work {
  return { sql, columns: [{ name: "line", type: "VARCHAR" }], sink: { kind: "rows" } };
}

/** Gives the number of rows, or nothing if they are too many or too wide. */
async function bufferWithin(
  limits: typeof SMALL,
  dispatcher: Dispatcher,
  write: TableWrite,
  rows: Rows,
): Promise<number | undefined> {
  const first = duck`${render(rows.select, [duck`${rowText(write, rows)} AS whole`])} LIMIT ${limits.rows + 1}`;
  const fits = duck`sum(strlen(whole)) OVER (ROWS UNBOUNDED PRECEDING) <= ${limits.bytes}`;
  const done = await rows.run(textWork(duck`SELECT CASE WHEN ${fits} THEN whole END AS line FROM (${first})`));
  const lines = done.flatMap(({ result }) => result.rows ?? []);
  if (lines.length > limits.rows || lines.some(([line]) => line === null)) return undefined;
  keepRows(dispatcher, write, done);
  return lines.length;
}

/** The condition that a row's partition gets too few rows for a file. */
async function scattered(write: NodeOf<"insert">, rows: Rows): Promise<DuckSql> {
  const partition = sqlOf(rows, write.partition!);
  const counts = duck`${render(rows.select, [partition])} GROUP BY 1 HAVING count(*) < ${SCATTERED.rows}`;
  const sizes = render(where(rows, duck`${partition} IN (${counts})`).select, [
    duck`${partition} AS leaf, count(*) AS held, sum(strlen(${rowText(write, rows)})) AS bytes`,
  ]);
  const [{ result }] = await rows.run(
    textWork(duck`SELECT leaf AS line FROM (${sizes} GROUP BY 1) WINDOW so_far AS (ORDER BY held, leaf)
      QUALIFY sum(held) OVER so_far <= ${SCATTERED.totalRows} AND sum(bytes) OVER so_far <= ${SCATTERED.bytes}`),
  );
  const leaves = (result.rows ?? []).map(([leaf]) => Number(leaf));
  return leaves.length === 0 ? duck`false` : duck`${partition} IN (${leaves.map((leaf) => duck`${leaf}`)})`;
}

/** Leads from a row's partition or stripe to its leaf. */
function leafFinder({ context }: Dispatcher, { kind, table }: TableWrite): (place: number | undefined) => number {
  if (!table.partitioning) return () => table.oid;
  if (kind === "insert") return (place) => place!;
  const leaves = new Map(context.snapshot.stripes({ table }).map(({ id, relation }) => [id, relation]));
  return (place) => leaves.get(place!)!;
}

function keepRows(dispatcher: Dispatcher, write: TableWrite, done: readonly Done[], areScattered = false): void {
  const leafOf = leafFinder(dispatcher, write);
  const rows = done.flatMap(({ node, result }) =>
    (result.rows ?? []).map(([line]): ChangedRow => {
      const [place, id, ...values] = JSON.parse(line!) as Row;
      return { leaf: leafOf(Number(place)), segment: node, id: id ?? undefined, values };
    }),
  );
  if (rows.length > 0)
    dispatcher.effects.written.push({
      table: write.table,
      kind: write.kind === "insert" ? "inserted" : "deleted",
      rows,
      areScattered,
      assigned: write.kind === "insert" ? write.assigned : undefined,
    });
}

async function writeFiles(dispatcher: Dispatcher, write: TableWrite, rows: Rows): Promise<number> {
  const { session } = dispatcher.context;
  const { table } = write;
  const destination = { filePrefix: session.services.storage.reserveFilePrefix(session), copyTo: copiesOf(table) };
  const group = write.kind === "insert" ? write.partition : write.stripe;
  const stored =
    write.kind === "insert"
      ? storedValues(write, rows).map((value, at) => ({ name: `a${table.columns[at].attnum}`, value }))
      : [{ name: "deleted", value: valueOf(rows.select, write.row.id) }];
  const items = stored.map(({ name, value }) => duck`${value.sql} AS ${duck.identifier(name)}`);
  const done = await rows.run({
    sql: render(rows.select, [...items, ...(group ? [duck`${sqlOf(rows, group)} AS ${GROUP_COLUMN}`] : [])]),
    columns: stored.map(({ name, value }) => engineColumn(name, value.form)),
    sink:
      write.kind === "insert"
        ? {
            kind: "stripes",
            ...destination,
            grouped: !!group,
            orderBy: sortOrderOf(table),
            expectedRows: write.inputs[0].estimate.rows,
          }
        : { kind: "deleteSets", ...destination },
  });
  const leafOf = leafFinder(dispatcher, write);
  const files = done.flatMap(({ node, result }) =>
    (result.files ?? []).map((file) => ({
      ...file,
      leaf: leafOf(file.group),
      segment: node,
      copies: destination.copyTo,
    })),
  );
  if (files.length > 0)
    dispatcher.effects.written.push({
      table,
      kind: write.kind === "insert" ? "stripes" : "deleteSets",
      files,
      assigned: write.kind === "insert" ? write.assigned : undefined,
    });
  return done.reduce((sum, { result }) => sum + result.rowCount, 0);
}

/** Segment 0 writes a replicated table's files and copies them, so that row ids agree everywhere. */
export function copiesOf({ placement }: Table): NodeId[] {
  return placement.kind === "replicated" ? Array.from({ length: placement.segments - 1 }, (_, at) => at + 1) : [];
}

export function sortOrderOf({ sortOrder }: Table): string | undefined {
  return sortOrder.map((attnum) => `a${attnum}`).join(", ") || undefined;
}
