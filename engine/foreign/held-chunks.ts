import { isDeepStrictEqual } from "node:util";
import type { TextChunk } from "../../proto/questions.ts";
import type { Dialect } from "./text/dialect.ts";
import type { PlainChunk } from "./text/plain.ts";

const FULL_BYTES = 2 ** 19;

type Held = Readonly<{ chunk: TextChunk; dialect: Dialect; plain: PlainChunk }>;

/** A worker's small chunks wait here, since a statement costs the same for a file of one row as for thousands. */
export class HeldChunks {
  #chunks: Held[] = [];
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes >= FULL_BYTES;
  }

  fits({ options }: PlainChunk): boolean {
    return this.#chunks.length === 0 || isDeepStrictEqual(this.#chunks[0].plain.options, options);
  }

  add(held: Held): void {
    this.#chunks.push(held);
    this.#bytes += held.chunk.bytes.length;
  }

  /** The chunks, and the same as one. */
  take(): Readonly<{ chunks: readonly Held[]; joined: PlainChunk }> | undefined {
    const chunks = this.#chunks;
    [this.#chunks, this.#bytes] = [[], 0];
    if (chunks.length === 0) return undefined;
    const [{ options, usual }] = chunks.map(({ plain }) => plain);
    const parts = chunks.map(({ plain }) => plain.bytes);
    const joined = {
      bytes: parts.length === 1 ? parts[0] : Buffer.concat(parts),
      options,
      usual: new Set([...usual].filter((field) => chunks.every(({ plain }) => plain.usual.has(field)))),
      count: chunks.reduce((sum, { plain }) => sum + plain.count, 0),
    };
    return { chunks, joined };
  }
}
