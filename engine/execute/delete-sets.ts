import { statSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { duck, type DuckSql } from "../../proto/sql.ts";
import type { StripeRead } from "../../proto/task.ts";
import { readFramesSql } from "../interconnect/frame.ts";
import type { Store } from "./store.ts";
import type { TaskRun } from "./task-run.ts";

/** A delete set is a frame with this one column. */
export const DELETED_ROW = { name: "deleted_row", type: "BIGINT" } as const;

const TRUSTED_MILLISECONDS = 10_000;
const MOST_LISTED_ROWS = 4;
const MOST_JOINED_FRACTION = 0.01;

/** What follows the stripe's table in a SELECT, and what its WHERE must test. */
type Exclusion = Readonly<{ join?: DuckSql; tests: readonly DuckSql[] }>;

type DeleteSet = StripeRead["deleteSets"][number];

/** Hides a stripe's deleted rows in whichever way is fastest for their number. */
export class DeleteSets {
  readonly #store: Store;
  /** The row ids of tiny sets. */
  readonly #known = new LRUCache<string, readonly number[]>({ max: 10_000 });
  /** When each set that was found whole a moment ago had last been written. Its pages are still those in memory. */
  readonly #verified = new LRUCache<string, bigint>({ max: 10_000, ttl: TRUSTED_MILLISECONDS });
  #bitmaps = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  async exclusion({ deleteSets, rows }: StripeRead, run: TaskRun): Promise<Exclusion> {
    const deleted = deleteSets.reduce((sum, set) => sum + set.rows, 0);
    if (deleted === 0) return { tests: [] };
    if (deleted <= MOST_LISTED_ROWS) {
      const ids: number[] = [];
      for (const set of deleteSets) ids.push(...(await this.#list(set, run)));
      return { tests: ids.map((id) => duck`rowid <> ${id}`) };
    }
    const ids = await this.verified(deleteSets);
    if (deleted <= rows * MOST_JOINED_FRACTION)
      return { join: duck` ANTI JOIN (${ids}) ON rowid = ${DELETED_ROW.name}`, tests: [] };
    const variable = duck`deleted${this.#bitmaps++}`;
    const bitmap = duck`SELECT bitstring_agg(${DELETED_ROW.name}, 0::BIGINT, ${rows - 1}::BIGINT) FROM (${ids})`;
    await run.connection.run(duck`SET VARIABLE ${variable} = (${bitmap})`);
    return { tests: [duck`get_bit(getvariable('${variable}'), rowid::INTEGER) = 0`] };
  }

  /** A SELECT of the sets' row ids. Parquet has no checksums of its own, and a flipped bit would hide the wrong row. */
  async verified(sets: readonly DeleteSet[]): Promise<DuckSql> {
    await Promise.all(sets.map((set) => this.#verify(set)));
    return this.#read(sets);
  }

  async #verify(set: DeleteSet): Promise<void> {
    this.#store.requireFile(set.file);
    const { ctimeNs } = statSync(this.#store.pathOf(set.file), { bigint: true });
    if (this.#verified.get(set.file) === ctimeNs) return;
    await this.#store.verify(set);
    this.#verified.set(set.file, ctimeNs);
  }

  async #list(set: DeleteSet, run: TaskRun): Promise<readonly number[]> {
    let ids = this.#known.get(set.file);
    if (!ids) {
      await this.#store.verify(set);
      ids = (await run.run(this.#read([set]))).map(([id]) => Number(id));
      this.#known.set(set.file, ids);
    }
    return ids;
  }

  #read(sets: readonly DeleteSet[]): DuckSql {
    return readFramesSql(
      sets.map(({ file }) => this.#store.pathOf(file)),
      [DELETED_ROW],
    );
  }
}
