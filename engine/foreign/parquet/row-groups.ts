import { quoteEngineLiteral } from "../../../proto/quote.ts";
import type { ScanState } from "../scan-state.ts";
import type { Filter } from "../wrapper.ts";
import type { Range } from "./local-copy.ts";

export type RowGroup = Readonly<{
  firstRow: number;
  rows: number;
  isPruned: boolean;
  /** The bytes that a read of the wanted columns touches. */
  ranges: readonly Range[];
}>;

/** A filter on a column of the file that has the table's type. */
export type FileFilter = Readonly<{ chunk: number; type: string; filter: Filter }>;

/** Bounds are compared as these types, for constants in a spelling that DuckDB reads as PostgreSQL does. */
const COMPARISONS: readonly (readonly [source: RegExp, as: string, constantTypes: readonly number[], RegExp])[] = [
  [/^U?(TINYINT|SMALLINT|INTEGER)$|^BIGINT$/, "BIGINT", [20, 21, 23], /^/],
  [/^DECIMAL\((\d|1\d|20),(\d|1[0-8])\)$/, "DECIMAL(38,18)", [1700], /^-?\d{1,20}(\.\d{1,18})?$/],
  [/^VARCHAR$/, "VARCHAR", [25, 1043], /^/],
  [/^DATE$/, "DATE", [1082], /^\d{4}-\d\d-\d\d$/],
  [/^TIMESTAMP$/, "TIMESTAMP", [1114], /^\d{4}-[-\d :.]+$/],
  [/^TIMESTAMP WITH/, "TIMESTAMPTZ", [1184], /^\d{4}-[-\d :.]+\+00$/],
];

/** A bloom filter whose length the footer leaves out could reach anywhere. */
const UNKNOWN_LENGTH = 2 ** 50;

export async function readRowGroups(
  scan: ScanState,
  pathSql: string,
  wantedChunks: readonly number[],
  filters: readonly FileFilter[],
): Promise<RowGroup[]> {
  const start =
    "CASE WHEN dictionary_page_offset > 0 THEN least(dictionary_page_offset, data_page_offset) ELSE data_page_offset END";
  const rows = await scan.inspect(`
    SELECT any_value(row_group_num_rows), coalesce(bool_or(${["false", ...filters.flatMap(excludes)].join(" OR ")}), false),
      list([${start}, total_compressed_size, bloom_filter_offset, coalesce(bloom_filter_length, ${UNKNOWN_LENGTH})])
        FILTER (WHERE column_id IN (${[-1, ...wantedChunks].join(", ")}))
    FROM parquet_metadata(${pathSql}) GROUP BY row_group_id ORDER BY row_group_id`);
  let firstRow = 0;
  return (rows as [string, boolean, (string | null)[][] | null][]).map(([count, isPruned, chunks]) => {
    const range = (from: string | null, length: string | null): Range[] =>
      from === null ? [] : [{ start: Number(from), end: Number(from) + Number(length) }];
    const ranges = (chunks ?? []).flatMap((chunk) => [...range(chunk[0], chunk[1]), ...range(chunk[2], chunk[3])]);
    const group = { firstRow, rows: Number(count), isPruned, ranges };
    firstRow += group.rows;
    return group;
  });
}

/** SQL that is true for a column chunk whose bounds rule the filter out. */
function excludes({ chunk, type, filter: { op, values, typeOid } }: FileFilter): string[] {
  const [, as, constantTypes, spelling] = COMPARISONS.find(([source]) => source.test(type)) ?? [];
  if (!constantTypes?.includes(typeOid) || !values.every((value) => spelling!.test(value))) return [];
  const [min, max] = ["min", "max"].map((bound) => `TRY_CAST(stats_${bound}_value AS ${as})`);
  const constants = values.map((value) => `TRY_CAST(${quoteEngineLiteral(value)} AS ${as})`);
  const outside = constants.map((constant) => `(${constant} < ${min} OR ${constant} > ${max})`).join(" AND ");
  const tests: Partial<Record<Filter["op"], string>> = {
    "=": outside,
    in: outside,
    "<": `${min} >= ${constants[0]}`,
    "<=": `${min} > ${constants[0]}`,
    ">": `${max} <= ${constants[0]}`,
    ">=": `${max} < ${constants[0]}`,
  };
  // Bounds that are not UTF-8 are shown with escapes, and so do not compare as they should.
  const isPlain = "NOT contains(stats_min_value || stats_max_value, '\\')";
  return tests[op] ? [`(column_id = ${chunk} AND ${isPlain} AND ${tests[op]})`] : [];
}
