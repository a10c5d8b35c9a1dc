// Reads text files with the exact reader, to survey their columns.
import { setImmediate as pause } from "node:timers/promises";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { errorAtLine } from "../faults.ts";
import { JSON_LINES, membersOf, NOT_AN_OBJECT } from "../json-lines.ts";
import { cutRows } from "../text/cut.ts";
import { CR, LF } from "../text/dialect.ts";
import { rowsOf } from "../text/normal-rows.ts";
import { parseDelimited } from "../text/parse.ts";
import type { Row } from "../wrapper.ts";
import { ColumnSurvey } from "./column-survey.ts";
import type { Layout } from "./layout.ts";

/** Other sessions have their turn between chunks. */
const CHUNK_BYTES = 2 ** 16;

/** A file's first whole lines, and whether they are all of it. */
export type Head = Readonly<{ bytes: Buffer; isWhole: boolean }>;

/** Reads on past `size` to the end of a line. */
export async function readHead(text: AsyncIterable<Buffer>, size: number): Promise<Head> {
  const pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of text) {
    const from = Math.max(0, size - length);
    const ends = [LF, CR].map((byte) => piece.indexOf(byte, from)).filter((at) => at >= 0);
    const isCut = ends.length > 0 || length > 32 * size;
    pieces.push(isCut ? piece.subarray(0, Math.min(...ends, piece.length)) : piece);
    if (isCut) return { bytes: Buffer.concat(pieces), isWhole: false };
    length += piece.length;
  }
  return { bytes: Buffer.concat(pieces), isWhole: true };
}

/** Rows that are not well formed are passed over: reading them for real reports them. */
export async function visitRows(
  text: AsyncIterable<Buffer>,
  file: string,
  { dialect, names }: Layout,
  visit: (row: Row, place: () => string) => void,
): Promise<void> {
  for await (const chunk of cutRows(text, {
    dialect,
    origin: { subject: file },
    columns: [],
    chunkBytes: CHUNK_BYTES,
  })) {
    await pause();
    const { bytes, locate } = parseDelimited(chunk, dialect, names);
    for (const [ordinal, values] of rowsOf(bytes)) {
      if (ordinal >= 0) visit(values, () => `line ${locate(ordinal).line} of ${file}`);
    }
  }
}

export function surveyDelimited(
  text: AsyncIterable<Buffer>,
  file: string,
  layout: Layout,
  surveys: readonly ColumnSurvey[],
): Promise<void> {
  const { names } = layout;
  const canRepeat = names.filter(Boolean).length > 1;
  return visitRows(text, file, layout, (row, place) => {
    if (canRepeat && names.every((name, at) => name === (row[at]?.trim() ?? "")))
      throw new SqlError(SQLSTATE.dataException, `${place()} repeats the header`, {
        hint: "Remove the line, or read the files that were joined into this one.",
      });
    row.forEach((value, at) => surveys[at].add(value, place));
  });
}

/** Adds a survey for each new key. With `isStrict`, a line that is no object is an error. */
export async function surveyJson(
  lines: AsyncIterable<Buffer>,
  file: string,
  surveys: Map<string, ColumnSurvey>,
  isStrict: boolean,
): Promise<void> {
  const cut = { dialect: JSON_LINES, origin: { subject: file }, columns: [], chunkBytes: CHUNK_BYTES };
  for await (const { bytes, firstLine } of cutRows(lines, cut)) {
    await pause();
    for (const [at, line] of bytes.toString().split("\n").entries()) {
      const members = membersOf(line);
      if (!members && isStrict && line.trim() !== "") throw errorAtLine(NOT_AN_OBJECT, cut.origin, firstLine + at);
      const place = (): string => `line ${firstLine + at} of ${file}`;
      for (const [key, value] of members ?? []) {
        const survey = surveys.get(key) ?? surveys.set(key, new ColumnSurvey()).get(key)!;
        const isString = value.startsWith('"');
        survey.hasNested ||= /^[[{]/.test(value);
        survey.add(value === "null" ? null : surveyedText(value), place, isString);
      }
    }
  }
}

function surveyedText(json: string): string {
  // Only outside JSON may `1e5` be a code.
  if (!json.startsWith('"')) return json.replace(/^(\d+e)(?=\d)/i, "$1+");
  // No type but text takes an empty string.
  return (JSON.parse(json) as string).trim() || '""';
}
