// A table's files, as the coordinator reads them by itself to learn their columns.
import { buffer } from "node:stream/consumers";
import type { StallWatch } from "../../../engine/foreign/io/stall.ts";
import { placeColumns } from "../../../engine/foreign/parquet/columns.ts";
import { readFooter } from "../../../engine/foreign/parquet/local-copy.ts";
import type { Footer } from "../../../engine/foreign/parquet/footer.ts";
import type { FileBatch } from "../../../engine/foreign/wrapper.ts";
import { unsupported } from "../../../proto/errors.ts";
import { COORDINATOR } from "../../../proto/task.ts";
import type { Session } from "../../context/session.ts";
import { call, statementLifetime } from "./calls.ts";
import { requestFor, type OpenTable } from "./open-table.ts";

const SPLITS_AT_ONCE = 8;

/** What `read` makes of each file, in the files' order or from the last. */
export async function* readEachFile<Found>(
  session: Session,
  open: OpenTable,
  read: (batch: FileBatch, isFirst: boolean) => Promise<Found>,
  isLastFirst = false,
): AsyncGenerator<Found> {
  const { wrapper } = open;
  const { signal, end } = statementLifetime(session);
  const request = { ...requestFor(session, open, [COORDINATOR]), columns: [], filters: [], workers: 1 };
  const readSplit = async (split: unknown, isFirst: boolean, watch: StallWatch): Promise<Found[]> => {
    const found: Found[] = [];
    for await (const batch of wrapper.scan(split, request, signal)) {
      if (!("file" in batch)) throw unsupported("deriving columns from this source");
      found.push(await read(watched(batch, watch), isFirst && found.length === 0));
    }
    return found;
  };
  try {
    const planned = await call(open, signal, () => wrapper.plan(request, signal));
    const splits = isLastFirst ? planned.toReversed() : planned;
    for (let start = 0; start < splits.length; start += SPLITS_AT_ONCE) {
      const some = splits.slice(start, start + SPLITS_AT_ONCE);
      const reading = (watch: StallWatch): Promise<Found[][]> =>
        Promise.all(some.map(({ split }, at) => readSplit(split, start + at === 0, watch)));
      yield* (await call(open, signal, reading)).flat();
    }
  } finally {
    end();
  }
}

/** A long read is no stall while its bytes keep coming. */
function watched(batch: FileBatch, watch: StallWatch): FileBatch {
  return {
    ...batch,
    async *read(range) {
      for await (const piece of batch.read(range)) {
        watch.noteProgress();
        yield piece;
      }
    },
  };
}

export async function footerOf(batch: FileBatch): Promise<Footer> {
  if (batch.size !== undefined) return readFooter(batch, batch.size);
  const whole = await buffer(batch.read());
  async function* read({ start, end } = { start: 0, end: whole.length }): AsyncGenerator<Buffer> {
    yield whole.subarray(start, end);
  }
  return readFooter({ file: batch.file, read }, whole.length);
}

/** Tells whether any Parquet file of the table has a column. It reads footers only as far as it must, and each once. */
export function columnFinder(session: Session, open: OpenTable): (field: number) => Promise<boolean> {
  const { columns, options } = open.table;
  // A command is not run again only to see its columns.
  if (options.command !== undefined) return async () => false;
  const seen = new Set<number>();
  const note = async (batch: FileBatch): Promise<void> => {
    const places = placeColumns(columns, batch, await footerOf(batch));
    places.forEach((place, field) => place !== undefined && seen.add(field));
  };
  // Names mostly sort by age, and columns are mostly added.
  const files = readEachFile(session, open, note, true);
  let last = Promise.resolve(false);
  return (field) =>
    (last = last.then(async () => {
      while (!seen.has(field)) if ((await files.next()).done) return false;
      return true;
    }));
}
