import { LRUCache } from "lru-cache";
import type { ColumnStatistics, Table } from "../base/plan/table.ts";

export type TableStatistics = Readonly<{ rows: number; columns: ReadonlyMap<number, ColumnStatistics> }>;

/** `unsaved` statistics were gathered for a plan, and stand in for the catalog's until those change. */
export type KnownStatistics = Readonly<{ version: string; saved: TableStatistics; unsaved?: TableStatistics }>;

/**
 * `table` is absent for a relation that is not distributed. `slack` is how many more rows may be written, and `written`
 * has the partitions to count again after that.
 */
export type KnownDescription = {
  readonly version: string;
  readonly statistics: unknown;
  readonly written: Set<number>;
  table?: Table;
  slack: number;
};

const MAX_CACHED_COLUMNS = 5_000;
/** For rows that are written through another member of a partitioned table. */
const KEPT_MILLISECONDS = 10_000;

export function tableKey({ database }: Readonly<{ database: string }>, oid: number): string {
  return `${oid} ${database}`;
}

/** What a coordinator's sessions have learned of tables, by `tableKey`. `data/catalog` keeps it true. */
export class KnownTables {
  readonly descriptions = new LRUCache<string, KnownDescription>({ max: 5_000, ttl: KEPT_MILLISECONDS });
  readonly statistics = new LRUCache<string, KnownStatistics>({
    maxSize: MAX_CACHED_COLUMNS,
    sizeCalculation: ({ saved, unsaved }) => 1 + saved.columns.size + (unsaved?.columns.size ?? 0),
  });
}
