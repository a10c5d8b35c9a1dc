import { quoteEngineLiteral, quoteIdentifier } from "../../proto/quote.ts";
import type { EngineColumn } from "../../proto/task.ts";
import { emptyRelation, selectList, typedColumn } from "../base/select-list.ts";
import { codecFor } from "./frame-types.ts";

export type Frame = Readonly<{ path: string; rows: number }>;
/** A small frame on its way, in memory. */
export type WholeFrame = Readonly<{ spool: string; content: Buffer; rows: number }>;

/** With the slower `isCounted`, a statement that writes frames returns each one's path and row count. */
type FrameOptions = Readonly<{ isCompressed?: boolean; isCounted?: boolean }>;

// A small dictionary halves the size of flags and codes; a large one costs more time than its bytes are worth.
function optionsSql({ isCompressed, isCounted }: FrameOptions): string {
  const [compression, returning] = [isCompressed ? "lz4" : "uncompressed", isCounted ? "RETURN_STATS" : "RETURN_FILES"];
  return `FORMAT parquet, COMPRESSION ${compression}, DICTIONARY_SIZE_LIMIT 256, WRITE_BLOOM_FILTER false, ${returning}`;
}

function encoded(columns: readonly EngineColumn[]): string {
  return selectList(columns, (column) => codecFor(column.type).encode(typedColumn(column)));
}

/** Writes the rows as one frame, or with no rows no file. The statement returns the row count and a list of paths. */
export function writeFrameSql(
  select: string,
  columns: readonly EngineColumn[],
  path: string,
  given: FrameOptions = {},
): string {
  const options = `${optionsSql(given)}, WRITE_EMPTY_FILE false`;
  return `COPY (SELECT ${encoded(columns)} FROM (${select})) TO ${quoteEngineLiteral(path)} (${options})`;
}

/** Like `writeFrameSql`, in one pass, with a folder of frames for each value of the integer column `by`. */
export function splitFramesSql(
  select: string,
  columns: readonly EngineColumn[],
  by: string,
  folder: string,
  given: FrameOptions,
): string {
  const options = `${optionsSql(given)}, PARTITION_BY (${by})`;
  return `COPY (SELECT ${encoded(columns)}, ${by} FROM (${select})) TO ${quoteEngineLiteral(folder)} (${options})`;
}

/** The value of `splitFramesSql`'s column for the frame at `path`. */
export function splitValueOf(path: string): number {
  return Number(/=([^=/]*)\/[^/]*$/.exec(path)?.[1]);
}

/** Reads columns of frames by name. `numberedAs` adds a BIGINT that is the same for a row whenever it is read. */
export function readFramesSql(paths: readonly string[], columns: readonly EngineColumn[], numberedAs?: string): string {
  if (paths.length === 0)
    return emptyRelation(numberedAs ? [...columns, { name: numberedAs, type: "BIGINT" }] : columns);
  const number = numberedAs ? `, (file_index::BIGINT << 32) + file_row_number AS ${quoteIdentifier(numberedAs)}` : "";
  const values = selectList(
    columns,
    ({ name, type }) => `CAST(${codecFor(type).decode(quoteIdentifier(name))} AS ${type})`,
  );
  return `SELECT ${values}${number} FROM read_parquet([${paths.map(quoteEngineLiteral).join(", ")}], hive_partitioning = false)`;
}
