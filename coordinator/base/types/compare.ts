import { unsupported } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { Comparison, SortKey } from "../plan/scalar.ts";
import { isRowPointer, SPELLED_ONE_WAY, type PgType } from "../plan/type.ts";
import { trimmedText } from "./convert.ts";
import { intervalSpan } from "./datetime/interval.ts";
import type { Bindings, Value } from "./form.ts";
import { orderKeyOfDigits, withoutTrailingZeros } from "./numeric/digits.ts";
import { commonShape, digitsOf, numberOf, shapeOf } from "./numeric/forms.ts";
import { choose, literal, share } from "./sql.ts";
import { jsonbKey } from "./containers/json.ts";

/** Whether segments can sort, group and join values of the type. */
export function segmentsCompare(type: PgType): boolean {
  if (isRowPointer(type)) return true;
  return type.collation === undefined && !["json", "jsonb", "array", "opaque"].includes(type.kind);
}

/** Of the types that segments only store, those that have one text for each value, by oid. */
const STORED_ONE_WAY = new Set([
  ...[26, 650, 774, 829, 869, 1560, 1562, 3220], // oid, cidr, MAC addresses, inet, bit strings, pg_lsn
  ...[3904, 3908, 3910, 3912, 3926], // ranges of integers, dates and timestamps
]);

/** Whether the type is held as text that is equal just where its values are, though it is in another order. */
export function equalsAsText(type: PgType): boolean {
  if (type.kind !== "array") return STORED_ONE_WAY.has(type.oid);
  return type.collation === undefined && segmentsCompare(type.element!) && SPELLED_ONE_WAY.includes(type.element!.kind);
}

/** Whether segments can tell equal values of the type, even if they cannot order them. */
export function segmentsEquate(type: PgType): boolean {
  return type.kind === "jsonb" || segmentsCompare(type) || equalsAsText(type);
}

export const isEquality = (op: Comparison): boolean => op === "=" || op === "<>" || op === "notDistinct";

/** Equal for equal numerics, whatever their forms. */
export function numericKey(value: Value): DuckSql {
  return share([digitsOf(value)], withoutTrailingZeros);
}

/** Equal for equal values of one form. */
export function comparisonKey(value: Value): DuckSql {
  switch (value.form.type.kind) {
    case "numeric":
      return shapeOf(value.form) ? numberOf(value) : numericKey(value);
    case "bpchar":
      return trimmedText(value);
    case "interval":
      return intervalSpan(value.sql);
    case "jsonb":
      return jsonbKey(value.sql);
    default:
      return value.sql;
  }
}

/** Sorts as values of one form do. */
export function orderingKey(value: Value): DuckSql {
  const { sql, form } = value;
  if (!segmentsCompare(form.type)) throw unsupported(`ordering ${form.type.sqlName} on segments`);
  if (form.kind === "digits") return share([sql], orderKeyOfDigits);
  if (isRowPointer(form.type)) return duck`CAST(string_split(trim(${sql}, '()'), ',') AS BIGINT[])`;
  if (form.type.kind !== "enum") return comparisonKey(value);
  return duck`list_position([${(form.type.labels ?? []).map(literal)}]::VARCHAR[], ${sql})`;
}

export function direction({ descending, nullsFirst }: Omit<SortKey, "column">): DuckSql {
  return duck`${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
}

export function sortKeySql(key: SortKey, scope: Pick<Bindings, "column">): DuckSql {
  return duck`${orderingKey(scope.column(key.column.id))} ${direction(key)}`;
}

function needsDigits(values: readonly Value[]): boolean {
  return values[0].form.type.kind === "numeric" && !commonShape(values.map(({ form }) => form));
}

/** Equal for equal values, whatever their forms. */
export function equalityKeys(values: readonly Value[]): DuckSql[] {
  return values.map(needsDigits(values) ? numericKey : comparisonKey);
}

export function joinKeys(left: Value, right: Value): [DuckSql, DuckSql] {
  const [a, b] = equalityKeys([left, right]);
  return [a, b];
}

export function compareSql(op: Comparison, left: Value, right: Value): DuckSql {
  if (isEquality(op)) {
    return duck`(${duck.join(joinKeys(left, right), op === "notDistinct" ? " IS NOT DISTINCT FROM " : duck` ${op} `)})`;
  }
  if (!needsDigits([left, right])) return duck`(${orderingKey(left)} ${op} ${orderingKey(right)})`;
  // Rounding to a double keeps the order of all but very close values, and is much cheaper than the exact key.
  return share([digitsOf(left), digitsOf(right)], (a, b) =>
    share([duck`TRY_CAST(${a} AS DOUBLE)`, duck`TRY_CAST(${b} AS DOUBLE)`], (x, y) =>
      choose(duck`${x} <> ${y}`, duck`${x} ${op} ${y}`, duck`${orderKeyOfDigits(a)} ${op} ${orderKeyOfDigits(b)}`),
    ),
  );
}
