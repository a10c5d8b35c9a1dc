import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { TYPES } from "../../plan/type.ts";
import { checkedInterval, daysOf, microsOf, monthsOf } from "../datetime/interval.ts";
import { decimalType, MAX_PRECISION, plain, type Value } from "../form.ts";
import { forEach } from "../functions/definition.ts";
import { OVERFLOW } from "../functions/floats.ts";
import { specialText } from "../numeric/arithmetic.ts";
import { isSpecial, scaledUp, scaleOf, withPoint, zeros } from "../numeric/digits.ts";
import {
  decimal,
  digits,
  digitsOf,
  FIT_SETTING,
  isFinite,
  mayNotFit,
  mixedScale,
  numberOf,
  shapeOf,
  shownScaleOf,
} from "../numeric/forms.ts";
import { quotient } from "../numeric/quotient.ts";
import { cast, choose, mapList, share } from "../sql.ts";
import type { AggregateContext, AggregateImplementation, Aggregates } from "./definition.ts";
import { scaleInterval } from "../datetime/interval-arithmetic.ts";
import { integerAsNumeric } from "../numeric/casts.ts";

/** Text of up to `SHORT_LENGTH` characters and this scale fits 64 bits, where adding is many times faster. */
const SHORT_SCALE = 6;
const SHORT_LENGTH = 12;
/** Values with more digits after the point than this are collected, and added at the end. */
const LONG_SCALE = 60;
/** A sum has at most this many digits more than its terms. */
const ROW_COUNT_DIGITS = 13;

/** The largest scale is not known until the end, so each value goes to the cheapest of three sums that holds it. */
function sumOfDigits(value: Value, { over }: AggregateContext): Value {
  const sumOf = (name: string, term: (x: DuckSql, scale: DuckSql) => DuckSql): DuckSql =>
    over(
      name,
      share([value.sql], (x) => term(x, scaleOf(x))),
    );
  const isShort = (x: DuckSql, scale: DuckSql): DuckSql =>
    duck`(strlen(${x}) <= ${SHORT_LENGTH} AND ${scale} <= ${SHORT_SCALE})`;
  const parts = [
    sumOf("max", (_, scale) => scale),
    sumOf("sum", (x, scale) => choose(isShort(x, scale), duck`TRY_CAST(${x} AS DECIMAL(18,${SHORT_SCALE}))`)),
    sumOf("sum", (x, scale) =>
      choose(
        duck`NOT ${isShort(x, scale)} AND ${scale} <= ${LONG_SCALE}`,
        duck`${scaledUp(x, duck`${LONG_SCALE}`)}::BIGNUM`,
      ),
    ),
    sumOf("string_agg", (x, scale) => choose(duck`${scale} > ${LONG_SCALE}`, x)),
    isFinite(value.form) ? duck`NULL::DOUBLE` : sumOf("sum", (x) => choose(isSpecial(x), duck`${x}::DOUBLE`)),
  ];
  const sql = share(parts, (scale, short, long, longest, special) =>
    share([duck`greatest(${scale}, ${LONG_SCALE})`], (common) => {
      const terms = mapList(
        duck`list_concat([${short}::VARCHAR], string_split(${longest}, ','))`,
        (x) => duck`${scaledUp(x, common)}::BIGNUM`,
      );
      const all = duck`list_concat(${terms}, [(${long}::VARCHAR || ${zeros(duck`${common} - ${LONG_SCALE}`)})::BIGNUM])`;
      const total = share(
        [duck`list_aggregate(${all}, 'sum')::VARCHAR`],
        (text) => duck`left(${text}, greatest(strlen(${text}) - ${common} + ${scale}, 0))`,
      );
      return duck`coalesce(${specialText(special)}, ${withPoint(total, scale)})`;
    }),
  );
  return digits(sql, isFinite(value.form));
}

export function sumOfNumerics(value: Value, context: AggregateContext): Value {
  const own = shapeOf(value.form);
  const mayOverflow = !own || own.precision > MAX_PRECISION - ROW_COUNT_DIGITS;
  if (!own || (mayOverflow && context.settings[FIT_SETTING] === "exact")) {
    return sumOfDigits(digits(digitsOf(value), isFinite(value.form)), context);
  }
  const shape = { ...own, precision: MAX_PRECISION };
  const total = context.over("sum", mayOverflow ? mayNotFit(numberOf(value)) : numberOf(value));
  if (value.form.kind === "decimal") return decimal(total, shape);
  return mixedScale(total, context.over("max", shownScaleOf(value)), shape);
}

const sumOfIntegers: AggregateImplementation = ([x], { over, type }) => {
  if (type.kind === "int8") return cast(over("sum", x.sql), "BIGINT");
  const shape = { precision: MAX_PRECISION, scale: 0, wide: false };
  return decimal(cast(over("sum", x.sql), decimalType(shape)), shape);
};

function sumOfFloats(x: DuckSql, { over }: AggregateContext): DuckSql {
  return share([over("sum", x), over("bool_and", duck`isfinite(${x})`)], (total, areFinite) =>
    choose(duck`${areFinite} AND NOT isfinite(${total})`, OVERFLOW, total),
  );
}

export const countOf = (x: Value, { over }: AggregateContext): Value =>
  integerAsNumeric(plain(over("count", x.form.kind === "mixedScale" ? numberOf(x) : x.sql), TYPES.int8));

const numericAverage: AggregateImplementation = ([x], context) => {
  const numeric = x.form.type.kind === "numeric" ? x : integerAsNumeric(x);
  return quotient(sumOfNumerics(numeric, context), countOf(x, context), context.settings);
};

function sumOfIntervals(x: DuckSql, { over }: AggregateContext): DuckSql {
  const [months, days, micros] = [monthsOf, daysOf, microsOf].map((part) => over("sum", share([x], part)));
  return checkedInterval(months, days, micros);
}

export const SUMS: Aggregates = {
  ...forEach<string, AggregateImplementation>(["int2", "int4", "int8"], (kind) => ({
    [`sum(${kind})`]: sumOfIntegers,
    [`avg(${kind})`]: numericAverage,
  })),
  "sum(numeric)": ([x], context) => sumOfNumerics(x, context),
  "avg(numeric)": numericAverage,
  "sum(float4)": ([x], context) => cast(sumOfFloats(x.sql, context), "FLOAT"),
  "sum(float8)": ([x], context) => sumOfFloats(x.sql, context),
  ...forEach<string, AggregateImplementation>(["float4", "float8"], (kind) => ({
    [`avg(${kind})`]: ([x], context) => duck`(${sumOfFloats(x.sql, context)} / ${context.over("count", x.sql)})`,
  })),
  "sum(interval)": ([x], context) => sumOfIntervals(x.sql, context),
  "avg(interval)": ([x], context) =>
    share([sumOfIntervals(x.sql, context), duck`${context.over("count", x.sql)}::DOUBLE`], (total, count) =>
      choose(duck`${count} > 0`, scaleInterval(total, "/", count)),
    ),
  "damson.add_counts(int8)": ([x], { over }) => cast(duck`coalesce(${over("sum", x.sql)}, 0)`, "BIGINT"),
};
