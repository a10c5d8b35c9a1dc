// Arguments on their way to PostgreSQL. DuckDB writes them as the rows of an array literal, which is only cut here.
import { open, stat, type FileHandle } from "node:fs/promises";
import { duck, type DuckSql } from "../../proto/sql.ts";

const BATCH_BYTES = 2 ** 20;
/** A smaller batch is not worth a backend of its own. */
const LEAST_BATCH_BYTES = 2 ** 12;
const WINDOW_BYTES = 2 ** 14;
const BETWEEN_ROWS = "},{";
/** A quote inside a value follows a backslash, and one that ends a value is never followed by a digit. */
const ROW_START = /\{"\d/;
const FORMAT = duck`FORMAT csv, HEADER false, QUOTE '"', ESCAPE '\', FORCE_QUOTE *, NULLSTR 'NULL',
  NEW_LINE '${BETWEEN_ROWS}', USE_TMP_FILE false`;

/** The bytes of some whole rows. */
export type Batch = Readonly<{ path: string; start: number; end: number }>;

/** The first column of `select` is a number from 0 up, and the others are text. */
export function writeArgumentsSql(select: DuckSql, path: string): DuckSql {
  return duck`COPY (${select}) TO ${duck.literal(path)} (${FORMAT})`;
}

/** Gives at least `parts` batches, if there is enough for so many. */
export async function cutIntoBatches(path: string, parts: number): Promise<Batch[]> {
  const { size } = await stat(path);
  const wanted = Math.min(BATCH_BYTES, Math.max(LEAST_BATCH_BYTES, Math.ceil(size / parts)));
  const batches: Batch[] = [];
  const file = await open(path);
  try {
    for (let start = 0; start < size; start = batches.at(-1)!.end) {
      batches.push({ path, start, end: await nextRow(file, start + wanted, size) });
    }
  } finally {
    await file.close();
  }
  return batches;
}

async function nextRow(file: FileHandle, from: number, size: number): Promise<number> {
  const window = Buffer.allocUnsafe(WINDOW_BYTES);
  for (let position = from; position < size; position += WINDOW_BYTES - 2) {
    const { bytesRead } = await file.read(window, 0, WINDOW_BYTES, position);
    const found = window.toString("latin1", 0, bytesRead).search(ROW_START);
    if (found >= 0) return position + found + 1;
  }
  return size;
}

/** Gives each batch as an array literal of two dimensions. */
export async function* readBatches(batches: readonly Batch[]): AsyncIterable<Buffer> {
  for (const { path, start, end } of batches) {
    const length = end - start - BETWEEN_ROWS.length;
    const literal = Buffer.allocUnsafe(length + 4)
      .fill("{", 0, 2)
      .fill("}", length + 2);
    const file = await open(path);
    await file.read(literal, 2, length, start).finally(() => file.close());
    yield literal;
  }
}
