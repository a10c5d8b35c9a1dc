// SQL that spells a Parquet value as text for the input function of a PostgreSQL type.
import { RAISED_ERROR_PREFIX, SQLSTATE, SqlError } from "../../../proto/errors.ts";
import { quoteEngineLiteral } from "../../../proto/quote.ts";
import type { ScalarType, SourceType } from "./schema.ts";
import { DECIMAL, INSTANT } from "./types.ts";
import { wideDecimalText } from "./wide-decimal.ts";

const ARRAY_TYPE = /(^|\.)"?_/;
const INTEGER = /^U?(TINYINT|SMALLINT|INTEGER|BIGINT)$/;

/** `target` is as `pg_type` names it, and `column` is for messages. */
export function inputText(sql: string, source: SourceType, target: string, column: string): string {
  if (ARRAY_TYPE.test(target) && source.kind === "list") return arrayText(sql, source.element, target, column);
  const isJson = target === "json" || target === "jsonb";
  // A string in a JSON column is a document, which is how Damson writes one.
  const isDocument = source.kind === "plain" && ["VARCHAR", "BLOB", "JSON"].includes(source.name);
  if (!("name" in source) || source.name === "VARIANT" || (isJson && !isDocument)) return jsonText(sql, source, column);
  return scalarText(sql, source, target, column);
}

export function refuseZeroBytes(sql: string, column: string): string {
  return `CASE WHEN contains(${sql}, chr(0)) THEN ${notText(`${column} holds a zero byte`)} ELSE ${sql} END`;
}

function notText(message: string): string {
  const error = { code: SQLSTATE.characterNotInRepertoire, message };
  return `error(${quoteEngineLiteral(RAISED_ERROR_PREFIX + JSON.stringify(error))})`;
}

/** Each element's text between brackets, with commas between. An inner `item` hides an outer one, which it never needs. */
function joined(list: string, itemText: string, [open, close]: string): string {
  const items = `coalesce(array_to_string(list_transform(${list}, lambda item: ${itemText}), ','), '')`;
  return `CASE WHEN ${list} IS NOT NULL THEN '${open}' || ${items} || '${close}' END`;
}

function arrayText(sql: string, element: SourceType, target: string, column: string): string {
  if (element.kind === "list") {
    return joined(sql, `coalesce(${arrayText("item", element.element, target, column)}, 'NULL')`, "{}");
  }
  const text = inputText("item", element, target.replace("_", ""), column);
  return joined(sql, `coalesce('"' || replace(replace(${text}, '\\', '\\\\'), '"', '\\"') || '"', 'NULL')`, "{}");
}

/** As PostgreSQL's `to_json`. DuckDB's rounds decimals, and leaves NaN bare. */
function jsonText(sql: string, source: SourceType, column: string): string {
  const member = (value: string, type: SourceType): string => `coalesce(${jsonText(value, type, column)}, 'null')`;
  const quoted = (text: string): string => `CAST(to_json(${text}) AS VARCHAR)`;
  switch (source.kind) {
    case "list":
      return joined(sql, member("item", source.element), "[]");
    case "map": {
      const key = quoted(inputText("struct_extract(item, 'key')", source.key, "text", column));
      const entry = `${key} || ':' || ${member("struct_extract(item, 'value')", source.value)}`;
      return joined(`map_entries(${sql})`, entry, "{}");
    }
    case "struct": {
      const members = source.fields.map(({ name, held }, index) => {
        const key = quoteEngineLiteral(`${index > 0 ? "," : ""}${JSON.stringify(name)}:`);
        return `${key}, ${held ? member(`struct_extract_at(${sql}, ${held.at + 1})`, held.type) : "'null'"}`;
      });
      return `CASE WHEN ${sql} IS NOT NULL THEN concat('{', ${members.join(", ")}, '}') END`;
    }
    case "wideDecimal":
      return wideDecimalText(sql, source.precision, source.scale);
    case "duration":
      return quoted(`CAST(to_microseconds(CAST(${microseconds(sql, source.digits)} AS BIGINT)) AS VARCHAR)`);
    case "int96":
    case "plain": {
      const { name } = source;
      const text = `CAST(${sql} AS VARCHAR)`;
      if (name === "VARIANT") return `CAST(CAST(${sql} AS JSON) AS VARCHAR)`;
      if (name === "BOOLEAN" || name === "JSON" || INTEGER.test(name)) return text;
      if (DECIMAL.test(name)) return `regexp_replace(${text}, '^(-?)\\.', '\\10.')`;
      if (name === "FLOAT" || name === "DOUBLE") {
        return `CASE WHEN isnan(${sql}) THEN '"NaN"' WHEN isfinite(${sql}) THEN regexp_replace(${text}, '\\.0$', '')
          WHEN ${sql} > 0 THEN '"Infinity"' WHEN ${sql} < 0 THEN '"-Infinity"' END`;
      }
      if (!name.startsWith("TIMESTAMP"))
        return quoted(scalarText(sql, source, name === "BLOB" ? "bytea" : "text", column));
      return quoted(`regexp_replace(${instantText(sql, source) ?? text}, '(\\d) (\\d)', '\\1T\\2')`);
    }
  }
}

