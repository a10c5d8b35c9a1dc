// A SELECT that is still being built. DuckDB plans each nesting level at a cost, so one is added only when needed.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { EngineColumn } from "../../../../proto/task.ts";
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import { engineType, type Form, type Value } from "../../../base/types/index.ts";

export type Select = Readonly<{
  /** A name, a parenthesized query, or a join of those. */
  from: DuckSql;
  /** Each may stand beside an AND as it is. DuckDB's parser pays for a parenthesis as for a whole expression. */
  where: readonly DuckSql[];
  values: ReadonlyMap<ColumnId, Value>;
  isJoin?: boolean;
}>;

export type Forms = ReadonlyMap<ColumnId, Form>;

export function columnName(id: ColumnId): DuckSql {
  return duck`c${id}`;
}

/** Reads a relation whose columns are named for their ids. */
export function selectFrom(from: DuckSql, forms: Forms): Select {
  return { from, where: [], values: new Map([...forms].map(([id, form]) => [id, { sql: columnName(id), form }])) };
}

export function formsOf(values: ReadonlyMap<ColumnId, Value>): Forms {
  return new Map([...values].map(([id, { form }]) => [id, form]));
}

export function engineColumns(forms: Forms): EngineColumn[] {
  return [...forms].map(([id, form]) => ({ name: columnName(id).text, type: engineType(form) }));
}

export function valueOf({ values }: Pick<Select, "values">, id: ColumnId): Value {
  const value = values.get(id);
  if (!value) throw new Error(`the plan reads column ${id} where no operator returns it`);
  return value;
}

export function narrowed(select: Select, columns: readonly Column[]): Select {
  return { ...select, values: new Map(columns.map(({ id }) => [id, valueOf(select, id)])) };
}

export function withValues(select: Select, added: Iterable<readonly [ColumnId, Value]>): Select {
  return { ...select, values: new Map([...select.values, ...added]) };
}

/** Side columns go along, and DuckDB drops those that nothing reads. */
export function selectItems({ values }: Pick<Select, "values">): DuckSql[] {
  const sides = new Set([...values.values()].flatMap(({ sides }) => [...(sides?.values() ?? [])]));
  const own = [...values].map(([id, { sql }]) =>
    sql.text === columnName(id).text ? sql : duck`${sql} AS ${columnName(id)}`,
  );
  return [...own, ...sides];
}

/** A relation with no columns still has rows to count, so it gets a placeholder. */
export function render(select: Select, items: readonly DuckSql[] = selectItems(select)): DuckSql {
  const where = select.where.length > 0 ? duck` WHERE ${duck.join(select.where, " AND ")}` : "";
  return duck`SELECT ${duck.join(items, ", ", duck`true AS present`)} FROM ${select.from}${where}`;
}

/** Ends the SELECT, with any last clauses, and starts another that reads it. */
export function nested(select: Select, clauses = duck``): Select {
  const from = duck`(${render(select)} ${clauses})`;
  const values = [...select.values].map(([id, { form, sides }]) => [id, { sql: columnName(id), form, sides }] as const);
  return { from, where: [], values: new Map(values) };
}

function hasPlainValues({ values }: Select): boolean {
  return [...values].every(([id, { sql }]) => sql.text === columnName(id).text);
}

/** The same rows, with values that may be named any number of times. */
export function plain(select: Select): Select {
  return hasPlainValues(select) ? select : nested(select);
}

/** The same rows as one side of a join. */
export function joinable(select: Select): Select {
  return hasPlainValues(select) && select.where.length === 0 && !select.isJoin ? select : nested(select);
}

/** DuckDB moves no condition below an OFFSET. It would remove a LIMIT that it knows to be idle. */
export function fenced(select: Select): Select {
  return nested(select, duck`OFFSET 0`);
}
