import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { quoteEngineLiteral, quoteIdentifier } from "../../../proto/quote.ts";
import { selectList } from "../../base/select-list.ts";
import { pathSql } from "../io/path-sql.ts";
import type { Piece } from "../pieces.ts";
import type { ScanState } from "../scan-state.ts";
import { convertedName, type Conversion } from "../spec.ts";
import { CHUNK_BYTES } from "../text/cut.ts";
import { fieldName, ORDINAL } from "../text/normal-rows.ts";
import type { FileBatch, ForeignTable } from "../wrapper.ts";
import { folderValues } from "./folders.ts";
import { LocalCopy, notParquet } from "./local-copy.ts";
import { readRowGroups, type RowGroup } from "./row-groups.ts";
import { castsExactly, exactValue, inputText, refuseZeroBytes } from "./types.ts";

const ROW_NUMBER = "file_row_number";
/** Bounds what a worker holds, even where a writer made the whole file one row group. */
const PIECE_ROWS = 250_000;

/** A field that comes from a column of the file. */
type Mapped = Readonly<{ field: number; name: string; type: string; isExact: boolean }>;
type Rows = Readonly<{ from: number; to: number }>;

/**
 * Columns are found by name. Where all of them have their types already, the task's own statement reads the file. Other
 * values go by way of text through the checks that CSV gets.
 */
