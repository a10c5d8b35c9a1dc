import { CSV, TEXT, type DateOrder, type Dialect, type Newline } from "../../../engine/foreign/text/dialect.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";

/** A list of columns, `*`, some text, or `true` for an option that was given no value. */
export type OptionValue = readonly string[] | string | true;
export type Options = ReadonlyMap<string, OptionValue>;
export type Direction = "read" | "write";

/** What text and CSV take beyond a `Dialect`. */
export type WrittenDialect = Dialect & Readonly<{ forceQuote: readonly number[] }>;

export const SPELLING_OPTIONS = ["tidy", "trim_fields", "date_order", "decimal_mark", "refuse_leading_zeros"];

export const DIALECT_OPTIONS: readonly string[] = [
  ...SPELLING_OPTIONS,
  ...["delimiter", "null", "quote", "escape", "header", "encoding", "newline"],
  ...["force_quote", "force_not_null", "force_null", "fill_missing_fields", "skip_lines", "skip_blank_lines"],
];

const CSV_ONLY = ["quote", "force_quote", "force_not_null", "force_null"];
const READ_ONLY = [
  ...SPELLING_OPTIONS,
  "force_not_null",
  "force_null",
  "fill_missing_fields",
  "skip_lines",
  "skip_blank_lines",
  "newline",
];

export function invalidOption(message: string, hint?: string): SqlError {
  return new SqlError(SQLSTATE.invalidParameterValue, message, { hint });
}

export function textOption(options: Options, name: string): string | undefined {
  const value = options.get(name);
  if (value === true) throw new SqlError(SQLSTATE.syntaxError, `${name} requires a parameter`);
  return typeof value === "object" ? value.join(".") : value;
}

export function booleanOption(options: Options, name: string, expected = "a Boolean value"): boolean | undefined {
  const value = options.get(name);
  if (value === undefined || value === true) return value;
  if (/^(true|on|1|t)$/i.test(String(value))) return true;
  if (/^(false|off|0|f)$/i.test(String(value))) return false;
  throw new SqlError(SQLSTATE.syntaxError, `${name} requires ${expected}`);
}

export function countOption(options: Options, name: string, minimum: number): number | undefined {
  const value = textOption(options, name);
  if (value === undefined) return undefined;
  if (/^\d{1,15}$/.test(value) && Number(value) >= minimum) return Number(value);
  throw invalidOption(`${name} must be a whole number, at least ${minimum}`);
}

/** Checks the options of text or CSV as PostgreSQL's COPY does, with Greenplum's additions. */
export function parseDialect(
  csv: boolean,
  options: Options,
  direction: Direction,
  columns: readonly string[],
  encoding: string,
): WrittenDialect {
  for (const name of options.keys()) {
    if (!csv && CSV_ONLY.includes(name)) throw notSupported(`COPY ${name.toUpperCase()} requires CSV mode`);
    if (direction === "write" ? READ_ONLY.includes(name) : name === "force_quote") {
      const statement = direction === "write" ? "COPY TO" : "COPY FROM";
      const refuse = name === "force_quote" ? notSupported : invalidOption;
      throw refuse(`COPY ${name.toUpperCase()} cannot be used with ${statement}`);
    }
  }
  const defaults = csv ? CSV : TEXT;
  const quote = character(options, "quote", false) ?? defaults.quote;
  const isOff = (name: string): boolean => textOption(options, name)?.toLowerCase() === "off";
  const dialect: WrittenDialect = {
    csv,
    delimiter: isOff("delimiter") ? undefined : (character(options, "delimiter", true) ?? defaults.delimiter),
    quote,
    escape:
      !csv && isOff("escape") ? undefined : (character(options, "escape", false) ?? (csv ? quote : defaults.escape)),
    null: textOption(options, "null") ?? defaults.null,
    newline: newlineOption(options),
    header: headerOption(options, direction),
    skipLines: countOption(options, "skip_lines", 0),
    skipBlankLines: booleanOption(options, "skip_blank_lines"),
    fillMissing: booleanOption(options, "fill_missing_fields"),
    forceNull: columnsOption(options, "force_null", columns),
    forceNotNull: columnsOption(options, "force_not_null", columns),
    forceQuote: columnsOption(options, "force_quote", columns),
    defaultMarker: textOption(options, "default"),
    isTidy: booleanOption(options, "tidy"),
    trims: booleanOption(options, "trim_fields"),
    dateOrder: dateOrderOption(options),
    decimalMark: wordOption(options, "decimal_mark", [".", ","]),
    refusesLeadingZeros: columnsOption(options, "refuse_leading_zeros", columns),
    encoding,
  };
  if (dialect.defaultMarker !== undefined) checkDefaultMarker(dialect, dialect.defaultMarker, direction);
  checkCharacters(dialect);
  if (dialect.delimiter === undefined && columns.length !== 1) {
    throw invalidOption("DELIMITER 'OFF' needs exactly one column");
  }
  return dialect;
}

