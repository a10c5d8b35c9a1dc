// tablefunc's `crosstab` runs the queries that it is given on the host. They run here first, and it pivots their rows.
import { toText } from "../../../postgres/wire/requests.ts";
import { asWritten, deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { isInput, type Routine } from "../../base/plan/routine.ts";
import type { Namespace } from "./scope.ts";
import { Output } from "./output.ts";
import type { Run } from "./run.ts";
import { requireAllowed } from "./inner-statement.ts";
import { parseStatements } from "../../base/syntax/parse.ts";
import { startStatement, unbound } from "./statements.ts";
import { cellsOf, RECORD, rowsQuery, TEXT } from "./values.ts";

const SET = pg`SELECT FROM pg_catalog.pg_set_config($1, $2, true)`;

export async function runCrosstab(run: Run, routine: Routine, scope: Namespace, output: Output): Promise<void> {
  const { host } = run.session;
  const values = routine.parameters.filter(isInput).map((_, at) => scope.names.get(`$${at + 1}`)!.value);
  const held = new Map<string, string | null>();
  const args: (string | null)[] = [];
  for (const { type, text } of values)
    args.push(type.oid === TEXT.oid ? await hold(run, asWritten(text!), held) : text);
  for (const setting of held) await host.query(SET, setting);
  const [[name]] = (await host.query(pg`SELECT $1::pg_catalog.oid::pg_catalog.regproc`, [routine.oid])).rows;
  const isTold = output.type.oid === RECORD.oid && routine.parameters.every(isInput);
  const definitions = isTold && output.columns?.map((column) => pg`${pg.identifier(column.name)} ${column.type.sql}`);
  const call = pg`${deparsed(name!)}(${values.map(({ type }, at) => pg`$${at + 1}::${type.sql}`)})`;
  const from = pg`${call} AS "damson row" ${definitions ? pg`(${definitions})` : ""}`;
  for (const [text] of (await host.query(pg`SELECT pg_damson.variable_text("damson row") FROM ${from}`, args)).rows)
    output.add(text);
  for (const setting of held.keys()) await host.query(SET, [setting, ""]);
}

/** Runs a query, and gives one that reads the same rows from the settings that it adds to `held`. */
async function hold(run: Run, sql: PgSql, held: Map<string, string | null>): Promise<string> {
  for (const statement of await parseStatements(sql)) requireAllowed(run, statement);
  const { columns = [], batches } = await startStatement(run, unbound(sql));
  // It bounds their size.
  const kept = new Output(RECORD, columns);
  for await (const batch of batches) for (const row of batch) kept.addCells(row);
  const rows = kept.rows.map((text) => cellsOf(text, columns));
  const arrays = columns.map((_, at) => {
    const setting = `damson_procedure.column_${held.size}`;
    held.set(setting, toText(rows.map((row) => row[at])));
    return pg`pg_catalog.pg_current_setting(${pg.literal(setting)})::pg_catalog.text[]`;
  });
  return columns.length > 0 ? rowsQuery(columns, arrays) : "SELECT WHERE false";
}
