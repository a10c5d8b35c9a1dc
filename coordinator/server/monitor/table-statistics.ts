import { LRUCache } from "lru-cache";
import type { TableWork } from "../../context/activity.ts";

type Entry = TableWork & { readonly database: number; readonly relation: number; scannedAt?: Date };

/** Nothing tells when a table is dropped, so the counts of those used least lately make room. */
const MOST_TABLES = 100_000;

/** The scans and writes of clients' statements since the coordinator started. */
export class TableStatistics {
  readonly #entries = new LRUCache<string, Entry>({ max: MOST_TABLES });

  add(database: number, work: ReadonlyMap<number, TableWork>): void {
    for (const [relation, { scans, inserted, updated, deleted }] of work) {
      const key = `${database} ${relation}`;
      const entry = this.#entries.get(key) ?? { database, relation, scans: 0, inserted: 0, updated: 0, deleted: 0 };
      entry.scans += scans;
      entry.inserted += inserted;
      entry.updated += updated;
      entry.deleted += deleted;
      if (scans > 0) entry.scannedAt = new Date();
      this.#entries.set(key, entry);
    }
  }

  of(database: number): Entry[] {
    return [...this.#entries.values()].filter((entry) => entry.database === database);
  }
}
