// Runs PL/pgSQL on the host as a DO block, which declares the variables that the code names and hands them back.
import { SqlError, toSqlError, type ErrorData } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { ReportedError, reportOf } from "../../../../postgres/wire/reports.ts";
import { withoutGateway } from "../../../context/host/gateway-reports.ts";
import { ownName } from "../own-names.ts";
import type { Namespace, Variable } from "../scope.ts";
import { countLineEnds } from "../../../base/syntax/token-cursor.ts";
import type { Place } from "../syntax/steps.ts";
import { cellsOf, RECORD, selectList, type Value } from "../values.ts";
import { ERROR_ITEMS, type ErrorItem } from "./diagnostics.ts";
import type { Frame } from "./frame.ts";

/** Code assigns a number to this to tell the coordinator where it ended. */
export const SIGNAL = ownName("signal");
/** Code appends text to this array. */
export const ROWS = ownName("rows");
/** The label to EXIT to. */
export const END = ownName("end");

/** Values travel in a setting, so that no statement's text holds them. */
const STATE = "'damson_procedure.state'";
const INPUT = ownName("input");
const FAILURE = ownName("failure");
const OWN_LINE = /(?:^|\n)PL\/pgSQL function inline_code_block (?:line (\d+) (?:at )?(.*)|.*)$/;

export type HostCode = Readonly<{
  text: PgSql;
  /** The place to report for an error in the `line`th line of `text`, which the host calls `title`. */
  placeOf?(line: number, title: string): Place;
  /** Also gets the rows that were appended before an error which a handler may catch. */
  takeRows?(rows: readonly (string | null)[]): unknown;
}>;

type RecordText = Readonly<{ text: string; type: number; types: number[]; names: string[] }>;
type State = [signal: number | null, rows: (string | null)[], failure: ErrorData | null, values: (string | null)[]];

/** Gives the signal. */
export async function runOnHost(frame: Frame, scope: Namespace, code: HostCode): Promise<number | null> {
  const { session } = frame.run;
  const whole = scope.with(frame.rowCount, frame.result);
  const variables = namedIn(code.text, whole, frame);
  const inputs: (string | null)[] = [];
  const head = headOf(frame, whole, variables, (text) => pg`${INPUT}[${inputs.push(text)}]`);
  const block = pg`${head}${code.text}${"\n"}${tailOf(frame, variables)}${pg.join(
    whole.chain().map(() => pg`END; `),
    "",
  )}END`;
  const statement = pg`DO ${pg.literal(block)}`;
  const locate = (error: unknown): SqlError => relocated(frame, error, code, countLineEnds(head));
  const requests = [
    session.host.query(pg`SELECT FROM pg_catalog.pg_set_config(${STATE}, $1, true)`, [inputs]),
    session.host.query(statement),
    session.host.query(
      pg`SELECT pg_catalog.pg_current_setting(${STATE}), pg_catalog.pg_set_config(${STATE}, '', true)`,
    ),
  ];
  const [
    ,
    ,
    {
      rows: [[json]],
    },
  ] = await Promise.all(requests).catch((error) => Promise.reject(locate(error)));
  // The code may have called set_config.
  session.markChanged();
  const [signal, rows, failure, values] = JSON.parse(json as string) as State;
  for (const [at, variable] of variables.entries()) variable.value = await valueFrom(frame, variable, values[at]);
  await code.takeRows?.(rows);
  if (failure) {
    const fields = Object.fromEntries(Object.entries(failure).filter(([, value]) => value !== "")) as ErrorData;
    const context = withoutGateway(failure.context ?? "", statement);
    throw locate(
      new ReportedError({
        ...fields,
        context,
        message: failure.message,
        severity: "ERROR",
        routine: "exec_stmt_block",
      }),
    );
  }
  return signal;
}

/** Errs on the side of too many. */
function namedIn(text: string, scope: Namespace, frame: Frame): Variable[] {
  const wordsOf = (words: string): string[] => words.toLowerCase().match(/[\w$\u0080-\uffff]+/g) ?? [];
  const words = new Set(wordsOf(text));
  const named = scope
    .chain()
    .flatMap(({ names }) => [...names].filter(([name]) => wordsOf(name).every((word) => words.has(word))));
  return [...new Set([frame.found, ...named.map(([, variable]) => variable)])];
}

function aliasOf(at: number): PgSql {
  return ownName(`variable ${at}`);
}

