// How a Parquet column, whose type is in DuckDB's spelling, becomes a PostgreSQL column.
import { RAISED_ERROR_PREFIX, SQLSTATE } from "../../../proto/errors.ts";
import { quoteEngineLiteral } from "../../../proto/quote.ts";
import type { ForeignColumn } from "../wrapper.ts";

const SMALL = ["TINYINT", "UTINYINT", "SMALLINT"];
const MEDIUM = [...SMALL, "USMALLINT", "INTEGER"];

/** Parquet types whose every value is a value of the PostgreSQL type, if that has no modifier. */
const CONTAINED: Readonly<Record<string, readonly string[]>> = {
  bool: ["BOOLEAN"],
  int2: SMALL,
  int4: MEDIUM,
  int8: [...MEDIUM, "UINTEGER", "BIGINT"],
  float4: ["FLOAT"],
  float8: ["DOUBLE"],
  text: ["VARCHAR"],
  varchar: ["VARCHAR"],
  bytea: ["BLOB"],
  uuid: ["UUID"],
  date: ["DATE"],
  time: ["TIME"],
  timestamp: ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"],
  timestamptz: ["TIMESTAMP WITH TIME ZONE"],
};

const DECIMAL = /^DECIMAL\((\d+),(\d+)\)$/;
const TYPMOD_OFFSET = 4;

/** Whether a plain cast to `stored` gives what PostgreSQL's input function would, and cannot fail. */
export function castsExactly(source: string, { type, typmod }: ForeignColumn, stored: string): boolean {
  if (type !== "numeric") return typmod < 0 && Object.hasOwn(CONTAINED, type) && CONTAINED[type].includes(source);
  const [from, to] = [DECIMAL.exec(source), DECIMAL.exec(stored)];
  if (!from || !to || Number(to[2]) !== ((typmod - TYPMOD_OFFSET) & 0xffff)) return false;
  const wholeDigits = ((typmod - TYPMOD_OFFSET) >> 16) - Number(to[2]);
  return Number(from[2]) <= Number(to[2]) && Number(from[1]) - Number(from[2]) <= wholeDigits;
}

/** For a value that `castsExactly`. An instant is stored as its time in UTC. */
export function exactValue(sql: string, source: string): string {
  return CONTAINED.timestamptz.includes(source) ? `timezone('UTC', ${sql})` : sql;
}

/** The value as text for the column's input function. */
export function inputText(sql: string, source: string, { type }: Pick<ForeignColumn, "type">): string {
  const isNested = /[\])]$/.test(source) && !DECIMAL.test(source);
  if (/(^|\.)"?_/.test(type) && source.endsWith("[]") && !source.endsWith("[][]")) {
    const text = inputText("element", source.slice(0, -2), { type: type.replace(/_/, "") });
    const quoted = `coalesce('"' || replace(replace(${text}, '\\', '\\\\'), '"', '\\"') || '"', 'NULL')`;
    const joined = `coalesce(array_to_string(list_transform(${sql}, lambda element: ${quoted}), ','), '')`;
    return `CASE WHEN ${sql} IS NOT NULL THEN '{' || ${joined} || '}' END`;
  }
  if (isNested) return `CAST(to_json(${sql}) AS VARCHAR)`;
  // Old writers leave strings unmarked.
  if (source === "BLOB") return type === "bytea" ? `'\\x' || lower(hex(${sql}))` : `decode(${sql})`;
  if (source === "FLOAT" && type === "float8") return `CAST(CAST(${sql} AS DOUBLE) AS VARCHAR)`;
  return `CAST(${sql} AS VARCHAR)`;
}

export function refuseZeroBytes(sql: string, file: string, column: string): string {
  const error = { code: SQLSTATE.characterNotInRepertoire, message: `column "${column}" of ${file} holds a zero byte` };
  const raise = `error(${quoteEngineLiteral(RAISED_ERROR_PREFIX + JSON.stringify(error))})`;
  return `CASE WHEN contains(${sql}, chr(0)) THEN ${raise} ELSE ${sql} END`;
}

/** The PostgreSQL type that a derived table gives the column. */
export function suggestedType(source: string): string {
  if (DECIMAL.test(source)) return source.replace("DECIMAL", "numeric");
  if (/^[A-Z_ ]+(\(\d+,\d+\))?\[\]$/.test(source)) return `${suggestedType(source.slice(0, -2))}[]`;
  if (/[\])]$/.test(source) || source === "JSON") return "jsonb";
  const others: Readonly<Record<string, string>> = {
    UBIGINT: "numeric(20)",
    TIMESTAMP_NS: "timestamp",
    INTERVAL: "interval",
    "TIME WITH TIME ZONE": "timetz",
  };
  return Object.keys(CONTAINED).find((type) => CONTAINED[type].includes(source)) ?? others[source] ?? "text";
}
