// A table's columns, from all of its files.
import { decompress } from "../../../engine/foreign/io/compression.ts";
import { JSON_LINES, membersOf } from "../../../engine/foreign/json-lines.ts";
import { cutRows } from "../../../engine/foreign/text/cut.ts";
import { CR, LF, type Dialect } from "../../../engine/foreign/text/dialect.ts";
import { splitRow } from "../../../engine/foreign/text/header.ts";
import { nextRowEnd } from "../../../engine/foreign/text/row-ends.ts";
import { transcode } from "../../../engine/foreign/text/transcode.ts";
import type { FileBatch, ImportedTable } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { truncateName } from "../../base/syntax/token-cursor.ts";
import type { Session } from "../../context/session.ts";
import { linesToUtf8 } from "../../data/foreign/convert.ts";
import type { OpenTable } from "../../data/foreign/open-table.ts";
import { readEachFile } from "../../data/foreign/source-files.ts";
import { parquetColumns } from "./parquet-columns.ts";
import { TypeGuess, type Found } from "./type-guess.ts";

const FIRST_SAMPLE_BYTES = 2 ** 20;
const LATER_SAMPLE_BYTES = 2 ** 16;

type Columns = NonNullable<ImportedTable["columns"]>;
type Samples = AsyncIterable<readonly Buffer[]>;

export async function deriveColumns(session: Session, open: OpenTable): Promise<Columns> {
  const found = await findColumns(session, open);
  if (found.length === 0) throw new SqlError(SQLSTATE.dataException, "the files have no rows to derive columns from");
  const folded = found.map(([name]) => name.toLowerCase());
  return found.map(([sourceName, type], at) => {
    const hasTwin = folded.indexOf(folded[at]) !== folded.lastIndexOf(folded[at]);
    return { name: truncateName(hasTwin ? sourceName : folded[at]), sourceName, type };
  });
}

function findColumns(session: Session, open: OpenTable): Promise<Found> {
  const { format } = open.table;
  if (format.kind === "parquet") return parquetColumns(session, open);
  const dialect = format.kind === "delimited" ? format.dialect : { ...JSON_LINES, encoding: format.encoding };
  const samples = readEachFile(session, open, (batch, isFirst) =>
    sampleRows(session, open, batch, dialect, isFirst ? FIRST_SAMPLE_BYTES : LATER_SAMPLE_BYTES),
  );
  return format.kind === "delimited" ? delimitedColumns(samples, dialect) : jsonColumns(samples);
}

async function sampleRows(
  session: Session,
  { subject }: OpenTable,
  batch: FileBatch,
  dialect: Dialect,
  chunkBytes: number,
): Promise<Buffer[]> {
  const raw = decompress(batch.read(), batch.file);
  const text =
    dialect.encoding === "UTF8" ? raw : transcode(raw, (lines) => linesToUtf8(session, dialect.encoding, lines));
  const options = { origin: { subject, file: batch.file }, columns: [], chunkBytes };
  const rows: Buffer[] = [];
  for await (const { bytes } of cutRows(text, { ...options, dialect: { ...dialect, header: "none" } })) {
    for (let start = 0, end: number; start < bytes.length; start = end + 1) {
      end = nextRowEnd(bytes, start, dialect, LF, CR);
      if (end < 0) end = bytes.length;
      if (end > start) rows.push(bytes.subarray(start, end));
    }
    break;
  }
  return rows;
}

/** Fields go by position, so the first file names them. */
async function delimitedColumns(samples: Samples, dialect: Dialect): Promise<Found> {
  const hasHeader = dialect.header !== "none";
  let columns: (readonly [string, TypeGuess])[] | undefined;
  for await (const lines of samples) {
    const rows = lines.map((line) => splitRow(line, dialect));
    if (rows.length === 0) continue;
    if (!Array.isArray(rows[0])) throw SqlError.fromData(rows[0]);
    columns ??= rows[0].map((name, index) => [(hasHeader && name?.trim()) || `column${index + 1}`, new TypeGuess()]);
    for (const row of rows.slice(Number(hasHeader))) {
      if (Array.isArray(row)) columns.forEach(([, guess], index) => guess.add(row[index]));
    }
  }
  return (columns ?? []).map(([name, guess]) => [name, guess.type]);
}

async function jsonColumns(samples: Samples): Promise<Found> {
  const guesses = new Map<string, TypeGuess>();
  const nested = new Set<string>();
  for await (const lines of samples) {
    for (const [key, value] of lines.flatMap((line) => [...(membersOf(line.toString()) ?? [])])) {
      const guess = guesses.get(key) ?? new TypeGuess();
      guesses.set(key, guess);
      if (/^[[{]/.test(value)) nested.add(key);
      else if (value.startsWith('"')) guess.addString(value.slice(1, -1));
      else if (value !== "null") guess.add(value);
    }
  }
  return [...guesses].map(([key, guess]) => [key, nested.has(key) ? "jsonb" : guess.type]);
}
