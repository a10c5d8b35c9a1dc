import { quoteIdentifier } from "../../proto/quote.ts";
import type { EngineColumn } from "../../proto/task.ts";

/** Names each column's value. A relation with no columns still has rows to count, so it gets a placeholder. */
export function selectList(
  columns: readonly EngineColumn[],
  valueOf: (column: EngineColumn, index: number) => string,
): string {
  if (columns.length === 0) return "true AS present";
  return columns.map((column, index) => `${valueOf(column, index)} AS ${quoteIdentifier(column.name)}`).join(", ");
}

/** The column as its declared type, so that all files of a spool or a table agree. */
export function typedColumn({ name, type }: EngineColumn): string {
  return `CAST(${quoteIdentifier(name)} AS ${type})`;
}

export function emptyRelation(columns: readonly EngineColumn[]): string {
  return `SELECT ${selectList(columns, ({ type }) => `CAST(NULL AS ${type})`)} WHERE false`;
}
