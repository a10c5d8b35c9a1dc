import type { Node } from "libpg-query";
import { unsupported } from "../../proto/errors.ts";
import { quoteIdentifier } from "../../proto/quote.ts";
import type { Session } from "../session/session.ts";
import { nameOf, nodesOf, quoteName } from "./names.ts";

export type TypeChange = Readonly<{ type: string; action: string }>;

/** A change of a type that would alter what stored values mean, or that they would have to be checked against. */
export function readTypeChange(ast: Node): TypeChange | undefined {
  const quote = (names?: Node[]): string =>
    nodesOf(names, "String")
      .map(({ sval }) => quoteIdentifier(sval!))
      .join(".");
  if ("AlterEnumStmt" in ast && ast.AlterEnumStmt.oldVal !== undefined) {
    return { type: quote(ast.AlterEnumStmt.typeName), action: "renaming a value" };
  }
  if ("AlterTableStmt" in ast && ast.AlterTableStmt.objtype === "OBJECT_TYPE") {
    return { type: quoteName(nameOf(ast.AlterTableStmt.relation!)), action: "changing the attributes" };
  }
  if (!("AlterDomainStmt" in ast)) return undefined;
  const { subtype, def, typeName } = ast.AlterDomainStmt;
  const isValidated = def !== undefined && "Constraint" in def && !def.Constraint.skip_validation;
  const checksRows = subtype === "O" || subtype === "V" || (subtype === "C" && isValidated);
  return checksRows ? { type: quote(typeName), action: "validating a constraint" } : undefined;
}

export async function changeUnstoredType(
  session: Session,
  text: string,
  { type, action }: TypeChange,
): Promise<string> {
  const { host } = session;
  const { tag } = await host.query(text);
  const [[oid]] = (await host.query("SELECT pg_catalog.to_regtype($1)::pg_catalog.oid", [type])).rows;
  const [row] = await host.trusted("SELECT pg_damson.tables_storing($1::oid)::regclass LIMIT 1", [oid]);
  if (row) throw unsupported(`${action} of type ${type}, whose values table ${row[0]} holds,`);
  return tag;
}
