// CLONE and UNDROP.
import type { GreenplumClauses } from "./clauses.ts";
import { NO_STATEMENT } from "./no-effect.ts";
import type { Tokens } from "./tokens.ts";

export function readHistoryStatement(tokens: Tokens): GreenplumClauses | undefined {
  const verb = tokens.acceptOneOf("undrop", "create");
  const object = verb && tokens.acceptOneOf("table", "schema");
  if (!object || !tokens.atName) return undefined;
  const readName = (): string[] => (object === "table" ? tokens.qualifiedName() : [tokens.identifier()]);
  const first = readName();
  if (verb === "create" && !tokens.accept("clone")) return undefined;
  const second = verb === "create" || tokens.accept("as") ? readName() : undefined;
  const hasMoment = verb === "create" && tokens.accept("for", "system_time", "as", "of");
  if (hasMoment === tokens.atEnd || Math.max(first.length, second?.length ?? 0) > 2) throw tokens.syntaxError();
  const moment = hasMoment ? tokens.text(tokens.index, tokens.length) : undefined;
  tokens.replace(0, tokens.length, NO_STATEMENT);
  return {
    fromHistory:
      verb === "create"
        ? { verb: "clone", object, source: second!, target: first, moment }
        : { verb: "undrop", object, source: first, target: second },
  };
}
