import { byteOf, CR, LF, type Dialect, type Newline } from "./dialect.ts";

/** The first `end` or `otherEnd` byte from `start`, a row's beginning, that is neither quoted nor escaped; or -1. */
export function nextRowEnd(bytes: Buffer, start: number, dialect: Dialect, end: number, otherEnd = end): number {
  const escape = byteOf(dialect.escape);
  const { length } = bytes;
  if (!dialect.csv) {
    for (let at = start; at < length; at++) {
      const byte = bytes[at];
      if (byte === end || byte === otherEnd) return at;
      if (byte === escape) at++;
    }
    return -1;
  }
  const quote = byteOf(dialect.quote);
  for (let at = start; at < length; at++) {
    const byte = bytes[at];
    if (byte === end || byte === otherEnd) return at;
    if (byte !== quote) continue;
    for (at++; at < length && bytes[at] !== quote; at++) if (bytes[at] === escape) at++;
  }
  return -1;
}

/** The last `end` byte that ends a row, or -1. Where the dialect allows, it does not walk through the rows. */
export function lastRowEnd(bytes: Buffer, dialect: Dialect, end: number): number {
  if (!dialect.csv) {
    let at = bytes.lastIndexOf(end);
    while (at > 0 && isEscaped(bytes, at, dialect)) at = bytes.lastIndexOf(end, at - 1);
    return at;
  }
  if (dialect.escape === dialect.quote) {
    const quote = byteOf(dialect.quote);
    let isQuoted = countByte(bytes, quote) % 2 === 1;
    for (let at = bytes.length - 1; at >= 0; at--) {
      if (bytes[at] === quote) isQuoted = !isQuoted;
      else if (bytes[at] === end && !isQuoted) return at;
    }
    return -1;
  }
  for (let last = -1; ;) {
    const next = nextRowEnd(bytes, last + 1, dialect, end);
    if (next < 0) return last;
    last = next;
  }
}

export function isEscaped(bytes: Buffer, at: number, dialect: Dialect): boolean {
  const escape = byteOf(dialect.escape);
  let first = at;
  while (first > 0 && bytes[first - 1] === escape) first--;
  return (at - first) % 2 === 1;
}

/** How the first row ends, which in PostgreSQL is how all must. */
export function detectNewline(bytes: Buffer, dialect: Dialect): Newline | undefined {
  const at = nextRowEnd(bytes, 0, dialect, LF, CR);
  if (at < 0) return undefined;
  return bytes[at] === LF ? "LF" : bytes[at + 1] === LF ? "CRLF" : "CR";
}

/** Counts four bytes at a time: this runs over all the input on one thread. */
export function countByte(bytes: Buffer, byte: number): number {
  const head = Math.min(bytes.length, -bytes.byteOffset & 3);
  const wordCount = (bytes.length - head) >> 2;
  let count = 0;
  if (wordCount > 0) {
    const words = new Int32Array(bytes.buffer, bytes.byteOffset + head, wordCount);
    const pattern = Math.imul(byte, 0x01010101);
    for (let index = 0; index < wordCount;) {
      // Each byte of `others` counts its own place's misses, and their sum must fit in one.
      const end = Math.min(index + 63, wordCount);
      let others = 0;
      count += (end - index) * 4;
      for (; index < end; index++) {
        const difference = words[index] ^ pattern;
        others = (others + (((((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference) >> 7) & 0x01010101)) | 0;
      }
      count -= Math.imul(others, 0x01010101) >>> 24;
    }
  }
  for (let at = 0; at < head; at++) if (bytes[at] === byte) count++;
  for (let at = head + wordCount * 4; at < bytes.length; at++) if (bytes[at] === byte) count++;
  return count;
}

/** Whether the row that starts here has nothing but blanks, delimiters and empty pairs of quotes. */
export function isEmptyRow(bytes: Buffer, start: number, { csv, delimiter, quote }: Dialect): boolean {
  for (let at = start; at < bytes.length && bytes[at] !== LF && bytes[at] !== CR; at++) {
    const byte = bytes[at];
    if (byte === 0x20 || byte === 0x09 || byte === byteOf(delimiter)) continue;
    if (!csv || byte !== byteOf(quote) || bytes[++at] !== byte || bytes[at + 1] === byte) return false;
  }
  return true;
}