/** For a format other than text and CSV, which takes only the `allowed` ones of their options. */
export function refuseDialectOptions(options: Options, allowed: readonly string[]): void {
  const misplaced = [...DIALECT_OPTIONS, "default"].find((name) => options.has(name) && !allowed.includes(name));
  if (misplaced) throw invalidOption(`option "${misplaced}" is only for the formats text and csv`);
}

export function dateOrderOption(options: Options): DateOrder | undefined {
  return wordOption(options, "date_order", ["dmy", "mdy", "ymd"]);
}

function wordOption<Word extends string>(options: Options, name: string, words: readonly Word[]): Word | undefined {
  const value = textOption(options, name);
  const word = words.find((candidate) => candidate === value?.toLowerCase());
  if (word || value === undefined) return word;
  throw invalidOption(`"${value}" is not a valid value for ${name}`, `Valid values are: '${words.join("', '")}'.`);
}

function checkDefaultMarker(
  { csv, delimiter, quote, null: nullText }: Dialect,
  marker: string,
  direction: Direction,
): void {
  if (/[\r\n]/.test(marker)) throw invalidOption("COPY default representation cannot use newline or carriage return");
  if (direction === "write") throw notSupported("COPY DEFAULT cannot be used with COPY TO");
  if (delimiter && marker.includes(delimiter))
    throw notSupported("COPY delimiter character must not appear in the DEFAULT specification");
  if (csv && marker.includes(quote))
    throw notSupported("CSV quote character must not appear in the DEFAULT specification");
  if (marker === nullText) throw notSupported("NULL specification and DEFAULT specification cannot be the same");
}

function notSupported(message: string, hint?: string): SqlError {
  return new SqlError(SQLSTATE.featureNotSupported, message, { hint });
}

function character(options: Options, name: string, mayBeTab: boolean): string | undefined {
  const value = textOption(options, name);
  if (value === undefined || Buffer.byteLength(value) === 1) return value;
  const hint = mayBeTab && value === "\\t" ? "Write a tab as E'\\t'." : undefined;
  throw notSupported(`COPY ${name} must be a single one-byte character`, hint);
}

function checkCharacters({ csv, delimiter, quote, escape, null: nullText }: Dialect): void {
  if (/[\r\n]/.test(delimiter ?? "")) throw invalidOption("COPY delimiter cannot be newline or carriage return");
  if (/[\r\n]/.test(nullText)) throw invalidOption("COPY null representation cannot use newline or carriage return");
  if (/[\r\n]/.test(quote + (escape ?? ""))) throw unsupported("a newline as the quote or escape of COPY");
  if (delimiter === undefined) return;
  if (!csv && (/[\\.a-z0-9]/.test(delimiter) || delimiter === escape)) {
    throw invalidOption(`COPY delimiter cannot be "${delimiter}"`);
  }
  if (csv && delimiter === quote) throw invalidOption("COPY delimiter and quote must be different");
  if (nullText.includes(delimiter)) {
    throw invalidOption("COPY delimiter character must not appear in the NULL specification");
  }
  if (csv && nullText.includes(quote)) {
    throw invalidOption("CSV quote character must not appear in the NULL specification");
  }
}

function newlineOption(options: Options): Newline | undefined {
  const value = textOption(options, "newline")?.toUpperCase();
  if (value === undefined || value === "LF" || value === "CR" || value === "CRLF") return value;
  throw invalidOption(`invalid value for NEWLINE "${value}"`, "Valid options are: 'LF', 'CRLF' and 'CR'.");
}

function headerOption(options: Options, direction: Direction): Dialect["header"] {
  if (String(options.get("header")).toLowerCase() !== "match") {
    return booleanOption(options, "header", 'a Boolean value or "match"') ? "skip" : "none";
  }
  if (direction === "write") throw notSupported('cannot use "match" with HEADER in COPY TO');
  return "match";
}

function columnsOption(options: Options, option: string, columns: readonly string[]): number[] {
  const value = options.get(option) ?? [];
  if (value === "*") return [...columns.keys()];
  if (typeof value !== "object") throw invalidOption(`argument to option "${option}" must be a list of column names`);
  return value.map((name) => {
    if (columns.includes(name)) return columns.indexOf(name);
    const message = `${option.toUpperCase()} column "${name}" not referenced by COPY`;
    throw new SqlError(SQLSTATE.invalidColumnReference, message);
  });
}
