import { quoteIdentifier } from "../../proto/quote.ts";

/** How values of one DuckDB type become values that Parquet keeps exactly, and come back. */
export type Codec = Readonly<{ encode(sql: string): string; decode(sql: string): string }>;

const NATIVE_TYPE =
  /^(BOOL(EAN)?|U?(TINY|SMALL|BIG)INT|U?INTEGER|INT|FLOAT|REAL|DOUBLE|DECIMAL\(.*\)|VARCHAR|TEXT|BLOB|UUID|DATE|TIME|TIMESTAMP(TZ| WITH TIME ZONE)?)$/i;

const NATIVE: Codec = { encode: (sql) => sql, decode: (sql) => sql };

// Parquet's own interval has no sign and only milliseconds, and DuckDB cannot parse the text of the largest ones.
const INTERVAL: Codec = {
  encode: (sql) =>
    `struct_pack(months := year(${sql}) * 12 + month(${sql}), days := day(${sql}), ` +
    `micros := hour(${sql}) * 3600000000 + minute(${sql}) * 60000000 + microsecond(${sql}))`,
  decode: (sql) =>
    `(to_months((${sql}).months::INTEGER) + to_days((${sql}).days::INTEGER) + to_microseconds((${sql}).micros))`,
};

/** `type` is in DuckDB's spelling. What Parquet would change, such as HUGEINT or TIMETZ, travels as text. */
export function codecFor(type: string, depth = 0): Codec {
  const list = /^(.*)\[\d*\]$/s.exec(type);
  if (list) return listCodec(codecFor(list[1].trim(), depth + 1), `element${depth}`);
  const [, constructor, members] = /^(STRUCT|MAP)\s*\((.*)\)$/is.exec(type) ?? [];
  if (constructor?.toUpperCase() === "STRUCT") return structCodec(splitMembers(members), depth);
  if (constructor) {
    const [key, value] = splitMembers(members);
    const entries = codecFor(`STRUCT("key" ${key}, "value" ${value})[]`, depth);
    return {
      encode: (sql) => entries.encode(`map_entries(${sql})`),
      decode: (sql) => `map_from_entries(${entries.decode(sql)})`,
    };
  }
  if (NATIVE_TYPE.test(type)) return NATIVE;
  if (type.toUpperCase() === "INTERVAL") return INTERVAL;
  return { encode: (sql) => `CAST(${sql} AS VARCHAR)`, decode: (sql) => `CAST(${sql} AS ${type})` };
}

function listCodec(element: Codec, variable: string): Codec {
  if (element === NATIVE) return NATIVE;
  return {
    encode: (sql) => `list_transform(${sql}, lambda ${variable}: ${element.encode(variable)})`,
    decode: (sql) => `list_transform(${sql}, lambda ${variable}: ${element.decode(variable)})`,
  };
}

function structCodec(members: readonly string[], depth: number): Codec {
  const fields = members.map((member) => {
    const [, name, type] = /^("(?:[^"]|"")*"|\S+)\s+(.*)$/s.exec(member)!;
    return { name: name.startsWith('"') ? name : quoteIdentifier(name), codec: codecFor(type, depth) };
  });
  if (fields.every(({ codec }) => codec === NATIVE)) return NATIVE;
  const convert = (direction: keyof Codec) => (sql: string) => {
    const values = fields.map(({ name, codec }) => `${name} := ${codec[direction](`(${sql}).${name}`)}`);
    return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${values.join(", ")}) END`;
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
