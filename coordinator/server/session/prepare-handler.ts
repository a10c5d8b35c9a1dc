// PREPARE, EXECUTE and DEALLOCATE. The host prepares each statement too, which checks it and lists it.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { parseStatements, type Statement } from "../../base/syntax/parse.ts";
import { splitExplain } from "../../statements/explain/inner-statement.ts";
import type { Row } from "../../base/wire/rows.ts";
import { ClientStatement } from "./client-statement.ts";
import { command } from "../../statements/commands.ts";
import { hostStatement } from "./host-portal.ts";
import { textAfter } from "../../base/syntax/inner-statement.ts";
import type { LiveSession } from "./live-session.ts";
import type { PreparedStatement } from "../../context/session.ts";
import { typeNames } from "../../data/catalog/types.ts";

const ECHO = "damson arguments";

export async function prepareHandler(
  session: LiveSession,
  statement: Statement,
): Promise<PreparedStatement | undefined> {
  const { ast } = statement;
  if ("PrepareStmt" in ast) return command(() => prepare(session, statement, ast.PrepareStmt.name ?? ""));
  if ("ExecuteStmt" in ast) {
    const { name = "", params = [] } = ast.ExecuteStmt;
    const source = session.prepared.has(name) ? session.prepared.get(name) : undefined;
    return source && execute(session, statement, source, name, params.length);
  }
  const name = "DeallocateStmt" in ast ? ast.DeallocateStmt.name : undefined;
  if (name === undefined || !session.prepared.has(name)) return undefined;
  return command(async () => {
    await deallocateOnHost(session, name);
    session.prepared.remove(name);
    return "DEALLOCATE";
  });
}

/** EXPLAIN EXECUTE explains the prepared statement for the given arguments. */
export async function explainExecuteHandler(
  session: LiveSession,
  statement: Statement,
): Promise<PreparedStatement | undefined> {
  const explain = "ExplainStmt" in statement.ast ? statement.ast.ExplainStmt : undefined;
  if (!explain?.query || !("ExecuteStmt" in explain.query)) return undefined;
  const { name = "", params = [] } = explain.query.ExecuteStmt;
  const source = session.prepared.has(name) ? session.prepared.get(name) : undefined;
  if (!source) return undefined;
  const { head, inner } = splitExplain(statement, explain);
  const [explained] = await parseStatements(pg`${head} ${source.statement.hostText}`);
  const prepared = await ClientStatement.prepare(session, explained, source.description.parameterTypes);
  return execute(session, inner, prepared, name, params.length);
}

async function prepare(session: LiveSession, statement: Statement, name: string): Promise<string> {
  session.prepared.requireUnused(name);
  await deallocateOnHost(session, name);
  await session.host.query(statement.hostText);
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.unnest(parameter_types)::pg_catalog.oid FROM pg_catalog.pg_prepared_statements WHERE name = $1`,
    [name],
  );
  const [inner] = await parseStatements(textAfter(statement, "as"));
  const types = rows.map(([oid]) => Number(oid));
  session.prepared.add(name, await ClientStatement.prepare(session, inner, types));
  return "PREPARE";
}

function execute(
  session: LiveSession,
  statement: Statement,
  source: ClientStatement,
  name: string,
  argumentCount: number,
): PreparedStatement {
  const { parameterTypes, fields } = source.description;
  return {
    parameterTypes: [],
    fields,
    async execute(_parameters, formats) {
      if (parameterTypes.length > 0 && argumentCount !== parameterTypes.length) {
        throw new SqlError(SQLSTATE.syntaxError, `wrong number of parameters for prepared statement "${name}"`, {
          detail: `Expected ${parameterTypes.length} parameters but got ${argumentCount}.`,
        });
      }
      const values = parameterTypes.length > 0 ? await evaluateArguments(session, statement, parameterTypes) : [];
      const prepared = (await source.refresh()) ?? hostStatement(session, source.statement, source.description);
      return prepared.execute(values, formats);
    },
  };
}

/** A prepared statement that returns its own parameters gives them exactly EXECUTE's casts and restrictions. */
async function evaluateArguments(session: LiveSession, statement: Statement, types: readonly number[]): Promise<Row> {
  const { host } = session;
  const tokens = new Tokens(statement.hostText);
  tokens.seek("(");
  const [names] = await Promise.all([typeNames(session, types), deallocateOnHost(session, ECHO)]);
  const echo = pg.identifier(ECHO);
  const [, { rows }] = await Promise.all([
    host.query(pg`PREPARE ${echo} (${names}) AS SELECT ${types.map((_, index) => pg`$${index + 1}`)}`),
    host.query(pg`EXECUTE ${echo} (${tokens.group()})`),
    host.query(pg`DEALLOCATE ${echo}`),
  ]).catch((error: SqlError) => {
    throw new SqlError(error.code, error.message, { ...error.fields, position: undefined });
  });
  return rows[0];
}

async function deallocateOnHost({ host }: LiveSession, name: string): Promise<void> {
  const { rows } = await host.query(pg`SELECT FROM pg_catalog.pg_prepared_statements WHERE name = $1`, [name]);
  if (rows.length > 0) await host.query(pg`DEALLOCATE ${pg.identifier(name)}`);
}
