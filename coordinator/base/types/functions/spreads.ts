// Variances and standard deviations, from the sums that their aggregates gather.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { MAX_PRECISION, type Settings, type Value } from "../form.ts";
import { forEach, type Functions } from "./definition.ts";
import { add, divide, multiply } from "../numeric/arithmetic.ts";
import { isSpecial, isZero } from "../numeric/digits.ts";
import { decimal, digits, digitsOf, isFinite, numberOf, shapeOf } from "../numeric/forms.ts";
import { quotient } from "../numeric/quotient.ts";
import { rootOfDigits, rootOfQuotient } from "../numeric/roots.ts";
import { cases, choose, share, shareValues } from "../sql.ts";
import { integerAsNumeric } from "../numeric/casts.ts";

export type Spread = Readonly<{ isSample: boolean; isRoot: boolean }>;

export const SPREADS: ReadonlyMap<string, Spread> = new Map([
  ["var_pop", { isSample: false, isRoot: false }],
  ["var_samp", { isSample: true, isRoot: false }],
  ["variance", { isSample: true, isRoot: false }],
  ["stddev_pop", { isSample: false, isRoot: true }],
  ["stddev_samp", { isSample: true, isRoot: true }],
  ["stddev", { isSample: true, isRoot: true }],
]);

function numerator([count, sum, squares]: readonly Value[]): Value {
  return add(multiply(count, squares), multiply(sum, sum), "-");
}

function denominator(count: Value, { isSample }: Spread): Value {
  const lessOne = decimal(duck`(${count.sql} - 1)::DECIMAL(19,0)`, { precision: 19, scale: 0, wide: false });
  return multiply(count, isSample ? lessOne : count);
}

/** Undefined unless the variance is a tentative quotient. */
function tentativeDeviation(moments: readonly Value[], spread: Spread, settings: Settings): Value | undefined {
  const varianceOf = (top: Value, count: Value): Value => {
    const bottom = denominator(count, spread);
    return quotient(top, { ...bottom, sql: duck`nullif(${bottom.sql}, 0)` }, settings);
  };
  const { form } = varianceOf(numerator(moments), moments[0]);
  if (!shapeOf(form)) return undefined;
  const sql = shareValues(moments, (...shared) => rootOfQuotient(varianceOf(numerator(shared), shared[0])).sql);
  return { sql, form };
}

/** The numerator as text. Its first term is the larger, and often more than a DECIMAL holds. */
function spreadDividend(count: Value, sum: Value, squares: Value): DuckSql {
  const difference = (total: Value, ofSquares: Value): DuckSql => digitsOf(numerator([count, total, ofSquares]));
  const asDigits = (value: Value): Value => digits(digitsOf(value), isFinite(value.form));
  const shape = shapeOf(squares.form);
  const exact = shareValues([asDigits(sum), asDigits(squares)], difference);
  if (!shape || shape.wide) return exact;
  const fits = duck`${count.sql}::DOUBLE * ${numberOf(squares)}::DOUBLE < 1e${MAX_PRECISION - 1 - shape.scale}`;
  return choose(fits, difference(sum, squares), exact);
}

/** From the count, the sum and the sum of squares, which are exact, so that their difference loses nothing. */
export function numericSpread(moments: readonly Value[], spread: Spread, settings: Settings): Value {
  const { isRoot } = spread;
  const tentative = isRoot && tentativeDeviation(moments, spread, settings);
  if (tentative) return tentative;
  const sql = shareValues(moments, (count, sum, squares) => {
    return share([spreadDividend(count, sum, squares), digitsOf(denominator(count, spread))], (top, bottom) =>
      cases(
        [
          [duck`${bottom} = '0'`, duck`NULL`],
          !isFinite(sum.form) && [isSpecial(sum.sql), duck`'NaN'`],
          [isZero(top), duck`'0'`],
        ],
        divide(digits(top, true), digits(bottom, true)).sql,
      ),
    );
  });
  return digits(isRoot ? rootOfDigits(sql) : sql, isFinite(moments[1].form));
}

export function floatSpread(count: DuckSql, distances: DuckSql, { isSample, isRoot }: Spread): DuckSql {
  const variance = duck`(${distances} / nullif(${count} - ${Number(isSample)}, 0))`;
  return isRoot ? duck`sqrt(${variance})` : variance;
}

/** The last step of a variance or a standard deviation that was computed in parts. */
export const SPREAD_FUNCTIONS: Functions = forEach([...SPREADS], ([name, spread]) => ({
  [`damson.${name}(int8,numeric,numeric)`]: ([count, ...sums], { settings }) =>
    numericSpread([integerAsNumeric(count), ...sums], spread, settings),
  [`damson.${name}(int8,float8)`]: ([count, distances]) => floatSpread(count.sql, distances.sql, spread),
}));
