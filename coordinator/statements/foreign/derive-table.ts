// A table's columns, and the options that read them, from all of its files.
import { Readable } from "node:stream";
import { pathSql } from "../../../engine/foreign/io/path-sql.ts";
import { folderValues } from "../../../engine/foreign/parquet/folders.ts";
import { ColumnSurvey } from "../../../engine/foreign/sniff/column-survey.ts";
import { checkLastRow, hasSuspectEnd } from "../../../engine/foreign/sniff/last-row.ts";
import { findLayout, type Layout } from "../../../engine/foreign/sniff/layout.ts";
import { columnNames } from "../../../engine/foreign/sniff/names.ts";
import { optionsOf } from "../../../engine/foreign/sniff/options.ts";
import { ParquetColumns } from "../../../engine/foreign/sniff/parquet-files.ts";
import type { Workbench } from "../../../engine/foreign/sniff/sniffer.ts";
import { readHead, surveyDelimited, surveyJson, type Head } from "../../../engine/foreign/sniff/text-files.ts";
import { chooseTypes } from "../../../engine/foreign/sniff/types.ts";
import type { Dialect } from "../../../engine/foreign/text/dialect.ts";
import { asJsonLines } from "../../../engine/foreign/text/json-records.ts";
import type { ImportedTable } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { COORDINATOR, type QueryNode } from "../../../proto/task.ts";
import { pg } from "../../../proto/sql.ts";
import type { Session } from "../../context/session.ts";
import { linesToUtf8 } from "../../data/foreign/convert.ts";
import type { OpenTable } from "../../data/foreign/open-table.ts";
import { footerOf, readEachFile } from "../../data/foreign/source-files.ts";
import { MOST_STREAMED_BYTES, TextFiles } from "./file-ends.ts";

const sampleBytes = (isFirst: boolean): number => (isFirst ? 2 ** 20 : 2 ** 16);

/** The parts of a dialect that an option settles, so that they are not derived. */
const SETTLED_BY = {
  ...{
    delimiter: "delimiter",
    quote: "quote",
    escape: "escape",
    null: "null",
    header: "header",
    skipLines: "skip_lines",
  },
  ...{
    isTidy: "tidy",
    trims: "trim_fields",
    dateOrder: "date_order",
    decimalMark: "decimal_mark",
    forceNull: "force_null",
  },
} as const;

type Found = Readonly<{
  columns: readonly (readonly [name: string, type: string])[];
  dialect?: Partial<Dialect>;
  notes?: readonly string[];
}>;
type Heads = AsyncIterable<Head & Readonly<{ file: string }>>;

export async function deriveTable(session: Session, open: OpenTable): Promise<Required<Omit<ImportedTable, "name">>> {
  const query = session.services.cluster.open(session.current.queryId, session.current.signal);
  const {
    columns,
    dialect = {},
    notes = [],
  } = await find(session, open, workbench(query.on(COORDINATOR))).finally(() => query.close());
  if (columns.length === 0) throw new SqlError(SQLSTATE.dataException, "the files have no rows to derive columns from");
  for (const message of notes) session.notice({ severity: "NOTICE", code: "00000", message });
  const names = columnNames(columns.map(([name]) => name));
  const options = optionsOf(dialect).filter(([name]) => open.table.options[name] === undefined);
  return {
    columns: columns.map(([sourceName, type], at) => ({ name: names[at], sourceName, type })),
    options: Object.fromEntries(options.map(([name, value]) => [name, typeof value === "string" ? value : "*"])),
  };
}

function workbench(node: QueryNode): Workbench {
  let files = 0;
  return {
    async query(content, names, sqlFor) {
      const sql = sqlFor(pathSql(await node.writeFile(`sample${files++}`, content))).text;
      const columns = names.map((name) => ({ name, type: "VARCHAR" }));
      const task = {
        slice: 0,
        inputs: {},
        sql,
        columns,
        sink: { kind: "rows" },
        timeZone: "UTC",
        profile: false,
      } as const;
      return (await node.run(task)).rows ?? [];
    },
    spell: (option, value) => `the option ${option} ${pg.literal(value)}`,
  };
}

function find(session: Session, open: OpenTable, bench: Workbench): Promise<Found> {
  const { format, options } = open.table;
  if (format.kind === "parquet") return fromParquet(session, open, bench);
  const { encoding } = format.kind === "jsonl" ? format : format.dialect;
  const files = new TextFiles(encoding === "UTF8" ? undefined : (lines) => linesToUtf8(session, encoding, lines));
  if (format.kind === "jsonl") {
    const heads = readEachFile(session, open, async (batch, isFirst) => ({
      file: batch.file,
      ...(await readHead(asJsonLines(files.textOf(batch)), sampleBytes(isFirst))),
    }));
    return fromJson(bench, heads, format.dateOrder, !open.common.rejects);
  }
  const settled = Object.entries(SETTLED_BY).filter(([, option]) => options[option] !== undefined);
  const given = Object.fromEntries(settled.map(([part]) => [part, format.dialect[part as keyof Dialect]]));
  // Only CSV is sniffed: the text format has its own defaults.
  const { csv, delimiter, escape, null: nullText } = format.dialect;
  return fromDelimited(
    session,
    open,
    bench,
    files,
    csv ? given : { csv, delimiter, escape, null: nullText, forceNull: [], ...given },
  );
}

