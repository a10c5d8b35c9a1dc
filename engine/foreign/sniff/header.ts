// Where a file's table starts, and whether its first row names the columns.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { kindOfValue, NO_VALUE } from "./column-survey.ts";
import { usualWidth, type Line } from "./punctuation.ts";
import type { Workbench } from "./sniffer.ts";

const VALUES_BELOW_HEADER = 20;
const MOST_TITLE_ROWS = 20;
const YEAR = /^(19|20)\d\d$/;

/** `unknown` where nothing speaks for either, and `doubtful` where something speaks for each. */
export type Verdict = "header" | "data" | "unknown" | "doubtful";

/** A header has words above columns of numbers and dates, or dates above numbers. */
export function judgeRow({ cells }: Line, body: readonly Line[]): Verdict {
  const verdicts = cells.flatMap((cell, at): Verdict[] => {
    if (cell === "" || NO_VALUE.test(cell)) return [];
    const below = valuesAt(body, at).slice(0, VALUES_BELOW_HEADER);
    const kinds = below.flatMap((value) => kindOfValue(value) ?? []);
    if (kinds.length * 2 <= below.length) return [];
    if (YEAR.test(cell) && !below.some((value) => /^\d{4}$/.test(value))) return [];
    if (YEAR.test(cell) && Number(cells[at + 1]) === Number(cell) + 1) return ["doubtful"];
    return [kinds.some((kind) => kind === kindOfValue(cell)) ? "data" : "header"];
  });
  if (verdicts.length > 0) return new Set(verdicts).size === 1 ? verdicts[0] : "doubtful";
  return cells.some((cell, at) => valuesAt(body, at).includes(cell)) ? "doubtful" : "unknown";
}

/** Among rows of text, only this one is spelled as programs name columns. */
export function looksLikeNames(row: Line, body: readonly Line[]): boolean {
  const isNames = ({ cells }: Line): boolean => cells.every((cell) => /^(\p{Ll}[\p{Ll}\d_ ]*)?$/u.test(cell));
  return body.length > 0 && isNames(row) && !body.some(isNames);
}

/** The index of the table's first row. `isKnownHeader` is true of a row that names an existing table's columns. */
export function findStart(
  bench: Workbench,
  rows: readonly Line[],
  file: string,
  isKnownHeader: (row: Line) => boolean,
): number {
  const start = findFullRow(bench, rows, file);
  if (isKnownHeader(rows[start])) return start;
  return start + findLaterHeader(bench, rows.slice(start, start + MOST_TITLE_ROWS + VALUES_BELOW_HEADER), file);
}

/** The first row that has the usual width and is mostly filled, if the rows above are no data. */
function findFullRow(bench: Workbench, rows: readonly Line[], file: string): number {
  const { width } = usualWidth(rows);
  const most = Math.max(...rows.map(({ cells, filled }) => (cells.length === width ? filled : 0)));
  const start = rows.findIndex(({ cells, filled }) => cells.length >= width && filled > most / 2);
  if (start <= 0) return 0;
  const above = rows.slice(0, start);
  const verdict = judgeRow(rows[start], rows.slice(start + 1));
  if (verdict === "header") return start;
  const isTitle = above.every(({ cells, filled }) => filled === 1 && cells[0] !== "") && most > 2;
  if (isTitle && (verdict === "unknown" || above.every(({ cells }) => cells.length < width))) return start;
  if (verdict === "data" && rows[0].cells.length === width) return 0;
  const message = `line ${rows[0].line + 1} of ${file} has fewer values than line ${rows[start].line + 1}, and may be a title`;
  const oneColumn = ` If the file has one column, give a delimiter that it lacks, such as ${bench.spell("delimiter", "|")}.`;
  throw new SqlError(SQLSTATE.dataException, message, {
    detail: rows[0].raw,
    hint: skippingHint(bench, rows[start].line, 0) + (rows[0].cells.length === 1 ? oneColumn : ""),
  });
}

/** A title may be as wide as its table. The header then shows by its words, above columns that have no others. */
function findLaterHeader(bench: Workbench, rows: readonly Line[], file: string): number {
  const isValue = (cell: string): boolean => cell === "" || NO_VALUE.test(cell) || kindOfValue(cell) !== undefined;
  const lastWords = rows[0].cells.map((_, at) => rows.findLastIndex(({ cells }) => !isValue(cells[at] ?? "")));
  const columns = [...rows.at(-1)!.cells.keys()].filter((at) =>
    valuesAt(rows.slice((lastWords[at] ?? -1) + 1), at).some(kindOfValue),
  );
  const start = Math.max(0, ...columns.map((at) => lastWords[at] ?? 0).filter((row) => row <= MOST_TITLE_ROWS));
  const [header, above] = [rows[start], rows.slice(0, start)];
  if (start === 0 || header.raw === rows[0].raw || judgeRow(header, rows.slice(start + 1)) !== "header") return 0;
  const named = columns.filter((at) => lastWords[at] === start);
  if (!named.every((at) => /^\P{N}*\p{L}/u.test(header.cells[at]))) return 0;
  const followsData = above.some(({ cells }) => named.every((at) => kindOfValue(cells[at] ?? "")));
  const hasNames = new Set(named.map((at) => header.cells[at])).size > 1;
  if (!hasNames && (followsData || rows.length - start - 1 <= start)) return 0;
  if (!followsData && hasNames && header.line > above.at(-1)!.line + 1) return start;
  const message = `line ${header.line + 1} of ${file} has words above numbers or dates, and may be the header`;
  throw new SqlError(SQLSTATE.dataException, message, {
    detail: header.raw,
    hint: `${skippingHint(bench, header.line, rows[0].line)} Remove it if it is no data either, such as a row of units.`,
  });
}

function skippingHint(bench: Workbench, ifSo: number, ifNot: number): string {
  const [yes, no] = [ifSo, ifNot].map((count) => bench.spell("skip_lines", String(count)));
  return `Give ${yes} if it is, and ${no} if not.`;
}

function valuesAt(rows: readonly Line[], at: number): string[] {
  return rows.flatMap(({ cells }) => cells[at] || []);
}
