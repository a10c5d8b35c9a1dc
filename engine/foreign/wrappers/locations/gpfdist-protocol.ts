// What gpfdist's clients and servers both know.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { MAX_ROW_BYTES } from "../../text/cut.ts";
import { byteOf, CSV, TEXT, type Dialect } from "../../text/dialect.ts";
import { UNKNOWN_ENCODING } from "../../text/utf8.ts";
import type { Block } from "../../wrapper.ts";

export const DEFAULT_PORT = 8080;

const NEWLINES = [undefined, "LF", "CR", "CRLF"] as const;
const HEADER_BYTES = 5;
const MAX_NAME_BYTES = 256;

/** The value of X-GP-CSVOPT, which tells the server where rows end. */
export function encodeCsvOptions({ csv, escape, quote, newline, header }: Dialect): string {
  const pad = (character: string | undefined): string => String(Math.max(0, byteOf(character))).padStart(3);
  return `m${Number(csv)}x${pad(escape)}q${pad(csv ? quote : undefined)}n${NEWLINES.indexOf(newline)}h${Number(header !== "none")}`;
}

export function decodeCsvOptions(value: string): Dialect | undefined {
  const [, csv, escape, quote, newline, header] = /^m([01])x *(\d+)q *(\d+)(?:n([0-3]))?h([01])$/.exec(value) ?? [];
  if (!csv) return undefined;
  return {
    ...(csv === "1" ? CSV : TEXT),
    delimiter: undefined,
    quote: String.fromCharCode(Number(quote)),
    escape: Number(escape) === 0 ? undefined : String.fromCharCode(Number(escape)),
    newline: NEWLINES[Number(newline ?? 0)],
    header: header === "1" ? "skip" : "none",
    encoding: UNKNOWN_ENCODING,
  };
}

export function frame(type: "F" | "O" | "L" | "D" | "E", payload: Buffer): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, type);
  header.writeUInt32BE(payload.length, 1);
  return Buffer.concat([header, payload]);
}

export function blockFrames({ file, firstLine, bytes }: Block, offset: number): Buffer[] {
  const int64 = (value: number): Buffer => {
    const encoded = Buffer.alloc(8);
    encoded.writeBigInt64BE(BigInt(value));
    return encoded;
  };
  const name = Buffer.from(file).subarray(0, MAX_NAME_BYTES);
  return [frame("F", name), frame("O", int64(offset)), frame("L", int64(firstLine)), frame("D", bytes)];
}

/** Reads a body of protocol 1, which is whole only if it ends with an empty `D`. */
export async function* readBlocks(body: AsyncIterable<Buffer>, source: string): AsyncGenerator<Block> {
  let pieces: Buffer[] = [];
  let size = 0;
  let needed = HEADER_BYTES;
  let file = source;
  let firstLine = 1;
  for await (const piece of body) {
    pieces.push(piece);
    if ((size += piece.length) < needed) continue;
    let bytes: Buffer = Buffer.concat(pieces);
    while (bytes.length >= (needed = HEADER_BYTES)) {
      const [type, length] = [String.fromCharCode(bytes[0]), bytes.readUInt32BE(1)];
      if (!"FOLDE".includes(type) || length > 2 * MAX_ROW_BYTES || (type === "L" && length !== 8)) {
        throw new SqlError(SQLSTATE.protocolViolation, `${source} does not speak gpfdist's protocol`);
      }
      if (bytes.length < (needed += length)) break;
      const payload = bytes.subarray(HEADER_BYTES, needed);
      bytes = bytes.subarray(needed);
      if (type === "E")
        throw new SqlError(SQLSTATE.dataException, `gpfdist error: ${payload.toString().replaceAll("\0", "")}`);
      if (type === "F") file = `${source} [${payload.toString().replaceAll("\0", "")}]`;
      if (type === "L") firstLine = Math.max(1, Number(payload.readBigInt64BE()));
      if (type === "D" && length === 0) return;
      if (type === "D") yield { file, firstLine, bytes: payload };
    }
    [pieces, size] = [[bytes], bytes.length];
  }
  throw new SqlError(SQLSTATE.connectionFailure, `connection to ${source} closed before all data had arrived`);
}
