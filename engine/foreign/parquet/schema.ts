// A file's columns: DuckDB's types, with what only the footer and Arrow's note in it say.
import { tableFromIPC, Type, type DataType } from "@uwdata/flechette";
import { unsupported } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { Footer, FooterColumn } from "./footer.ts";
import { MAX_DECIMAL_DIGITS } from "./wide-decimal.ts";

/** `name` is the type that DuckDB reads, in its spelling. */
export type ScalarType = Readonly<
  | { kind: "plain"; name: string }
  /** An instant, which DuckDB reads as its time in UTC. */
  | { kind: "int96"; name: string }
  /** A count of units of 10^-`digits` seconds. */
  | { kind: "duration"; name: string; digits: number }
  /** Bytes of a big-endian integer in two's complement. */
  | { kind: "wideDecimal"; name: string; precision: number; scale: number }
>;

export type SourceType =
  | ScalarType
  | Readonly<
      | { kind: "list"; element: SourceType }
      | { kind: "map"; key: SourceType; value: SourceType }
      | { kind: "struct"; fields: readonly StructField[] }
    >;

/** `held` says where in the file's struct it is. Without that it is NULL. */
type StructField = Readonly<{ name: string; held?: Readonly<{ at: number; type: SourceType }> }>;

export type SourceColumn = Readonly<{
  name: string;
  /** DuckDB's name for it, which differs where two names differ only in letter case. */
  engineName: string;
  /** The numbers of its chunks in a row group. */
  chunks: readonly number[];
  /** Throws if its values cannot be read exactly. */
  type(): SourceType;
}>;

const TOKEN = /"(?:[^"]|"")*"|'(?:[^']|'')*'|\[\]|[(),]|[^\s(),[]+/g;

/** Gives a name, a type and Arrow's schema for each column. */
export function describeSql(pathSql: DuckSql): DuckSql {
  return duck`SELECT column_name, column_type, CASE WHEN row_number() OVER () = 1 THEN
      (SELECT any_value(decode(value)) FROM parquet_kv_metadata(${pathSql}) WHERE key = 'ARROW:schema'::BLOB) END AS arrow
    FROM (SELECT *, row_number() OVER () AS place FROM (DESCRIBE FROM read_parquet(${pathSql}, hive_partitioning = false)))
    ORDER BY place`;
}

export function sourceColumns(
  file: string,
  footer: Footer,
  described: readonly (readonly unknown[])[],
): SourceColumn[] {
  const arrow = described.find((row) => row[2])?.[2] as string | undefined;
  const arrowFields = arrow ? tableFromIPC(new Uint8Array(Buffer.from(arrow, "base64"))).schema.fields : [];
  const arrowTypes = new Map(arrowFields.map(({ name, type }) => [name, type]));
  let chunk = 0;
  return footer.columns.map((column, index) => {
    const [engineName, spelling] = described[index] as string[];
    const type = (): SourceType => typeOf(file, column, spelling, arrowTypes.get(column.name));
    return { name: column.name, engineName, chunks: column.leaves.map(() => chunk++), type };
  });
}

function typeOf(file: string, column: FooterColumn, spelling: string, arrow?: DataType): SourceType {
  const { name, leaves, hasTwinFields } = column;
  const refuse = (what: string): Error => unsupported(`reading column "${name}" of ${file}, which has ${what},`);
  if (hasTwinFields) throw refuse("fields whose names differ only in letter case");
  const arrowLeaves = arrow ? leavesOf(arrow) : [];
  let count = 0;
  const type = parseType(spelling.match(TOKEN)!.toReversed(), (name): ScalarType => {
    const [{ isInt96, wideDecimal }, noted] = [leaves[count], arrowLeaves[count++]];
    if (wideDecimal && wideDecimal.precision > MAX_DECIMAL_DIGITS) throw refuse(`over ${MAX_DECIMAL_DIGITS} digits`);
    if (wideDecimal) return { kind: "wideDecimal", name, ...wideDecimal };
    if (name === "BIGINT" && noted?.typeId === Type.Duration) return { kind: "duration", name, digits: noted.unit * 3 };
    return { kind: isInt96 ? "int96" : "plain", name };
  });
  // A variant is one value with several leaves, which hides what the later ones belong to.
  const isSpecial = leaves.some(({ isInt96, wideDecimal }) => isInt96 || wideDecimal);
  const hasDuration = arrowLeaves.some(({ typeId }) => typeId === Type.Duration);
  if (count !== leaves.length && (isSpecial || hasDuration))
    throw refuse("a variant beside types that need conversion");
  return type;
}

function leavesOf(type: DataType): DataType[] {
  if (type.typeId === Type.Dictionary) return leavesOf(type.dictionary);
  return "children" in type ? type.children.flatMap((child) => leavesOf(child.type)) : [type];
}

/** `tokens` has the next one last. */
function parseType(tokens: string[], scalar: (name: string) => ScalarType): SourceType {
  const items = <Item>(read: () => Item): Item[] => {
    const found: Item[] = [];
    while (tokens.pop() !== ")") found.push(read());
    return found;
  };
  const words: string[] = [];
  while (/^[^(),[]/.test(tokens.at(-1) ?? "")) words.push(tokens.pop()!);
  const name = words.join(" ");
  let type: SourceType;
  if (name === "STRUCT") {
    const fields = items(() => ({ name: unquote(tokens.pop()!), type: parseType(tokens, scalar) }));
    type = { kind: "struct", fields: fields.map(({ name, type }, at) => ({ name, held: { at, type } })) };
  } else if (name === "MAP") {
    const [key, value] = items(() => parseType(tokens, scalar));
    type = { kind: "map", key, value };
  } else {
    type = scalar(tokens.at(-1) === "(" ? `${name}(${items(() => tokens.pop()).join(",")})` : name);
  }
  for (; tokens.at(-1) === "[]"; tokens.pop()) type = { kind: "list", element: type };
  return type;
}

function unquote(name: string): string {
  return name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name;
}
