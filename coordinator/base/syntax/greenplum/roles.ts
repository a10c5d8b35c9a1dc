import { unsupported } from "../../../../proto/errors.ts";
import type { GreenplumClauses, ResourcePool } from "./clauses.ts";
import { NO_STATEMENT } from "./no-effect.ts";
import type { Tokens } from "./tokens.ts";

/** The spellings of a pool's number of concurrent statements. */
const LIMITS = new Set(["threshold", "active_statements", "concurrency"]);

function readPool(tokens: Tokens): ResourcePool | undefined {
  const kind = (["queue", "group"] as const).find((word) => tokens.accept("resource", word));
  return kind && { kind, name: tokens.identifier() };
}

export function readPoolStatement(tokens: Tokens): GreenplumClauses | undefined {
  const verb = tokens.accept("comment", "on") ? "comment" : tokens.acceptOneOf("create", "alter", "drop");
  const pool = verb && readPool(tokens);
  if (!verb || !pool) return undefined;
  tokens.replace(0, tokens.length, NO_STATEMENT);
  if (verb === "comment") return { ignored: [`comments on a resource ${pool.kind} are not kept`] };
  let limit: number | undefined;
  for (; !tokens.atEnd && limit === undefined; tokens.index++) {
    if (!LIMITS.has(tokens.peek()) || (tokens.at("threshold") && tokens.peek(-1) !== "active")) continue;
    const value = Number(tokens.peek(tokens.peek(1) === "=" ? 2 : 1).replaceAll("'", ""));
    // Both a removed limit and -1 mean none.
    limit = Number.isInteger(value) && value > 0 ? value : 0;
  }
  const ignored = [`a resource ${pool.kind} only limits how many statements each of its roles runs at once`];
  return { poolChange: { verb, pool, limit }, ignored: verb === "drop" ? [] : ignored };
}

export function readRoleAttributes(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.acceptOneOf("create", "alter") || !tokens.acceptOneOf("role", "user", "group")) return undefined;
  tokens.identifier();
  const ignored = new Set<string>();
  const rolePools: ResourcePool[] = [];
  while (!tokens.atEnd) {
    const start = tokens.index;
    if (tokens.at("deny")) throw unsupported("limiting when a role may log in", { position: tokens.position() });
    const pool = readPool(tokens);
    if (pool) rolePools.push(pool);
    else if (tokens.acceptOneOf("createexttable", "nocreateexttable")) {
      if (tokens.at("(")) tokens.skip();
      ignored.add("CREATEEXTTABLE has no effect: an external table's owner needs USAGE on gp_exttable_fdw");
    } else {
      tokens.skip();
      continue;
    }
    tokens.blank(start);
  }
  return { ignored: [...ignored], rolePools };
}
