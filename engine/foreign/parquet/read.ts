import { SqlError, unsupported } from "../../../proto/errors.ts";
import { duck, taskSql, type DuckSql } from "../../../proto/sql.ts";
import { castTo, selectList } from "../../base/select-list.ts";
import { pathSql } from "../io/path-sql.ts";
import type { Piece } from "../pieces.ts";
import { convertText } from "../conversions.ts";
import type { ScanState } from "../scan-state.ts";
import { allOf, convertedName } from "../spec.ts";
import { CHUNK_BYTES } from "../text/cut.ts";
import { fieldName, ORDINAL } from "../text/normal-rows.ts";
import type { FileBatch, ForeignTable } from "../wrapper.ts";
import { missingColumn, placeColumns, type Place } from "./columns.ts";
import { joinDeletes, ROW_NUMBER } from "./deletes.ts";
import { withPresentFields } from "./field-ids.ts";
import { notParquet, type Footer } from "./footer.ts";
import { inputText, refuseZeroBytes } from "./input-text.ts";
import { LocalCopy } from "./local-copy.ts";
import { readRowGroups, type RowGroup } from "./row-groups.ts";
import { describeSql, sourceColumns, type SourceColumn } from "./schema.ts";
import { castsExactly, engineTypeName, exactValue } from "./types.ts";

/** Bounds what a worker holds, even where a writer made the whole file one row group. */
const PIECE_ROWS = 250_000;

/** A field that comes from a column of the file. */
type Mapped = Readonly<{
  field: number;
  /** As messages name it. */
  subject: string;
  chunks: readonly number[];
  engineType: string;
  isExact: boolean;
  /** Its value if `isExact`, or else its text. */
  sql: DuckSql;
}>;
type Rows = Readonly<{ from: number; to: number }>;

/**
 * Columns are found by name. Where all of them have their types already, the task's own statement reads the file. Other
 * values go by way of text through the checks that CSV gets.
 */
export async function* readParquet(
  scan: ScanState,
  table: Pick<ForeignTable, "columns">,
  batch: FileBatch,
): AsyncGenerator<Piece> {
  const { spec, context } = scan;
  const copy = new LocalCopy(batch, scan);
  const footer = await copy.readFooter();
  const places = placeColumns(table.columns, batch, footer);
  for (const [field, place] of places.entries()) {
    if (place !== undefined || (await scan.hasColumnElsewhere(field))) continue;
    throw missingColumn(table.columns[field], batch.file, footer);
  }
  const constants = await constantFields(scan, table, batch.file, places);
  if (await isRuledOut(scan, constants)) return;
  await copy.start(footer);
  const copySql = pathSql(copy.path);
  const sources = await describeCopy(scan, batch.file, copySql, footer);
  const mapped = mapColumns(scan, table, batch, places, footer, sources);
  const deletes = batch.identity && (await joinDeletes(scan, batch.identity, footer, sources));
  const allGroups = await gradedRowGroups(scan, copySql, mapped, deletes?.chunks ?? []);
  const fileRows = allGroups.reduce((sum, { rows }) => sum + rows, 0);
  const groups = ownRowGroups(allGroups, batch);
  const fetch = async ({ ranges }: RowGroup): Promise<void> => {
    if (copy.isWhole)
      scan.countBytes(ranges.reduce((sum, { start, end }) => sum + Math.min(end - start, batch.size ?? 0), 0));
    await copy.fetch(ranges);
  };
  const typed = new Set([...spec.fields.keys()].filter((index) => mapped.every((m) => m.field !== index || m.isExact)));
  const relation = ({ from, to }: Rows, isChecked: boolean): DuckSql => {
    const values = mapped.map(({ field, subject, engineType, isExact, sql }) => {
      const mayHoldZero = isChecked && (!isExact || engineType === "VARCHAR");
      return duck`${mayHoldZero ? refuseZeroBytes(sql, subject) : sql} AS ${fieldName(field)}`;
    });
    const fixed = [...constants].map(([field, sql]) => duck`${sql} AS ${fieldName(field)}`);
    const where = to - from === fileRows ? duck`true` : duck`${ROW_NUMBER} >= ${from} AND ${ROW_NUMBER} < ${to}`;
    // A float column's bounds leave NaN out.
    return duck`(SELECT ${[duck`${ROW_NUMBER} - ${from} + 1 AS ${ORDINAL}`, ...values, ...fixed]}
      FROM read_parquet(${copySql}, hive_partitioning = false, can_have_nan = true) AS parquet ${deletes?.joins ?? ""}
      WHERE ${where})`;
  };

  const isHeldToOneThread = spec.workers === 1 && context.threads > 1 && (batch.size ?? Infinity) > CHUNK_BYTES;
  if (typed.size === spec.fields.length && spec.limit === undefined && !isHeldToOneThread) {
    for (const rows of runsOf(groups)) {
      scan.countRows(rows.to - rows.from);
      scan.selects.push(directSelect(scan, relation(rows, false), mapped));
    }
    for (const group of groups) {
      if (copy.isWhole) await fetch(group);
      else yield () => fetch(group);
    }
    return;
  }
  for (const group of groups) {
    let fetched: Promise<void> | undefined;
    for (let from = group.firstRow; from < group.firstRow + group.rows; from += PIECE_ROWS) {
      const to = Math.min(from + PIECE_ROWS, group.firstRow + group.rows);
      yield async (typist) => {
        await (fetched ??= fetch(group));
        const text = { sql: relation({ from, to }, true), typed };
        const needsHost = mapped.some(({ field, isExact }) => !isExact && !spec.fields[field].fast);
        if (!needsHost && (await typist.tryQuickly(text)) !== undefined) return void scan.countRows(to - from);
        const rows = { count: to - from, faults: new Map(), locate: (ordinal: number) => ({ line: from + ordinal }) };
        await typist.readCarefully(text, rows, batch.file);
      };
    }
  }
}

