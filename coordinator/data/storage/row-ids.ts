// A row's id stays with it through updates, flushes, merges and resizes. It is new after a statement that writes the row
// to a file itself, or moves it to another partition.
import type { WithHost } from "../../context/host/host.ts";
import type { Stripe } from "../../context/storage.ts";
import type { IdRange } from "../manifest/buffer.ts";
import { manifestOf } from "../manifest/manifest.ts";

/** The column of a stripe whose rows came with their ids. In any other, an id is the stripe's and the row's number. */
export const ID_COLUMN = "row_id";
export const ROWS_PER_STRIPE_ID = 2n ** 32n;

export const ALL_IDS: IdRange = [-(2n ** 62n), 2n ** 62n];
const BLOCK = 2n ** 24n;

export function idsIn({ id, rows, ranges }: Pick<Stripe, "id" | "rows" | "ranges">): IdRange {
  // A clone's stripe goes by the id that it had in its source.
  const first = BigInt(ranges.origin?.[0] ?? id) * ROWS_PER_STRIPE_ID;
  const own = ranges[ID_COLUMN];
  return own ? [BigInt(own[0]), BigInt(own[1])] : [first, first + BigInt(rows - 1)];
}

/** The ids for one session's new rows in the buffer. The host's record of a block is as durable as any row that uses it. */
export class RowIds {
  #next = 0n;
  #end = 0n;
  #first = 0n;

  /** Ids that were all given out since `beginRange`. */
  get range(): IdRange {
    return [this.#first, this.#next - 1n];
  }

  beginRange(): void {
    this.#first = this.#next;
  }

  /** Gives a function that may be called `count` times. */
  async reserve(session: WithHost, count: number): Promise<() => string> {
    if (this.#next + BigInt(count) > this.#end) {
      this.#next = ALL_IDS[0] + (await manifestOf(session).buffer.nextIdBlock()) * BLOCK;
      this.#end = this.#next + BLOCK;
      this.beginRange();
    }
    return () => String(this.#next++);
  }
}
