// Which separator and quote a file has, and its first rows as they split it.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { errorAtLine } from "../faults.ts";
import { CSV, LF, type Dialect } from "../text/dialect.ts";
import { splitRow } from "../text/header.ts";
import { countByte, nextRowEnd } from "../text/row-ends.ts";
import { sniffPunctuation, type Workbench } from "./sniffer.ts";

const ROWS_LOOKED_AT = 200;
/** No text has it, so it turns quoting off. */
export const NO_QUOTE = "\x01";
const RIVALS_OF_COMMA = [";", "\t", "|"];

/** `cells` are trimmed, and `line` counts from 0. */
export type Line = Readonly<{
  line: number;
  raw: string;
  fields: readonly (string | null)[];
  cells: readonly string[];
  filled: number;
}>;

/** `sample` has LF at its lines' ends. */
export async function choosePunctuation(
  bench: Workbench,
  sample: string,
  file: string,
  given: Partial<Dialect>,
): Promise<Dialect> {
  if (given.csv === false) return { ...CSV, ...given };
  const found = await sniffPunctuation(bench, sample, given.delimiter).catch((error: Error) => {
    if (given.delimiter !== undefined) return { delimiter: given.delimiter, quote: CSV.quote, escape: undefined };
    if (error instanceof SqlError && error.code === SQLSTATE.queryCanceled) throw error;
    const hint = `Look for a quote that is never closed, or give ${bench.spell("delimiter", ",")}.`;
    throw errorAtLine(
      { code: SQLSTATE.badCopyFileFormat, message: "no separator fits the file", hint },
      { subject: file },
      1,
    );
  });
  const { delimiter } = found;
  const hasStrayQuotes = !found.quote && sample.includes('"');
  const isApostrophe = found.quote === "'" && !isQuotedByApostrophes(sample, delimiter);
  const quote = given.quote ?? (hasStrayQuotes ? NO_QUOTE : isApostrophe ? CSV.quote : (found.quote ?? CSV.quote));
  const escape = quote === found.quote ? (found.escape ?? quote) : quote;
  const dialect = { ...CSV, delimiter, quote, escape, ...given };
  const rival = given.delimiter === undefined && delimiter === "," && findRival(bench, sample, file, dialect);
  return rival ? choosePunctuation(bench, sample, file, { ...given, delimiter: rival }) : dialect;
}

/** They are text unless each line has pairs of them, and they hide a separator or stand in all rows below the first. */
function isQuotedByApostrophes(sample: string, delimiter: string): boolean {
  const lines = sample.split("\n").flatMap((line) => (line === "" ? [] : [line.split("'")]));
  if (lines.some(({ length }) => length % 2 === 0)) return false;
  const hidesSeparator = lines.some((parts) => parts.some((part, at) => at % 2 === 1 && part.includes(delimiter)));
  return hidesSeparator || lines.slice(1).every(({ length }) => length > 1);
}

/** The sniffer favours commas, which also stand in numbers and names. Gives a separator that fits more rows. */
function findRival(bench: Workbench, sample: string, file: string, dialect: Dialect): string | undefined {
  const fit = (delimiter: string): number => {
    if (!sample.includes(delimiter)) return 0;
    const { width, count } = usualWidth(splitLines(sample, { ...dialect, delimiter }));
    return width > 1 ? count : 0;
  };
  const [[rival, rows]] = RIVALS_OF_COMMA.map((other) => [other, fit(other)] as const).sort((a, b) => b[1] - a[1]);
  const lead = rows > 0 ? rows - fit(",") : -1;
  if (lead !== 0) return lead > 0 ? rival : undefined;
  throw new SqlError(
    SQLSTATE.dataException,
    `both "," and ${JSON.stringify(rival)} may separate the fields of ${file}`,
    {
      hint: `Give ${bench.spell("delimiter", rival)} or ${bench.spell("delimiter", ",")}.`,
    },
  );
}

/** The number of fields that most rows have, and how many have it. */
export function usualWidth(rows: readonly Line[]): Readonly<{ width: number; count: number }> {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [[width, count] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { width, count };
}

/** The first rows, without those that have no value. */
export function splitLines(sample: string, dialect: Dialect): Line[] {
  const bytes = Buffer.from(sample);
  const rows: Line[] = [];
  for (let start = 0, line = 0; start < bytes.length && rows.length < ROWS_LOOKED_AT;) {
    const found = nextRowEnd(bytes, start, dialect, LF);
    const row = bytes.subarray(start, found < 0 ? undefined : found);
    const split = splitRow(row, { ...dialect, isTidy: false });
    const fields = Array.isArray(split) ? split : [row.toString()];
    const cells = fields.map((field) => field?.trim() ?? "");
    const filled = cells.filter(Boolean).length;
    if (filled > 0) rows.push({ line, raw: row.toString(), fields, cells, filled });
    [start, line] = [start + row.length + 1, line + countByte(row, LF) + 1];
  }
  return rows;
}
