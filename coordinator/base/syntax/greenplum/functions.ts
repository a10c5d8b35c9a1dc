import { pg } from "../../../../proto/sql.ts";
import type { GreenplumClauses } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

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
        ignored.push("EXECUTE ON has no effect: Damson decides where a function runs");
      } else throw tokens.syntaxError();
    } else if (!DATA_ACCESS.some((words) => tokens.accept(...words))) {
      tokens.skip();
      continue;
    }
    // ALTER FUNCTION needs some action.
    tokens.replace(start, tokens.index, isAlter ? pg`RESET damson.nothing` : pg``);
  }
  return ignored.length > 0 ? { ignored } : undefined;
}
