// What PostgreSQL can parse in a Greenplum function's definition, and would then refuse.
import type { DefElem, Node } from "libpg-query";
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { hostSetClause } from "../settings/statements.ts";
import { hasNoEffect } from "../../context/settings/without-effect.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { nodesOf } from "../../base/syntax/tree.ts";

/** Dumps name these functions in CREATE PROTOCOL, and go on to give them an owner. */
const PROTOCOL_LIBRARY = /^\$libdir\/(gps3ext|pxf)(\.so)?$/;
const UNCALLABLE = pg`AS 'BEGIN RAISE feature_not_supported USING MESSAGE = ''calling the function of a protocol is not supported''; END'`;

export type AdaptedFunction = Readonly<{ text: PgSql; notices: readonly string[] }>;

function optionsOf(ast: Node): DefElem[] {
  if ("CreateFunctionStmt" in ast) return nodesOf(ast.CreateFunctionStmt.options, "DefElem");
  return "AlterFunctionStmt" in ast ? nodesOf(ast.AlterFunctionStmt.actions, "DefElem") : [];
}

export function isProtocolFunction(ast: Node): boolean {
  const body = optionsOf(ast).find(({ defname }) => defname === "as")?.arg;
  const parts = body && "List" in body ? nodesOf(body.List.items, "String") : [];
  return parts.length === 2 && PROTOCOL_LIBRARY.test(parts[0].sval!);
}

/** Undefined if the host can take the statement as it is. */
export function adaptFunction({ ast, hostText }: Statement): AdaptedFunction | undefined {
  const isProtocol = isProtocolFunction(ast);
  const notices = isProtocol ? ["the function of a protocol cannot be called: s3 and pxf are built in"] : [];
  const changes = optionsOf(ast).flatMap(({ defname, arg, location }): [number, PgSql][] => {
    if (isProtocol && defname === "language") return [[location!, pg`LANGUAGE plpgsql`]];
    if (isProtocol && defname === "as") return [[location!, UNCALLABLE]];
    if (!arg || !("VariableSetStmt" in arg)) return [];
    const { name = "" } = arg.VariableSetStmt;
    if (hasNoEffect(name)) notices.push(`setting "${name}" has no effect`);
    const clause = hasNoEffect(name) ? pg`RESET damson.nothing` : hostSetClause(arg.VariableSetStmt);
    return clause ? [[location!, clause]] : [];
  });
  if (changes.length === 0) return undefined;
  const tokens = new Tokens(hostText);
  for (const [location, text] of changes) {
    tokens.moveTo(location);
    const start = tokens.index;
    skipOption(tokens);
    tokens.replace(start, tokens.index, text);
  }
  return { text: tokens.edited(), notices };
}

/** Passes LANGUAGE, AS, RESET or SET, with its values. */
function skipOption(tokens: Tokens): void {
  tokens.index += tokens.at("set") ? 3 : 1;
  do {
    tokens.acceptOneOf("-", "+");
    tokens.index++;
  } while (tokens.accept(","));
}
