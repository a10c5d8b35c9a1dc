import { isAscii } from "node:buffer";
import { BOM, CR, LF } from "./dialect.ts";
import { MAX_ROW_BYTES } from "./cut.ts";

const BLOCK_BYTES = 2 ** 20;

/** Converts to UTF-8 a block at a time. Blocks end at newlines, which no encoding has inside a character. */
export async function* transcode(
  input: AsyncIterable<Buffer>,
  convert: (lines: Buffer) => Promise<Buffer>,
): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  let isFirst = true;
  const flush = async (): Promise<Buffer> => {
    let block = Buffer.concat(pieces);
    if (isFirst && block.subarray(0, BOM.length).equals(BOM)) block = block.subarray(BOM.length);
    [pieces, size, isFirst] = [[], 0, false];
    return isAscii(block) ? block : convert(block);
  };
  for await (const piece of input) {
    size += piece.length;
    const end = size < BLOCK_BYTES ? 0 : Math.max(piece.lastIndexOf(LF), piece.lastIndexOf(CR)) + 1;
    pieces.push(end > 0 ? piece.subarray(0, end) : piece);
    // A line that is too long goes on as it is, to be refused with its number.
    if (end === 0 && size > 2 * MAX_ROW_BYTES) yield Buffer.concat(pieces.splice(0));
    if (end === 0) continue;
    yield await flush();
    pieces = [piece.subarray(end)];
    size = piece.length - end;
  }
  yield await flush();
}
