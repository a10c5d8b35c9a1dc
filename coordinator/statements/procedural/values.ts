// Values as the coordinator holds them between steps: a type, and text that the host reads back exactly.
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Row } from "../../base/wire/rows.ts";
import { readRecord } from "../../context/host/trusted.ts";
import type { Type, Column } from "../../data/catalog/type-names.ts";

/** `columns` describe a record that has no named type. */
export type Value = Readonly<{ type: Type; columns?: readonly Column[]; text: string | null }>;

function builtIn(oid: number, name: PgSql): Type {
  return { oid, baseOid: oid, isComposite: false, sql: pg`pg_catalog.${name}` };
}

export const BOOLEAN = builtIn(16, pg`bool`);
export const BIGINT = builtIn(20, pg`int8`);
export const INTEGER = builtIn(23, pg`int4`);
export const TEXT = builtIn(25, pg`text`);
export const TEXT_ARRAY = builtIn(1009, pg`text[]`);
export const CURSOR = builtIn(1790, pg`refcursor`);
export const RECORD = builtIn(2249, pg`record`);
export const VOID = builtIn(2278, pg`void`);

export function recordText(cells: Row): string {
  return `(${cells.map((cell) => (cell === null ? "" : `"${cell.replace(/["\\]/g, "$&$&")}"`)).join()})`;
}

export function cellsOf(text: string | null, columns: readonly Column[]): Row {
  return text === null || columns.length === 0 ? columns.map(() => null) : readRecord(text);
}

/** A select list that gives each text its column's type and name. */
export function selectList(columns: readonly Column[], texts: readonly PgSql[]): PgSql {
  return pg.join(
    columns.map(({ name, type }, at) => pg`${texts[at]}::${type.sql} AS ${pg.identifier(name)}`),
    ", ",
  );
}

/** A query for rows that come as one array of text for each column. */
export function rowsQuery(columns: readonly Column[], arrays: readonly PgSql[]): PgSql {
  const names = columns.map((_, at) => pg`"damson cell ${at}"`);
  const sources = arrays.map((array) => pg`pg_catalog.unnest(${array})`);
  return pg`SELECT ${selectList(columns, names)} FROM ROWS FROM (${sources}) AS "damson cells" (${names})`;
}
