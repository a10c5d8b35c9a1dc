// Merges and limits streams of buffers that hold whole rows, as protocol messages.
import { endOf, HEADER_BYTES } from "../../../postgres/wire/frames.ts";
import { measureRows } from "../../base/wire/rows.ts";

const MERGED_BUFFER_BYTES = 2 ** 18;

/** A stream's place in a merge: its row's key runs from `key` to `row`, and the row from there to `end`. */
class Head {
  buffer: Buffer = Buffer.alloc(0);
  key = 0;
  row = 0;
  end = 0;
  readonly #buffers: AsyncIterator<Buffer>;

  constructor(buffers: AsyncIterable<Buffer>) {
    this.#buffers = buffers[Symbol.asyncIterator]();
  }

  /** False when the buffer is used up. */
  step(): boolean {
    if (this.end === this.buffer.length) return false;
    this.key = this.end + HEADER_BYTES;
    this.row = endOf(this.buffer, this.end);
    this.end = endOf(this.buffer, this.row);
    return true;
  }

  /** False when the stream has ended. */
  async refill(): Promise<boolean> {
    const next = await this.#buffers.next();
    if (next.done) return false;
    [this.buffer, this.end] = [next.value, 0];
    return this.step();
  }

  precedes(other: Head): boolean {
    const [mine, theirs] = [this.row - this.key, other.row - other.key];
    // For short keys a loop beats a call into Buffer.compare.
    for (let at = 0; at < mine && at < theirs; at++) {
      const difference = this.buffer[this.key + at] - other.buffer[other.key + at];
      if (difference !== 0) return difference < 0;
    }
    return mine < theirs;
  }

  async close(): Promise<void> {
    await this.#buffers.return?.();
  }
}

/** Merges sorted streams in which a message with its sort key comes before each row, and drops the keys. */
export async function* mergeRows(streams: readonly AsyncIterable<Buffer>[]): AsyncIterable<Buffer> {
  const all = streams.map((stream) => new Head(stream));
  try {
    const started = await Promise.all(all.map((head) => head.refill()));
    const heads = all.filter((_, at) => started[at]);
    let [output, length] = [Buffer.allocUnsafe(0), 0];
    while (heads.length > 0) {
      let first = heads[0];
      for (let at = 1; at < heads.length; at++) if (heads[at].precedes(first)) first = heads[at];
      const size = first.end - first.row;
      if (length + size > output.length) {
        if (length > 0) yield output.subarray(0, length);
        [output, length] = [Buffer.allocUnsafe(Math.max(size, MERGED_BUFFER_BYTES)), 0];
      }
      length += first.buffer.copy(output, length, first.row, first.end);
      if (!first.step() && !(await first.refill())) heads.splice(heads.indexOf(first), 1);
    }
    if (length > 0) yield output.subarray(0, length);
  } finally {
    for (const head of all) head.close().catch(() => undefined);
  }
}

/** Counts rows as they pass, skipping the first `offset` and stopping after `count` more. */
export async function* limitRows(
  buffers: AsyncIterable<Buffer>,
  { offset = 0, count = Infinity }: Readonly<{ offset?: number; count?: number }>,
  onRows: (rows: number) => void,
): AsyncIterable<Buffer> {
  let [toSkip, wanted] = [offset, count];
  if (wanted === 0) return;
  for await (const buffer of buffers) {
    const skipped = measureRows(buffer, toSkip);
    toSkip -= skipped.count;
    const { count: rows, end } = measureRows(buffer.subarray(skipped.end), wanted);
    onRows(rows);
    if (rows > 0) yield buffer.subarray(skipped.end, skipped.end + end);
    if ((wanted -= rows) === 0) return;
  }
}
