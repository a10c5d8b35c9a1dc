// PXF's binary rows. Each has its length, a version, an error flag, its columns' types, a map of NULLs, and aligned values.
import { isUtf8 } from "node:buffer";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { MAX_ROW_BYTES } from "../text/cut.ts";
import type { ForeignColumn, Row } from "../wrapper.ts";

const VERSION = 2;
const HEADER_BYTES = 9;
const ROW_ALIGNMENT = 8;

/** Without a `size`, a value follows its length. */
type Codec = Readonly<{ type: string; size?: number; read(bytes: Buffer): string; write(text: string): Buffer }>;

/** In the order of the protocol's type numbers. Every other type travels as text. */
const CODECS: readonly Codec[] = [
  fixed(
    "int8",
    8,
    (bytes) => bytes.readBigInt64BE(),
    (bytes, text) => bytes.writeBigInt64BE(BigInt(text)),
  ),
  fixed(
    "bool",
    1,
    (bytes) => (bytes[0] ? "t" : "f"),
    (bytes, text) => bytes.writeInt8(Number(text.startsWith("t"))),
  ),
  fixed(
    "float8",
    8,
    (bytes) => bytes.readDoubleBE(),
    (bytes, text) => bytes.writeDoubleBE(Number(text)),
  ),
  fixed(
    "int4",
    4,
    (bytes) => bytes.readInt32BE(),
    (bytes, text) => bytes.writeInt32BE(Number(text)),
  ),
  fixed(
    "float4",
    4,
    (bytes) => bytes.readFloatBE(),
    (bytes, text) => bytes.writeFloatBE(Number(text)),
  ),
  fixed(
    "int2",
    2,
    (bytes) => bytes.readInt16BE(),
    (bytes, text) => bytes.writeInt16BE(Number(text)),
  ),
  { type: "bytea", read: (bytes) => `\\x${bytes.toString("hex")}`, write: (text) => Buffer.from(text.slice(2), "hex") },
  { type: "text", read: readText, write: (text) => Buffer.from(`${text}\0`) },
];
const TEXT = CODECS.length - 1;

export async function* readWritables(
  input: AsyncIterable<Buffer>,
  columns: readonly ForeignColumn[],
): AsyncGenerator<Row[]> {
  const types = typeNumbers(columns);
  let [pieces, size, wanted] = [[] as Buffer[], 0, 4];
  for await (const piece of input) {
    pieces.push(piece);
    if ((size += piece.length) < wanted) continue;
    let rest = Buffer.concat(pieces);
    const rows: Row[] = [];
    while (rest.length >= (wanted = rest.length < 4 ? 4 : lengthOf(rest))) {
      rows.push(decode(rest.subarray(0, wanted), columns, types));
      rest = rest.subarray(wanted);
    }
    [pieces, size] = [[rest], rest.length];
    yield rows;
  }
  if (size > 0) throw malformed("the last row is cut short");
}

export async function* writeWritables(
  batches: AsyncIterable<readonly Row[]>,
  columns: readonly ForeignColumn[],
): AsyncGenerator<Buffer> {
  const types = typeNumbers(columns);
  for await (const rows of batches) yield Buffer.concat(rows.map((row) => encode(row, types)));
}

function typeNumbers(columns: readonly ForeignColumn[]): number[] {
  return columns.map(({ type }) => CODECS.findIndex((codec, at) => codec.type === type || at === TEXT));
}

function lengthOf(bytes: Buffer): number {
  const length = bytes.readUInt32BE();
  if (length < HEADER_BYTES || length > MAX_ROW_BYTES) throw malformed(`a row claims to have ${length} bytes`);
  return length;
}

function decode(row: Buffer, columns: readonly ForeignColumn[], types: readonly number[]): Row {
  if (row.readInt16BE(4) !== VERSION) throw malformed(`a row has version ${row.readInt16BE(4)}`);
  const sent = [...row.subarray(HEADER_BYTES, HEADER_BYTES + row.readInt16BE(7))];
  if (row[6] !== 0) throw new SqlError(SQLSTATE.dataException, `PXF could not read a row: ${valuesOf(row, sent)[0]}`);
  const mismatch = (message: string): SqlError => new SqlError(SQLSTATE.invalidTableDefinition, message);
  if (sent.length !== types.length) throw mismatch(`PXF sent ${sent.length} columns for a table of ${types.length}`);
  const other = sent.findIndex((type, at) => type !== types[at]);
  if (other < 0) return valuesOf(row, types);
  throw mismatch(
    `column "${columns[other].name}" is ${columns[other].type}, but PXF sent ${CODECS[sent[other]]?.type}`,
  );
}

function valuesOf(row: Buffer, types: readonly number[]): Row {
  const nulls = HEADER_BYTES + types.length;
  let at = nulls + Math.ceil(types.length / 8);
  const take = (length: number, alignment: number): Buffer => {
    const start = aligned(at, alignment);
    if ((at = start + length) > row.length) throw malformed("a value runs past the end of its row");
    return row.subarray(start, at);
  };
  return types.map((type, column) => {
    if (row[nulls + (column >> 3)] & (0x80 >> (column % 8))) return null;
    const { size, read } = CODECS[type];
    return read(size ? take(size, size) : take(take(4, 4).readUInt32BE(), 1));
  });
}

function encode(row: Row, types: readonly number[]): Buffer {
  const nulls = HEADER_BYTES + types.length;
  let end = nulls + Math.ceil(types.length / 8);
  const placed = row.map((text, column) => {
    if (text === null) return undefined;
    const { size, write } = CODECS[types[column]];
    const [value, start] = [write(text), size ? aligned(end, size) : aligned(end, 4) + 4];
    end = start + value.length;
    return { value, start, hasLength: !size };
  });
  const bytes = Buffer.alloc(aligned(end, ROW_ALIGNMENT));
  bytes.writeInt32BE(bytes.length);
  bytes.writeInt16BE(VERSION, 4);
  bytes.writeInt16BE(types.length, 7);
  bytes.set(types, HEADER_BYTES);
  for (const [column, place] of placed.entries()) {
    if (!place) bytes[nulls + (column >> 3)] |= 0x80 >> (column % 8);
    else place.value.copy(bytes, place.start);
    if (place?.hasLength) bytes.writeInt32BE(place.value.length, place.start - 4);
  }
  return bytes;
}

function fixed(
  type: string,
  size: number,
  get: (bytes: Buffer) => unknown,
  put: (bytes: Buffer, text: string) => void,
): Codec {
  return {
    type,
    size,
    read: (bytes) => (Object.is(get(bytes), -0) ? "-0" : String(get(bytes))),
    write(text) {
      const bytes = Buffer.allocUnsafe(size);
      put(bytes, text);
      return bytes;
    },
  };
}

function readText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new SqlError(SQLSTATE.characterNotInRepertoire, "PXF sent text that is not UTF-8");
  return bytes.toString("utf8", 0, bytes.length - 1);
}

function aligned(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

function malformed(cause: string): SqlError {
  return new SqlError(SQLSTATE.protocolViolation, `PXF's answer is not in its binary format: ${cause}`);
}
