// Changes of a type that concern the values which tables already hold.
import type { Node, RangeVar } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { WithSql } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { runOnAllRows } from "./all-rows.ts";
import { findRelation, nameOf, quoteName } from "../../data/catalog/names.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { columnCount } from "../../data/catalog/columns.ts";
import { domainConstraints } from "../../data/catalog/constraints.ts";

/** `refused` names a change that would alter what stored values mean. */
export type TypeChange = Readonly<{ type: string; refused?: string }>;

export function readTypeChange(ast: Node): TypeChange | undefined {
  const quote = (names?: Node[]): string =>
    nodesOf(names, "String")
      .map(({ sval }) => pg.identifier(sval!))
      .join(".");
  if ("AlterEnumStmt" in ast) {
    const { typeName, oldVal } = ast.AlterEnumStmt;
    return { type: quote(typeName), refused: oldVal === undefined ? undefined : "renaming a value" };
  }
  if ("AlterTableStmt" in ast && ast.AlterTableStmt.objtype === "OBJECT_TYPE") {
    return { type: quoteName(nameOf(ast.AlterTableStmt.relation!)), refused: "changing the attributes" };
  }
  const constrains = "AlterDomainStmt" in ast && ["O", "V", "C"].includes(ast.AlterDomainStmt.subtype!);
  return constrains ? { type: quote(ast.AlterDomainStmt.typeName) } : undefined;
}

export async function changeType(session: WithSql, text: PgSql, { type, refused }: TypeChange): Promise<string> {
  const { host } = session;
  const [[oid]] = (await host.query(pg`SELECT pg_catalog.to_regtype($1)::pg_catalog.oid`, [type])).rows;
  const known = await domainConstraints(session, oid);
  const { tag } = await host.query(text);
  const holder = await manifestOf(session).tables.firstStoring(oid);
  if (!holder) return tag;
  if (refused) throw unsupported(`${refused} of type ${type}, whose values table ${holder} holds,`);
  for (const constraint of await domainConstraints(session, oid)) {
    if (!known.includes(constraint)) await validateDomain(session, oid!, constraint);
  }
  return tag;
}

/** The host has refused a domain that is stored inside an array or a row. */
async function validateDomain(session: WithSql, domain: string, constraint: string): Promise<void> {
  const conditionQuery = pg`SELECT pg_catalog.pg_get_expr(conbin, 0) FROM pg_catalog.pg_constraint WHERE oid = $1`;
  const [[check]] = (await session.host.query(conditionQuery, [constraint])).rows;
  const columns = await manifestOf(session).tables.columnsStoring(domain);
  for (const [oid, schema, table, column] of columns) {
    const violation = pg`SELECT 1 FROM (SELECT ${pg.identifier(column)} FROM ${quoteName({ schema, name: table })}) stored (value)
      WHERE ${check === null ? "value IS NOT DISTINCT FROM NULL" : pg`NOT (${deparsed(check)})`} LIMIT 1`;
    if ((await runOnAllRows(session, Number(oid), violation)).rows.length === 0) continue;
    throw new SqlError(
      check === null ? SQLSTATE.notNullViolation : SQLSTATE.checkViolation,
      `column "${column}" of table "${table}" contains ${check === null ? "null values" : "values that violate the new constraint"}`,
      { schema, table, column },
    );
  }
}

/** Runs a statement that may add columns to a relation, whose rows can be values in other tables. */
export async function keepingRowType(
  session: WithHost,
  relation: RangeVar,
  run: () => Promise<string>,
): Promise<string> {
  const oid = await findRelation(session, nameOf(relation));
  if (oid === undefined) return run();
  const columns = await columnCount(session, oid);
  const tag = await run();
  await manifestOf(session).tables.requireUnstoredRows(oid, columns);
  return tag;
}
