import { duck, lambda, type DuckSql } from "../../proto/sql.ts";
import { castTo } from "../base/select-list.ts";

/** How values of one DuckDB type become values that Parquet keeps exactly, and come back. */
export type Codec = Readonly<{ encode(sql: DuckSql): DuckSql; decode(sql: DuckSql): DuckSql }>;

const NATIVE_TYPE =
  /^(BOOL(EAN)?|U?(TINY|SMALL|BIG)INT|U?INTEGER|INT|FLOAT|REAL|DOUBLE|DECIMAL\(.*\)|VARCHAR|TEXT|BLOB|UUID|DATE|TIME|TIMESTAMP(TZ| WITH TIME ZONE)?)$/i;

const NATIVE: Codec = { encode: (sql) => sql, decode: (sql) => sql };

// Parquet's own interval has no sign and only milliseconds, and DuckDB cannot parse the text of the largest ones.
const INTERVAL: Codec = {
  encode: (sql) =>
    duck`struct_pack(months := year(${sql}) * 12 + month(${sql}), days := day(${sql}),
      micros := hour(${sql}) * 3600000000 + minute(${sql}) * 60000000 + microsecond(${sql}))`,
  decode: (sql) =>
    duck`(to_months((${sql}).months::INTEGER) + to_days((${sql}).days::INTEGER) + to_microseconds((${sql}).micros))`,
};

/** `type` is in DuckDB's spelling. What Parquet would change, such as HUGEINT or TIMETZ, travels as text. */
export function codecFor(type: string): Codec {
  const list = /^(.*)\[\d*\]$/s.exec(type);
  if (list) return listCodec(codecFor(list[1].trim()));
  const [, constructor, members] = /^(STRUCT|MAP)\s*\((.*)\)$/is.exec(type) ?? [];
  if (constructor?.toUpperCase() === "STRUCT") return structCodec(splitMembers(members));
  if (constructor) {
    const [key, value] = splitMembers(members);
    const entries = codecFor(`STRUCT("key" ${key}, "value" ${value})[]`);
    return {
      encode: (sql) => entries.encode(duck`map_entries(${sql})`),
      decode: (sql) => duck`map_from_entries(${entries.decode(sql)})`,
    };
  }
  if (NATIVE_TYPE.test(type)) return NATIVE;
  if (type.toUpperCase() === "INTERVAL") return INTERVAL;
  return { encode: (sql) => duck`CAST(${sql} AS VARCHAR)`, decode: (sql) => castTo(sql, { type }) };
}

/** Whether a frame gives values back in this very type. */
export function keepsType(type: string): boolean {
  return codecFor(type) === NATIVE && !/\[\d/.test(type);
}

function listCodec(element: Codec): Codec {
  if (element === NATIVE) return NATIVE;
  return {
    encode: (sql) => duck`list_transform(${sql}, ${lambda(1, element.encode)})`,
    decode: (sql) => duck`list_transform(${sql}, ${lambda(1, element.decode)})`,
  };
}

function structCodec(members: readonly string[]): Codec {
  const fields = members.map((member) => {
    const [, name, type] = /^("(?:[^"]|"")*"|\S+)\s+(.*)$/s.exec(member)!;
    return {
      name: duck.identifier(name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name),
      codec: codecFor(type),
    };
  });
  if (fields.every(({ codec }) => codec === NATIVE)) return NATIVE;
  const convert = (direction: keyof Codec) => (sql: DuckSql) => {
    const values = fields.map(({ name, codec }) => duck`${name} := ${codec[direction](duck`(${sql}).${name}`)}`);
    return duck`CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${values}) END`;
  };
  return { encode: convert("encode"), decode: convert("decode") };
}

/** Splits at the commas outside parentheses and quotes. */
function splitMembers(text: string): string[] {
  const members = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"]*"|'[^']*'|./gs)) {
    if (token === "(") depth++;
    if (token === ")") depth--;
    if (token === "," && depth === 0) members.push("");
    else members[members.length - 1] += token;
  }
  return members.map((member) => member.trim());
}
