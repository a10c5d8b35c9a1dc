import type { CopyStmt, DefElem, Node } from "libpg-query";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { fileEncoding } from "../../base/syntax/encodings.ts";
import {
  booleanOption,
  countOption,
  DIALECT_OPTIONS,
  invalidOption,
  parseDialect,
  refuseDialectOptions,
  SPELLING_OPTIONS,
  textOption,
  type Options,
  type OptionValue,
  type WrittenDialect,
} from "../../data/foreign/format-options.ts";
import type { IgnoreErrors } from "../../data/foreign/rejects.ts";
import type { WithStatement } from "../../context/session.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import type { Statement } from "../../base/syntax/parse.ts";

const KNOWN = new Set([...DIALECT_OPTIONS, "format", "freeze", "default", "on_error", "reject_limit", "log_verbosity"]);

const FORMATS = ["text", "csv", "binary", "jsonl", "parquet"] as const;

/** For JSON Lines, `dialect` has the encoding and the order of dates. */
export type CopyOptions = Readonly<{
  format: (typeof FORMATS)[number];
  dialect: WrittenDialect;
  ignore?: IgnoreErrors;
}>;

export async function parseCopyOptions(
  session: WithStatement,
  { greenplum }: Statement,
  copy: CopyStmt,
  columns: readonly string[],
): Promise<CopyOptions> {
  const options = new Map([...collect(copy.options ?? []), ...(greenplum.copyOptions ?? [])]);
  const given = textOption(options, "format") ?? "text";
  const format = FORMATS.find((name) => name === given);
  if (!format) throw invalidOption(`COPY format "${given}" not recognized`);
  if (format === "jsonl" && !copy.is_from) throw unsupported("COPY TO in the format jsonl");
  if (format === "jsonl" || format === "parquet")
    refuseDialectOptions(options, format === "jsonl" ? ["encoding", "date_order"] : []);
  const isBinary = format === "binary";
  if (isBinary) refuseForBinary(options);
  // Stripes need no freezing.
  if (booleanOption(options, "freeze") && !copy.is_from) throw invalidOption("COPY FREEZE cannot be used with COPY TO");
  const named = textOption(options, "encoding") ?? (await session.settings()).client_encoding;
  const encoding = fileEncoding(named);
  const direction = copy.is_from ? "read" : "write";
  const dialect = parseDialect(format === "csv", options, direction, columns, isBinary ? "UTF8" : encoding);
  return { format, dialect, ignore: parseOnError(options, copy, isBinary) };
}

/** The host cannot write it, even from its own tables. */
export function isParquet(copy: CopyStmt): boolean {
  return nodesOf(copy.options, "DefElem").some(
    ({ defname, arg }) => defname === "format" && valueOf(arg) === "parquet",
  );
}

export function namesIn(nodes: readonly Node[]): string[] {
  return nodes.map((node) => ("String" in node ? (node.String.sval ?? "") : ""));
}

function collect(nodes: readonly Node[]): Options {
  const options = new Map<string, OptionValue>();
  for (const node of nodes) {
    const { defname: name = "", arg } = (node as { DefElem: DefElem }).DefElem;
    if (!KNOWN.has(name)) throw new SqlError(SQLSTATE.syntaxError, `option "${name}" not recognized`);
    if (options.has(name)) throw new SqlError(SQLSTATE.syntaxError, "conflicting or redundant options");
    options.set(name, valueOf(arg));
  }
  return options;
}

function valueOf(node: Node | undefined): OptionValue {
  if (!node) return true;
  if ("Boolean" in node) return String(node.Boolean.boolval ?? false);
  if ("Integer" in node) return String(node.Integer.ival ?? 0);
  if ("Float" in node) return node.Float.fval ?? "";
  if ("List" in node) return namesIn(node.List.items ?? []);
  return "A_Star" in node ? "*" : namesIn([node])[0];
}

function refuseForBinary(options: Options): void {
  const refuse = (code: string, name: string): SqlError =>
    new SqlError(code, `cannot specify ${name.toUpperCase()} in BINARY mode`);
  for (const name of [
    "delimiter",
    "null",
    "default",
    "newline",
    "fill_missing_fields",
    "skip_lines",
    ...SPELLING_OPTIONS,
  ]) {
    if (options.has(name)) throw refuse(SQLSTATE.syntaxError, name);
  }
  if (options.get("header") === "match" || booleanOption(options, "header")) {
    throw refuse(SQLSTATE.featureNotSupported, "header");
  }
  if (options.has("escape")) throw new SqlError(SQLSTATE.featureNotSupported, "COPY ESCAPE requires CSV mode");
}

function parseOnError(options: Options, copy: CopyStmt, isBinary: boolean): IgnoreErrors | undefined {
  const choice = <Word extends string>(name: string, words: readonly Word[]): Word => {
    const given = textOption(options, name) ?? words[0];
    const word = words.find((candidate) => candidate === given.toLowerCase());
    if (!word) throw invalidOption(`COPY ${name.toUpperCase()} "${given}" not recognized`);
    return word;
  };
  if (options.has("on_error") && !copy.is_from) throw invalidOption("COPY ON_ERROR cannot be used with COPY TO");
  const verbosity = choice("log_verbosity", ["default", "verbose", "silent"]);
  const limit = countOption(options, "reject_limit", 1);
  if (choice("on_error", ["stop", "ignore"]) === "stop") {
    if (limit) throw invalidOption("COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE");
    return undefined;
  }
  if (isBinary) throw new SqlError(SQLSTATE.syntaxError, "only ON_ERROR STOP is allowed in BINARY mode");
  return { limit, verbosity };
}