/** The conditions come below the check of strings, so that DuckDB applies them as it decodes. */
function directSelect(scan: ScanState, relation: DuckSql, mapped: readonly Mapped[]): DuckSql {
  const { values, conditions } = scan.spec;
  const checked = selectList(scan.columns, ({ name }, index) => {
    const source = mapped.find(({ field }) => field === values[index]);
    return source?.engineType === "VARCHAR"
      ? refuseZeroBytes(duck.identifier(name), source.subject)
      : duck.identifier(name);
  });
  return duck`SELECT ${checked} FROM (SELECT ${scan.selectList(fieldName)} FROM ${relation}) WHERE ${allOf(conditions)}`;
}

/** SQL for each field that a Hive-style folder gives, and for each that is NULL since only other files have it. */
async function constantFields(
  scan: ScanState,
  table: Pick<ForeignTable, "columns">,
  file: string,
  places: readonly Place[],
): Promise<Map<number, DuckSql>> {
  const constants = new Map<number, DuckSql>();
  for (const [field, place] of places.entries()) {
    if (typeof place === "number") continue;
    const [{ name }, text] = [table.columns[field], place?.folder ?? null];
    const { converted, stored } = scan.spec.fields[field];
    const result = text === null ? null : await convertText(scan, field, text);
    if (result !== null && typeof result !== "string") {
      throw SqlError.fromData({ ...result, context: `${scan.spec.subject}, folder of ${file}, column ${name}` });
    }
    const canonical = result === null ? duck`CAST(NULL AS VARCHAR)` : duck.literal(result);
    const value = duck.join(converted.split(convertedName(field).text).map(taskSql), canonical);
    constants.set(field, castTo(value, { type: stored }));
  }
  return constants;
}

async function isRuledOut(scan: ScanState, constants: ReadonlyMap<number, DuckSql>): Promise<boolean> {
  const { conditions, values, countsRejects } = scan.spec;
  const decided = conditions.filter(({ columns }) => columns.every((index) => constants.has(values[index] as number)));
  if (decided.length === 0 || countsRejects) return false;
  const row = scan.selectList((field) => constants.get(field) ?? duck`NULL`);
  const kept = await scan.inspect(duck`SELECT 1 FROM (SELECT ${row}) WHERE ${allOf(decided)}`);
  return kept.length === 0;
}

async function describeCopy(scan: ScanState, file: string, copySql: DuckSql, footer: Footer): Promise<SourceColumn[]> {
  if (footer.columns.some(({ name }) => name.toLowerCase() === ROW_NUMBER))
    throw unsupported(`a Parquet column named ${ROW_NUMBER}`);
  const described = await scan.inspect(describeSql(copySql)).catch((error: Error) => {
    scan.signal.throwIfAborted();
    throw notParquet(
      file,
      error.message.split("\n")[0].replaceAll(/"[^"]*\/scratch\/[^"]*"|'[^']*\/scratch\/[^']*'/g, file),
    );
  });
  return sourceColumns(file, footer, described);
}

function mapColumns(
  { spec }: ScanState,
  table: Pick<ForeignTable, "columns">,
  { file, identity }: FileBatch,
  places: readonly Place[],
  footer: Footer,
  sources: readonly SourceColumn[],
): Mapped[] {
  return places.flatMap((place, field) => {
    const isRead = spec.values.includes(field);
    if (typeof place !== "number" || !(isRead || spec.countsRejects)) return [];
    const [column, { name, engineName, chunks }, own] = [table.columns[field], sources[place], sources[place].type()];
    const type = identity ? withPresentFields(own, footer.columns[place], identity.fields[field]) : own;
    const isExact = castsExactly(type, column, spec.fields[field].stored);
    if (isExact && !isRead) return [];
    const [subject, value] = [`column "${name}" of ${file}`, duck`parquet.${duck.identifier(engineName)}`];
    const sql = isExact ? exactValue(value, type) : inputText(value, type, column.type, subject);
    return [{ field, subject, chunks, engineType: engineTypeName(type), isExact, sql }];
  });
}

function gradedRowGroups(
  scan: ScanState,
  copySql: DuckSql,
  mapped: readonly Mapped[],
  otherChunks: readonly number[],
): Promise<RowGroup[]> {
  const { conditions, countsRejects } = scan.spec;
  const filters = conditions.flatMap(({ filter }) => {
    const source = mapped.find(({ field, isExact }) => isExact && field === filter?.column);
    return source && !countsRejects ? [{ chunk: source.chunks[0], type: source.engineType, filter: filter! }] : [];
  });
  const wanted = [...mapped.flatMap(({ chunks }) => chunks), ...otherChunks];
  return readRowGroups(scan, copySql, wanted, filters);
}

function ownRowGroups(groups: readonly RowGroup[], { share = { index: 0, of: 1 } }: FileBatch): RowGroup[] {
  const kept = groups.filter(({ isPruned, rows }) => !isPruned && rows > 0);
  const edge = (index: number): number => Math.ceil((kept.length * index) / share.of);
  return kept.slice(edge(share.index), edge(share.index + 1));
}

function runsOf(groups: readonly RowGroup[]): Rows[] {
  const runs: { from: number; to: number }[] = [];
  for (const { firstRow, rows } of groups) {
    if (runs.at(-1)?.to === firstRow) runs.at(-1)!.to += rows;
    else runs.push({ from: firstRow, to: firstRow + rows });
  }
  return runs;
}
