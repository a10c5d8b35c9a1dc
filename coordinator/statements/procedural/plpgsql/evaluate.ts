// Expressions and queries of a routine, with its variables.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../../proto/sql.ts";
import { parseStatements, type Statement } from "../../../base/syntax/parse.ts";
import type { Row } from "../../../base/wire/rows.ts";
import { toText } from "../../../../postgres/wire/requests.ts";
import { OWN, ownName } from "../own-names.ts";
import { valueOfSoleCall } from "../calls/expand.ts";
import { inStatement } from "../errors.ts";
import { nullVariable, variableOf, type Namespace, type Variable } from "../scope.ts";
import { collect, type Bound } from "../statements.ts";
import { partOf, TokenCursor, type Span } from "../../../base/syntax/token-cursor.ts";
import type { Into, Query } from "../syntax/steps.ts";
import { usesOfExpression } from "../syntax/uses.ts";
import { RECORD, selectList, TEXT, TEXT_ARRAY, type Value } from "../values.ts";
import type { Column, Type } from "../../../data/catalog/type-names.ts";
import type { Frame } from "./frame.ts";
import { runOnHost, SIGNAL } from "./host-block.ts";

export function textOf({ program }: Frame, span: Span): PgSql {
  return partOf(program.text, span);
}

/** Binds a statement's variables, and gives errors their context. */
export async function withStatement<T>(
  frame: Frame,
  scope: Namespace,
  sql: PgSql,
  work: (bound: Bound, statement: Statement) => Promise<T>,
): Promise<T> {
  let positionsHold = true;
  try {
    const [statement] = await parseStatements(sql);
    const bound = await frame.binder.bind(statement, scope);
    positionsHold = bound.sql === statement.text;
    return await work(bound, statement);
  } catch (error) {
    throw inStatement(error, sql, { positionsHold });
  }
}

function needsCoordinator(frame: Frame, expression: Span): Promise<boolean> {
  return frame.run.routines.needCoordinator(usesOfExpression(frame.program, expression));
}

/** Runs an expression as a query, which gives the value its own type. */
export async function queryValue(frame: Frame, scope: Namespace, expression: Span, assignment?: Span): Promise<Value> {
  const { run } = frame;
  const text = textOf(frame, expression);
  const [shown, noun] = assignment ? [textOf(frame, assignment), "PL/pgSQL assignment"] : [text, "PL/pgSQL expression"];
  const query = async (): Promise<Value | Readonly<{ columns: readonly Column[]; rows: readonly Row[] }>> => {
    const [statement] = await parseStatements(pg`SELECT ${text}`);
    const bound = await frame.binder.bind(statement, scope);
    return (await valueOfSoleCall(run, bound)) ?? { columns: [], ...(await collect(run, bound, 2, { stops: true })) };
  };
  const result = await query().catch((error) =>
    Promise.reject(inStatement(error, shown, { positionsHold: false, noun })),
  );
  if (!("rows" in result)) return result;
  const { columns, rows } = result;
  if (columns.length !== 1)
    throw new SqlError(SQLSTATE.syntaxError, `query returned ${columns.length} columns`, {
      context: `query: ${shown}`,
    });
  if (rows.length > 1)
    throw new SqlError(SQLSTATE.cardinalityViolation, "query returned more than one row", {
      context: `query: ${shown}`,
    });
  const value = { type: columns[0].type, text: rows[0]?.[0] ?? null };
  if (value.type.oid === RECORD.oid && value.text !== null)
    throw unsupported("a row of no named type, as the value of an expression that uses distributed tables,");
  return value;
}

export function temporary(frame: Frame, value: Value): Readonly<{ variable: Variable; sql: PgSql }> {
  const name = `${OWN} value ${++frame.temporaries}`;
  return { variable: variableOf(name, value), sql: pg.identifier(name) };
}

/** The expression as the host can evaluate it: itself, or a variable that holds its value. */
export async function forHost(
  frame: Frame,
  scope: Namespace,
  expression: Span,
  assignment?: Span,
): Promise<Readonly<{ scope: Namespace; sql: PgSql }>> {
  if (!(await needsCoordinator(frame, expression))) return { scope, sql: textOf(frame, expression) };
  const { variable, sql } = temporary(frame, await queryValue(frame, scope, expression, assignment));
  return { scope: scope.with(variable), sql };
}

/** Casts as an assignment does. */
export async function evaluateAs(frame: Frame, scope: Namespace, expression: Span, type: Type): Promise<Value> {
  const source = await forHost(frame, scope, expression);
  const target = nullVariable(`${OWN} target`, type);
  await runOnHost(frame, source.scope.with(target), { text: pg`${ownName("target")} := ${source.sql};` });
  return target.value;
}

export async function holds(frame: Frame, scope: Namespace, condition: PgSql): Promise<boolean> {
  return (await runOnHost(frame, scope, { text: pg`IF ${condition} THEN ${SIGNAL} := 1; END IF;` })) !== null;
}

export async function isTrue(frame: Frame, scope: Namespace, condition: Span): Promise<boolean> {
  const prepared = await forHost(frame, scope, condition);
  return holds(frame, prepared.scope, prepared.sql);
}

/** Assigns the first row. Only whether there are none, one or more matters beyond that. FOUND stays as it is. */
export async function assignRow(
  frame: Frame,
  scope: Namespace,
  { isStrict, targets }: Into,
  columns: readonly Column[],
  rows: readonly Row[],
): Promise<void> {
  const row = temporary(frame, { type: TEXT_ARRAY, text: toText(rows[0] ?? []) });
  const cells = selectList(
    columns,
    columns.map((_, at) => pg`${row.sql}[${at + 1}]`),
  );
  const copies = rows.length === 1 ? "" : pg`FROM pg_catalog.generate_series(1, ${rows.length})`;
  const found = frame.found.value;
  await runOnHost(frame, scope.with(row.variable), {
    text: pg`SELECT ${cells} INTO ${isStrict ? "STRICT" : ""} ${targets} ${copies};`,
  });
  frame.found.value = found;
  // The host does not hand back the lengths and precisions of a record's fields.
  const record = scope.find(new TokenCursor(targets).qualifiedName());
  if (record?.fields.length === 0 && record.variable.value.columns)
    record.variable.value = { ...record.variable.value, columns };
}

export async function dynamicStatement(
  frame: Frame,
  scope: Namespace,
  query: Query & { kind: "dynamic" },
): Promise<Bound> {
  const { text: sql } = await evaluateAs(frame, scope, query.sql, TEXT);
  if (sql === null) throw new SqlError(SQLSTATE.nullValueNotAllowed, "query string argument of EXECUTE is null");
  const values: Value[] = [];
  for (const expression of query.using) values.push(await queryValue(frame, scope, expression));
  return { sql: asWritten(sql), types: values.map(({ type }) => type.oid), values: values.map(({ text }) => text) };
}

export async function withQuery<T>(
  frame: Frame,
  scope: Namespace,
  query: Query,
  work: (bound: Bound) => Promise<T>,
): Promise<T> {
  if (query.kind === "static") return withStatement(frame, scope, textOf(frame, query.sql), work);
  const bound = await dynamicStatement(frame, scope, query);
  return work(bound).catch((error) => Promise.reject(inStatement(error, bound.sql)));
}
