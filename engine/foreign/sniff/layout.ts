// How a file of separated values is laid out: its punctuation, what stands above the table, and its header.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { errorAtLine } from "../faults.ts";
import { refuseOtherFormats } from "../text/cut.ts";
import { CSV, LF, type Dialect } from "../text/dialect.ts";
import { splitRow } from "../text/header.ts";
import { countByte, nextRowEnd } from "../text/row-ends.ts";
import { isTypedValue } from "./column-survey.ts";
import { sniffPunctuation, type Workbench } from "./sniffer.ts";

const ROWS_LOOKED_AT = 200;
const VALUES_BELOW_HEADER = 20;
/** No text has it, so it turns quoting off. */
const NO_QUOTE = "\x01";
const YEAR = /^(19|20)\d\d$/;

/** `names` has one for each field, which is empty where the header has none. */
export type Layout = Readonly<{ dialect: Dialect; names: readonly string[] }>;
export type LayoutRequest = Readonly<{
  file: string;
  /** What the user has said. */
  given: Partial<Dialect>;
  /** Whether a first row is the header where nothing else tells, or undefined to ask the user. */
  assumeHeader(cells: readonly string[]): boolean | undefined;
}>;

/** `cells` are trimmed, and `line` counts from 0. */
type Line = Readonly<{
  line: number;
  raw: string;
  fields: readonly (string | null)[];
  cells: readonly string[];
  filled: number;
}>;

/** `head` is the file's first whole lines, in UTF-8. Undefined if they are all empty. */
export async function findLayout(bench: Workbench, head: Buffer, request: LayoutRequest): Promise<Layout | undefined> {
  const { file, given } = request;
  refuseOtherFormats(head, { subject: file });
  const lines = head
    .toString()
    .replace(/^\ufeff/, "")
    .split(/\r\n?|\n/)
    .slice(given.skipLines);
  const sample = lines.map((line) => (line.trim() === "" ? "" : line)).join("\n");
  if (sample.trim() === "") return undefined;
  const punctuation = await choosePunctuation(bench, sample, request);
  const rows = splitLines(sample, punctuation).filter(({ filled }) => filled > 0);
  if (rows.length === 0) return undefined;
  const start = given.skipLines === undefined ? findStart(bench, rows, file) : 0;
  const [first, ...body] = rows.slice(start);
  const hasHeader = given.header
    ? given.header !== "none"
    : (isHeader(first, body) ?? request.assumeHeader(first.cells));
  if (hasHeader === undefined) {
    const hint = `Give ${bench.spell("header", "true")} or ${bench.spell("header", "false")}.`;
    throw new SqlError(SQLSTATE.dataException, `the first row of ${file} may be a header or data`, {
      detail: first.raw,
      hint,
    });
  }
  const width = Math.min(
    first.cells.length,
    Math.max(...[first, ...body].map(({ cells }) => cells.findLastIndex(Boolean) + 1)),
  );
  const isSpaced = (cell: string | null): boolean => cell?.startsWith(" ") ?? false;
  const { delimiter, quote } = punctuation;
  const quotesAll = ({ raw }: Line): boolean => raw.startsWith(quote) && raw.split(delimiter! + quote).length >= width;
  const dialect: Dialect = {
    ...punctuation,
    isTidy: true,
    trims: width > 1 && first.fields.slice(1, width).every(isSpaced),
    // A writer that quotes everything has no other way to leave a field empty.
    forceNull: width > 1 && [first, ...body].every(quotesAll) ? [...Array(width).keys()] : [],
    ...given,
    header: hasHeader ? "skip" : "none",
    skipLines: (given.skipLines ?? 0) + first.line,
  };
  return { dialect, names: first.cells.slice(0, hasHeader ? width : undefined).map((cell) => (hasHeader ? cell : "")) };
}

async function choosePunctuation(bench: Workbench, sample: string, { file, given }: LayoutRequest): Promise<Dialect> {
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
  // Two apostrophes in different rows would join them.
  const isApostrophe = found.quote === "'" && sample.split("\n").some((line) => line.split("'").length % 2 === 0);
  const quote = given.quote ?? (hasStrayQuotes ? NO_QUOTE : isApostrophe ? CSV.quote : (found.quote ?? CSV.quote));
  return { ...CSV, delimiter, quote, escape: quote === found.quote ? (found.escape ?? quote) : quote, ...given };
}

function splitLines(sample: string, dialect: Dialect): Line[] {
  const bytes = Buffer.from(sample);
  const rows: Line[] = [];
  for (let start = 0, line = 0; start < bytes.length && rows.length < ROWS_LOOKED_AT;) {
    const found = nextRowEnd(bytes, start, dialect, LF);
    const row = bytes.subarray(start, found < 0 ? undefined : found);
    const split = splitRow(row, { ...dialect, isTidy: false });
    const fields = Array.isArray(split) ? split : [row.toString()];
    const cells = fields.map((field) => field?.trim() ?? "");
    if (row.length > 0) rows.push({ line, raw: row.toString(), fields, cells, filled: cells.filter(Boolean).length });
    [start, line] = [start + row.length + 1, line + countByte(row, LF) + 1];
  }
  return rows;
}

/** The table starts at its first row that has the usual width and is mostly filled, if the rows above are no data. */
function findStart(bench: Workbench, rows: readonly Line[], file: string): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [[width]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  const most = Math.max(...rows.map(({ cells, filled }) => (cells.length === width ? filled : 0)));
  const start = rows.findIndex(({ cells, filled }) => cells.length >= width && filled > most / 2);
  if (start <= 0) return 0;
  const above = rows.slice(0, start);
  const verdict = isHeader(rows[start], rows.slice(start + 1));
  if (verdict === true) return start;
  const isTitle = above.every(({ cells, filled }) => filled === 1 && cells[0] !== "") && most > 2;
  if (isTitle && (verdict === undefined || above.every(({ cells }) => cells.length < width))) return start;
  if (verdict === false && rows[0].cells.length === width) return 0;
  const [skipping, keeping] = [rows[start].line, 0].map((count) => bench.spell("skip_lines", String(count)));
  const message = `line ${rows[0].line + 1} of ${file} has fewer values than line ${rows[start].line + 1}, and may be a title`;
  throw new SqlError(SQLSTATE.dataException, message, {
    detail: rows[0].raw,
    hint: `Give ${skipping} if it is, and ${keeping} if not.`,
  });
}

/** A header has words above columns of numbers and dates. Undefined if there are no such columns, or they disagree. */
function isHeader({ cells }: Line, body: readonly Line[]): boolean | undefined {
  const verdicts = cells.flatMap((cell, at) => {
    const below = body.flatMap((row) => row.cells[at] || []).slice(0, VALUES_BELOW_HEADER);
    if (cell === "" || below.filter(isTypedValue).length * 2 <= below.length) return [];
    const namesYear = YEAR.test(cell) && !below.some((value) => /^\d{4}$/.test(value));
    return namesYear ? [undefined] : [!isTypedValue(cell)];
  });
  const certain = new Set(verdicts.filter((verdict) => verdict !== undefined));
  return certain.size === 1 ? [...certain][0] : undefined;
}
