// How a file of separated values is laid out: its punctuation, what stands above the table, and its header.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { refuseOtherFormats } from "../text/cut.ts";
import type { Dialect } from "../text/dialect.ts";
import { findStart, judgeRow, looksLikeNames } from "./header.ts";
import { choosePunctuation, splitLines, type Line } from "./punctuation.ts";
import type { Workbench } from "./sniffer.ts";

/** `names` has one for each field, which is empty where the header has none. */
export type Layout = Readonly<{ dialect: Dialect; names: readonly string[]; isHeaderAssumed: boolean }>;
export type LayoutRequest = Readonly<{
  file: string;
  /** What the user has said. */
  given: Partial<Dialect>;
  /** Whether a first row is the header where its values do not tell. If not, the user is asked. */
  assumesHeader(cells: readonly string[], looksLikeNames: boolean): boolean;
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
  const punctuation = await choosePunctuation(bench, sample, file, given);
  const rows = splitLines(sample, punctuation);
  if (rows.length === 0) return undefined;
  const start =
    given.skipLines === undefined
      ? findStart(bench, rows, file, ({ cells }) => request.assumesHeader(cells, false))
      : 0;
  const [first, ...body] = rows.slice(start);
  const verdict = given.header ? (given.header === "none" ? "data" : "header") : judgeRow(first, body);
  const hasHeader = verdict !== "data";
  const isHeaderAssumed = hasHeader && verdict !== "header";
  if (isHeaderAssumed && !request.assumesHeader(first.cells, verdict === "unknown" && looksLikeNames(first, body))) {
    const cause = verdict === "unknown" ? ", since no numbers or dates tell them apart" : "";
    const hint = `Give ${bench.spell("header", "true")} or ${bench.spell("header", "false")}.`;
    throw new SqlError(SQLSTATE.dataException, `the first row of ${file} may be a header or data${cause}`, {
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
  return {
    dialect,
    isHeaderAssumed,
    names: first.cells.slice(0, hasHeader ? width : undefined).map((cell) => (hasHeader ? cell : "")),
  };
}
