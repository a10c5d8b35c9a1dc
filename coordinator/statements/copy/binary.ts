// PostgreSQL's binary COPY format. Only the host knows each type's binary form, so it turns the values into text.
import { errorAtLine, formatFault, type Origin } from "../../../engine/foreign/faults.ts";
import { MAX_ROW_BYTES } from "../../../engine/foreign/text/cut.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { canonicalOutput } from "../../data/foreign/convert.ts";
import type { InputField } from "../../data/foreign/scan.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { Session } from "../../context/session.ts";
import { ByteQueue, int16, int32, nullable } from "../../../postgres/wire/frames.ts";

const SIGNATURE = Buffer.from("PGCOPY\n\xff\r\n\0", "latin1");
export const BINARY_HEADER: Buffer = Buffer.concat([SIGNATURE, int32(0), int32(0)]);
export const BINARY_TRAILER: Buffer = int16(-1);

const BATCH_BYTES = 2 ** 20;
const PARAMETERS_PER_STATEMENT = 1000;

type Cell = Buffer | null;

/** Gives the same rows as CSV, with every value quoted. */
export async function* binaryToCsv(
  session: Session,
  input: AsyncIterable<Buffer>,
  fields: readonly InputField[],
  origin: Origin,
): AsyncGenerator<Buffer> {
  let line = 1;
  for await (const rows of readTuples(input, fields.length, origin)) {
    const columns: (string | null)[][] = [];
    for (const [index, { name, type }] of fields.entries()) {
      const cells = rows.map((row) => row[index]);
      const texts = await decode(session, type, cells).catch((error: unknown) => {
        if (!(error instanceof SqlError)) throw error;
        const lines = rows.length === 1 ? `line ${line}` : `lines ${line} to ${line + rows.length - 1}`;
        throw SqlError.fromData({ ...error.toData(), context: `${origin.subject}, ${lines}, column ${name}` });
      });
      columns.push(texts.map((text) => (text === null ? "" : `"${text.replaceAll('"', '""')}"`)));
    }
    yield Buffer.from(rows.map((_, row) => `${columns.map((column) => column[row]).join(",")}\n`).join(""));
    line += rows.length;
  }
}

async function decode(session: Session, type: PgType, cells: readonly Cell[]): Promise<(string | null)[]> {
  const present = cells.filter((cell) => cell !== null);
  const texts: (string | null)[] = [];
  const run = async (from: string, parameters: readonly Buffer[]): Promise<void> => {
    const { rows } = await session.run(`SELECT ${canonicalOutput("v", type)} FROM (${from}) AS given (v)`, parameters);
    for (const [text] of rows) texts.push(text);
  };
  if (type.kind !== "array" && type.kind !== "opaque") {
    // An array's elements are laid out as COPY's fields are, so a whole column is one parameter.
    const array = Buffer.concat([...[1, 0, type.oid, present.length, 1].map(int32), ...present.map(nullable)]);
    if (present.length > 0) await run(`SELECT pg_catalog.unnest($1::${type.sqlName}[])`, [array]);
  } else {
    for (let start = 0; start < present.length; start += PARAMETERS_PER_STATEMENT) {
      const batch = present.slice(start, start + PARAMETERS_PER_STATEMENT);
      await run(`VALUES ${batch.map((_, index) => `($${index + 1}::${type.sqlName})`).join(", ")}`, batch);
    }
  }
  let next = 0;
  return cells.map((cell) => cell && texts[next++]);
}

async function* readTuples(input: AsyncIterable<Buffer>, width: number, origin: Origin): AsyncGenerator<Cell[][]> {
  const pieces = input[Symbol.asyncIterator]();
  const queue = new ByteQueue();
  let line = 0;
  const fail = (message: string): SqlError => errorAtLine(formatFault(message), origin, Math.max(1, line));
  const fill = async (count: number): Promise<boolean> => {
    while (queue.length < count) {
      const { done, value } = await pieces.next();
      if (done) return false;
      if (value.length > 0) queue.push(value);
    }
    return true;
  };
  const take = async (count: number, missing = "unexpected EOF in COPY data"): Promise<Buffer> => {
    if (queue.length < count && !(await fill(count))) throw fail(missing);
    return count > 0 && queue.peek(count) ? queue.take(count) : Buffer.alloc(0);
  };
  try {
    const unknown = "COPY file signature not recognized";
    if (!(await take(SIGNATURE.length, unknown)).equals(SIGNATURE)) throw fail(unknown);
    const header = await take(8, "invalid COPY file header");
    if (header.readUInt16BE() !== 0) throw fail("unrecognized critical flags in COPY file header");
    if (header.readUInt32BE(4) > MAX_ROW_BYTES) throw fail("invalid COPY file header (wrong length)");
    await take(header.readUInt32BE(4), "invalid COPY file header (wrong length)");

    let rows: Cell[][] = [];
    for (let batchBytes = 0; await fill(1);) {
      line++;
      const count = (await take(2)).readInt16BE();
      if (count === -1 && (await fill(1))) throw fail("received copy data after EOF marker");
      if (count === -1) break;
      if (count !== width) throw fail(`row field count is ${count}, expected ${width}`);
      const row: Cell[] = [];
      for (let rowBytes = 0; row.length < width;) {
        const length = (await take(4)).readInt32BE();
        if (length < -1) throw fail("invalid field size");
        if ((rowBytes += length) > MAX_ROW_BYTES) {
          const message = `row is longer than ${MAX_ROW_BYTES / 2 ** 20} MiB`;
          throw errorAtLine({ code: SQLSTATE.programLimitExceeded, message }, origin, line);
        }
        row.push(length < 0 ? null : await take(length));
        batchBytes += length + 8;
      }
      rows.push(row);
      if (++batchBytes < BATCH_BYTES) continue;
      yield rows;
      [rows, batchBytes] = [[], 0];
    }
    if (rows.length > 0) yield rows;
  } finally {
    await pieces.return?.();
  }
}
