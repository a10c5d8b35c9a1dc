// Cursor variables name the session's own cursors, so a function can hand one to the client.
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import type { Run } from "../run.ts";
import { Namespace, variableOf, type Variable } from "../scope.ts";
import { collect, countOf, unbound } from "../statements.ts";
import type { Argument, Query, StepOf } from "../syntax/steps.ts";
import { CURSOR, INTEGER } from "../values.ts";
import { resolveType, variableNamed } from "./declare.ts";
import { assignRow, evaluateAs, withQuery } from "./evaluate.ts";
import type { Frame } from "./frame.ts";

/** The query of a cursor that was declared with one, and the scope that holds its arguments. */
export async function boundQuery(
  frame: Frame,
  scope: Namespace,
  { name, cursor }: Variable,
  given: readonly Argument[],
): Promise<Readonly<{ query: Query; scope: Namespace }>> {
  if (!cursor) throw new SqlError(SQLSTATE.syntaxError, `variable "${name}" is not a bound cursor`);
  const values: Variable[] = [];
  for (const [at, parameter] of cursor.parameters.entries()) {
    const { value } = given.find((each) => each.name === parameter.name) ?? given[at];
    values.push(
      variableOf(
        parameter.name,
        await evaluateAs(frame, scope, value, await resolveType(frame, cursor.scope, parameter.type)),
      ),
    );
  }
  return { query: { kind: "static", sql: cursor.query }, scope: new Namespace(cursor.scope, name, values) };
}

export async function openCursor(frame: Frame, outer: Namespace, step: StepOf<"open">): Promise<void> {
  const { run } = frame;
  const variable = variableNamed(outer, step.cursor);
  const name = variable.value.text ?? (await unusedName(run));
  if (await exists(run, name)) throw new SqlError(SQLSTATE.duplicateCursor, `cursor "${name}" already in use`);
  if (variable.value.text === null && variable.isConstant) {
    throw new SqlError(SQLSTATE.errorInAssignment, `variable "${variable.name}" is declared CONSTANT`);
  }
  const { query, scope } = step.query
    ? { query: step.query, scope: outer }
    : await boundQuery(frame, outer, variable, step.arguments);
  const declare = pg`DECLARE ${pg.identifier(name)} ${variable.cursor?.scroll ?? step.scroll} CURSOR FOR`;
  await withQuery(frame, scope, query, (bound) => collect(run, { ...bound, sql: pg`${declare} ${bound.sql}` }, 0));
  variable.value = { type: CURSOR, text: name };
}

export async function fetchCursor(
  frame: Frame,
  scope: Namespace,
  { title, cursor, direction, count, targets }: StepOf<"fetch">,
): Promise<void> {
  const name = nameOf(variableNamed(scope, cursor));
  const distance = count ? (await evaluateAs(frame, scope, count, INTEGER)).text : "";
  if (distance === null)
    throw new SqlError(SQLSTATE.nullValueNotAllowed, "relative or absolute cursor position is null");
  const {
    columns = [],
    rows,
    tag,
  } = await collect(
    frame.run,
    unbound(pg`${title as "FETCH" | "MOVE"} ${direction} ${distance && Number(distance)} FROM ${name}`),
    1,
  );
  if (targets) await assignRow(frame, scope, { isStrict: false, targets }, columns, rows);
  frame.setRowCount(countOf(tag));
  frame.setFound(countOf(tag));
}

export async function closeCursor(frame: Frame, scope: Namespace, { cursor }: StepOf<"close">): Promise<void> {
  await collect(frame.run, unbound(pg`CLOSE ${nameOf(variableNamed(scope, cursor))}`), 0);
}

function nameOf({ name, value }: Variable): PgSql {
  if (value.text === null) throw new SqlError(SQLSTATE.nullValueNotAllowed, `cursor variable "${name}" is null`);
  return pg.identifier(value.text);
}

async function unusedName(run: Run): Promise<string> {
  for (;;) {
    const number = ++run.session.procedural.unnamedCursors;
    const name = `<unnamed portal ${number}>`;
    if (!(await exists(run, name))) return name;
  }
}

async function exists({ session }: Run, name: string): Promise<boolean> {
  const onHost = pg`SELECT FROM pg_catalog.pg_cursors WHERE name OPERATOR(pg_catalog.=) $1`;
  return session.cursors.find(name) !== undefined || (await session.host.query(onHost, [name])).rows.length > 0;
}