/** A block for each scope. Every variable also gets an alias, which nothing hides. */
function headOf(
  frame: Frame,
  scope: Namespace,
  variables: readonly Variable[],
  input: (text: string | null) => PgSql,
): PgSql {
  const blocks = scope.chain().map(({ label, names }) => {
    const declarations = [...names].map(([name, variable]) => {
      const at = variables.indexOf(variable);
      if (at < 0) return pg``;
      if (variable === frame.found || name !== variable.name)
        return pg`${pg.identifier(name)} ALIAS FOR ${aliasOf(at)};`;
      return pg`${declarationOf(variable, input)} ${aliasOf(at)} ALIAS FOR ${pg.identifier(name)};`;
    });
    return pg`${label === undefined ? "" : pg`<<${pg.identifier(label)}>>`} DECLARE ${pg.join(declarations, " ")} BEGIN`;
  });
  const records = variables.map(({ type, value }, at) => {
    if (type.oid !== RECORD.oid || (value.type.oid === RECORD.oid && !value.columns)) return pg``;
    if (!value.columns) return pg`${aliasOf(at)} := ${input(value.text)}::${value.type.sql};`;
    return pg`SELECT ${selectList(value.columns, cellsOf(value.text, value.columns).map(input))} INTO ${aliasOf(at)};`;
  });
  const failures = Object.keys(ERROR_ITEMS).map((item) => pg`${ownName(item)} pg_catalog.text;`);
  return pg`${frame.program.options}
    DECLARE ${INPUT} pg_catalog.text[] := pg_catalog.pg_current_setting(${STATE});
    ${SIGNAL} pg_catalog.int4; ${ROWS} pg_catalog.text[] := '{}'; ${aliasOf(0)} ALIAS FOR found;
    ${FAILURE} pg_catalog.json; ${frame.catchers > 0 ? pg.join(failures, " ") : ""} BEGIN
    ${pg.join(blocks, " ")} ${pg.join(records, " ")} ${aliasOf(0)} := ${frame.found.value.text === "t"}; <<${END}>> BEGIN${"\n"}`;
}

function declarationOf(variable: Variable, input: (text: string | null) => PgSql): PgSql {
  const { name, type, value, collation = "", isConstant, isNotNull } = variable;
  if (type.oid === RECORD.oid) return pg`${pg.identifier(name)} ${RECORD.sql};`;
  const initial = value.text === null ? "" : pg`${isNotNull ? "NOT NULL" : ""} := ${input(value.text)}::${type.sql}`;
  return pg`${pg.identifier(name)} ${isConstant ? "CONSTANT" : ""} ${type.sql} ${collation} ${initial};`;
}

/** A handler sees the variables as the error left them, so the host catches the error and hands it over with them. */
function tailOf(frame: Frame, variables: readonly Variable[]): PgSql {
  const items = Object.entries(ERROR_ITEMS);
  const handler = pg`EXCEPTION WHEN OTHERS OR assert_failure THEN
    GET STACKED DIAGNOSTICS ${items.map(([item]) => pg`${ownName(item)} = ${item as ErrorItem}`)};
    ${FAILURE} := pg_catalog.json_build_object(${items.map(([item, field]) => pg`${pg.literal(field)}, ${ownName(item)}`)});`;
  const texts = variables.map(
    ({ type }, at) => pg`pg_damson.${type.oid === RECORD.oid ? "record" : "variable"}_text(${aliasOf(at)})`,
  );
  const state = pg`pg_catalog.json_build_array(${SIGNAL}, ${ROWS}, ${FAILURE}, ARRAY[${texts}])`;
  return pg`${frame.catchers > 0 ? handler : ""} END; PERFORM pg_catalog.pg_set_config(${STATE}, ${state}::pg_catalog.text, true);`;
}

async function valueFrom({ run }: Frame, { type, value: before }: Variable, text: string | null): Promise<Value> {
  if (type.oid !== RECORD.oid || text === null) return { type, text };
  const record = JSON.parse(text) as RecordText;
  if (record.type !== RECORD.oid) return { type: await run.types.of(record.type), text: record.text };
  const columns = await run.types.columns(
    record.names.map((name, at) => ({ name, typeOid: record.types[at], typmod: -1 })),
  );
  // The host does not tell lengths and precisions.
  const kept = columns.map((column, at) => {
    const old = before.columns?.[at];
    return old?.name === column.name && old.type.oid === column.type.oid ? old : column;
  });
  return { type, columns: kept, text: record.text };
}

/** Replaces the DO block's context line by the routine's, and leaves out what shows generated code. */
function relocated(frame: Frame, thrown: unknown, { placeOf }: HostCode, headLines: number): SqlError {
  const report = reportOf(toSqlError(thrown));
  const [own = "", line, title] = OWN_LINE.exec(report.context ?? "") ?? [];
  const context = (report.context ?? "")
    .slice(0, -own.length || undefined)
    .replace(/PL\/pgSQL assignment ""damson [\w ]+" := ([^]*)"$/, 'PL/pgSQL expression "$1"')
    .replace(/(^|\n)(SQL statement|PL\/pgSQL \w+) ".*"damson .*"$/, "");
  const place = placeOf && Number(line) > headLines ? placeOf(Number(line) - headLines, title) : frame.place;
  const query = report.internalQuery?.includes('"damson ') && { internalQuery: undefined, internalPosition: undefined };
  return frame.locate(new ReportedError({ ...report, ...query, context }), frame.contextLine(place));
}
