// COPY into and out of distributed tables.
import type { CopyStmt } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { describeTables } from "../../data/catalog/tables.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { spellRelation, findRelation, nameOf } from "../../data/catalog/names.ts";
import { describeForeignTables } from "../../data/foreign/describe.ts";
import { bindQuery, type BoundQuery } from "../query/bind.ts";
import { command } from "../commands.ts";
import type { PreparedStatement, Session, StatementHandler } from "../../context/session.ts";
import type { Parameter } from "../../base/wire/rows.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { checkEndpoint } from "./endpoint.ts";
import { copyFrom } from "./from.ts";
import { isParquet, parseCopyOptions } from "./options.ts";
import { withProgress } from "./progress.ts";
import { copiedColumns } from "./target.ts";
import { copyTo } from "./to.ts";

/** Takes a COPY that touches distributed data. */
export const copyHandler: StatementHandler = async (session, statement) => {
  if (!("CopyStmt" in statement.ast)) return undefined;
  const copy = statement.ast.CopyStmt;
  if (!copy.is_from && statement.greenplum.rejects) {
    throw new SqlError(SQLSTATE.syntaxError, "COPY single row error handling only available using COPY FROM");
  }
  const prepared = await (copy.relation
    ? prepareTable(session, statement, copy)
    : prepareQuery(session, statement, copy));
  if (
    !prepared &&
    statement.text !== statement.hostText &&
    (!copy.relation || (await findRelation(session, nameOf(copy.relation))))
  ) {
    throw unsupported("Greenplum's COPY clauses on data that is not distributed");
  }
  return prepared;
};

async function prepareTable(
  session: Session,
  statement: Statement,
  copy: CopyStmt,
): Promise<PreparedStatement | undefined> {
  const oid = await findRelation(session, nameOf(copy.relation!));
  if (oid === undefined) return undefined;
  if (!(await describeTables(session, [oid])).has(oid) && (copy.is_from || !isParquet(copy))) {
    if (!copy.is_from || !(await describeForeignTables(session, [oid])).has(oid)) return undefined;
    throw unsupported("COPY into an external table", { hint: "COPY into a table, and INSERT from that." });
  }
  const name = spellRelation(copy.relation!);
  if (!copy.is_from) {
    const columns = (await copiedColumns(session, oid, copy)).map((column) => pg.identifier(column.name));
    return prepareExport(session, statement, copy, pg`SELECT ${columns} FROM ${name}`);
  }
  return command(async () => {
    await checkEndpoint(session, copy);
    // Analysis takes the writer's lock, after which the name may be another table's.
    await session.host.analyze(pg`INSERT INTO ${name} DEFAULT VALUES`);
    const locked = (await findRelation(session, nameOf(copy.relation!)))!;
    const table = (await describeTables(session, [locked])).get(locked);
    if (!table) throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, `table ${name} was replaced during COPY`);
    return withProgress(session, copy, () => copyFrom(session, statement, copy, table));
  });
}

function prepareQuery(session: Session, statement: Statement, copy: CopyStmt): Promise<PreparedStatement | undefined> {
  if ("SelectStmt" in copy.query! && copy.query.SelectStmt.intoClause) throw unsupported("COPY (SELECT INTO)");
  const tokens = new Tokens(statement.hostText);
  tokens.expect("copy");
  return prepareExport(session, statement, copy, tokens.group());
}

async function prepareExport(
  session: Session,
  statement: Statement,
  copy: CopyStmt,
  sql: PgSql,
): Promise<PreparedStatement | undefined> {
  const bound = await bindQuery(session, sql, [], { always: isParquet(copy) });
  return bound && command(() => exportQuery(session, statement, copy, bound, []));
}

export async function exportQuery(
  session: Session,
  statement: Statement,
  copy: CopyStmt,
  bound: BoundQuery,
  parameters: readonly Parameter[],
): Promise<string> {
  if (!bound.fields) throw new SqlError(SQLSTATE.featureNotSupported, "COPY query must have a RETURNING clause");
  const names = bound.fields.map(({ name }) => name);
  await checkEndpoint(session, copy);
  const options = await parseCopyOptions(session, statement, copy, names);
  const query = await bound.instantiate(parameters);
  return withProgress(session, copy, () => copyTo(session, copy, query, names, options));
}
