// A task writes its result as CSV, which is by far DuckDB's fastest way to write text. One pass over the bytes then
// turns it into protocol messages: a type byte, a length that counts itself, and a body.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { HEADER_BYTES } from "../../../postgres/wire/frames.ts";

/** How a row becomes a message. A DataRow counts its fields and gives their lengths; any other just joins them. */
export type RowMessage = Readonly<{
  type: string;
  /** SQL for text. Where `isHex`, the text spells the bytes to send. */
  fields: readonly Readonly<{ sql: DuckSql; isHex?: boolean }>[];
}>;

export const DATA_ROW = "D";

const [QUOTE, NEWLINE, LENGTH_BYTES] = [0x22, 0x0a, 4];

/** Under names that keep them in order. A result with no fields still has rows. */
export function fieldItems(messages: readonly RowMessage[]): DuckSql[] {
  const items = messages.flatMap(({ fields }) => fields).map(({ sql }, at) => duck`${sql} AS field${at}`);
  return items.length > 0 ? items : [duck`NULL AS field0`];
}

/** Each row of the CSV gives one of each message, and each buffer holds whole rows. */
export async function* frameRows(csv: AsyncIterable<Buffer>, messages: readonly RowMessage[]): AsyncIterable<Buffer> {
  let pending: Buffer[] = [];
  let [pendingBytes, wantedBytes] = [0, 0];
  const framePending = (): Buffer => {
    const input = pending.length === 1 ? pending[0] : Buffer.concat(pending);
    const { output, used } = frameWholeRows(input, messages);
    [pending, pendingBytes] = [[input.subarray(used)], input.length - used];
    // A huge row is tried again only when it has doubled.
    wantedBytes = used === 0 ? 2 * pendingBytes : 0;
    return output;
  };
  for await (const chunk of csv) {
    pending.push(chunk);
    if ((pendingBytes += chunk.length) < wantedBytes) continue;
    const output = framePending();
    if (output.length > 0) yield output;
  }
  if (wantedBytes > 0) yield framePending();
  if (pendingBytes > 0) throw new Error("a result ended inside a row");
}

/** Every value is in quotes, with its own doubled. NULL is one letter without them. */
function frameWholeRows(input: Buffer, messages: readonly RowMessage[]): Readonly<{ output: Buffer; used: number }> {
  const size = input.length;
  const fieldCount = messages.reduce((sum, { fields }) => sum + fields.length, 0);
  // A field takes at least two bytes of the input.
  const mostRows = size / (2 * Math.max(1, fieldCount)) + 1;
  const output = Buffer.allocUnsafe(Math.ceil(size + mostRows * (4 * fieldCount + 7 * messages.length)));
  let [from, to, used, written] = [0, 0, 0, 0];
  rows: while (from < size) {
    for (const { type, fields } of messages) {
      const isDataRow = type === DATA_ROW;
      const start = to;
      output[to] = type.charCodeAt(0);
      to = isDataRow ? output.writeUInt16BE(fields.length, to + HEADER_BYTES) : to + HEADER_BYTES;
      for (const { isHex } of fields) {
        const value = isDataRow ? (to += LENGTH_BYTES) : to;
        const isNull = input[from++] !== QUOTE;
        while (!isNull && from < size) {
          const byte = input[from++];
          if (byte === QUOTE) {
            if (input[from] !== QUOTE) break;
            from++;
          }
          output[to++] = isHex ? (hexDigit(byte) << 4) | hexDigit(input[from++]) : byte;
        }
        if (from++ >= size) break rows;
        if (isDataRow) output.writeInt32BE(isNull ? -1 : to - value, value - LENGTH_BYTES);
      }
      output.writeInt32BE(to - start - 1, start + 1);
    }
    if (fieldCount === 0 && (from += 2) > size) break;
    if (input[from - 1] !== NEWLINE) throw new Error("a result's row has more fields than its plan");
    [used, written] = [from, to];
  }
  return { output: output.subarray(0, written), used };
}

function hexDigit(byte: number): number {
  return (byte & 15) + 9 * (byte >> 6);
}
