// A table's description, with its statistics and partitions, costs more to copy than most queries cost to plan. So it is
// put in shared memory once, and each thread reads it once.
import { deserialize, serialize } from "node:v8";
import { LRUCache } from "lru-cache";
import type { Table } from "../../base/plan/table.ts";

export type SharedTable = Readonly<{ id: number; bytes: Uint8Array }>;

const MOST_READ_BYTES = 2 ** 24;

const shared = new WeakMap<Table, SharedTable>();
const read = new LRUCache<number, Table>({ maxSize: MOST_READ_BYTES });
let tablesShared = 0;

export function shareTable(table: Table): SharedTable {
  if (!shared.has(table)) {
    const serialized = serialize(table);
    const bytes = new Uint8Array(new SharedArrayBuffer(serialized.length));
    bytes.set(serialized);
    shared.set(table, { id: tablesShared++, bytes });
  }
  return shared.get(table)!;
}

export function readTable({ id, bytes }: SharedTable): Table {
  if (!read.has(id)) read.set(id, deserialize(bytes) as Table, { size: Math.min(bytes.length, MOST_READ_BYTES) });
  return read.get(id)!;
}
