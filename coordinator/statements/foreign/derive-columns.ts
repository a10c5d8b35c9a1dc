// A table's columns, from the first of its files.
import { buffer } from "node:stream/consumers";
import { decompress } from "../../../engine/foreign/io/compression.ts";
import { pathSql } from "../../../engine/foreign/io/path-sql.ts";
import { JSON_LINES, membersOf } from "../../../engine/foreign/json-lines.ts";
import { folderValues } from "../../../engine/foreign/parquet/folders.ts";
import { readTail } from "../../../engine/foreign/parquet/local-copy.ts";
import { suggestedType } from "../../../engine/foreign/parquet/types.ts";
import { cutRows } from "../../../engine/foreign/text/cut.ts";
import { CR, LF, type Dialect } from "../../../engine/foreign/text/dialect.ts";
import { splitRow } from "../../../engine/foreign/text/header.ts";
import { nextRowEnd } from "../../../engine/foreign/text/row-ends.ts";
import { transcode } from "../../../engine/foreign/text/transcode.ts";
import type { FileBatch, ImportedTable } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { COORDINATOR } from "../../../proto/task.ts";
import { truncateName } from "../../base/syntax/greenplum/tokens.ts";
import type { Session } from "../../context/session.ts";
import { linesToUtf8 } from "../../data/foreign/convert.ts";
import { requestFor, type OpenTable } from "../../data/foreign/open-table.ts";
import { call, statementLifetime } from "../../data/foreign/table-scan.ts";

const SAMPLE_BYTES = 2 ** 20;

/** Only spellings with one meaning. A number with a leading zero is a code, and stays text. */
const SPELLINGS: readonly (readonly [type: string, RegExp])[] = [
  ["boolean", /^(true|false)$/i],
  ["bigint", /^-?(0|[1-9]\d{0,17})$/],
  ["numeric", /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d{1,3})?$/i],
  ["date", /^\d{4}-\d\d-\d\d$/],
  ["timestamp", /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$/],
  ["timestamptz", /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d(:?\d\d)?)$/],
];

type Columns = NonNullable<ImportedTable["columns"]>;
type Found = readonly (readonly [name: string, type: string])[];

export async function deriveColumns(session: Session, open: OpenTable): Promise<Columns> {
  const { wrapper, table } = open;
  const { signal, end } = statementLifetime(session);
  const request = { ...requestFor(session, open, [COORDINATOR]), columns: [], filters: [], workers: 1 };
  const found = await call(open, signal, async (): Promise<Found> => {
    for (const { split } of await wrapper.plan(request, signal)) {
      for await (const batch of wrapper.scan(split, request, signal)) {
        if (!("file" in batch)) throw unsupported("deriving columns from this source");
        const { format } = table;
        if (format.kind === "parquet") return parquetColumns(session, batch, signal);
        const dialect = format.kind === "delimited" ? format.dialect : { ...JSON_LINES, encoding: format.encoding };
        const rows = await sampleRows(session, open, batch, dialect);
        if (rows.length > 0) return format.kind === "delimited" ? delimitedColumns(rows, dialect) : jsonColumns(rows);
      }
    }
    return [];
  }).finally(end);
  if (found.length === 0) throw new SqlError(SQLSTATE.dataException, "the files have no rows to derive columns from");
  return found.map(([sourceName, type]) => ({ name: truncateName(sourceName.toLowerCase()), sourceName, type }));
}

function guessType(values: readonly (string | null | undefined)[]): string {
  const present = values.filter((value) => typeof value === "string");
  return (
    SPELLINGS.find(([, pattern]) => present.length > 0 && present.every((value) => pattern.test(value)))?.[0] ?? "text"
  );
}

async function sampleRows(
  session: Session,
  { subject }: OpenTable,
  batch: FileBatch,
  dialect: Dialect,
): Promise<Buffer[]> {
  const raw = decompress(batch.read(), batch.file);
  const text =
    dialect.encoding === "UTF8" ? raw : transcode(raw, (lines) => linesToUtf8(session, dialect.encoding, lines));
  const options = { origin: { subject, file: batch.file }, columns: [], chunkBytes: SAMPLE_BYTES };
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

function delimitedColumns(lines: readonly Buffer[], dialect: Dialect): Found {
  const rows = lines.map((line) => splitRow(line, dialect));
  if (!Array.isArray(rows[0])) throw SqlError.fromData(rows[0]);
  const header = rows[0].map((name, index) => (dialect.header !== "none" && name?.trim()) || `column${index + 1}`);
  const body = rows.slice(dialect.header === "none" ? 0 : 1).filter((row) => Array.isArray(row));
  return header.map((name, index) => [name, guessType(body.map((row) => row[index]))]);
}

function jsonColumns(lines: readonly Buffer[]): Found {
  const objects = lines.flatMap((line) => membersOf(line.toString()) ?? []);
  return [...new Set(objects.flatMap((members) => [...members.keys()]))].map((key) => {
    const values = objects.flatMap((members) => members.get(key) ?? []).filter((value) => value !== "null");
    if (values.some((value) => /^[[{]/.test(value))) return [key, "jsonb"];
    const type = guessType(values.map((value) => value.replace(/^"(.*)"$/s, "$1")));
    return [key, values.some((value) => value.startsWith('"')) && !/^(date|time)/.test(type) ? "text" : type];
  });
}

async function parquetColumns(session: Session, batch: FileBatch, signal: AbortSignal): Promise<Found> {
  const tail = batch.size === undefined ? await buffer(batch.read()) : await readTail(batch, batch.size);
  const query = session.services.cluster.open(session.current.queryId, signal);
  try {
    const node = query.on(COORDINATOR);
    const path = await node.writeFile("footer.parquet", Buffer.concat([Buffer.from("PAR1"), tail]));
    const { rows = [] } = await node.run({
      slice: 0,
      inputs: {},
      sql: `SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet(${pathSql(path)}, hive_partitioning = false))`,
      columns: ["column_name", "column_type"].map((name) => ({ name, type: "VARCHAR" })),
      sink: { kind: "rows" },
      timeZone: "UTC",
      profile: false,
    });
    const own = rows.map(([name, type]) => [name!, suggestedType(type!)] as const);
    const folders = [...folderValues(batch.file)].filter(([folder]) =>
      own.every(([name]) => name.toLowerCase() !== folder),
    );
    return [...own, ...folders.map(([name, value]) => [name, guessType([value])] as const)];
  } finally {
    await query.close();
  }
}
