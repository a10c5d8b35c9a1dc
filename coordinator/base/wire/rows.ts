import { endOf, FieldReader, frame, HEADER_BYTES, list, nullable } from "../../../postgres/wire/frames.ts";

export function dataRow(cells: readonly (string | Buffer | null)[]): Buffer {
  return frame(
    "D",
    list(cells, (cell) => nullable(typeof cell === "string" ? Buffer.from(cell) : cell)),
  );
}

/** The cells of each DataRow message. */
export function* readCells(messages: Buffer): Iterable<(Buffer | null)[]> {
  for (let offset = 0; offset < messages.length; offset = endOf(messages, offset)) {
    const reader = new FieldReader(messages, offset + HEADER_BYTES);
    yield reader.list(() => reader.nullable());
  }
}

/** DataRow messages in text format. */
export function* readRows(messages: Buffer, decode = (bytes: Buffer): string => bytes.toString()): Iterable<Row> {
  for (const cells of readCells(messages)) yield cells.map((cell) => cell && decode(cell));
}

/** How many of the messages, `limit` at most, come first, and where they end. */
export function measureRows(messages: Buffer, limit: number): Readonly<{ count: number; end: number }> {
  let count = 0;
  let end = 0;
  for (; end < messages.length && count < limit; count++) end = endOf(messages, end);
  return { count, end };
}

export type Row = readonly (string | null)[];

export type { Field, Format, Parameter } from "../../../postgres/wire/requests.ts";
