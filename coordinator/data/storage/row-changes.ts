// From the rows that a statement deletes and inserts, to entries for the buffer and the locks that they need.
import { keyColumns, lockKeys, lookupKey, oldColumns, type ValueOf } from "../../base/plan/row-keys.ts";
import type { Table, TableColumn } from "../../base/plan/table.ts";
import type { ChangedRow } from "../../context/storage.ts";
import type { Entry } from "../manifest/buffer.ts";
import { STRENGTH, type Claim } from "../manifest/locks.ts";

export type RowChanges = Readonly<{
  entries: readonly Entry[];
  rowClaims: readonly Claim[];
  keyClaims: readonly Claim[];
  /** The inserted rows that have a unique key which they did not have before. */
  newlyKeyed: readonly ChangedRow[];
}>;

function readerOf(columns: readonly TableColumn[]): (row: ChangedRow) => ValueOf {
  const places = new Map(columns.map(({ attnum }, at) => [attnum, at]));
  return (row) => (column) => row.values[places.get(column.attnum)!];
}

export function rowChanges(
  table: Table,
  deleted: readonly ChangedRow[],
  inserted: readonly ChangedRow[],
  newId: () => string,
): RowChanges {
  const [oldValues, newValues] = [readerOf(oldColumns(table)), readerOf(table.columns)];
  const [entries, rowClaims, keyClaims, newlyKeyed]: [Entry[], Claim[], Claim[], ChangedRow[]] = [[], [], [], []];
  const placeOf = (row: ChangedRow, valueOf: ValueOf): Pick<Entry, "leaf" | "segment" | "key"> => ({
    leaf: row.leaf,
    segment: table.placement.kind === "replicated" ? null : row.segment,
    key: lookupKey(table, valueOf),
  });
  const claimKeys = (
    { leaf }: ChangedRow,
    keys: readonly (string | undefined)[],
    others: typeof keys = [],
  ): boolean => {
    const own = keys.filter((key, at) => key !== undefined && key !== others[at]);
    for (const id of own) keyClaims.push({ leaf, id: id!, strength: STRENGTH.noKeyUpdate, place: 1 });
    return own.length > 0;
  };
  // A key that leaves out a column may stay the same although the row's key changes.
  const isCoarse = table.uniqueKeys.flat().some((attnum) => !keyColumns(table).some((each) => each.attnum === attnum));
  const remove = (row: ChangedRow, moves = false): void => {
    entries.push({ ...placeOf(row, oldValues(row)), id: row.id!, isNew: false, delta: -1 });
    rowClaims.push({ leaf: row.leaf, id: row.id!, strength: STRENGTH.update, moves, place: 0 });
    claimKeys(row, lockKeys(table, oldValues(row)));
  };

  const going = new Map(deleted.map((row) => [row.id, row]));
  for (const row of inserted) {
    const old = row.id === undefined ? undefined : going.get(row.id);
    going.delete(row.id);
    const [place, keys] = [placeOf(row, newValues(row)), lockKeys(table, newValues(row))];
    if (old?.leaf !== row.leaf) {
      if (old) remove(old, true);
      entries.push({ ...place, id: newId(), isNew: true, delta: 1, cells: row.values });
      if (claimKeys(row, keys)) newlyKeyed.push(row);
      continue;
    }
    const [oldPlace, oldKeys] = [placeOf(old, oldValues(old)), isCoarse ? [] : lockKeys(table, oldValues(old))];
    const stays = oldPlace.segment === place.segment && oldPlace.key === place.key;
    if (!stays) entries.push({ ...oldPlace, id: old.id!, isNew: false, delta: -1 });
    entries.push({ ...place, id: old.id!, isNew: false, delta: stays ? 0 : 1, cells: row.values });
    const [gains, loses] = [claimKeys(row, keys, oldKeys), claimKeys(old, oldKeys, keys)];
    if (gains) newlyKeyed.push(row);
    const strength = gains || loses ? STRENGTH.update : STRENGTH.noKeyUpdate;
    rowClaims.push({ leaf: old.leaf, id: old.id!, strength, place: 0 });
  }
  for (const row of going.values()) remove(row);
  const distinctKeys = new Map(keyClaims.map((claim) => [`${claim.leaf} ${claim.id}`, claim]));
  return { entries, rowClaims, keyClaims: [...distinctKeys.values()], newlyKeyed };
}
