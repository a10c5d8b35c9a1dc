import { z } from "zod";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, pg, type PgSql } from "../../../proto/sql.ts";
import type { Distribution, PartitionLevel } from "../../base/syntax/greenplum/clauses.ts";
import { readDistributionKey } from "../../base/syntax/greenplum/distribution.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { parseLevels } from "./partitions/levels.ts";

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

/** What the options say that stand for DISTRIBUTED and SUBPARTITION BY in a dump. */
export type OwnOptions = Readonly<{
  distribution?: Distribution;
  levels?: readonly PartitionLevel[];
  retention?: string | null;
}>;

const OWN_OPTIONS = new Map<string, (value: string) => OwnOptions>([
  [
    "distributed",
    (value) => ({ distribution: { kind: POLICIES[z.enum(["randomly", "replicated"]).parse(value.toLowerCase())] } }),
  ],
  [
    "distributed_by",
    (value) => ({
      distribution: { kind: "hashed", columns: readDistributionKey(new Tokens(pg`(${asWritten(value)})`)) },
    }),
  ],
  ["history_retention", (retention) => ({ retention })],
  ["partition_levels", (value) => ({ levels: parseLevels(value) })],
]);

const POLICIES = { randomly: "random", replicated: "replicated" } as const;

/** Reads a parenthesized list of options. Those that PostgreSQL knows are `kept` as they were written. */
export function readTableOptions(tokens: Tokens): Readonly<{ kept: readonly PgSql[]; own: OwnOptions }> {
  let own: OwnOptions = {};
  const kept = tokens.list(() => {
    const start = tokens.index;
    tokens.accept("damson", ".");
    const name = tokens.identifier();
    const pattern = IGNORED_OPTIONS.get(name);
    if (!pattern && !OWN_OPTIONS.has(name)) {
      tokens.index = start;
      return [tokens.expression()];
    }
    if (name === "history_retention") own = { ...own, retention: null };
    if (!tokens.accept("=")) return [];
    const value = tokens.atString ? tokens.string() : tokens.expression();
    if (pattern && !pattern.test(value.replaceAll('"', ""))) throw invalidValue(name, value);
    try {
      own = { ...own, ...OWN_OPTIONS.get(name)?.(value) };
    } catch {
      throw invalidValue(name, value);
    }
    return [];
  });
  return { kept: kept.flat(), own };
}

function invalidValue(name: string, value: string): SqlError {
  return new SqlError(SQLSTATE.invalidParameterValue, `invalid value for option "${name}": "${value}"`);
}

/** Takes the options that PostgreSQL does not know out of a CREATE statement. A partitioned table may have none. */
export function withoutOwnOptions(text: PgSql, keepsNone: boolean): OwnOptions & { text: PgSql } {
  const tokens = new Tokens(text);
  if (!tokens.seek("with", "(")) return { text };
  const start = tokens.index++;
  const { kept, own } = readTableOptions(tokens);
  tokens.replace(start, tokens.index, kept.length > 0 && !keepsNone ? pg`WITH (${kept})` : pg``);
  return { text: tokens.edited(), ...own };
}
