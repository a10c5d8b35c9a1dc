// The coordinator's half of `pg_damson.trusted`.
import { parseSync } from "libpg-query";
import { LRUCache } from "lru-cache";
import type { HostValue } from "./host.ts";
import type { Row } from "../../base/wire/rows.ts";
import { toText } from "../../../postgres/wire/requests.ts";
import type { SigningKey } from "./signing-key.ts";

/** The function works only when this very text is the top-level statement. */
export const TRUSTED_CALL = "SELECT pg_damson.trusted($1, $2, $3, $4)";

const MAX_PARAMETERS = 16;

const returnsRows = new LRUCache<string, boolean>({
  max: 1_000,
  memoMethod(sql) {
    const [[kind, node]] = Object.entries(parseSync(sql).stmts?.at(-1)?.stmt ?? { none: {} });
    return kind === "SelectStmt" || kind === "VariableShowStmt" || "returningClause" in (node as object);
  },
});

export function trustedArguments(
  key: SigningKey,
  backendPid: number,
  sql: string,
  parameters: readonly HostValue[],
): HostValue[] {
  if (parameters.length > MAX_PARAMETERS) throw new Error(`a trusted statement has over ${MAX_PARAMETERS} parameters`);
  const values = toText(parameters.map(toText));
  const signature = key.sign(backendPid, `trusted:${[...sql].length}:${sql}${values}`);
  return [sql, returnsRows.memo(sql), values, signature];
}

/** Reads the text of a record, such as `(1,"a b",)`. */
export function readRecord(text: string): Row {
  const cells: (string | null)[] = [];
  for (let start = 1; start < text.length;) {
    let end = start;
    if (text[start] === '"') {
      do end = text.indexOf('"', end + 1) + 1;
      while (text[end] === '"');
      cells.push(text.slice(start + 1, end - 1).replace(/(["\\])\1/g, "$1"));
    } else {
      end = text.indexOf(",", start);
      if (end < 0) end = text.length - 1;
      cells.push(end === start ? null : text.slice(start, end));
    }
    start = end + 1;
  }
  return cells;
}
