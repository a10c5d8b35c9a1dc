// Parquet keeps its index at its end, so COPY holds the whole input on disk, and the segments ask for the ranges they read.
import { randomUUID } from "node:crypto";
import { open, rm, statfs, type FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "../../../engine/foreign/io/local-file.ts";
import { placeColumns } from "../../../engine/foreign/parquet/columns.ts";
import { readFooter } from "../../../engine/foreign/parquet/local-copy.ts";
import type { FileBatch, ForeignColumn } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { WithServices } from "../../context/session.ts";

const NAME = "the input";

export type HeldFile = Readonly<{ size: number; range(start: number, end: number): Promise<Buffer> }>;

/** The file has no name, so it goes with the statement or the process. */
export async function holdInput(
  { services }: WithServices,
  input: AsyncIterable<Buffer>,
  until: AbortSignal,
): Promise<HeldFile> {
  const path = join(services.dataDirectory, `copy-${randomUUID()}`);
  try {
    const file = await open(path, "wx+", 0o600);
    if (until.aborted) await file.close();
    else until.addEventListener("abort", () => void file.close());
    await rm(path);
    const size = await fill(file, input, services.dataDirectory);
    return {
      size,
      range: async (start, end) => (await file.read(Buffer.alloc(end - start), 0, end - start, start)).buffer,
    };
  } catch (error) {
    throw fileError(error, "hold the Parquet input");
  }
}

/** The catalog is on the same disk, so the input may grow only while it is smaller than what is left. */
async function fill(file: FileHandle, input: AsyncIterable<Buffer>, folder: string): Promise<number> {
  let [size, checkAt] = [0, 0];
  for await (const piece of input) {
    if ((size += piece.length) > checkAt) {
      const { bavail, bsize } = await statfs(folder);
      const hint = "Read a file this large through an external table.";
      if (size > bavail * bsize)
        throw new SqlError(SQLSTATE.diskFull, "the coordinator has no room for the Parquet input", { hint });
      checkAt = size + 2 ** 24;
    }
    await file.writeFile(piece);
  }
  return size;
}

/** Columns go by name. Unless the statement lists them, one that only the file has would be lost in silence. */
export async function checkColumns(
  { size, range }: HeldFile,
  columns: readonly ForeignColumn[],
  isListed: boolean,
): Promise<void> {
  async function* read({ start, end } = { start: 0, end: size }): AsyncGenerator<Buffer> {
    yield await range(start, end);
  }
  const batch: FileBatch = { file: NAME, read };
  const footer = await readFooter(batch, size);
  const places = placeColumns(columns, batch, footer);
  const missing = columns.find((_, at) => places[at] === undefined);
  const extra = isListed ? undefined : footer.columns.find((_, at) => !places.includes(at));
  if (!missing && !extra) return;
  const message = missing
    ? `the Parquet input has no column "${missing.name}"`
    : `the table has no column "${extra!.name}"`;
  throw new SqlError(SQLSTATE.undefinedColumn, message, {
    detail: `The input's columns are: ${footer.columns.map(({ name }) => name).join(", ")}.`,
    hint: "List the columns to copy after the table's name.",
  });
}
