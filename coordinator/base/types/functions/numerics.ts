import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { numericKey } from "../compare.ts";
import { decimalType } from "../form.ts";
import { absolute, add, multiply, negate, remainder, round, wholeQuotient } from "../numeric/arithmetic.ts";
import { applyTypmod, floatToNumeric, numericSign, numericToFloat, numericToInteger } from "../numeric/casts.ts";
import { isSpecial, scaleOf, type Rounding } from "../numeric/digits.ts";
import { decimal, digits, digitsOf, integerShape, isFinite } from "../numeric/forms.ts";
import { quotient } from "../numeric/quotient.ts";
import { cases, cast, choose, share } from "../sql.ts";
import { forEach, type Functions, type Implementation } from "./definition.ts";
import { INTEGERS } from "./integers.ts";

/** PostgreSQL's limits on the digits after and before the point. */
const MAX_SCALE = 16383;
const MAX_WHOLE_DIGITS = 131072;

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
  "scale(numeric)": ([x]) => scale(digitsOf(x)),
  "min_scale(numeric)": ([x]) => scale(numericKey(x)),
  "trim_scale(numeric)": ([x]) => digits(numericKey(x), isFinite(x.form)),
  "numeric(numeric,int4)": ([x, { constant }]) => {
    if (!constant) return undefined;
    return Number(constant) < 4 ? x : applyTypmod(x, Number(constant));
  },
  ...forEach(INTEGERS, ({ kind, engine, name }) => ({
    [`numeric(${kind})`]: ([x]) => {
      const shape = integerShape(x.form.type);
      return decimal(cast(x.sql, decimalType(shape)), shape);
    },
    [`${kind}(numeric)`]: ([x]) => numericToInteger(x, engine, name),
  })),
  "numeric(float4)": ([x]) => floatToNumeric(x.sql, 6),
  "numeric(float8)": ([x]) => floatToNumeric(x.sql, 15),
  "float4(numeric)": ([x]) => numericToFloat(x, "FLOAT"),
  "float8(numeric)": ([x]) => numericToFloat(x, "DOUBLE"),
};
