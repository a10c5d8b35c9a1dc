// SQL that spells a Parquet value as text for the input function of a PostgreSQL type.
import { RAISED_ERROR_PREFIX, SQLSTATE, SqlError } from "../../../proto/errors.ts";
import { duck, lambda, type DuckSql } from "../../../proto/sql.ts";
import type { ScalarType, SourceType } from "./schema.ts";
import { DECIMAL, INSTANT } from "./types.ts";
import { wideDecimalText } from "./wide-decimal.ts";

const ARRAY_TYPE = /(^|\.)"?_/;
const INTEGER = /^U?(TINYINT|SMALLINT|INTEGER|BIGINT)$/;

/** `target` is as `pg_type` names it, and `column` is for messages. */
export function inputText(sql: DuckSql, source: SourceType, target: string, column: string): DuckSql {
  if (ARRAY_TYPE.test(target) && source.kind === "list") return arrayText(sql, source.element, target, column);
  const isJson = target === "json" || target === "jsonb";
  // A string in a JSON column is a document, which is how Damson writes one.
  const isDocument = source.kind === "plain" && ["VARCHAR", "BLOB", "JSON"].includes(source.name);
  if (!("name" in source) || source.name === "VARIANT" || (isJson && !isDocument)) return jsonText(sql, source, column);
  return scalarText(sql, source, target, column);
}

export function refuseZeroBytes(sql: DuckSql, column: string): DuckSql {
  return duck`CASE WHEN contains(${sql}, chr(0)) THEN ${notText(`${column} holds a zero byte`)} ELSE ${sql} END`;
}

function notText(message: string): DuckSql {
  const error = { code: SQLSTATE.characterNotInRepertoire, message };
  return duck`error(${duck.literal(RAISED_ERROR_PREFIX + JSON.stringify(error))})`;
}

/** Each element's text between brackets, with commas between. */
function joined(list: DuckSql, itemText: (item: DuckSql) => DuckSql, brackets: string): DuckSql {
  const [open, close] = [...brackets].map(duck.literal);
  const items = duck`coalesce(array_to_string(list_transform(${list}, ${lambda(1, itemText)}), ','), '')`;
  return duck`CASE WHEN ${list} IS NOT NULL THEN ${open} || ${items} || ${close} END`;
}

function arrayText(sql: DuckSql, element: SourceType, target: string, column: string): DuckSql {
  const textOf = (item: DuckSql): DuckSql => {
    if (element.kind === "list") return arrayText(item, element.element, target, column);
    const text = inputText(item, element, target.replace("_", ""), column);
    return duck`'"' || replace(replace(${text}, '\', '\\'), '"', '\"') || '"'`;
  };
  return joined(sql, (item) => duck`coalesce(${textOf(item)}, 'NULL')`, "{}");
}

/** As PostgreSQL's `to_json`. DuckDB's rounds decimals, and leaves NaN bare. */
function jsonText(sql: DuckSql, source: SourceType, column: string): DuckSql {
  const member = (value: DuckSql, type: SourceType): DuckSql =>
    duck`coalesce(${jsonText(value, type, column)}, 'null')`;
  const quoted = (text: DuckSql): DuckSql => duck`CAST(to_json(${text}) AS VARCHAR)`;
  switch (source.kind) {
    case "list":
      return joined(sql, (item) => member(item, source.element), "[]");
    case "map": {
      const entry = (item: DuckSql): DuckSql => {
        const key = quoted(inputText(duck`struct_extract(${item}, 'key')`, source.key, "text", column));
        return duck`${key} || ':' || ${member(duck`struct_extract(${item}, 'value')`, source.value)}`;
      };
      return joined(duck`map_entries(${sql})`, entry, "{}");
    }
    case "struct": {
      const members = source.fields.map(({ name, held }, index) => {
        const key = duck.literal(`${index > 0 ? "," : ""}${JSON.stringify(name)}:`);
        return duck`${key}, ${held ? member(duck`struct_extract_at(${sql}, ${held.at + 1})`, held.type) : "'null'"}`;
      });
      return duck`CASE WHEN ${sql} IS NOT NULL THEN concat('{', ${members}, '}') END`;
    }
    case "wideDecimal":
      return wideDecimalText(sql, source.precision, source.scale);
    case "duration":
      return quoted(duck`CAST(to_microseconds(CAST(${microseconds(sql, source.digits)} AS BIGINT)) AS VARCHAR)`);
    case "int96":
    case "plain": {
      const { name } = source;
      const text = duck`CAST(${sql} AS VARCHAR)`;
      if (name === "VARIANT") return duck`CAST(CAST(${sql} AS JSON) AS VARCHAR)`;
      if (name === "BOOLEAN" || name === "JSON" || INTEGER.test(name)) return text;
      if (DECIMAL.test(name)) return duck`regexp_replace(${text}, '^(-?)\.', '\10.')`;
      if (name === "FLOAT" || name === "DOUBLE") {
        return duck`CASE WHEN isnan(${sql}) THEN '"NaN"' WHEN isfinite(${sql}) THEN regexp_replace(${text}, '\.0$', '')
          WHEN ${sql} > 0 THEN '"Infinity"' WHEN ${sql} < 0 THEN '"-Infinity"' END`;
      }
      if (!name.startsWith("TIMESTAMP"))
        return quoted(scalarText(sql, source, name === "BLOB" ? "bytea" : "text", column));
      return quoted(duck`regexp_replace(${instantText(sql, source) ?? text}, '(\d) (\d)', '\1T\2')`);
    }
  }
}

