import { duck } from "../../../proto/sql.ts";
import { GROUP_COLUMN, type NodeId } from "../../../proto/task.ts";
import { openForeignWrite } from "../../data/foreign/write.ts";
import type { Column } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { WrittenFiles } from "../../context/storage.ts";
import { convertForm, engineType, storedForm } from "../../base/types/index.ts";
import type { Dispatcher, Done, Work } from "./dispatcher.ts";
import type { NodeOf, Write } from "./plan-walk.ts";
import { writersOf } from "./senders.ts";
import type { Slice } from "./slice.ts";
import { render, valueOf } from "./sql/select.ts";

/** Writes files, which count only once the statement records them in the manifest. */
export async function runWrite(dispatcher: Dispatcher, write: Write): Promise<void> {
  const [rows] = write.inputs;
  const slice = await dispatcher.slice(
    rows,
    write.kind === "insert" ? await writersOf(dispatcher, rows) : dispatcher.homeOf(rows),
  );
  const done = await (write.kind === "foreignInsert"
    ? writeForeign(dispatcher, write, slice)
    : writeFiles(dispatcher, write, slice));
  const count = done.reduce((sum, { result }) => sum + result.rowCount, 0);
  if (write.kind === "foreignInsert" || write.counted) dispatcher.rowsWritten += count;
  dispatcher.measurements.add(write.id, { milliseconds: dispatcher.elapsed, details: { "Rows Written": count } });
}

async function writeFiles(dispatcher: Dispatcher, write: NodeOf<"insert" | "delete">, slice: Slice): Promise<Done[]> {
  const { session } = dispatcher.context;
  const destination = {
    filePrefix: session.services.storage.reserveFilePrefix(session),
    copyTo: copiesOf(write.table),
  };
  const work = write.kind === "insert" ? insertWork(write, slice, destination) : deleteWork(write, slice, destination);
  const done = await dispatcher.run(slice, () => work);
  const files: WrittenFiles["files"] = done.flatMap(({ node, result }) =>
    (result.files ?? []).map((file) => ({ ...file, segment: node, copies: destination.copyTo })),
  );
  if (files.length > 0)
    dispatcher.written.push({ table: write.table, kind: write.kind === "insert" ? "stripes" : "deleteSets", files });
  return done;
}

type Destination = Readonly<{ filePrefix: string; copyTo: readonly NodeId[] }>;

/** Segment 0 writes a replicated table's files and copies them, so that row ids agree everywhere. */
function copiesOf({ placement }: Table): NodeId[] {
  return placement.kind === "replicated" ? Array.from({ length: placement.segments - 1 }, (_, at) => at + 1) : [];
}

function insertWork({ table, values, partition }: NodeOf<"insert">, slice: Slice, destination: Destination): Work {
  const stored = table.columns.map(({ attnum, type }, at) => ({ name: `a${attnum}`, type, column: values[at] }));
  const orderBy = table.sortOrder.map((attnum) => `a${attnum}`).join(", ") || undefined;
  return {
    ...storedRows(slice, stored, partition),
    sink: { kind: "stripes", ...destination, grouped: !!partition, orderBy, expectedRows: slice.top.estimate.rows },
  };
}

function deleteWork({ row, stripe }: NodeOf<"delete">, slice: Slice, destination: Destination): Work {
  return {
    ...storedRows(slice, [{ name: "deleted", type: row.type, column: row }], stripe),
    sink: { kind: "deleteSets", ...destination },
  };
}

async function writeForeign(dispatcher: Dispatcher, write: NodeOf<"foreignInsert">, slice: Slice): Promise<Done[]> {
  const { session, query } = dispatcher.context;
  const opened = await openForeignWrite(session, query, write, [...slice.nodes]);
  const rows = storedRows(
    slice,
    write.values.map((column, at) => ({ name: `a${at + 1}`, type: column.type, column })),
  );
  const done = await dispatcher.run(slice, () => ({ ...rows, sink: opened.sink }), [...slice.nodes]);
  dispatcher.deliveries.push(() => opened.deliver(done.map(({ result }) => result)));
  return done;
}

function storedRows(
  { select }: Slice,
  stored: readonly Readonly<{ name: string; type: PgType; column: Column }>[],
  group?: Column,
): Pick<Work, "sql" | "columns"> {
  const items = stored.map(
    ({ name, type, column }) =>
      duck`${convertForm(valueOf(select, column.id), storedForm(type)).sql} AS ${duck.identifier(name)}`,
  );
  if (group) items.push(duck`${valueOf(select, group.id).sql} AS ${GROUP_COLUMN}`);
  return {
    sql: render(select, items),
    columns: stored.map(({ name, type }) => ({ name, type: engineType(storedForm(type)) })),
  };
}
