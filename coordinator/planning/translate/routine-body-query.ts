// The query that has the host analyse a SQL function's body, apart from any call. The parameters are the columns of an
// enclosing query, so that a table's column hides a parameter of the same name, as it does in the function.
import { parseSync, scanSync, type SelectStmt } from "libpg-query";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import { partsOf } from "../../base/syntax/tree.ts";
import { isInput, type Routine } from "../../base/plan/routine.ts";
import { sqlOf } from "../../data/catalog/routines.ts";

/** For each input parameter, the number of the argument that it gets, or else the cast that its default needs. */
export type Supply = readonly (number | Readonly<{ cast: PgSql }>)[];

/**
 * Undefined unless the body is one plain SELECT. `casts` has one for each column of its result, and may hold "".
 * The body is the subquery of an EXISTS, and the first range entry gives the parameters.
 */
export function bodyQuery(routine: Routine, supply: Supply, casts: readonly PgSql[]): PgSql | undefined {
  const inputs = routine.parameters.filter(isInput);
  const body = soleSelect(sqlOf(routine), new Set(inputs.map(({ name }) => name)));
  if (body === undefined) return undefined;
  const values = supply.map((from, at) =>
    typeof from === "number" ? pg`$${from + 1}` : pg`(${inputs[at].default!})${from.cast}`,
  );
  const numbered = values.map((value, at) => pg`${value} AS ${positionalName(at + 1)}`);
  const named = inputs.flatMap(({ name }, at) => (name ? [pg`${values[at]} AS ${pg.identifier(name)}`] : []));
  const names = casts.map((_, at) => pg`"damson result ${at}"`);
  const results = names.map((name, at) => pg`${name}${casts[at]}`);
  return pg`SELECT EXISTS (SELECT ${results} FROM (${body}${"\n"}) body (${names}))
    FROM (SELECT ${[...numbered, ...named]}) ${pg.identifier(routine.name)}`;
}

function positionalName(number: number): PgSql {
  return pg`"damson $${number}"`;
}

function soleSelect(sql: string, parameters: ReadonlySet<string>): PgSql | undefined {
  const [only, ...others] = statementsOf(sql);
  if (!only?.stmt || others.length > 0 || !("SelectStmt" in only.stmt)) return undefined;
  for (const part of partsOf(only.stmt)) {
    const { intoClause, lockingClause } = part as SelectStmt;
    const { relname = "", aliasname = "" } = part as { relname?: string; aliasname?: string };
    // In a function, a table's whole row hides a parameter too.
    if (intoClause || lockingClause || [relname, aliasname].some((name) => name && parameters.has(name)))
      return undefined;
  }
  const bytes = Buffer.from(sql);
  let [text, from] = ["", 0];
  for (const { start, end, text: token } of scanSync(sql).tokens) {
    if (token !== ";" && !/^\$\d+$/.test(token)) continue;
    text += bytes.toString("utf8", from, start) + (token === ";" ? "" : ` ${positionalName(Number(token.slice(1)))} `);
    from = end;
  }
  return asWritten(text + bytes.toString("utf8", from));
}

/** A body may be malformed, or in Greenplum's syntax. */
function statementsOf(sql: string): NonNullable<ReturnType<typeof parseSync>["stmts"]> {
  try {
    return parseSync(sql).stmts ?? [];
  } catch {
    return [];
  }
}
