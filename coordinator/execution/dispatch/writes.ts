import { duck } from "../../../proto/sql.ts";
import { openForeignWrite } from "../../data/foreign/write.ts";
import { convertForm, engineType, storedForm } from "../../base/types/index.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { NodeOf, Write } from "./plan-walk.ts";
import { homeOf, writersOf } from "./senders.ts";
import type { Slice } from "./slice.ts";
import { render, valueOf } from "./sql/select.ts";
import { writeTable } from "./table-writes.ts";

export async function runWrite(dispatcher: Dispatcher, write: Write): Promise<void> {
  const [rows] = write.inputs;
  const slice = await dispatcher.slice(
    rows,
    write.kind === "insert" ? await writersOf(dispatcher, rows) : homeOf(dispatcher, rows),
  );
  const count = await (write.kind === "foreignInsert"
    ? writeForeign(dispatcher, write, slice)
    : writeTable(dispatcher, write, slice));
  if (write.kind === "foreignInsert" || write.counted) dispatcher.effects.rows += count;
  dispatcher.measurements.add(write.id, { milliseconds: dispatcher.elapsed, details: { "Rows Written": count } });
}

async function writeForeign(dispatcher: Dispatcher, write: NodeOf<"foreignInsert">, slice: Slice): Promise<number> {
  const { session, query } = dispatcher.context;
  const opened = await openForeignWrite(session, query, write, [...slice.nodes]);
  const items = write.values.map(
    ({ id, type }, at) => duck`${convertForm(valueOf(slice.select, id), storedForm(type)).sql} AS a${at + 1}`,
  );
  const sql = render(slice.select, items);
  const columns = write.values.map(({ type }, at) => ({ name: `a${at + 1}`, type: engineType(storedForm(type)) }));
  const done = await dispatcher.run(slice, () => ({ sql, columns, sink: opened.sink }), [...slice.nodes]);
  dispatcher.effects.deliveries.push(() => opened.deliver(done.map(({ result }) => result)));
  return done.reduce((sum, { result }) => sum + result.rowCount, 0);
}