export async function* readParquet(scan: ScanState, table: ForeignTable, batch: FileBatch): AsyncGenerator<Piece> {
  const { spec, context } = scan;
  const constants = await folderConstants(scan, table, batch.file);
  if (await isRuledOut(scan, constants)) return;
  const copy = new LocalCopy(batch, context.scratchPath("parquet"), (bytes) => scan.countBytes(bytes));
  await copy.start();
  const copySql = pathSql(copy.path);
  const mapped = await mapColumns(scan, table, batch.file, copySql, constants);
  const allGroups = await gradedRowGroups(scan, copySql, mapped);
  const fileRows = allGroups.reduce((sum, { rows }) => sum + rows, 0);
  const groups = ownRowGroups(allGroups, batch);
  const fetch = async ({ ranges }: RowGroup): Promise<void> => {
    if (copy.isWhole)
      scan.countBytes(ranges.reduce((sum, { start, end }) => sum + Math.min(end - start, batch.size ?? 0), 0));
    else await copy.fetch(ranges);
  };
  const typed = new Set([...spec.fields.keys()].filter((index) => mapped.every((m) => m.field !== index || m.isExact)));
  const relation = ({ from, to }: Rows, isChecked: boolean): string => {
    const values = mapped.map(({ field, name, type, isExact }) => {
      const value = isExact
        ? exactValue(quoteIdentifier(name), type)
        : inputText(quoteIdentifier(name), type, table.columns[field]);
      const mayHoldZero = isChecked && (!isExact || type === "VARCHAR");
      return `${mayHoldZero ? refuseZeroBytes(value, batch.file, name) : value} AS ${fieldName(field)}`;
    });
    const fixed = [...constants].map(([field, sql]) => `${sql} AS ${fieldName(field)}`);
    const where = to - from === fileRows ? "true" : `${ROW_NUMBER} >= ${from} AND ${ROW_NUMBER} < ${to}`;
    return `(SELECT ${[`${ROW_NUMBER} - ${from} + 1 AS ${ORDINAL}`, ...values, ...fixed].join(", ")}
      FROM read_parquet(${copySql}, hive_partitioning = false) WHERE ${where})`;
  };

  const isHeldToOneThread = spec.workers === 1 && context.threads > 1 && (batch.size ?? Infinity) > CHUNK_BYTES;
  if (typed.size === spec.fields.length && spec.limit === undefined && !isHeldToOneThread) {
    for (const rows of runsOf(groups)) {
      scan.countRows(rows.to - rows.from);
      scan.selects.push(directSelect(scan, relation(rows, false), mapped, batch.file));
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
function directSelect(scan: ScanState, relation: string, mapped: readonly Mapped[], file: string): string {
  const { values, conditions } = scan.spec;
  const checked = selectList(scan.columns, ({ name }, index) => {
    const source = mapped.find(({ field }) => field === values[index]);
    return source?.type === "VARCHAR"
      ? refuseZeroBytes(quoteIdentifier(name), file, source.name)
      : quoteIdentifier(name);
  });
  const where = ["true", ...conditions.map(({ sql }) => `(${sql})`)].join(" AND ");
  return `SELECT ${checked} FROM (SELECT ${scan.selectList(fieldName)} FROM ${relation}) WHERE ${where}`;
}

/** SQL for each field that a Hive-style folder gives. */
async function folderConstants(scan: ScanState, table: ForeignTable, file: string): Promise<Map<number, string>> {
  const folders = folderValues(file);
  const constants = new Map<number, string>();
  for (const [field, { name, sourceName }] of table.columns.entries()) {
    const text = folders.get(sourceName.toLowerCase());
    if (text === undefined) continue;
    const { converted, stored } = scan.spec.fields[field];
    const [result] =
      text === null ? [null] : ((await scan.ask({ ask: "convert", field, texts: [text] })).data as Conversion[]);
    if (result !== null && typeof result !== "string") {
      throw SqlError.fromData({ ...result, context: `${scan.spec.subject}, folder of ${file}, column ${name}` });
    }
    const canonical = result === null ? "CAST(NULL AS VARCHAR)" : quoteEngineLiteral(result);
    constants.set(field, `CAST(${converted.replaceAll(convertedName(field), () => canonical)} AS ${stored})`);
  }
  return constants;
}

async function isRuledOut(scan: ScanState, constants: ReadonlyMap<number, string>): Promise<boolean> {
  const { conditions, values, countsRejects } = scan.spec;
  const decided = conditions.filter(({ columns }) => columns.every((index) => constants.has(values[index] as number)));
  if (decided.length === 0 || countsRejects) return false;
  const row = scan.selectList((field) => constants.get(field) ?? "NULL");
  const kept = await scan.inspect(
    `SELECT 1 FROM (SELECT ${row}) WHERE ${decided.map(({ sql }) => `(${sql})`).join(" AND ")}`,
  );
  return kept.length === 0;
}

async function mapColumns(
  scan: ScanState,
  table: ForeignTable,
  file: string,
  copySql: string,
  constants: ReadonlyMap<number, string>,
): Promise<Mapped[]> {
  const { fields, values, countsRejects } = scan.spec;
  const describe = `SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet(${copySql}, hive_partitioning = false))`;
  const found = (await scan.inspect(describe).catch((error: Error) => {
    scan.signal.throwIfAborted();
    throw notParquet(
      file,
      error.message.split("\n")[0].replaceAll(/"[^"]*\/scratch\/[^"]*"|'[^']*\/scratch\/[^']*'/g, file),
    );
  })) as [string, string][];
  if (found.some(([name]) => name.toLowerCase() === ROW_NUMBER))
    throw unsupported(`a Parquet column named ${ROW_NUMBER}`);
  return table.columns.flatMap((column, field) => {
    if (constants.has(field)) return [];
    const [name, type] = found.find(([candidate]) => candidate.toLowerCase() === column.sourceName.toLowerCase()) ?? [];
    if (!name || !type) {
      throw new SqlError(SQLSTATE.undefinedColumn, `${file} has no column "${column.sourceName}"`, {
        detail: `Its columns are: ${found.map(([candidate]) => candidate).join(", ")}.`,
        hint: "A column's column_name option gives its name in the file.",
      });
    }
    const isExact = castsExactly(type, column, fields[field].stored);
    return values.includes(field) || (countsRejects && !isExact) ? [{ field, name, type, isExact }] : [];
  });
}

function gradedRowGroups(scan: ScanState, copySql: string, mapped: readonly Mapped[]): Promise<RowGroup[]> {
  const { conditions, countsRejects } = scan.spec;
  const filters = conditions.flatMap(({ filter }) => {
    const source = mapped.find(({ field, isExact }) => isExact && field === filter?.column);
    return source && !countsRejects ? [{ ...source, filter: filter! }] : [];
  });
  const wanted = mapped.map(({ name }) => name);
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
