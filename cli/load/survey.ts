// What each file holds, and how it is to be read.
import { Readable } from "node:stream";
import { ColumnSurvey } from "../../engine/foreign/sniff/column-survey.ts";
import { checkLastRow, Tail } from "../../engine/foreign/sniff/last-row.ts";
import { findLayout } from "../../engine/foreign/sniff/layout.ts";
import { columnNames } from "../../engine/foreign/sniff/names.ts";
import { ParquetColumns } from "../../engine/foreign/sniff/parquet-files.ts";
import type { Workbench } from "../../engine/foreign/sniff/sniffer.ts";
import { readHead, surveyDelimited, surveyJson } from "../../engine/foreign/sniff/text-files.ts";
import { chooseTypes, type Surveyed } from "../../engine/foreign/sniff/types.ts";
import type { Dialect } from "../../engine/foreign/text/dialect.ts";
import { asJsonLines } from "../../engine/foreign/text/json-records.ts";
import { familyOf } from "../../engine/foreign/text/spellings.ts";
import { footerOf, type Input } from "./input.ts";

const SAMPLE_BYTES = 2 ** 17;

/** `type` is absent while it has no value that shows one. */
export type FileColumn = Readonly<{ name: string; type?: string; startsUnique: boolean }>;
export type Surveying = Readonly<{
  bench: Workbench;
  folder: string;
  given: Partial<Dialect>;
  /** An existing table's, which a file's must be among. */
  tableColumns?: readonly string[];
  /** The types that the table or the user has settled. */
  declared: ReadonlyMap<string, string>;
  readsAll: boolean;
  onRead(bytes: number): void;
}>;
export type FileSurvey = Readonly<{
  input: Input;
  /** In the file's order, as the table names them. None for a file with nothing in it. */
  columns: readonly FileColumn[];
  dialect: Partial<Dialect>;
  notes: readonly string[];
  /** For a file whose end the survey has not seen. */
  checkEnd?(tail: Buffer): Promise<void>;
}>;

export function surveyFile(input: Input, surveying: Surveying): Promise<FileSurvey> {
  return { csv: surveyCsv, jsonl: surveyJsonFile, parquet: surveyParquet }[input.format](input, surveying);
}

async function surveyCsv(input: Input, surveying: Surveying): Promise<FileSurvey> {
  const { bench, given, tableColumns, declared, readsAll, onRead } = surveying;
  const head = await readHead(input.read(), SAMPLE_BYTES);
  const assumesHeader = (cells: readonly string[], looksLikeNames: boolean): boolean =>
    tableColumns ? cells.some((cell) => findColumn(cell, tableColumns, true)) : looksLikeNames;
  const layout = await findLayout(bench, head.bytes, { file: input.file, given, assumesHeader });
  if (!layout) return { input, columns: [], dialect: {}, notes: [] };
  const byPosition = layout.dialect.header === "none" && tableColumns;
  if (byPosition && byPosition.length !== layout.names.length)
    throw new Error(
      `${input.file} has no header and ${layout.names.length} fields, but the table has ${byPosition.length} columns`,
    );
  const names = byPosition || namesFor(layout.names, input, tableColumns);
  const surveys = names.map(() => new ColumnSurvey());
  const [tail, seesEnd] = [new Tail(), readsAll || head.isWhole];
  const text = readsAll ? input.read(onRead) : Readable.from([head.bytes]);
  await surveyDelimited(tail.follow(text), input.file, layout, surveys);
  const isDeclared = (at: number): boolean => declared.has(names[at]);
  const checkEnd = (end: Buffer): Promise<void> => checkLastRow(end, { ...input, layout, isDeclared });
  if (seesEnd) await checkEnd(tail.bytes);
  const found = await typed(
    input,
    surveying,
    names.map((name, at) => ({ name, survey: surveys[at] })),
    layout.dialect,
  );
  const refusesLeadingZeros = found.columns.flatMap(({ name }, at) => (declared.has(name) ? [] : [at]));
  const dialect = { ...layout.dialect, ...found.dialect, refusesLeadingZeros };
  const assumed = `${input.file} is all text, and its first row was taken for the header since only it is in lowercase. If it is data, give --no-header`;
  const notes = [...(layout.isHeaderAssumed && !tableColumns ? [assumed] : []), ...found.notes];
  if (seesEnd) return { ...found, dialect, notes };
  const unseen = found.columns.flatMap(({ name, type }) =>
    type
      ? []
      : [`column "${name}" has no value in the first rows of ${input.file}, so --type must give any type but text`],
  );
  return { ...found, dialect, notes: [...notes, ...(tableColumns ? [] : unseen)], checkEnd };
}

