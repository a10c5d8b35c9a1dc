// The options that every wrapper's tables take.
import type { Compression } from "../../../engine/foreign/io/compression.ts";
import { CSV } from "../../../engine/foreign/text/dialect.ts";
import type { FileFormat, Options, Traits } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { asWritten, pg } from "../../../proto/sql.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import type { TableEntry } from "./catalog.ts";
import {
  booleanOption,
  countOption,
  dateOrderOption,
  DIALECT_OPTIONS,
  refuseDialectOptions,
  invalidOption,
  parseDialect,
  type Direction,
  type OptionValue,
  type WrittenDialect,
} from "./format-options.ts";
import { checkRejectLimit, type RejectLimit } from "../../base/syntax/greenplum/clauses.ts";

const DEFAULT_TIMEOUT_SECONDS = 300;
const COLUMN_LISTS = ["force_quote", "force_not_null", "force_null", "refuse_leading_zeros"];

export const COMMON_OPTIONS: readonly string[] = [
  ...DIALECT_OPTIONS,
  ...["format", "format_type", "compression", "reject_limit", "reject_limit_type", "log_errors", "is_writable"],
  ...[
    "mpp_execute",
    "num_segments",
    "enable_parallel",
    "max_workers",
    "timeout",
    "distributed_by",
    "error_log_persistent",
  ],
];
export const COLUMN_OPTIONS: readonly string[] = ["column_name", ...COLUMN_LISTS];

export type CommonOptions = Readonly<{
  runsOn?: Traits["runsOn"];
  segments?: number;
  isParallel?: boolean;
  maxWorkers: number;
  timeoutSeconds: number;
  isWritable?: boolean;
  compression?: Compression;
  rejects?: RejectLimit;
  distributedBy: readonly string[];
}>;

export function parseCommonOptions(options: Options, serverOptions: Options): CommonOptions {
  const given = asMap(options);
  const caps = [options, serverOptions].map((level) => countOption(asMap(level), "max_workers", 1) ?? Infinity);
  const runsOn = oneOf(options, "mpp_execute", ["coordinator", "master", "any", "all segments"], SQLSTATE.syntaxError);
  const compression = oneOf(options, "compression", ["none", "gzip", "zstd"]);
  return {
    runsOn: runsOn === "master" ? "coordinator" : runsOn,
    segments: countOption(given, "num_segments", 1),
    isParallel: booleanOption(given, "enable_parallel"),
    maxWorkers: Math.min(...caps),
    timeoutSeconds: countOption(given, "timeout", 0) ?? DEFAULT_TIMEOUT_SECONDS,
    isWritable: booleanOption(given, "is_writable"),
    compression: compression === "none" ? undefined : compression,
    rejects: parseRejects(options),
    distributedBy: options.distributed_by === undefined ? [] : columnList(options.distributed_by),
  };
}

/** `format` is absent from `options` for a wrapper that gives the word a meaning of its own. */
export function parseFormat(
  options: Options,
  columns: TableEntry["columns"],
  direction: Direction,
  encoding: string,
): FileFormat & Readonly<{ dialect?: WrittenDialect }> {
  const format = oneOf(options, "format", ["text", "csv", "parquet", "jsonl", "json", "custom"]);
  if (format === "custom") {
    if (options.formatter === undefined) throw invalidOption("the format custom needs a formatter");
    // The settings are the formatter's, which gives rows or plain CSV.
    return { kind: "delimited", dialect: { ...CSV, encoding, forceQuote: [] } };
  }
  const isCsv = format === "csv" || (format === undefined && options.format_type === "c");
  const given = new Map([...asMap(options)].filter(([name]) => DIALECT_OPTIONS.includes(name)));
  for (const name of COLUMN_LISTS) {
    const marked = columns.filter((column) => booleanOption(asMap(column.options), name)).map((column) => column.name);
    const listed = options[name] === undefined || options[name] === "*" ? [] : namedColumns(options[name], columns);
    if (options[name] !== "*" && marked.length + listed.length > 0) given.set(name, [...marked, ...listed]);
  }
  if (format === "parquet" || format === "jsonl" || format === "json") {
    refuseDialectOptions(given, format === "parquet" ? ["encoding"] : ["encoding", "date_order"]);
    return format === "parquet" ? { kind: "parquet" } : { kind: "jsonl", encoding, dateOrder: dateOrderOption(given) };
  }
  const names = columns.map(({ name }) => name);
  return { kind: "delimited", dialect: parseDialect(isCsv, given, direction, names, encoding) };
}

export function checkOptionNames(options: Options, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const hint = `Valid options here are: ${known.toSorted().join(", ")}.`;
  throw new SqlError(SQLSTATE.fdwInvalidOptionName, `invalid option "${unknown}"`, { hint });
}

function parseRejects(options: Options): RejectLimit | undefined {
  const limit = countOption(asMap(options), "reject_limit", 0);
  const unit = oneOf(options, "reject_limit_type", ["rows", "percent", "percentage", "r", "p"])?.startsWith("p")
    ? "percent"
    : "rows";
  const log = oneOf(options, "log_errors", [
    "true",
    "false",
    "persistently",
    "persistent",
    "enable",
    "disable",
    "t",
    "f",
    "p",
  ]);
  const logErrors = /^[tpe]/.test(log ?? "");
  if (limit === undefined) {
    if (logErrors) throw new SqlError(SQLSTATE.syntaxError, "log_errors needs a reject_limit");
    return undefined;
  }
  const persistently = log?.startsWith("p") || (booleanOption(asMap(options), "error_log_persistent") ?? false);
  const rejects = { limit, unit, logErrors, persistently } as const;
  checkRejectLimit(rejects);
  return rejects;
}

function oneOf<Word extends string>(
  options: Options,
  name: string,
  words: readonly Word[],
  code: string = SQLSTATE.invalidParameterValue,
): Word | undefined {
  const given = options[name];
  const word = words.find((candidate) => candidate === given?.toLowerCase());
  if (word || given === undefined) return word;
  const hint = `Valid values are: ${words.filter((candidate) => candidate.length > 1).join(", ")}.`;
  throw new SqlError(code, `"${given}" is not a valid value for ${name}`, { hint });
}

/** Greenplum 7 dumps these lists with no quotes, whatever the names. */
function namedColumns(text: string, columns: TableEntry["columns"]): string[] {
  const names = text.split(",");
  return names.every((name) => columns.some((column) => column.name === name)) ? names : columnList(text);
}

function columnList(text: string): string[] {
  const tokens = new Tokens(pg`(${asWritten(text)})`);
  try {
    return tokens.list(() => tokens.identifier());
  } catch {
    throw invalidOption(`"${text}" is not a list of column names`);
  }
}

function asMap(options: Options): Map<string, OptionValue> {
  return new Map(Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])));
}
