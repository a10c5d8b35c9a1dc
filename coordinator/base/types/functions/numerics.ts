import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { compareSql, numericKey } from "../compare.ts";
import { absolute, add, multiply, negate, remainder, round, wholeQuotient } from "../numeric/arithmetic.ts";
import {
  applyTypmod,
  floatToNumeric,
  integerAsNumeric,
  numericSign,
  numericToFloat,
  numericToInteger,
} from "../numeric/casts.ts";
import { isSpecial, scaleOf, type Rounding } from "../numeric/digits.ts";
import { anySpecial, digits, digitsOf, isFinite, numberOf, shapeOf } from "../numeric/forms.ts";
import { logarithm, wholePower } from "../numeric/powers.ts";
import { quotient } from "../numeric/quotient.ts";
import { cases, cast, choose, refuse, share, shareValues } from "../sql.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";
import { INTEGERS } from "./integers.ts";

/** PostgreSQL's limits on the digits after and before the point. */
const MAX_SCALE = 16383;
const MAX_WHOLE_DIGITS = 131072;

const UNUSUAL_BUCKETS = refuse("width_bucket of these values");

function toPlaces(rounding: Rounding): Implementation {
  return ([x, places]) => {
    if (!places) return round(x, 0, rounding);
    if (places.constant) {
      return round(x, Math.max(-MAX_WHOLE_DIGITS - 1, Math.min(MAX_SCALE, Number(places.constant))), rounding);
    }
    const clamped = share([places.sql], (count) =>
      cases(
        [
          [duck`${count} > ${MAX_SCALE}`, duck`${MAX_SCALE}`],
          [duck`${count} < -${MAX_WHOLE_DIGITS}`, duck`-${MAX_WHOLE_DIGITS + 1}`],
        ],
        count,
      ),
    );
    return round(x, clamped, rounding);
  };
}

const scale = (text: DuckSql): DuckSql =>
  share([text], (x) => choose(duck`NOT ${isSpecial(x)}`, cast(scaleOf(x), "INTEGER")));

/** Bounds in descending order, special values and errors are declined. */
const widthBucket: Implementation = (args) =>
  shareValues(args, (x, from, to, count) => {
    const scaled = multiply(add(x, from, "-"), integerAsNumeric(count));
    const passed = shareValues([scaled, add(to, from, "-")], (distance, width) => {
      const whole = add(distance, remainder(distance, width), "-");
      const [top, bottom] = [whole, width].map((each) =>
        cast(shapeOf(each.form) ? numberOf(each) : each.sql, "DOUBLE"),
      );
      return duck`coalesce(TRY_CAST(${top} / ${bottom} AS INTEGER) + 1, ${UNUSUAL_BUCKETS})`;
    });
    const isSpecialAnywhere = anySpecial([x, from, to]);
    return cases(
      [
        [
          duck.join(
            [x, from, to, count].map(({ sql }) => duck`${sql} IS NULL`),
            " OR ",
          ),
          duck`NULL`,
        ],
        isSpecialAnywhere && [isSpecialAnywhere, UNUSUAL_BUCKETS],
        [duck`${count.sql} <= 0 OR ${compareSql(">=", from, to)}`, UNUSUAL_BUCKETS],
        [compareSql("<", x, from), duck`0`],
        [compareSql(">=", x, to), duck`${count.sql} + 1`],
      ],
      passed,
    );
  });

export const NUMERIC_FUNCTIONS: Functions = {
  "numeric_add(numeric,numeric)": ([a, b]) => add(a, b, "+"),
  "numeric_sub(numeric,numeric)": ([a, b]) => add(a, b, "-"),
  "numeric_mul(numeric,numeric)": ([a, b]) => multiply(a, b),
  "numeric_div(numeric,numeric)": ([a, b], { settings }) => quotient(a, b, settings),
  "numeric_mod(numeric,numeric)": ([a, b]) => remainder(a, b),
  "mod(numeric,numeric)": ([a, b]) => remainder(a, b),
  "div(numeric,numeric)": ([a, b]) => wholeQuotient(a, b),
  "numeric_uminus(numeric)": ([x]) => negate(x),
  "numeric_uplus(numeric)": ([x]) => x,
  "numeric_abs(numeric)": ([x]) => absolute(x),
  "abs(numeric)": ([x]) => absolute(x),
  "sign(numeric)": ([x]) => numericSign(x),
  "round(numeric)": toPlaces("round"),
  "round(numeric,int4)": toPlaces("round"),
  "trunc(numeric)": toPlaces("trunc"),
  "trunc(numeric,int4)": toPlaces("trunc"),
  "ceil(numeric)": toPlaces("ceil"),
  "ceiling(numeric)": toPlaces("ceil"),
  "floor(numeric)": toPlaces("floor"),
  "ln(numeric)": ([x], { settings }) => logarithm(x, settings),
  ...forEach(["power", "pow", "numeric_power"], (name) => ({
    [`${name}(numeric,numeric)`]: ([base, exponent], { settings }) => wholePower(base, exponent, settings),
  })),
  "width_bucket(numeric,numeric,numeric,int4)": widthBucket,
  "scale(numeric)": ([x]) => scale(digitsOf(x)),
  "min_scale(numeric)": ([x]) => scale(numericKey(x)),
  "trim_scale(numeric)": ([x]) => digits(numericKey(x), isFinite(x.form)),
  "numeric(numeric,int4)": ([x, { constant }], { settings }) => {
    if (!constant) return undefined;
    return Number(constant) < 4 ? x : applyTypmod(x, Number(constant), settings);
  },
  ...forEach(INTEGERS, ({ kind, engine, name }) => ({
    [`numeric(${kind})`]: ([x]) => integerAsNumeric(x),
    [`${kind}(numeric)`]: ([x]) => numericToInteger(x, engine, name),
  })),
  "numeric(float4)": ([x]) => floatToNumeric(x.sql, 6),
  "numeric(float8)": ([x]) => floatToNumeric(x.sql, 15),
  "float4(numeric)": ([x]) => numericToFloat(x, "FLOAT"),
  "float8(numeric)": ([x]) => numericToFloat(x, "DOUBLE"),
};
