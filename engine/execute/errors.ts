import { RAISED_ERROR_PREFIX, SqlError, SQLSTATE, type ErrorData } from "../../proto/errors.ts";

const INTEGER_NAMES: Readonly<Record<string, string>> = { INT16: "smallint", INT32: "integer", INT64: "bigint" };

type Translation = readonly [pattern: RegExp, code: string, message: string | ((match: RegExpExecArray) => string)];

const outOfRange = (match: RegExpExecArray): string => `${INTEGER_NAMES[match[1]]} out of range`;
const original = (match: RegExpExecArray): string => match.input.replace(/^[\w ]+ Error: /, "");
const RANGE = SQLSTATE.numericValueOutOfRange;
const TOO_MANY_DIGITS =
  "a result of more than 38 digits from numerics with a precision is not supported on distributed tables";

/** DuckDB's messages in PostgreSQL's words. The first match wins; anchors keep users' values from matching. */
const TRANSLATIONS: readonly Translation[] = [
  [/^Invalid Input Error: (Division|Modulo) by zero/, SQLSTATE.divisionByZero, "division by zero"],
  [/^Out of Range Error: Overflow in \w+ of (INT16|INT32|INT64)\b/, RANGE, outOfRange],
  [/^Out of Range Error: Overflow (on abs\(|in (division|negation) of )-32768\b/, RANGE, "smallint out of range"],
  [/^Out of Range Error: Overflow (on abs\(|in (division|negation) of )-2147483648\b/, RANGE, "integer out of range"],
  [
    /^Out of Range Error: Overflow (on abs\(|in (division|negation) of )-9223372036854775808\b/,
    RANGE,
    "bigint out of range",
  ],
  [/^Out of Range Error: Overflow in negation of (integer|numeric value)/, RANGE, "integer out of range"],
  [
    /^Conversion Error: Type INT32 with value \d+-\d\d-\d\d /,
    SQLSTATE.datetimeFieldOverflow,
    "date out of range for timestamp",
  ],
  [/^Conversion Error: Type \w+ with value \S+ can't be cast .* type (INT16|INT32|INT64)\b/, RANGE, outOfRange],
  [/^Conversion Error: Failed to cast decimal value \S+ to type (INT16|INT32|INT64)\b/, RANGE, outOfRange],
  [/^Conversion Error: Type \w+ with value \S+ can't be cast .* type FLOAT/, RANGE, "value out of range: overflow"],
  [
    /^Conversion Error: (Casting value|Could not cast value) \S+ to (type )?DECIMAL/,
    SQLSTATE.featureNotSupported,
    TOO_MANY_DIGITS,
  ],
  [/^Out of Range Error: .*\b(DECIMAL|HUGEINT|INT128)/, SQLSTATE.featureNotSupported, TOO_MANY_DIGITS],
  [/^Out of Range Error: .*\binterval/i, SQLSTATE.datetimeFieldOverflow, "interval out of range"],
  [
    /^Conversion Error: Could not convert string '(.*)' to (INT16|INT32|INT64)\b/s,
    SQLSTATE.invalidTextRepresentation,
    (match) => `invalid input syntax for type ${INTEGER_NAMES[match[2]]}: "${match[1]}"`,
  ],
  [/^Conversion Error: Could not convert string/, SQLSTATE.invalidTextRepresentation, original],
  [/^Conversion Error: Malformed JSON/, SQLSTATE.invalidTextRepresentation, "invalid input syntax for type json"],
  [/^Conversion Error: invalid (date|time|timestamp) field format/, SQLSTATE.invalidDatetimeFormat, original],
  [/^(Conversion|Out of Range) Error: .*timestamp/i, SQLSTATE.datetimeFieldOverflow, "timestamp out of range"],
  [/^(Conversion|Out of Range) Error: .*\bdate\b/i, SQLSTATE.datetimeFieldOverflow, "date out of range"],
  [
    /^Invalid Input Error: More than one row returned/,
    SQLSTATE.cardinalityViolation,
    "more than one row returned by a subquery used as an expression",
  ],
  [
    /^\w[\w ]* Error: Like pattern must not end/,
    SQLSTATE.invalidEscapeSequence,
    "LIKE pattern must not end with escape character",
  ],
  [
    /^Invalid Input Error: Argument for ntile/,
    SQLSTATE.invalidArgumentForNtileFunction,
    "argument of ntile must be greater than zero",
  ],
  [
    /^Not implemented Error: Unknown TimeZone '(.*?)'/,
    SQLSTATE.featureNotSupported,
    (match) => `time zone "${match[1]}" is not supported on distributed tables`,
  ],
  [/^Parser Error: Max expression depth/, SQLSTATE.statementTooComplex, "statement is nested too deeply"],
  [/^Out of Range Error/, RANGE, original],
  [/^(Conversion|Invalid Input) Error/, SQLSTATE.dataException, original],
  [/^Not implemented Error/, SQLSTATE.featureNotSupported, original],
  [/^Permission Error/, SQLSTATE.insufficientPrivilege, original],
  [
    /No space left on device|Disk quota exceeded|File too large|^(ENOSPC|EDQUOT|EFBIG)\b/,
    SQLSTATE.diskFull,
    "could not write to disk: no space left on device",
  ],
  [/^Out of Memory Error: .*max_temp_directory_size/s, SQLSTATE.diskFull, "out of scratch space"],
  [/^Out of Memory Error|failed to (pin|allocate) (block|data)/, SQLSTATE.outOfMemory, "out of memory"],
  [
    /^(Data Corruption|Serialization) Error|^IO Error: .*(Corrupt|not a valid DuckDB|Could not read (all|enough) bytes)/,
    SQLSTATE.dataCorrupted,
    original,
  ],
  [/^IO Error|^E[A-Z]+: /, SQLSTATE.ioError, original],
];

const RAISED = `Invalid Input Error: ${RAISED_ERROR_PREFIX}`;

/** Turns an error of DuckDB or of the file system into the one that PostgreSQL would give. */
export function translateError(error: unknown, where: string): SqlError {
  if (error instanceof SqlError) return error;
  // DuckDB appends the generated SQL, which means nothing to the user.
  const text = (error instanceof Error ? error.message : String(error)).replace(/\n\nLINE \d+:.*$/s, "");
  if (text.startsWith(RAISED)) return SqlError.fromData(JSON.parse(text.slice(RAISED.length)) as ErrorData);
  for (const [pattern, code, message] of TRANSLATIONS) {
    const match = pattern.exec(text);
    if (!match) continue;
    const isAboutTheNode = /^(53|58|XX)/.test(code);
    const fields = isAboutTheNode ? { detail: `On ${where}: ${text.split("\n")[0]}` } : {};
    return new SqlError(code, typeof message === "string" ? message : message(match), fields);
  }
  return new SqlError(SQLSTATE.internalError, text, { detail: `On ${where}.` });
}
