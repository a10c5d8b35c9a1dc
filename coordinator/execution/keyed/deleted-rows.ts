// Reading a stripe's delete sets would cost a lookup more than all else. They never change, so their rows are kept here.
import { LRUCache } from "lru-cache";
import type { Stripe } from "../../context/storage.ts";

type DeleteSet = Stripe["deleteSets"][number];

const MOST_ROWS_IN_A_SET = 200_000;

/** Row numbers, by file. */
const kept = new LRUCache<string, Uint32Array>({ maxSize: 2 ** 22, sizeCalculation: ({ length }) => length + 100 });

/** A larger set is left to the segment. */
export function isKept({ rows }: DeleteSet): boolean {
  return rows <= MOST_ROWS_IN_A_SET;
}

/** By the sets that are kept. `read` gives one's row numbers. */
export async function isDeleted(
  { deleteSets }: Stripe,
  row: number,
  read: (set: DeleteSet) => Promise<number[]>,
): Promise<boolean> {
  for (const set of deleteSets.filter(isKept)) {
    const rows = kept.get(set.file) ?? Uint32Array.from(await read(set));
    kept.set(set.file, rows);
    if (rows.includes(row)) return true;
  }
  return false;
}
