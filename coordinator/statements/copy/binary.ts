// PostgreSQL's binary COPY format. Segments read the common types' values, and the host any other.
import type { WithHost } from "../../context/host/host.ts";
import type { BinaryForm } from "../../../engine/foreign/binary-values.ts";
import { errorAtLine, formatFault, type Origin } from "../../../engine/foreign/faults.ts";
import { MAX_ROW_BYTES } from "../../../engine/foreign/text/cut.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Answer, Question, TextChunk } from "../../../proto/questions.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { canonicalOutput } from "../../data/foreign/convert.ts";
import type { InputField } from "../../data/foreign/scan.ts";
import type { PgType } from "../../base/plan/type.ts";
import { ByteQueue, int16, int32, nullable } from "../../../postgres/wire/frames.ts";

const SIGNATURE = Buffer.from("PGCOPY\n\xff\r\n\0", "latin1");
export const BINARY_HEADER: Buffer = Buffer.concat([SIGNATURE, int32(0), int32(0)]);
export const BINARY_TRAILER: Buffer = int16(-1);

const PARAMETERS_PER_STATEMENT = 1000;
const TEXTUAL = /^(text|varchar|bpchar|enum|jsonb?)$/;
const [NAME_OID, INET_OID] = [19, 869];

/** Strings come in the client's encoding, and a `name` that is too long is refused here but cut as text. */
export function binaryFormOf(type: PgType, isUtf8: boolean): BinaryForm {
  const { kind, oid } = type.element ?? type;
  const isForHost = oid === NAME_OID || (TEXTUAL.test(kind) && !isUtf8);
  return { name: isForHost ? "opaque" : oid === INET_OID ? "inet" : kind, elementOid: type.element?.oid };
}

export async function decodeOnHost(
  session: WithHost,
  { name, type }: InputField,
  subject: string,
  { values, fromLine, toLine }: Extract<Question, { ask: "decode" }>,
): Promise<Answer> {
  const texts: string[] = [];
  const run = async (from: PgSql, parameters: readonly Buffer[]): Promise<void> => {
    const sql = pg`SELECT ${canonicalOutput(pg`v`, type)} FROM (${from}) AS given (v)`;
    for (const [text] of (await session.host.query(sql, parameters)).rows) texts.push(text!);
  };
  try {
    if (!type.element) {
      // An array's elements are laid out as COPY's fields are, so a whole column is one parameter.
      const array = Buffer.concat([...[1, 0, type.oid, values.length, 1].map(int32), ...values.map(nullable)]);
      await run(pg`SELECT pg_catalog.unnest($1::${type.sqlName}[])`, [array]);
    }
    for (let start = 0; type.element && start < values.length; start += PARAMETERS_PER_STATEMENT) {
      const batch = values.slice(start, start + PARAMETERS_PER_STATEMENT);
      await run(pg`VALUES ${batch.map((_, index) => pg`($${index + 1}::${type.sqlName})`)}`, batch);
    }
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const lines = fromLine === toLine ? `line ${fromLine}` : `lines ${fromLine} to ${toLine}`;
    throw SqlError.fromData({ ...error.toData(), context: `${subject}, ${lines}, column ${name}` });
  }
  return { texts };
}

/** Gives whole rows, whose counts and lengths are right, in chunks of about `chunkBytes`. */
export async function* cutTuples(
  input: AsyncIterable<Buffer>,
  width: number,
  origin: Origin,
  chunkBytes: number,
): AsyncGenerator<TextChunk> {
  const pieces = input[Symbol.asyncIterator]();
  const queue = new ByteQueue();
  let line = 0;
  const fail = (message: string, at = 1): SqlError => errorAtLine(formatFault(message), origin, at);
  /** Undefined at the trailer, and for a row that is not all there. */
  const endOfRow = (bytes: Buffer, start: number): number | undefined => {
    const count = start + 2 > bytes.length ? -1 : bytes.readInt16BE(start);
    if (count === -1) return undefined;
    if (count !== width) throw fail(`row field count is ${count}, expected ${width}`, line + 1);
    let at = start + 2;
    for (let field = 0; field < width; field++) {
      if (at + 4 > bytes.length) return undefined;
      const length = bytes.readInt32BE(at);
      if (length < -1) throw fail("invalid field size", line + 1);
      at += 4 + Math.max(0, length);
      if (at - start <= MAX_ROW_BYTES) continue;
      const message = `row is longer than ${MAX_ROW_BYTES / 2 ** 20} MiB`;
      throw errorAtLine({ code: SQLSTATE.programLimitExceeded, message }, origin, line + 1);
    }
    return at <= bytes.length ? at : undefined;
  };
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

    for (let wanted = chunkBytes; ;) {
      const hasMore = await fill(wanted);
      if (queue.length === 0) return;
      const bytes = queue.peek(queue.length)!.subarray(0, wanted);
      const firstLine = line + 1;
      let end = 0;
      for (let next; (next = endOfRow(bytes, end)) !== undefined; end = next) line++;
      if (end > 0) yield { bytes: queue.take(end), firstLine, newline: "LF" };
      else if (bytes.length >= 2 && bytes.readInt16BE() === -1) break;
      else if (!hasMore) throw fail("unexpected EOF in COPY data", line + 1);
      wanted = end > 0 ? chunkBytes : 2 * wanted;
    }
    if (await fill(3)) throw fail("received copy data after EOF marker", line + 1);
  } finally {
    await pieces.return?.();
  }
}