/** All of it, since any record may bring a new key. */
async function surveyJsonFile(input: Input, surveying: Surveying): Promise<FileSurvey> {
  const surveys = new Map<string, ColumnSurvey>();
  await surveyJson(asJsonLines(input.read(surveying.onRead)), input.file, surveys, true);
  const names = namesFor([...surveys.keys()], input, surveying.tableColumns);
  const columns = [...surveys.values()].map((survey, at) => ({ name: names[at], survey }));
  return typed(input, surveying, columns, { dateOrder: surveying.given.dateOrder });
}

async function surveyParquet(input: Input, { bench, folder, tableColumns }: Surveying): Promise<FileSurvey> {
  const own = new ParquetColumns(bench);
  const names = namesFor(await own.add(input.file, await footerOf(input, folder)), input, tableColumns);
  return {
    input,
    columns: own.found.map(([, type], at) => ({ name: names[at], type, startsUnique: false })),
    dialect: {},
    notes: [],
  };
}

async function typed(
  input: Input,
  { bench, declared }: Surveying,
  columns: readonly Surveyed[],
  given: Partial<Dialect>,
): Promise<FileSurvey> {
  const { types, spelling, notes } = await chooseTypes(
    bench,
    columns.map((column) => ({ ...column, declared: declared.get(column.name) })),
    given,
  );
  return {
    input,
    columns: columns.map(({ name, survey }, at) => ({
      name,
      type: survey.typed + survey.untyped > 0 || familyOf(types[at]) !== "text" ? types[at] : undefined,
      startsUnique: survey.startsUnique,
    })),
    dialect: spelling,
    notes,
  };
}

function namesFor(sourceNames: readonly string[], { file, format }: Input, tableColumns?: readonly string[]): string[] {
  const derived = columnNames(sourceNames);
  const names = derived.map((name, at) =>
    tableColumns ? findColumn(sourceNames[at] || name, tableColumns, format === "csv") : name,
  );
  // The server finds JSON's and Parquet's columns by these names.
  const lost = names.findIndex(
    (name, at) => name === undefined || (format !== "csv" && name.toLowerCase() !== sourceNames[at].toLowerCase()),
  );
  if (lost < 0) return names as string[];
  if (!tableColumns)
    throw new Error(
      `${file} has a column "${sourceNames[lost]}", whose name is empty, longer than 63 bytes or that of a system column. IMPORT FOREIGN SCHEMA can read it under another`,
    );
  throw new Error(
    `${file} has a column "${derived[lost]}", which the table lacks. Its columns are: ${tableColumns.join(", ")}`,
  );
}

/** By the exact name, then in any letter case, and then, if `isLoose`, by letters and digits alone. */
function findColumn(name: string, columns: readonly string[], isLoose: boolean): string | undefined {
  const folds = [(text: string) => text, (text: string) => text.toLowerCase()];
  if (isLoose)
    folds.push((text) =>
      text
        .normalize()
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]/gu, ""),
    );
  const found = folds
    .map((fold) => columns.filter((column) => fold(column) === fold(name)))
    .find(({ length }) => length > 0);
  return found?.length === 1 ? found[0] : undefined;
}
