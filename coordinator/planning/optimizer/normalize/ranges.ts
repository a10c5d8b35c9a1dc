// Cuts a sort order into ranges of about equal size, by the statistics of the column that it comes from.
import type { Relation } from "../../../base/plan/relation.ts";
import {
  compare,
  constant,
  isNull,
  reference,
  type Column,
  type Scalar,
  type SortKey,
} from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { segmentsCompare } from "../../../base/types/index.ts";
import { caseOf } from "../../../base/plan/build.ts";

const MOST_RANGES = 32;
const EXACT_NUMBERS = ["int2", "int4", "int8", "numeric"];

/**
 * Gives a row's range as a number that never falls along the order, whatever the bounds are. NULLs have a range of their
 * own. Undefined if nothing is known of the values.
 */
export function rangeNumbering(key: SortKey, input: Relation): ((column: Column) => Scalar) | undefined {
  const { type } = key.column;
  const all = segmentsCompare(type) ? histogramOf(key.column, input) : [];
  const bounds = all.filter((_, at) => at % Math.ceil(all.length / MOST_RANGES) === 0).slice(1);
  if (bounds.length === 0) return undefined;
  const ordered = (key.descending ? bounds.toReversed() : bounds).map((bound) => constant(bound, type));
  const ofNulls = rangeNumber(key.nullsFirst ? -1 : MOST_RANGES + 1);
  return (column) => caseOf(isNull(reference(column)), ofNulls, rangeAmong(ordered, { ...key, column }));
}

/** How many of the bounds, which are in the key's order, do not come after a row's value. For NULL, all. */
export function rangeAmong(bounds: readonly Scalar[], { column, descending }: SortKey): Scalar {
  const search = (low: number, high: number): Scalar => {
    if (low === high) return rangeNumber(low);
    const middle = (low + high) >> 1;
    const isBefore = compare(descending ? ">" : "<", reference(column), bounds[middle]);
    return caseOf(isBefore, search(low, middle), search(middle + 1, high));
  };
  return search(0, bounds.length);
}

function rangeNumber(at: number): Scalar {
  return constant(String(at), TYPES.int4);
}

function histogramOf(column: Column, relation: Relation): readonly string[] {
  if (relation.kind === "scan") {
    const attnum = relation.columns.find((scanned) => scanned.column.id === column.id)?.attnum;
    const statistics = relation.table.columns.find((stored) => stored.attnum === attnum)?.statistics;
    if (!statistics) return [];
    return statistics.histogram.length > 2 ? statistics.histogram : statistics.mostCommon.map(({ value }) => value);
  }
  let value =
    relation.kind === "project" ? relation.computed.find((one) => one.column.id === column.id)?.value : undefined;
  if (!value) return relation.inputs.map((input) => histogramOf(column, input)).find(({ length }) => length > 0) ?? [];
  if (value.kind === "case") value = value.args[1] ?? value;
  const isToFloat =
    value.kind === "call" && value.fn.name === "float8" && EXACT_NUMBERS.includes(value.args[0].type.kind);
  const source = isToFloat ? value.args[0] : value;
  if (source.kind !== "column" || (!isToFloat && source.type.oid !== column.type.oid)) return [];
  const texts = histogramOf(source.column, relation.inputs[0]);
  return isToFloat ? texts.map(Number).filter(Number.isFinite).map(String) : texts;
}
