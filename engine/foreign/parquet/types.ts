// Which PostgreSQL types hold a Parquet column's values as they are.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { ForeignColumn } from "../wrapper.ts";
import type { SourceType } from "./schema.ts";

const SMALL = ["TINYINT", "UTINYINT", "SMALLINT"];
const MEDIUM = [...SMALL, "USMALLINT", "INTEGER"];
export const INSTANT = "TIMESTAMP WITH TIME ZONE";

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
  timestamptz: [INSTANT],
};

const CONVERTED: Readonly<Record<string, string>> = {
  UBIGINT: "numeric(20,0)",
  TIME_NS: "time",
  TIMESTAMP_NS: "timestamp",
  TIMESTAMPTZ_NS: "timestamptz",
  INTERVAL: "interval",
  "TIME WITH TIME ZONE": "timetz",
  JSON: "jsonb",
  VARIANT: "jsonb",
};

export const DECIMAL = /^DECIMAL\((\d+),(\d+)\)$/;
const NUMERIC = /^numeric\((\d+),(\d+)\)$/;
const TYPMOD_OFFSET = 4;
/** In each, a type holds the values of those before it. */
const WIDENINGS = [
  ["int2", "int4", "int8"],
  ["int2", "float4", "float8"],
  ["int4", "float8"],
  ["date", "timestamp"],
];

/** The type of a column that has nothing but NULL. */
export const UNKNOWN = "unknown";

/** Whether a plain cast to `stored` gives what PostgreSQL's input function would, and cannot fail. */
export function castsExactly(source: SourceType, { type, typmod }: ForeignColumn, stored: string): boolean {
  if (!("name" in source) || source.kind === "wideDecimal") return false;
  if (source.kind === "int96" && type === "timestamptz") return typmod < 0;
  if (type !== "numeric") return typmod < 0 && Object.hasOwn(CONTAINED, type) && CONTAINED[type].includes(source.name);
  const [from, to] = [DECIMAL.exec(source.name), DECIMAL.exec(stored)];
  if (!from || !to || Number(to[2]) !== ((typmod - TYPMOD_OFFSET) & 0xffff)) return false;
  const wholeDigits = ((typmod - TYPMOD_OFFSET) >> 16) - Number(to[2]);
  return Number(from[2]) <= Number(to[2]) && Number(from[1]) - Number(from[2]) <= wholeDigits;
}

/** For a value that `castsExactly`. An instant is stored as its time in UTC. */
export function exactValue(sql: DuckSql, source: SourceType): DuckSql {
  return engineTypeName(source) === INSTANT ? duck`timezone('UTC', ${sql})` : sql;
}

/** Empty for a nested type. */
export function engineTypeName(source: SourceType): string {
  return "name" in source ? source.name : "";
}

/** The PostgreSQL type that a derived table gives the column. */
export function suggestedType(source: SourceType): string {
  switch (source.kind) {
    case "int96":
      return "timestamptz";
    case "duration":
      return "interval";
    case "wideDecimal":
      return "numeric";
    case "list":
      // Inner lists may differ in length, which an array's may not.
      return "name" in source.element ? `${suggestedType(source.element)}[]` : "jsonb";
    case "map":
    case "struct":
      return "jsonb";
    case "plain": {
      const { name } = source;
      if (DECIMAL.test(name)) return name.replace("DECIMAL", "numeric");
      if (name === '"NULL"') return UNKNOWN;
      return Object.keys(CONTAINED).find((type) => CONTAINED[type].includes(name)) ?? CONVERTED[name] ?? "text";
    }
  }
}

/** A type that holds the values of two suggested ones, if there is any. */
export function commonType(a: string, b: string): string | undefined {
  const both = [a, b];
  if (a === b || b === UNKNOWN) return a;
  if (a === UNKNOWN) return b;
  if (both.every((type) => type.endsWith("[]"))) {
    const element = commonType(a.slice(0, -2), b.slice(0, -2));
    return element && `${element}[]`;
  }
  const widening = WIDENINGS.find((types) => types.includes(a) && types.includes(b));
  if (widening) return widening.findLast((type) => both.includes(type));
  const [left, right] = both.map((type) => NUMERIC.exec(type));
  if (left && right && left[2] === right[2]) return Number(left[1]) > Number(right[1]) ? a : b;
  if (both.every((type) => /^(int\d|float\d|numeric[\d(,)]*)$/.test(type))) return "numeric";
  if (both.every((type) => type === "jsonb" || type.endsWith("[]"))) return "jsonb";
  return both.includes("text") && !both.includes("bytea") ? "text" : undefined;
}
