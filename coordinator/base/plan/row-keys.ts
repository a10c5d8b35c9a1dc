// The keys by which buffered rows are found and locked: hashes of their values' canonical text.
import { hash } from "node:crypto";
import type { Table, TableColumn } from "./table.ts";
import { SPELLED_ONE_WAY, type PgType, type TypeKind } from "./type.ts";

const asItIs = (text: string): string => text;
const withoutSignOfZero = (text: string): string => (text === "-0" ? "0" : text);

/** One spelling for all values that are equal. A column of any other type is left out, which only makes a key coarser. */
const SPELLINGS: Readonly<Partial<Record<TypeKind, (text: string) => string>>> = {
  ...Object.fromEntries(SPELLED_ONE_WAY.map((kind) => [kind, asItIs])),
  float4: withoutSignOfZero,
  float8: withoutSignOfZero,
  bpchar: (text) => text.replace(/(?<! ) +$/, ""),
  numeric: (text) => (text.includes(".") ? text.replace(/(?<!0)0+$/, "").replace(/\.$/, "") : text),
};

export type ValueOf = (column: TableColumn) => string | null;

export function isSpelled(type: PgType): boolean {
  return type.kind in SPELLINGS && (type.collation === undefined || type.equalsByBytes === true);
}

function columnsOf(table: Table, attnums: readonly number[]): TableColumn[] {
  return attnums.map((attnum) => table.columns.find((column) => column.attnum === attnum)!);
}

/** The same for two rows just if their values are equal or NULL alike. */
export function keyText(columns: readonly Readonly<{ type: PgType }>[], values: readonly (string | null)[]): string {
  return JSON.stringify(values.map((text, at) => text && SPELLINGS[columns[at].type.kind]!(text)));
}

function hashOf(columns: readonly TableColumn[], valueOf: ValueOf, salt: readonly string[] = []): string {
  const text = JSON.stringify(salt) + keyText(columns, columns.map(valueOf));
  return String(hash("sha256", text, "buffer").readBigInt64BE() >> 2n);
}

/** The columns that `lookupKey` reads. */
export function lookupColumns(table: Table): TableColumn[] {
  return table.placement.kind === "hashed"
    ? columnsOf(table, table.placement.attnums).filter(({ type }) => isSpelled(type))
    : [];
}

export function lookupKey(table: Table, valueOf: ValueOf): string {
  return hashOf(lookupColumns(table), valueOf);
}

/** The columns that `lookupKey` and `lockKeys` read. */
export function keyColumns(table: Table): TableColumn[] {
  return [
    ...new Set([
      ...lookupColumns(table),
      ...columnsOf(table, table.uniqueKeys.flat()).filter(({ type }) => isSpelled(type)),
    ]),
  ];
}

/** The values that a deleted row comes with: its keys, and what it refers to. */
export function oldColumns(table: Table): TableColumn[] {
  return [...new Set([...keyColumns(table), ...columnsOf(table, table.referringColumns ?? [])])];
}

/** For each unique key, its hash, or undefined if a NULL keeps it from conflicting. A partition and its parent agree. */
export function lockKeys(table: Table, valueOf: ValueOf): (string | undefined)[] {
  return table.uniqueKeys.map((attnums) => {
    const columns = columnsOf(table, attnums).filter(({ type }) => isSpelled(type));
    const names = columns.map(({ name }) => name);
    return columns.some((column) => valueOf(column) === null) ? undefined : hashOf(columns, valueOf, names);
  });
}
