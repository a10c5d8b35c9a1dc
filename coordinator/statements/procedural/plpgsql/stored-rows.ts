import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { type Row, dataRow, readRows } from "../../../base/wire/rows.ts";
import { Spool } from "../../cursors/spool.ts";
import type { Run } from "../run.ts";
import { startStatement, type Bound } from "../statements.ts";
import type { Column } from "../../../data/catalog/type-names.ts";

const ROWS_PER_BATCH = 1000;

export type StoredRows = Readonly<{
  columns: readonly Column[];
  count: number;
  batches: AsyncIterable<Row[]>;
  close(): Promise<void>;
}>;

/** Runs a loop's query to its end, so that the body may write to its tables or commit. Most rows wait on disk. */
export async function storeRows(run: Run, bound: Bound): Promise<StoredRows> {
  const { columns, batches: source } = await startStatement(run, bound);
  if (!columns) throw new SqlError(SQLSTATE.invalidCursorDefinition, "cannot open this query as cursor");
  const first: Row[] = [];
  let spool: Spool | undefined;
  let spooled = 0;
  const close = async (): Promise<void> => spool?.close();
  try {
    for await (const batch of source) {
      first.push(...batch.splice(0, ROWS_PER_BATCH - first.length));
      if (batch.length === 0) continue;
      spool ??= await Spool.create(run.session.services.dataDirectory);
      await spool.append(Buffer.concat(batch.map(dataRow)), batch.length);
      spooled += batch.length;
    }
  } catch (error) {
    await close();
    throw error;
  }
  async function* batches(): AsyncIterable<Row[]> {
    if (first.length > 0) yield first;
    for (let done = 0; spool && done < spooled; done += ROWS_PER_BATCH) {
      yield [...readRows(await spool.read(done + 1, Math.min(done + ROWS_PER_BATCH, spooled)))];
    }
  }
  return { columns, count: first.length + spooled, batches: batches(), close };
}
