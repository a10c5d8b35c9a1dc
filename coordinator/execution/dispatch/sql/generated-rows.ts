// Rows that come from no table: VALUES lists, rows given as text, and set-returning functions.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { Row } from "../../../base/wire/rows.ts";
import type { PhysicalOperator, PlanNode } from "../../../base/plan/physical.ts";
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import {
  commonForm,
  compileScalar,
  compileSetReturning,
  convertForm,
  engineType,
  fromCanonicalText,
  storedForm,
  type Bindings,
  type Value,
} from "../../../base/types/index.ts";
import { columnName, plain, render, selectFrom, selectItems, withValues, type Select } from "./select.ts";
import { boundedList, isSeries, seriesOf, unfolded } from "./series.ts";

type Values = Extract<PhysicalOperator, { kind: "values" }>;
type Expand = Extract<PlanNode, { kind: "expand" }>;

/** DuckDB binds a VALUES list cell by cell, which past this many rows costs more than parsing JSON. */
const LARGEST_LITERAL_LIST = 20;

/** The values are canonical text. */
export function textRowsSql(rows: readonly Row[], columns: readonly Column[]): Select {
  const from = duck`(SELECT unnest(from_json(${duck.literal(JSON.stringify(rows))}, '[["VARCHAR"]]')) AS texts)`;
  const values = columns.map(({ id, type }, at) => [id, fromCanonicalText(duck`texts[${at + 1}]`, type)] as const);
  return { from, where: [], values: new Map(values) };
}

export function valuesSql({ columns, rows }: Values, scope: Bindings): Select {
  const texts = rows.map((row) => row.map((cell) => (cell.kind === "constant" ? cell.value : undefined)));
  if (rows.length > LARGEST_LITERAL_LIST && texts.every((row) => !row.includes(undefined))) {
    return textRowsSql(texts as Row[], columns);
  }
  if (columns.length === 0) return selectFrom(duck`(SELECT true AS present FROM range(${rows.length}))`, new Map());

  const cells = rows.map((row) => row.map((cell) => compileScalar(cell, scope)));
  const forms = columns.map(({ type }, at) =>
    rows.length === 0
      ? storedForm(type)
      : commonForm(
          type,
          cells.map((row) => row[at].form),
        ),
  );
  const tuple = (sqlOf: (at: number) => DuckSql): DuckSql =>
    duck`(${forms.map((form, at) => duck`CAST(${sqlOf(at)} AS ${engineType(form)})`)})`;
  const tuples = cells.map((row) => tuple((at) => convertForm(row[at], forms[at]).sql));
  const list = duck`(VALUES ${duck.join(
    tuples,
    ", ",
    tuple(() => duck`NULL`),
  )}) list(${columns.map(({ id }) => columnName(id))})`;
  const from = duck`(SELECT * FROM ${list}${rows.length === 0 ? " WHERE false" : ""})`;
  return selectFrom(from, new Map(columns.map(({ id }, at) => [id, forms[at]])));
}

export function expandSql(expand: Expand, rows: Select, scopeOf: (select: Select) => Bindings): Select {
  const series = integerSeries(expand);
  if (series) return series;
  const input = plain(rows);
  if (expand.calls.some(({ value }) => isSeries(value))) return indexedSql(expand, input, scopeOf(input));
  const calls = expand.calls.map(({ column, value }) => ({
    id: column.id,
    ...compileSetReturning(value, scopeOf(input)),
  }));
  const kept = selectItems(input);
  const lists = render(input, [...kept, ...calls.map(({ id, list }) => duck`${list} AS list${id}`)]);
  const elements = calls.map(({ id }) => duck`unnest(list${id}) AS element${id}`);
  const values = calls.map(({ id, element }): [ColumnId, Value] => [id, element(duck`element${id}`)]);
  if (expand.ordinality) {
    const longest = duck`greatest(${calls.map(({ id }) => duck`len(list${id})`)})`;
    elements.push(duck`unnest(generate_series(1, ${longest})) AS ordinal`);
    values.push([expand.ordinality.id, { sql: duck`ordinal`, form: storedForm(TYPES.int8) }]);
  }
  const from = duck`(SELECT ${[...kept, ...elements]} FROM (${lists}))`;
  return withValues({ from, where: [], values: input.values }, values);
}

/** Counts up to the longest call's length, and computes each call's value from that. */
function indexedSql({ calls, ordinality }: Expand, input: Select, scope: Bindings): Select {
  const [settled, measured] = [selectItems(input), new Array<DuckSql>()];
  const values = calls.map(({ column: { id, type }, value }): [ColumnId, Value] => {
    const { list, element } = compileSetReturning(value, scope);
    const operands = isSeries(value) ? value.args.map((arg) => compileScalar(arg, scope).sql) : [];
    const names = operands.map((_, at) => duck`operand${id}_${at}`);
    const series = isSeries(value) ? seriesOf(value, names) : undefined;
    if (series) settled.push(...operands.map((sql, at) => duck`${sql} AS ${names[at]}`));
    else settled.push(duck`${isSeries(value) ? boundedList(operands, list) : list} AS list${id}`);
    measured.push(duck`${series?.length ?? duck`len(list${id})`} AS length${id}`);
    if (!series) return [id, element(duck`list${id}[place + 1]`)];
    const sql = series.at(duck`place`);
    return [
      id,
      { sql: calls.length > 1 ? duck`CASE WHEN place < length${id} THEN ${sql} END` : sql, form: storedForm(type) },
    ];
  });
  if (ordinality) values.push([ordinality.id, { sql: duck`(place + 1)`, form: storedForm(TYPES.int8) }]);
  const longest = duck`greatest(${calls.map(({ column }) => duck`length${column.id}`)})`;
  const from = duck`(${unfolded(duck`SELECT *, ${measured} FROM (${render(input, settled)})`, longest)})`;
  return withValues({ from, where: [], values: input.values }, values);
}

/** One series between constants is a table function, which DuckDB plans faster. */
function integerSeries({ calls, ordinality, inputs: [input] }: Expand): Select | undefined {
  const [{ column, value }] = calls;
  const isAlone =
    calls.length === 1 &&
    !ordinality &&
    input.kind === "values" &&
    input.rows.length === 1 &&
    input.columns.length === 0;
  const bounds = value.args.map((arg) =>
    arg.kind === "constant" && /^int[48]$/.test(arg.type.kind) ? arg.value : null,
  );
  if (!isAlone || !isSeries(value) || bounds.includes(null) || bounds[2] === "0") return undefined;
  const form = storedForm(column.type);
  const series = duck`generate_series(${bounds.map((bound) => duck`CAST(${duck.literal(bound!)} AS BIGINT)`)})`;
  const item = duck`CAST(generate_series AS ${engineType(form)}) AS ${columnName(column.id)}`;
  return selectFrom(duck`(SELECT ${item} FROM ${series})`, new Map([[column.id, form]]));
}
