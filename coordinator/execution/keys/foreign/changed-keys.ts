// What a statement's writes mean for one foreign key.
import { oldColumns } from "../../../base/plan/row-keys.ts";
import type { Table, TableColumn } from "../../../base/plan/table.ts";
import type { Row } from "../../../base/wire/rows.ts";
import type { ChangedRow, Written } from "../../../context/storage.ts";
import type { ForeignKey } from "../../../data/catalog/foreign-keys.ts";
import type { GoneKey } from "./actions.ts";

/** The child's new keys: those of buffered rows, and the files that hold the others. */
export type NewKeys = Readonly<{ keys: readonly Row[]; files: readonly string[] }>;

/** `keys` is absent when the parent's old keys did not come back from the segments. */
export type GoneKeys = Readonly<{ deletes: boolean; updates: boolean; inserts: boolean; keys?: readonly GoneKey[] }>;

function readerOf(columns: readonly TableColumn[], names: readonly string[]): ((row: ChangedRow) => Row) | undefined {
  const places = names.map((name) => columns.findIndex((column) => column.name === name));
  return places.includes(-1) ? undefined : ({ values }) => places.map((at) => values[at]);
}

function assigns({ columns }: Table, attnums: readonly number[], names: readonly string[]): boolean {
  return columns.some(({ attnum, name }) => attnums.includes(attnum) && names.includes(name));
}

function distinct(keys: readonly Row[]): Row[] {
  return [...new Map(keys.map((key) => [JSON.stringify(key), key])).values()];
}

export function newKeys(key: ForeignKey, written: readonly Written[]): NewKeys {
  const members = new Set(key.childMembers);
  // A row that an update moves into a partition with a key of its own is new there.
  const isNew = ({ table, assigned }: Written): boolean =>
    !assigned || assigns(table, assigned, key.childColumns) || !members.has(table.oid);
  const parts = written.filter(isNew);
  const isOwn = ({ leaf }: Readonly<{ leaf: number }>): boolean => members.has(leaf);
  const earlier = new Map<string, string>();
  for (const part of written) {
    if (part.kind !== "deleted" || !members.has(part.table.oid)) continue;
    const oldKey = readerOf(oldColumns(part.table), key.childColumns)!;
    for (const row of part.rows) earlier.set(`${row.leaf} ${row.id}`, JSON.stringify(oldKey(row)));
  }
  const keys = parts.flatMap((part) => {
    if (part.kind !== "inserted") return [];
    const newKey = (row: ChangedRow): Row => readerOf(part.table.columns, key.childColumns)!(row);
    // As in PostgreSQL, a row that keeps its key is not checked again.
    const hasChanged = (row: ChangedRow): boolean =>
      earlier.get(`${row.leaf} ${row.id}`) !== JSON.stringify(newKey(row));
    return part.rows.filter((row) => isOwn(row) && hasChanged(row)).map(newKey);
  });
  const isChecked = (values: Row): boolean =>
    key.matchesFull ? values.some((value) => value !== null) : !values.includes(null);
  const files = parts.flatMap((part) =>
    part.kind === "stripes" ? part.files.filter(isOwn).map(({ file }) => file) : [],
  );
  return { keys: distinct(keys.filter(isChecked)), files };
}

export function goneKeys(key: ForeignKey, written: readonly Written[]): GoneKeys {
  const members = new Set(key.parentMembers);
  const isOwn = ({ leaf }: Readonly<{ leaf: number }>): boolean => members.has(leaf);
  const rowsIn = (part: Written): number =>
    "files" in part
      ? part.files.filter(isOwn).reduce((sum, { rows }) => sum + rows, 0)
      : part.rows.filter(isOwn).length;
  const own = written.filter((part) => rowsIn(part) > 0);
  const removals = own.filter(({ kind }) => kind === "deleted" || kind === "deleteSets");
  const replacements = own.filter(({ assigned }) => assigned);
  const [removed, replaced] = [removals, replacements].map((parts) =>
    parts.reduce((sum, part) => sum + rowsIn(part), 0),
  );
  const updates = replacements.some(({ table, assigned }) => assigns(table, assigned!, key.parentColumns));
  const events = { deletes: removed > replaced, updates, inserts: own.length > removals.length + replacements.length };
  if (!events.deletes && !updates) return { ...events, keys: [] };

  const fresh = new Map<string | undefined, Row>();
  for (const part of replacements) {
    if ("files" in part) return events;
    for (const row of part.rows.filter(isOwn)) fresh.set(row.id, readerOf(part.table.columns, key.parentColumns)!(row));
  }
  const keys: GoneKey[] = [];
  for (const part of removals) {
    const oldKey = readerOf(oldColumns(part.table), key.parentColumns);
    if ("files" in part || !oldKey) return events;
    for (const row of part.rows.filter(isOwn)) keys.push({ old: oldKey(row), fresh: fresh.get(row.id) });
  }
  return {
    ...events,
    keys: keys.filter(({ old, fresh }) => !old.includes(null) && JSON.stringify(old) !== JSON.stringify(fresh)),
  };
}
