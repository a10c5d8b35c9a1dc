// The SQL of a load, from the surveys of its files.
import { commonType } from "../../engine/foreign/parquet/types.ts";
import { optionsOf } from "../../engine/foreign/sniff/options.ts";
import { familyOf } from "../../engine/foreign/text/spellings.ts";
import { quoteHostLiteral, quoteIdentifier } from "../../proto/quote.ts";
import type { FileSurvey } from "./survey.ts";

const SHORT_NAMES: Readonly<Record<string, string | undefined>> = { bigint: "int8", boolean: "bool" };

/** `name` is quoted already. `distribution` is a list of columns, `randomly` or `replicated`. */
export type Target = Readonly<{ name: string; declared: ReadonlyMap<string, string>; distribution?: string }>;

/** A type for each column that holds the values of all files. */
export function mergeTypes(files: readonly FileSurvey[], declared: Target["declared"]): Map<string, string> {
  const types = new Map<string, string | undefined>();
  for (const { name, type } of files.flatMap(({ columns }) => columns)) {
    const before = types.get(name);
    const differs = before !== undefined && type !== undefined && before !== type;
    types.set(
      name,
      differs ? (commonType(SHORT_NAMES[before] ?? before, SHORT_NAMES[type] ?? type) ?? "text") : (type ?? before),
    );
  }
  return new Map([...types].map(([name, type]) => [name, declared.get(name) ?? type ?? "text"]));
}

export function createTableSql(
  { name, distribution }: Target,
  types: ReadonlyMap<string, string>,
  files: readonly FileSurvey[],
): string {
  // A key with few values would leave segments idle.
  const isKey = (column: string): boolean =>
    /^(bigint|text)$/.test(types.get(column)!) &&
    files.every(
      ({ columns }) => columns.length === 0 || columns.some((own) => own.name === column && own.startsUnique),
    );
  const keys = distribution?.split(",").map((key) => key.trim()) ?? [...types.keys()].filter(isKey).slice(0, 1);
  const named = keys.map((key) => (types.has(key) ? key : key.toLowerCase()));
  const isKeyword = named.length === 1 && /^(randomly|replicated)$/.test(named[0]) && !types.has(named[0]);
  const placement = isKeyword
    ? named[0].toUpperCase()
    : keys.length > 0
      ? `BY (${named.map(quoteIdentifier).join(", ")})`
      : "RANDOMLY";
  const columns = [...types].map(([column, type]) => `  ${quoteIdentifier(column)} ${type}`);
  return `CREATE TABLE ${name} (\n${columns.join(",\n")}\n) DISTRIBUTED ${placement}`;
}

export function copySql(
  table: string,
  types: ReadonlyMap<string, string>,
  { input, columns, dialect }: FileSurvey,
): string {
  const list = (fields: Iterable<number>): string =>
    `(${[...fields].map((at) => quoteIdentifier(columns[at].name)).join(", ")})`;
  const refusesLeadingZeros = dialect.refusesLeadingZeros?.filter(
    (at) => familyOf(types.get(columns[at].name)!) === "number",
  );
  const options = optionsOf({ ...dialect, refusesLeadingZeros }).map(
    ([name, value]) => `${name.toUpperCase()} ${typeof value === "string" ? spellValue(value) : list(value)}`,
  );
  return `COPY ${table} ${list(columns.keys())} FROM STDIN\n  (${[`FORMAT ${input.format}`, ...options].join(", ")})`;
}

/** A tab or another control character is shown as an escape. */
function spellValue(value: string): string {
  if (/^(true|false|\d+)$/.test(value) && !value.startsWith("0")) return value;
  return value.length === 1 && value < " "
    ? `E'\\x${value.charCodeAt(0).toString(16).padStart(2, "0")}'`
    : quoteHostLiteral(value);
}