function scalarText(sql: DuckSql, source: ScalarType, target: string, column: string): DuckSql {
  const { name } = source;
  const text = duck`CAST(${sql} AS VARCHAR)`;
  if (source.kind === "wideDecimal") return wideDecimalText(sql, source.precision, source.scale);
  if (source.kind === "duration" && target === "interval") {
    return duck`CAST(${microseconds(sql, source.digits)} AS VARCHAR) || ' microseconds'`;
  }
  const isFloat = name === "FLOAT" || name === "DOUBLE";
  if (target === "interval" && (isFloat || INTEGER.test(name) || DECIMAL.test(name))) {
    throw new SqlError(SQLSTATE.datatypeMismatch, `${column} holds numbers with no unit, which are not intervals`, {
      hint: "Read it as a number, and multiply that by an interval.",
    });
  }
  if (target === "timestamptz") return instantText(sql, source) ?? text;
  if (/^int[248]$/.test(target) && (isFloat || DECIMAL.test(name))) {
    return duck`coalesce(CASE WHEN ${sql} = trunc(${sql}) THEN CAST(TRY_CAST(${sql} AS BIGINT) AS VARCHAR) END, ${text})`;
  }
  if (name === "FLOAT" && target === "float8") return duck`CAST(CAST(${sql} AS DOUBLE) AS VARCHAR)`;
  if (name === "UUID" && target === "bytea") return duck`'\x' || replace(${text}, '-', '')`;
  if (name !== "BLOB") return text;
  if (target === "bytea") return duck`'\x' || lower(hex(${sql}))`;
  // Old writers leave strings and UUIDs unmarked.
  const uuid = target === "uuid" ? duck`WHEN octet_length(${sql}) = 16 THEN hex(${sql})` : "";
  const invalid = notText(`${column} holds bytes that are not UTF-8`);
  return duck`CASE ${uuid} WHEN ${sql} IS NOT NULL THEN coalesce(try(decode(${sql})), ${invalid}) END`;
}

/** In UTC, so that no time zone's rules come into it. Undefined for a type that is no instant. */
function instantText(sql: DuckSql, { kind, name }: ScalarType): DuckSql | undefined {
  const inUtc: Readonly<Record<string, DuckSql | undefined>> = {
    [INSTANT]: duck`timezone('UTC', ${sql})`,
    TIMESTAMPTZ_NS: duck`make_timestamp_ns(epoch_ns(${sql}))`,
  };
  const time = kind === "int96" ? sql : inUtc[name];
  return (
    time &&
    duck`CASE WHEN isfinite(CAST(${sql} AS ${INSTANT})) THEN CAST(${time} AS VARCHAR) || '+00:00' ELSE CAST(${sql} AS VARCHAR) END`
  );
}

function microseconds(count: DuckSql, digits: number): DuckSql {
  return duck`CAST(${count} AS DECIMAL(28, 0)) * ${10 ** 6 / 10 ** digits}`;
}
