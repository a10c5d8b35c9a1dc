import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { Distribution } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** Reads a `DISTRIBUTED` clause if one comes next. */
export function readDistribution(tokens: Tokens): Distribution | undefined {
  if (tokens.accept("distributed", "randomly")) return { kind: "random" };
  if (tokens.accept("distributed", "replicated")) return { kind: "replicated" };
  return tokens.accept("distributed", "by") ? { kind: "hashed", columns: readDistributionKey(tokens) } : undefined;
}

export function readDistributionKey(tokens: Tokens): string[] {
  const columns = new Set<string>();
  return tokens.list(() => {
    const start = tokens.index;
    const column = tokens.identifier();
    if (columns.has(column)) {
      tokens.index = start;
      throw new SqlError(SQLSTATE.duplicateColumn, `column "${column}" appears twice in the distribution key`, {
        position: tokens.position(),
      });
    }
    columns.add(column);
    // An operator class chooses among Greenplum's hash functions, and Damson has one.
    if (!tokens.at(",") && !tokens.at(")")) tokens.qualifiedName();
    return column;
  });
}
