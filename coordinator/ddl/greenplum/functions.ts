import { unsupported } from "../../../proto/errors.ts";
import type { GreenplumClauses } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** The host's text for a statement that is all Greenplum's. */
export const NO_STATEMENT = "DO 'BEGIN END'";

/** Greenplum's dumps create these, which are built in here. */
const BUILT_IN_PROTOCOLS = ["s3", "pxf"];

const DATA_ACCESS = [
  ["no", "sql"],
  ["contains", "sql"],
  ["reads", "sql", "data"],
  ["modifies", "sql", "data"],
];

export function readFunctionAttributes(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.acceptOneOf("create", "alter")) return undefined;
  tokens.accept("or", "replace");
  if (!tokens.acceptOneOf("function", "procedure")) return undefined;
  const isAlter = tokens.peek(-2) === "alter";
  const ignored: string[] = [];
  while (!tokens.atEnd) {
    const start = tokens.index;
    if (tokens.accept("execute", "on")) {
      if (tokens.accept("all", "segments"))
        ignored.push("EXECUTE ON ALL SEGMENTS has no effect: the function runs once");
      else if (tokens.acceptOneOf("any", "master", "coordinator", "initplan")) {
        ignored.push("EXECUTE ON has no effect: functions run on the coordinator");
      } else throw tokens.syntaxError();
    } else if (!DATA_ACCESS.some((words) => tokens.accept(...words))) {
      tokens.skip();
      continue;
    }
    // ALTER FUNCTION needs some action.
    tokens.replace(start, tokens.index, isAlter ? "RESET damson.nothing" : "");
  }
  return ignored.length > 0 ? { ignored } : undefined;
}

/** The protocols are built in, and have no privileges of their own. */
export function readProtocolStatement(tokens: Tokens): GreenplumClauses | undefined {
  const isCreate = tokens.at("create");
  const isPrivilege = tokens.acceptOneOf("grant", "revoke") && tokens.seek("on", "protocol");
  if (!isPrivilege && tokens.acceptOneOf("create", "alter", "drop")) tokens.accept("trusted");
  if (!isPrivilege && !(tokens.index > 0 && tokens.at("protocol"))) return undefined;
  const name = tokens.peek(1).replaceAll('"', "");
  if (isCreate && !BUILT_IN_PROTOCOLS.includes(name)) {
    throw unsupported(`CREATE PROTOCOL ${name}`, { hint: "Write a foreign-data wrapper, or read through EXECUTE." });
  }
  tokens.replace(0, tokens.length, NO_STATEMENT);
  return { ignored: ["statements about protocols have no effect: gpfdist, s3 and pxf are built in"] };
}
