// DuckDB's CSV sniffer, wherever a DuckDB is at hand.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { Row } from "../wrapper.ts";

/** What the place that derives a table lends to it: `damson load`, or the coordinator. */
export type Workbench = Readonly<{
  /** Stores the bytes in a file, and gives as text these columns of a query that reads it. */
  query(content: Buffer, columns: readonly string[], sqlFor: (path: DuckSql) => DuckSql): Promise<readonly Row[]>;
  /** How the user would give an option there, such as `--date-order dmy` for `date_order`. */
  spell(option: string, value: string): string;
}>;

export type Punctuation = Readonly<{ delimiter: string; quote?: string; escape?: string }>;

/** The file can be read in two ways, between which more of it might decide. */
export class Ambiguity extends SqlError {
  constructor(message: string, hint: string) {
    super(SQLSTATE.dataException, message, { hint });
  }
}

/** Padding keeps a title, or a row that lacks a field, from making the whole file one column. */
export async function sniffPunctuation(bench: Workbench, sample: string, delimiter?: string): Promise<Punctuation> {
  const given = delimiter === undefined ? "" : duck`, delim = ${duck.literal(delimiter)}`;
  const options = duck`comment = '', all_varchar = true, null_padding = true, parallel = false${given}`;
  const [found] = await bench.query(
    Buffer.from(sample),
    ["Delimiter", "Quote", "Escape"],
    (path) => duck`SELECT Delimiter, Quote, "Escape" FROM sniff_csv(${path}, ${options})`,
  );
  const [separator, quote, escape] = found.map((text) => (text?.length === 1 ? text : undefined));
  return { delimiter: separator ?? ",", quote, escape };
}

/** DuckDB's type for each list of values. */
export async function sniffTypes(bench: Workbench, columns: readonly (readonly string[])[]): Promise<string[]> {
  if (columns.length === 0) return [];
  const field = (values: readonly string[], row: number): string =>
    `"${values[row % values.length].replaceAll('"', '""')}"`;
  const rows = Array.from({ length: Math.max(...columns.map(({ length }) => length)) }, (_, row) =>
    columns.map((values) => field(values, row)).join(),
  );
  const options = duck`delim = ',', quote = '"', escape = '"', header = false, skip = 0, comment = '', sample_size = -1`;
  const types = await bench.query(
    Buffer.from(`${rows.join("\n")}\n`),
    ["type"],
    (path) =>
      duck`SELECT unnest(list_transform(Columns, lambda each: each.type)) AS type FROM sniff_csv(${path}, ${options})`,
  );
  return types.map(([type]) => type!);
}
