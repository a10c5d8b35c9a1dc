// Values as the coordinator holds them between steps: a type, and text that the host reads back exactly.
import { quoteIdentifier } from "../../../proto/quote.ts";
import type { Row } from "../../base/wire/rows.ts";
import { readRecord } from "../../context/host/trusted.ts";
import type { Type, Column } from "../../data/catalog/type-names.ts";

/** `columns` describe a record that has no named type. */
export type Value = Readonly<{ type: Type; columns?: readonly Column[]; text: string | null }>;

function builtIn(oid: number, name: string): Type {
  return { oid, baseOid: oid, isComposite: false, sql: `pg_catalog.${name}` };
}

export const BOOLEAN = builtIn(16, "bool");
export const BIGINT = builtIn(20, "int8");
export const INTEGER = builtIn(23, "int4");
export const TEXT = builtIn(25, "text");
export const TEXT_ARRAY = builtIn(1009, "text[]");
export const CURSOR = builtIn(1790, "refcursor");
export const RECORD = builtIn(2249, "record");
export const VOID = builtIn(2278, "void");

export function recordText(cells: Row): string {
  return `(${cells.map((cell) => (cell === null ? "" : `"${cell.replace(/["\\]/g, "$&$&")}"`)).join()})`;
}

export function cellsOf(text: string | null, columns: readonly Column[]): Row {
  return text === null || columns.length === 0 ? columns.map(() => null) : readRecord(text);
}

/** A select list that gives each text its column's type and name. */
export function selectList(columns: readonly Column[], texts: readonly string[]): string {
  return columns.map(({ name, type }, at) => `${texts[at]}::${type.sql} AS ${quoteIdentifier(name)}`).join(", ");
}

/** A query for rows that come as one array of text for each column. */
export function rowsQuery(columns: readonly Column[], arrays: readonly string[]): string {
  const names = columns.map((_, at) => `"damson cell ${at}"`);
  const sources = arrays.map((array) => `pg_catalog.unnest(${array})`);
  return `SELECT ${selectList(columns, names)} FROM ROWS FROM (${sources.join(", ")}) AS "damson cells" (${names.join(", ")})`;
}
