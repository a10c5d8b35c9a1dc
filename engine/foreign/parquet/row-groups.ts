import { duck, type DuckSql, type EngineType } from "../../../proto/sql.ts";
import type { ScanState } from "../scan-state.ts";
import type { Filter } from "../wrapper.ts";
import type { Part } from "./local-copy.ts";

export type RowGroup = Readonly<{
  firstRow: number;
  rows: number;
  isPruned: boolean;
  /** The bytes that a read of the wanted columns touches. */
  ranges: readonly Part[];
}>;

/** A filter on a column of the file that has the table's type. */
export type FileFilter = Readonly<{ chunk: number; type: string; filter: Filter }>;

/** Bounds are compared as these types, for constants in a spelling that DuckDB reads as PostgreSQL does. */
const COMPARISONS: readonly (readonly [
  source: RegExp,
  as: EngineType | "TIMESTAMPTZ",
  constantTypes: readonly number[],
  RegExp,
])[] = [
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
  pathSql: DuckSql,
  wantedChunks: readonly number[],
  filters: readonly FileFilter[],
): Promise<RowGroup[]> {
  const start =
    "CASE WHEN dictionary_page_offset > 0 THEN least(dictionary_page_offset, data_page_offset) ELSE data_page_offset END";
  const rows = await scan.inspect(duck`
    SELECT any_value(row_group_num_rows), coalesce(bool_or(${duck.join(filters.flatMap(excludes), " OR ", duck`false`)}), false),
      list([${start}, total_compressed_size, bloom_filter_offset, coalesce(bloom_filter_length, ${UNKNOWN_LENGTH})])
        FILTER (WHERE column_id IN (${[-1, ...wantedChunks].map((chunk) => duck`${chunk}`)}))
    FROM parquet_metadata(${pathSql}) GROUP BY row_group_id ORDER BY row_group_id`);
  let firstRow = 0;
  return (rows as [string, boolean, (string | null)[][] | null][]).map(([count, isPruned, chunks]) => {
    const range = (from: string | null, length: string | null, isPages: boolean): Part[] =>
      from === null ? [] : [{ start: Number(from), end: Number(from) + Number(length), isPages }];
    const ranges = (chunks ?? []).flatMap((chunk) => [
      ...range(chunk[0], chunk[1], true),
      ...range(chunk[2], chunk[3], false),
    ]);
    const group = { firstRow, rows: Number(count), isPruned, ranges };
    firstRow += group.rows;
    return group;
  });
}

/** SQL that is true for a column chunk whose bounds rule the filter out. */
function excludes({ chunk, type, filter: { op, values, typeOid } }: FileFilter): DuckSql[] {
  const [, as, constantTypes, spelling] = COMPARISONS.find(([source]) => source.test(type)) ?? [];
  if (!as || !constantTypes?.includes(typeOid) || !values.every((value) => spelling!.test(value))) return [];
  const [min, max] = (["min", "max"] as const).map((bound) => duck`TRY_CAST(stats_${bound}_value AS ${as})`);
  const constants = values.map((value) => duck`TRY_CAST(${duck.literal(value)} AS ${as})`);
  const misses = constants.map((constant) => duck`(${constant} < ${min} OR ${constant} > ${max})`);
  const outside = duck.join(misses, " AND ");
  const tests: Partial<Record<Filter["op"], DuckSql>> = {
    "=": outside,
    in: outside,
    "<": duck`${min} >= ${constants[0]}`,
    "<=": duck`${min} > ${constants[0]}`,
    ">": duck`${max} <= ${constants[0]}`,
    ">=": duck`${max} < ${constants[0]}`,
  };
  // Bounds that are not UTF-8 are shown with escapes, and so do not compare as they should.
  const isPlain = duck`NOT contains(stats_min_value || stats_max_value, '\')`;
  const test = constants.length > 0 && tests[op];
  return test ? [duck`(column_id = ${chunk} AND ${isPlain} AND ${test})`] : [];
}
