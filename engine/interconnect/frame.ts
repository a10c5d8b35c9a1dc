import { join } from "node:path";
import { duck, varying, type DuckSql } from "../../proto/sql.ts";
import type { EngineColumn } from "../../proto/task.ts";
import { castTo, emptyRelation, selectList, typedColumn } from "../base/select-list.ts";
import { codecFor, keepsType } from "./frame-types.ts";

export type Frame = Readonly<{ path: string; rows: number }>;
/** A small frame on its way, in memory. */
export type WholeFrame = Readonly<{ spool: string; content: Buffer; rows: number }>;

/** With the slower `isCounted`, a statement that writes frames returns each one's path and row count. */
type FrameOptions = Readonly<{ isCompressed?: boolean; isCounted?: boolean }>;

// A small dictionary halves the size of flags and codes; a large one costs more time than its bytes are worth.
function optionsSql({ isCompressed, isCounted }: FrameOptions): DuckSql {
  const compression = isCompressed ? "lz4" : "uncompressed";
  const returning = isCounted ? "RETURN_STATS" : "RETURN_FILES";
  return duck`FORMAT parquet, COMPRESSION ${compression}, DICTIONARY_SIZE_LIMIT 256, WRITE_BLOOM_FILTER false, ${returning}`;
}

function encoded(columns: readonly EngineColumn[]): DuckSql {
  return selectList(columns, (column) => codecFor(column.type).encode(typedColumn(column)));
}

/** Writes the rows as one frame, or with no rows no file. The statement returns the row count and a list of paths. */
export function writeFrameSql(
  select: DuckSql,
  columns: readonly EngineColumn[],
  path: string,
  given: FrameOptions = {},
): DuckSql {
  const options = duck`${optionsSql(given)}, WRITE_EMPTY_FILE false`;
  return duck`COPY (SELECT ${encoded(columns)} FROM (${select})) TO ${varying(path)} (${options})`;
}

/** Like `writeFrameSql`, in one pass, with a folder of frames for each value of the integer column `by`. */
export function splitFramesSql(
  select: DuckSql,
  columns: readonly EngineColumn[],
  by: DuckSql,
  folder: string,
  given: FrameOptions,
): DuckSql {
  const options = duck`${optionsSql(given)}, PARTITION_BY (${by})`;
  return duck`COPY (SELECT ${encoded(columns)}, ${by} FROM (${select})) TO ${varying(folder)} (${options})`;
}

/** Where `splitFramesSql` writes a value's first frame, which is most often its only one. */
export function firstSplitFrame(folder: string, by: DuckSql, value: number): string {
  return join(folder, `${by.text}=${value}`, "data_0.parquet");
}

/** The value of `splitFramesSql`'s column for the frame at `path`. */
export function splitValueOf(path: string): number {
  return Number(/=([^=/]*)\/[^/]*$/.exec(path)?.[1]);
}

/** Reads columns of frames by name. `numberedAs` adds a BIGINT that is the same for a row whenever it is read. */
export function readFramesSql(
  paths: readonly string[],
  columns: readonly EngineColumn[],
  numberedAs?: string,
): DuckSql {
  if (paths.length === 0)
    return emptyRelation(numberedAs ? [...columns, { name: numberedAs, type: "BIGINT" }] : columns);
  const number = numberedAs
    ? duck`, (file_index::BIGINT << 32) + file_row_number AS ${duck.identifier(numberedAs)}`
    : "";
  const values = selectList(columns, (column) => {
    const stored = duck.identifier(column.name);
    return keepsType(column.type) ? stored : castTo(codecFor(column.type).decode(stored), column);
  });
  return duck`SELECT ${values}${number} FROM read_parquet([${paths.map(varying)}], hive_partitioning = false)`;
}
