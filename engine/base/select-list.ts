import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import type { EngineColumn } from "../../proto/task.ts";

/** Names each column's value. A relation with no columns still has rows to count, so it gets a placeholder. */
export function selectList(
  columns: readonly EngineColumn[],
  valueOf: (column: EngineColumn, index: number) => DuckSql,
): DuckSql {
  const items = columns.map((column, index) => {
    const [value, name] = [valueOf(column, index), duck.identifier(column.name)];
    return value.text === name.text ? name : duck`${value} AS ${name}`;
  });
  return duck.join(items, ", ", duck`true AS present`);
}

/** DuckDB parses the short form in half the time. */
export function castTo(value: DuckSql, { type }: Pick<EngineColumn, "type">): DuckSql {
  return /^"\w+"$/.test(value.text) ? duck`${value}::${taskSql(type)}` : duck`CAST(${value} AS ${taskSql(type)})`;
}

/** The column as its declared type, so that all files of a spool or a table agree. */
export function typedColumn(column: EngineColumn): DuckSql {
  return castTo(duck.identifier(column.name), column);
}

export function emptyRelation(columns: readonly EngineColumn[]): DuckSql {
  return duck`SELECT ${selectList(columns, (column) => castTo(duck`NULL`, column))} WHERE false`;
}
