// The schema at the start of a Parquet footer. DuckDB shows it only after renaming and rounding.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { THRIFT, ThriftReader, type Struct } from "./thrift.ts";

/** Field numbers in the format's FileMetaData and SchemaElement. */
const SCHEMA_FIELD = 2;
const ELEMENT = {
  physical: 1,
  name: 4,
  children: 5,
  converted: 6,
  scale: 7,
  precision: 8,
  id: 9,
  logical: 10,
} as const;
const LOGICAL = { decimal: 5, bson: 13 } as const;
const PHYSICAL_INT96 = 3;
/** DuckDB reads a decimal with more digits as a double. */
const ENGINE_DIGITS = 38;

/** A column that holds values, and not other columns. */
export type Leaf = Readonly<{ isInt96: boolean; wideDecimal?: Readonly<{ precision: number; scale: number }> }>;
export type FooterColumn = Readonly<{
  name: string;
  id?: number;
  parts: readonly FooterColumn[];
  leaves: readonly Leaf[];
  hasTwinFields: boolean;
}>;

export type Footer = Readonly<{
  columns: readonly FooterColumn[];
  /** The end of the file as DuckDB is to see it: with wide decimals relabelled as bytes, at the same length. */
  tail: Buffer;
  isRelabelled: boolean;
}>;

export function notParquet(file: string, detail?: string): SqlError {
  return new SqlError(SQLSTATE.dataException, `"${file}" is not a whole Parquet file`, { detail });
}

/** `original` is the end of a file, with all of its footer. */
export function parseFooter(original: Buffer, file: string): Footer {
  const tail = Buffer.from(original);
  const reader = new ThriftReader(tail, tail.length - 8 - tail.readUInt32LE(tail.length - 8));
  try {
    const elements = (reader.struct(SCHEMA_FIELD).get(SCHEMA_FIELD)!.value as Struct[]).toReversed();
    const columns = childrenOf(elements.pop()!, elements, tail);
    return { columns, tail, isRelabelled: columns.some(({ leaves }) => leaves.some((leaf) => leaf.wideDecimal)) };
  } catch {
    throw notParquet(file, "Its schema is damaged.");
  }
}

/** The schema lists its tree depth first. `rest` has the next element last. */
function childrenOf(parent: Struct, rest: Struct[], tail: Buffer): FooterColumn[] {
  const columns: FooterColumn[] = [];
  while (columns.length < ((parent.get(ELEMENT.children)?.value as number | undefined) ?? 0)) {
    const element = rest.pop()!;
    const parts = childrenOf(element, rest, tail);
    const names = new Set(parts.map(({ name }) => name.toLowerCase()));
    columns.push({
      name: element.get(ELEMENT.name)!.value as string,
      id: element.get(ELEMENT.id)?.value as number | undefined,
      parts,
      leaves: parts.length > 0 ? parts.flatMap(({ leaves }) => leaves) : [leafOf(element, tail)],
      hasTwinFields: names.size < parts.length || parts.some(({ hasTwinFields }) => hasTwinFields),
    });
  }
  return columns;
}

function leafOf(element: Struct, tail: Buffer): Leaf {
  const [converted, logical] = [element.get(ELEMENT.converted), element.get(ELEMENT.logical)];
  const annotation = (logical?.value as Struct | undefined)?.get(LOGICAL.decimal);
  const decimal = annotation?.value as Struct | undefined;
  const scale = ((decimal?.get(1) ?? element.get(ELEMENT.scale))?.value ?? 0) as number;
  const precision = ((decimal?.get(2) ?? element.get(ELEMENT.precision))?.value ?? 0) as number;
  if (precision <= ENGINE_DIGITS) return { isInt96: element.get(ELEMENT.physical)?.value === PHYSICAL_INT96 };
  // A reader skips a field whose type it does not expect, and DuckDB takes BSON for bytes.
  if (converted) tail[converted.at] += THRIFT.i64 - THRIFT.i32;
  if (annotation) tail[annotation.at] = (LOGICAL.bson << 4) | THRIFT.struct;
  return { isInt96: false, wideDecimal: { precision, scale } };
}
