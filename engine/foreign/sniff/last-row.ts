// A last row that is no data: totals, which every sum would count twice, or a note.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Dialect } from "../text/dialect.ts";
import { plainNumber } from "../text/spellings.ts";
import type { Row } from "../wrapper.ts";
import { kindOfValue } from "./column-survey.ts";
import type { Layout } from "./layout.ts";
import { splitLines } from "./punctuation.ts";
import { visitRows } from "./text-files.ts";

export const TAIL_BYTES = 2 ** 14;
const LABEL = /^(grand )?(totals?|sum)\b(.*)$/is;
const MARKS = [".", ","] as const;

/** `read` gives the whole file again. A column that the user gave a type may hold any word. */
export type EndedFile = Readonly<{
  file: string;
  layout: Layout;
  read(): AsyncIterable<Buffer>;
  isDeclared(at: number): boolean;
}>;

/** The end of the content that has passed. */
export class Tail {
  #pieces: readonly Buffer[] = [];

  get bytes(): Buffer {
    return Buffer.concat(this.#pieces).subarray(-TAIL_BYTES);
  }

  async *follow(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const piece of content) {
      this.#pieces = piece.length >= TAIL_BYTES ? [piece] : [this.bytes, piece];
      yield piece;
    }
  }
}

/** `tail` is the end of the file's text. */
export function hasSuspectEnd(tail: Buffer, { names, dialect }: Layout): boolean {
  return names.length > 1 && isSuspect(lastCells(tail, dialect));
}

/** Only if its last line is suspect is the file read again. */
export async function checkLastRow(tail: Buffer, ended: EndedFile): Promise<void> {
  const { file, layout, read } = ended;
  if (!hasSuspectEnd(tail, layout)) return;
  const columns = layout.names.map(() => new Tally());
  let cells: string[] = [];
  await visitRows(read(), file, layout, (row: Row) => {
    cells.forEach((cell, at) => columns[at].add(cell));
    cells = row.map((value) => value?.trim() ?? "");
  });
  const at = cells.findIndex(Boolean);
  if (!isSuspect(cells)) return;
  const [filled, label] = [cells.filter(Boolean).length, LABEL.exec(cells[at])];
  const refuse = (suspicion: string, remedy: string): never => {
    throw new SqlError(SQLSTATE.dataException, `the last row of ${file} starts with "${cells[at]}", and ${suspicion}`, {
      hint: `Remove the row. If it is data, ${remedy}.`,
    });
  };
  const isSetApart = label !== null || (at > 0 && columns[0].empty === 0);
  if (isSetApart && cells.some((cell, field) => columns[field].addsUpTo(cell)))
    refuse("may hold totals", "load the file with COPY");
  if (ended.isDeclared(at)) return;
  const isOnlyWord = columns[at].typed > 0 && columns[at].words === 0 && !kindOfValue(cells[at]);
  if (label && /^:?$/.test(label[3]) && (isOnlyWord || filled * 2 <= cells.length))
    refuse("may hold totals", "declare its column as text");
  if (filled === 1 && isOnlyWord) refuse("may be a note", "declare its column as text");
}

function lastCells(tail: Buffer, dialect: Dialect): readonly string[] {
  const cellsOf = (line: string): readonly string[] | undefined => splitLines(line, dialect).at(0)?.cells;
  const lines = tail.toString().split(/[\r\n]/);
  return cellsOf(lines.findLast(cellsOf) ?? "") ?? [];
}

/** A label of totals, numbers with nothing before them, or one text alone. */
function isSuspect(cells: readonly string[]): boolean {
  const filled = cells.filter(Boolean);
  if (filled.length === 0) return false;
  if (filled.every((cell) => kindOfValue(cell) === "number")) return cells[0] === "";
  return LABEL.test(filled[0]) || (filled.length === 1 && !kindOfValue(filled[0]));
}

/** One column's values above the last row. */
class Tally {
  empty = 0;
  typed = 0;
  words = 0;
  #terms = 0;
  /** With each decimal mark. */
  readonly #sums = MARKS.map(() => 0);

  add(cell: string): void {
    const numbers = MARKS.map((mark) => Number(plainNumber(cell, mark) ?? 0));
    numbers.forEach((number, mark) => (this.#sums[mark] += number));
    if (numbers.some(Boolean)) this.#terms++;
    if (cell === "") this.empty++;
    else if (this.words === 0 && (numbers.some(Boolean) || kindOfValue(cell))) this.typed++;
    else this.words++;
  }

  addsUpTo(cell: string): boolean {
    const isNear = (a: number, b: number): boolean => a !== 0 && Math.abs(a - b) <= Math.abs(a) * 1e-9;
    return this.#terms > 1 && MARKS.some((mark, at) => isNear(Number(plainNumber(cell, mark)), this.#sums[at]));
  }
}
