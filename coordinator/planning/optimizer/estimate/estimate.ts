// Estimates how many rows each operator returns, from the tables' statistics.
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import type { ColumnStatistics } from "../../../base/plan/table.ts";
import type { PgType, TypeKind } from "../../../base/plan/type.ts";

export type ColumnEstimate = Readonly<{
  nullFraction: number;
  width: number;
  /** The distinct values in these rows. */
  distinct: number;
  /**
   * The distinct values that the rows are drawn from. Conditions on other columns leave it alone, which is what keeps
   * a join of two filtered inputs from looking as if every row had a partner.
   */
  domain: number;
  mostCommon: ColumnStatistics["mostCommon"];
  histogram: ColumnStatistics["histogram"];
  /** The table or grouping that the column comes from. Its columns together have at most `rows` combinations here. */
  origin?: Readonly<{ id: ColumnId; rows: number }>;
  /** How many rows that table or grouping had before any condition. */
  originalRows: number;
  /** True when no statistics stand behind `distinct`. */
  guessed?: boolean;
}>;

/** What is expected of a relation's rows. */
export type Estimate = Readonly<{ rows: number; columns: ReadonlyMap<ColumnId, ColumnEstimate> }>;

const WIDTHS: Partial<Record<TypeKind, number>> = {
  bool: 1,
  int2: 2,
  int4: 4,
  float4: 4,
  date: 4,
  enum: 4,
  int8: 8,
  float8: 8,
  numeric: 8,
  time: 8,
  timestamp: 8,
  timestamptz: 8,
  interval: 16,
  uuid: 16,
};
const VARIABLE_WIDTH = 24;

/** Keeps products of many joins finite. */
const MAX_ROWS = 1e30;

export function clampRows(rows: number): number {
  return rows > 1 ? Math.min(rows, MAX_ROWS) : 1;
}

export function clampFraction(fraction: number): number {
  return fraction > 0 ? Math.min(fraction, 1) : 0;
}

export function typeWidth(type: PgType): number {
  return WIDTHS[type.kind] ?? VARIABLE_WIDTH;
}

/** An unknown column is taken for a key, so that a join on it does not multiply rows. */
export function unknownColumn(type: PgType, rows: number): ColumnEstimate {
  const distinct = clampRows(Math.min(rows, type.kind === "bool" ? 2 : (type.labels?.length ?? rows)));
  return {
    nullFraction: 0,
    width: typeWidth(type),
    distinct,
    domain: distinct,
    mostCommon: [],
    histogram: [],
    originalRows: rows,
    guessed: true,
  };
}

export function columnOf(estimate: Estimate, column: Column): ColumnEstimate {
  return estimate.columns.get(column.id) ?? unknownColumn(column.type, estimate.rows);
}

/** The distinct values left when each of `rows` rows is kept with probability `kept`. */
export function survivors(distinct: number, rows: number, kept: number): number {
  if (kept >= 1) return distinct;
  return clampRows(distinct * -Math.expm1(Math.max(1, rows / distinct) * Math.log1p(-kept)));
}

/** A column after its `rowsBefore` rows became `rowsAfter` for reasons that have nothing to do with it. */
export function thinned(column: ColumnEstimate, rowsBefore: number, rowsAfter: number): ColumnEstimate {
  if (rowsAfter >= rowsBefore) return column;
  const kept = rowsAfter / rowsBefore;
  const { origin } = column;
  return {
    ...column,
    distinct: Math.min(rowsAfter, survivors(column.distinct, rowsBefore, kept)),
    origin: origin && { id: origin.id, rows: Math.min(rowsAfter, survivors(origin.rows, rowsBefore, kept)) },
  };
}

export function withRows(estimate: Estimate, rows: number): Estimate {
  const columns = new Map<ColumnId, ColumnEstimate>();
  for (const [id, column] of estimate.columns) columns.set(id, thinned(column, estimate.rows, rows));
  return { rows, columns };
}

export function widthOf(estimate: Estimate, columns: readonly Column[]): number {
  return columns.reduce((sum, column) => sum + (estimate.columns.get(column.id)?.width ?? typeWidth(column.type)), 0);
}

/** Grouping keys that have no statistics are taken to repeat this often, each of them and all together. */
const GUESSED_GROUP_SIZE = 10;

const guessedGroups = (most: number): number => Math.max(Math.min(most, 200), most / GUESSED_GROUP_SIZE);

/** How many different rows `keys` have. */
export function groupCount(estimate: Estimate, keys: readonly Column[]): number {
  const byOrigin = new Map<ColumnId, number>();
  let guessesLeft = guessedGroups(estimate.rows);
  for (const key of keys) {
    const { distinct, nullFraction, origin, guessed } = columnOf(estimate, key);
    const values = guessed ? Math.min(guessedGroups(distinct), guessesLeft) : distinct;
    if (guessed) guessesLeft /= values;
    const id = origin?.id ?? -key.id;
    const combined = (byOrigin.get(id) ?? 1) * (values + (nullFraction > 0 ? 1 : 0));
    byOrigin.set(id, Math.min(combined, origin?.rows ?? Infinity));
  }
  const parts = [...byOrigin.values()];
  const combinations = clampRows(parts.reduce((product, part) => product * part, 1));
  // Rows fall among the combinations at random, so some combinations stay empty.
  const filled = combinations * -Math.expm1(-estimate.rows / combinations);
  return clampRows(Math.min(estimate.rows, Math.max(filled, ...parts)));
}
