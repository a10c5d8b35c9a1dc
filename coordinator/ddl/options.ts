import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Distribution } from "./greenplum/clauses.ts";
import { readDistributionKey } from "./greenplum/distribution.ts";
import { Tokens } from "./greenplum/tokens.ts";

const BOOLEAN = /^(true|false|on|off|yes|no|t|f|1|0)$/i;

/** Greenplum's storage options and their values. None has an effect: every table is stored in compressed columns. */
const IGNORED_OPTIONS = new Map([
  ["appendonly", BOOLEAN],
  ["appendoptimized", BOOLEAN],
  ["orientation", /^(row|column)$/i],
  ["compresstype", /^(none|zlib|zstd|rle_type|quicklz|lz4)$/i],
  ["compresslevel", /^\d+$/],
  ["blocksize", /^\d+$/],
  ["checksum", BOOLEAN],
  ["analyze_hll_non_part_table", BOOLEAN],
  ["tablename", /./],
]);

export function isIgnoredOption(name: string): boolean {
  return IGNORED_OPTIONS.has(name);
}

export type TableOptions = Readonly<{
  /** The options that PostgreSQL knows, as they were written. */
  kept: readonly string[];
  /** From the options that stand for a DISTRIBUTED clause in a dump. */
  distribution?: Distribution;
}>;

/** Reads a parenthesized list of options. */
export function readTableOptions(tokens: Tokens): TableOptions {
  let distribution: Distribution | undefined;
  const kept = tokens.list(() => {
    const start = tokens.index;
    const name = tokens.identifier();
    const pattern = IGNORED_OPTIONS.get(name);
    if (!pattern && name !== "distributed" && name !== "distributed_by") {
      tokens.index = start;
      return [tokens.expression()];
    }
    if (!tokens.accept("=")) return [];
    const value = tokens.atString ? tokens.string() : tokens.expression();
    if (pattern && !pattern.test(value.replaceAll('"', ""))) throw invalidValue(name, value);
    if (!pattern) distribution = distributionOption(name, value);
    return [];
  });
  return { kept: kept.flat(), distribution };
}

function distributionOption(name: string, value: string): Distribution {
  if (name === "distributed") {
    if (!/^(randomly|replicated)$/i.test(value)) throw invalidValue(name, value);
    return { kind: value.toLowerCase() === "replicated" ? "replicated" : "random" };
  }
  // pg_dump puts a value that is a plain name in no quotes, and any other in a string.
  try {
    return { kind: "hashed", columns: readDistributionKey(new Tokens(`(${value})`)) };
  } catch {
    throw invalidValue(name, value);
  }
}

function invalidValue(name: string, value: string): SqlError {
  return new SqlError(SQLSTATE.invalidParameterValue, `invalid value for option "${name}": "${value}"`);
}

/** Takes the options that PostgreSQL does not know out of a CREATE statement. A partitioned table may have none. */
export function withoutOwnOptions(text: string, keepsNone: boolean): { text: string; distribution?: Distribution } {
  const tokens = new Tokens(text);
  if (!tokens.seek("with", "(")) return { text };
  const start = tokens.index++;
  const { kept, distribution } = readTableOptions(tokens);
  tokens.replace(start, tokens.index, kept.length > 0 && !keepsNone ? `WITH (${kept.join(", ")})` : "");
  return { text: tokens.edited(), distribution };
}
