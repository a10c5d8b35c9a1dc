// The SQL that stands for what a call has returned.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { namesOf } from "../../../base/syntax/tree.ts";
import type { Row } from "../../../base/wire/rows.ts";
import { toText } from "../../../../postgres/wire/requests.ts";
import type { Output } from "../output.ts";
import type { Parameters } from "../parameters.ts";
import type { Run } from "../run.ts";
import type { ColumnNames } from "../../../base/syntax/column-names.ts";
import type { Edit, Span } from "../../../base/syntax/token-cursor.ts";
import { cellsOf, RECORD, rowsQuery, selectList, TEXT_ARRAY, VOID, type Value } from "../values.ts";
import type { Column } from "../../../data/catalog/type-names.ts";
import type { CallSite } from "./find.ts";
import type { ResolvedCall } from "./resolve.ts";

export function valueOf({ type, columns, rows: [text = null] }: Output): Value {
  return { type, text, columns: type.oid === RECORD.oid ? columns : undefined };
}

export function arraysOf(rows: readonly Row[], columns: readonly unknown[], parameters: Parameters): PgSql[] {
  return columns.map((_, at) => parameters.add({ type: TEXT_ARRAY, text: toText(rows.map((row) => row[at])) }));
}

function rowsOf({ columns, rows }: Output): Row[] {
  return rows.map((text) => (columns ? cellsOf(text, columns) : [text]));
}

export function inExpression(
  site: CallSite,
  { routine, written, source }: ResolvedCall,
  output: Output,
  parameters: Parameters,
  names: ColumnNames,
): Edit {
  const { type, columns } = output;
  const unnest = (array: PgSql, { sql }: Column["type"]): PgSql => pg`pg_catalog.unnest(${array})::${sql}`;
  if (type.oid !== RECORD.oid || !columns) {
    if (!routine.returnsSet)
      return { ...written, text: names.keep(site.call, written.name, parameters.add(valueOf(output))) };
    const values = unnest(parameters.add({ type: TEXT_ARRAY, text: toText(output.rows) }), type);
    return {
      ...written,
      text: names.isItem(site.call) ? names.keep(site.call, written.name, values) : pg`(${values})`,
    };
  }
  const cells = routine.returnsSet
    ? arraysOf(rowsOf(output), columns, parameters).map((array, at) => unnest(array, columns[at].type))
    : parameters.addCells(valueOf(output));
  if (!site.selector) {
    const row = routine.returnsSet ? pg`ROW(${cells})` : parameters.add(valueOf(output));
    return { ...written, text: names.keep(site.call, written.name, row) };
  }
  // The host cannot look into a record of no named type, so the selector goes too.
  const [field, ...deeper] = namesOf(site.selector);
  const first = source.tokens.findIndex(({ start }) => start === written.start) - 1;
  const last = source.tokens.findIndex(({ end }) => end === written.end) + 3;
  if (deeper.length > 0 || source.tokens[last - 1]?.word !== ".")
    throw unsupported(`this selection from the result of ${routine.name}`);
  const chosen = field === "*" ? selectList(columns, cells) : cells[columns.findIndex(({ name }) => name === field)];
  const text = field !== "*" && names.isItem(site.node) ? names.keep(site.node, field, chosen) : chosen;
  return { start: source.tokens[first].start, end: source.tokens[last].end, text };
}

/** A call in FROM with all that belongs to it, and the columns that it gives. */
export async function describeRange(
  run: Run,
  { range, call }: CallSite,
  { written, source }: ResolvedCall,
  types: readonly number[],
): Promise<{ span: Span; columns: Column[] }> {
  const { alias, coldeflist } = range!;
  source.moveTo(call.location ?? 0);
  source.until("(");
  source.skip();
  source.accept("with", "ordinality");
  source.accept("as");
  if (alias) source.identifier();
  if (alias?.colnames ?? coldeflist) source.skip();
  const span = source.since(written.start);
  const { fields = [] } = await run.session.host.describe(pg`SELECT * FROM ${source.slice(span)}`, types);
  return { span, columns: await run.types.columns(fields) };
}

export async function inFrom(
  run: Run,
  site: CallSite,
  resolved: ResolvedCall,
  output: Output,
  parameters: Parameters,
): Promise<Edit> {
  const { alias, ordinality, coldeflist } = site.range!;
  const { written } = resolved;
  const { span, columns } = await describeRange(run, site, resolved, parameters.bind(pg``).types);
  const name = pg.identifier(alias?.aliasname ?? written.name);
  if (output.type.oid !== RECORD.oid) {
    const texts = parameters.add({ type: TEXT_ARRAY, text: toText(output.rows) });
    const values =
      output.type.oid === VOID.oid && output.rows.length === 1
        ? pg`CAST('' AS ${VOID.sql})`
        : pg`pg_damson.returned(${texts}, NULL::${output.type.sql})`;
    const names = columns.map((column) => pg.identifier(column.name));
    const rows = pg`${values} ${ordinality ? "WITH ORDINALITY" : ""}`;
    return { ...span, text: pg`${rows} AS ${name} (${names})` };
  }
  const returned = output.columns ?? columns;
  if (
    coldeflist &&
    returned.map(({ type }) => type.baseOid).join() !== columns.map(({ type }) => type.baseOid).join()
  ) {
    throw new SqlError(SQLSTATE.datatypeMismatch, "returned record type does not match expected record type");
  }
  const rows = output.rows.map((text, at) => [...cellsOf(text, returned), ...(ordinality ? [String(at + 1)] : [])]);
  for (const [at, { type }] of coldeflist ? columns.entries() : [])
    await requireFit(
      run,
      rows.map((row) => row[at]),
      type.sql,
    );
  return { ...span, text: pg`(${rowsQuery(columns, arraysOf(rows, columns, parameters))}) AS ${name}` };
}

/** A cast would cut a string that is too long for its column. */
async function requireFit({ session }: Run, texts: Row, type: string): Promise<void> {
  if (!type.includes("(")) return;
  const sql = pg`SELECT sql_error_code, message FROM pg_catalog.unnest($1::pg_catalog.text[]) given,
    pg_catalog.pg_input_error_info(given, $2) WHERE message IS NOT NULL LIMIT 1`;
  const [failure] = (await session.host.query(sql, [texts, type])).rows;
  if (failure) throw new SqlError(failure[0]!, failure[1]!);
}