/** A table has one dialect, and its fields go by position. */
async function fromDelimited(
  session: Session,
  open: OpenTable,
  bench: Workbench,
  files: TextFiles,
  given: Partial<Dialect>,
): Promise<Found> {
  let first: (Layout & Readonly<{ file: string; surveys: ColumnSurvey[] }>) | undefined;
  const [suspectTails, unseenEnds] = [new Map<string, Buffer>(), new Array<string>()];
  const ends = readEachFile(session, open, (batch, isFirst) => files.endsOf(batch, sampleBytes(isFirst)));
  for await (const { file, bytes, isWhole, tail } of ends) {
    const { delimiter, quote, escape, header } = first?.dialect ?? {};
    const known = first ? { ...given, delimiter, quote, escape, header } : given;
    const layout = await findLayout(bench, bytes, { file, given: known, assumesHeader: () => false });
    if (!layout) continue;
    first ??= { ...layout, file, surveys: layout.names.map(() => new ColumnSurvey()) };
    const [own, expected] = [layout, first].map(({ names, dialect }) =>
      String([dialect.skipLines, ...names]).toLowerCase(),
    );
    if (own !== expected) {
      const hint = "A foreign table reads all of its files alike. Import them apart, or use damson load.";
      throw new SqlError(SQLSTATE.dataException, `${file} has another title, header or separator than ${first.file}`, {
        hint,
      });
    }
    const read = (): Readable => Readable.from([bytes]);
    await surveyDelimited(read(), file, first, first.surveys);
    if (isWhole) await checkLastRow(bytes, { file, layout: first, read, isDeclared: () => false });
    else if (!tail) unseenEnds.push(file);
    else if (hasSuspectEnd(tail, first)) suspectTails.set(file, tail);
  }
  if (!first) return { columns: [] };
  if (suspectTails.size > 0) await checkLastRows(session, open, files, first, suspectTails);
  const { names, surveys, dialect } = first;
  const surveyed = columnNames(names).map((name, at) => ({ name, survey: surveys[at] }));
  const { types, spelling, notes } = await chooseTypes(bench, surveyed, dialect);
  const columns = names.map((name, at) => [name, types[at]] as const);
  const derived = { ...spelling, refusesLeadingZeros: [...names.keys()] };
  const { header, skipLines, isTidy } = dialect;
  return {
    columns,
    notes: unseenEnds.length > 0 ? [...notes, describeUnseen(unseenEnds)] : notes,
    dialect: dialect.csv ? { ...dialect, ...derived } : { header, skipLines, isTidy, ...derived },
  };
}

/** Whether a last row holds totals shows only beside all the others, so these files are read in full. */
async function checkLastRows(
  session: Session,
  open: OpenTable,
  files: TextFiles,
  layout: Layout,
  tails: ReadonlyMap<string, Buffer>,
): Promise<void> {
  const checks = readEachFile(session, open, async (batch) => {
    const [{ file }, tail] = [batch, tails.get(batch.file)];
    if (tail) await checkLastRow(tail, { file, layout, read: () => files.textOf(batch), isDeclared: () => false });
  });
  for await (const check of checks) void check;
}

function describeUnseen([file, ...others]: readonly string[]): string {
  const which = others.length > 0 ? `${file} and ${others.length} more` : file;
  return `the last row of ${which} was not checked for totals, since it lies past ${MOST_STREAMED_BYTES / 2 ** 30} GiB of compressed or streamed text`;
}

async function fromJson(
  bench: Workbench,
  heads: Heads,
  dateOrder: Dialect["dateOrder"],
  isStrict: boolean,
): Promise<Found> {
  const surveys = new Map<string, ColumnSurvey>();
  for await (const { file, bytes } of heads) await surveyJson(Readable.from([bytes]), file, surveys, isStrict);
  const { types, spelling, notes } = await chooseTypes(
    bench,
    [...surveys].map(([name, survey]) => ({ name, survey })),
    { dateOrder },
  );
  return { columns: [...surveys.keys()].map((name, at) => [name, types[at]]), dialect: spelling, notes };
}

async function fromParquet(session: Session, open: OpenTable, bench: Workbench): Promise<Found> {
  const own = new ParquetColumns(bench);
  const folders = new Map<string, string>();
  for await (const { batch, footer } of readEachFile(session, open, async (batch) => ({
    batch,
    footer: await footerOf(batch),
  }))) {
    await own.add(batch.file, footer);
    for (const [name, value] of folderValues(batch)) folders.set(name, folderType(value, folders.get(name)));
  }
  for (const [name] of own.found) folders.delete(name.toLowerCase());
  return { columns: [...own.found, ...[...folders].map(([name, type]) => [name, type || "text"] as const)] };
}

/** Programs write these, so only their own spellings count. Empty while all values are NULL. */
function folderType(value: string | null, before = ""): string {
  if (value === null) return before;
  const spellings = { bigint: /^-?(0|[1-9]\d{0,17})$/, date: /^\d{4}-\d\d-\d\d$/, boolean: /^(true|false)$/ };
  const [type] = Object.entries(spellings).find(([, pattern]) => pattern.test(value)) ?? ["text"];
  return before === "" || before === type ? type : "text";
}
