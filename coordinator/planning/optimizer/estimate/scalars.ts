import { columnsIn, isVolatile, type Scalar } from "../../../base/plan/scalar.ts";
import {
  clampRows,
  columnOf,
  groupCount,
  typeWidth,
  unknownColumn,
  type ColumnEstimate,
  type Estimate,
} from "./estimate.ts";
import { spanOf } from "./values.ts";

const DAYS_IN: Readonly<Record<string, number>> = { year: 365, quarter: 91, month: 30, week: 7, day: 1 };
const VALUES_OF: Readonly<Record<string, number>> = { quarter: 4, month: 12, week: 53, day: 31, dow: 7, hour: 24 };
const VALUES_OF_CHARACTER = 10;

/** Looks through casts that keep every value apart and in order. */
export function uncast(scalar: Scalar): Scalar {
  const isCast = scalar.kind === "convert" || (scalar.kind === "call" && scalar.fn.isCast === true);
  return isCast ? uncast(scalar.args[0]) : scalar;
}

/** What is known of an expression's values over the rows of `input`. */
export function estimateScalar(scalar: Scalar, input: Estimate): ColumnEstimate {
  if (scalar.kind === "column") return columnOf(input, scalar.column);
  if (scalar.kind === "convert" && scalar.via === "relabel") return estimateScalar(scalar.args[0], input);
  const unknown = unknownColumn(scalar.type, input.rows);
  if (scalar.kind === "constant") {
    const { value } = scalar;
    const known = { ...unknown, distinct: 1, domain: 1, guessed: false };
    return value === null ? { ...known, nullFraction: 1 } : { ...known, mostCommon: [{ value, fraction: 1 }] };
  }
  if (scalar.kind === "parameter") return { ...unknown, distinct: 1, domain: 1, nullFraction: 0 };
  if (isVolatile(scalar)) return unknown;

  const columns = [...columnsIn(scalar).values()];
  const sources = columns.map((column) => columnOf(input, column));
  const only = sources.length === 1 ? sources[0] : undefined;
  const most = Math.min(resultCount(scalar, input), scalar.type.kind === "bool" ? 2 : Infinity);
  const distinct = Math.min(most, only?.distinct ?? groupCount(input, columns));
  const inner = uncast(scalar);
  const isText = (value: Scalar): boolean => ["text", "varchar", "bpchar"].includes(value.type.kind);
  const isExact = (value: Scalar): boolean => ["int2", "int4", "int8", "numeric"].includes(value.type.kind);
  const sameValues = inner.kind === "column" && [isText, isExact].some((is) => is(inner) && is(scalar));
  if (only && sameValues) return only;
  return {
    ...unknown,
    distinct,
    domain: Math.min(most, only?.domain ?? distinct),
    nullFraction: scalar.kind === "call" && scalar.fn.strict ? (only?.nullFraction ?? 0) : 0,
    width: only && isText(scalar) ? only.width : typeWidth(scalar.type),
    origin: only?.origin,
    originalRows: only?.originalRows ?? input.rows,
    guessed: most === Infinity && sources.some((source) => source.guessed),
  };
}

/** A bound on an expression's distinct results that follows from its form. */
function resultCount(scalar: Scalar, input: Estimate): number {
  const value = uncast(scalar);
  const [first, second] = value.args;
  if (value.kind === "constant") return 1;
  if (value.kind === "case") {
    const results = value.args.filter((_, index) => index % 2 === 1 || index === value.args.length - 1);
    return results.reduce((sum, result) => sum + resultCount(result, input), 0);
  }
  if (value.kind !== "call") return Infinity;
  if (value.fn.operator === "%" && second?.kind === "constant") return clampRows(Math.abs(Number(second.value)));
  const length = ["substr", "substring"].includes(value.fn.name) ? value.args[2] : value.fn.name === "left" && second;
  if (length && length.kind === "constant" && Number(length.value) > 0)
    return VALUES_OF_CHARACTER ** Number(length.value);
  if (!["extract", "date_part", "date_trunc"].includes(value.fn.name) || first.kind !== "constant") return Infinity;
  const unit = first.value?.toLowerCase() ?? "";
  if (value.fn.name !== "date_trunc" && Object.hasOwn(VALUES_OF, unit)) return VALUES_OF[unit];
  const source = uncast(second);
  if (source.kind !== "column" || !Object.hasOwn(DAYS_IN, unit)) return Infinity;
  const column = columnOf(input, source.column);
  const span = source.type.kind === "date" ? spanOf(column, source.type) : undefined;
  return span ? Math.ceil(Math.min(span[1] - span[0] + 1, column.domain * 31) / DAYS_IN[unit]) : 3650 / DAYS_IN[unit];
}
