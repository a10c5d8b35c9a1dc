import { unsupported } from "../../../../proto/errors.ts";
import type { GreenplumClauses, ResourcePool } from "./clauses.ts";
import { readPool } from "./resource-pools.ts";
import type { Tokens } from "./tokens.ts";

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