function scalarText(sql: string, source: ScalarType, target: string, column: string): string {
  const { name } = source;
  const text = `CAST(${sql} AS VARCHAR)`;
  if (source.kind === "wideDecimal") return wideDecimalText(sql, source.precision, source.scale);
  if (source.kind === "duration" && target === "interval") {
    return `CAST(${microseconds(sql, source.digits)} AS VARCHAR) || ' microseconds'`;
  }
  const isFloat = name === "FLOAT" || name === "DOUBLE";
  if (target === "interval" && (isFloat || INTEGER.test(name) || DECIMAL.test(name))) {
    throw new SqlError(SQLSTATE.datatypeMismatch, `${column} holds numbers with no unit, which are not intervals`, {
      hint: "Read it as a number, and multiply that by an interval.",
    });
  }
  if (target === "timestamptz") return instantText(sql, source) ?? text;
  if (/^int[248]$/.test(target) && (isFloat || DECIMAL.test(name))) {
    return `coalesce(CASE WHEN ${sql} = trunc(${sql}) THEN CAST(TRY_CAST(${sql} AS BIGINT) AS VARCHAR) END, ${text})`;
  }
  if (name === "FLOAT" && target === "float8") return `CAST(CAST(${sql} AS DOUBLE) AS VARCHAR)`;
  if (name === "UUID" && target === "bytea") return `'\\x' || replace(${text}, '-', '')`;
  if (name !== "BLOB") return text;
  if (target === "bytea") return `'\\x' || lower(hex(${sql}))`;
  // Old writers leave strings and UUIDs unmarked.
  const uuid = target === "uuid" ? `WHEN octet_length(${sql}) = 16 THEN hex(${sql})` : "";
  const invalid = notText(`${column} holds bytes that are not UTF-8`);
  return `CASE ${uuid} WHEN ${sql} IS NOT NULL THEN coalesce(try(decode(${sql})), ${invalid}) END`;
}

/** In UTC, so that no time zone's rules come into it. Undefined for a type that is no instant. */
function instantText(sql: string, { kind, name }: ScalarType): string | undefined {
  const inUtc: Readonly<Record<string, string | undefined>> = {
    [INSTANT]: `timezone('UTC', ${sql})`,
    TIMESTAMPTZ_NS: `make_timestamp_ns(epoch_ns(${sql}))`,
  };
  const time = kind === "int96" ? sql : inUtc[name];
  return (
    time &&
    `CASE WHEN isfinite(CAST(${sql} AS ${INSTANT})) THEN CAST(${time} AS VARCHAR) || '+00:00' ELSE CAST(${sql} AS VARCHAR) END`
  );
}

function microseconds(count: string, digits: number): string {
  return `CAST(${count} AS DECIMAL(28, 0)) * ${10 ** 6 / 10 ** digits}`;
}
