// Exact division of finite numerics that are held as text, as in `digits.ts`.
import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { MAX_PRECISION } from "../form.ts";
import { cases, choose, DIVISION_BY_ZERO, filterList, lambda, mapList, raise, share } from "../sql.ts";
import { isNegative, magnitudeOf, scaledUp, scaleOf, signOf, signOfProduct, withPoint } from "./digits.ts";
import { DOES_NOT_FIT } from "./forms.ts";

const QUOTIENT_DIGITS = 16;
const MAX_QUOTIENT_SCALE = 1000;
/** Each digit of a quotient reads a remainder, which takes the square of its length, and no cancel interrupts that. */
const MOST_DIVISION_WORK = 2_000 ** 3;
const LONG_DIVISION = raise(SQLSTATE.featureNotSupported, "dividing numerics of thousands of digits is not supported");

/** PostgreSQL gives a quotient at least 16 digits, judging its size by the operands' first digits in base 10,000. */
function quotientScale(x: DuckSql, xScale: DuckSql, y: DuckSql, yScale: DuckSql): DuckSql {
  const exponents = [
    choose(duck`${x} = ''`, duck`0`, duck`strlen(${x}) - ${xScale} - 1`),
    duck`strlen(${y}) - ${yScale} - 1`,
  ];
  return share(exponents, (xExponent, yExponent) => {
    const first = (digits: DuckSql, exponent: DuckSql): DuckSql =>
      duck`left(${digits} || '000', (${exponent} & 3) + 1)::INTEGER`;
    const weight = duck`(${xExponent} >> 2) - (${yExponent} >> 2) - (${first(x, xExponent)} <= ${first(y, yExponent)})::INTEGER`;
    return duck`least(greatest(${QUOTIENT_DIGITS} - 4 * (${weight}), ${xScale}, ${yScale}), ${MAX_QUOTIENT_SCALE})`;
  });
}

const isShort = (divisor: DuckSql): DuckSql => duck`strlen(${divisor}) < ${MAX_PRECISION}`;

/** Gives the `digits` of the whole quotient of two unsigned integers, and the `rest`. */
function longDivision(dividend: DuckSql, divisor: DuckSql): DuckSql {
  return cases(
    [
      [isShort(divisor), byHugeInteger(dividend, divisor)],
      [
        duck`pow(strlen(${divisor}), 2) * greatest(strlen(${dividend}) - strlen(${divisor}), 1) > ${MOST_DIVISION_WORK}`,
        LONG_DIVISION,
      ],
    ],
    bySubtraction(dividend, divisor),
  );
}

/** Takes as many digits at a step as fit beside the remainder. */
function byHugeInteger(dividend: DuckSql, divisor: DuckSql): DuckSql {
  return share([duck`${MAX_PRECISION} - strlen(${divisor})`, duck`${divisor}::HUGEINT`], (step, by) => {
    const pieces = mapList(
      duck`range(1, strlen(${dividend}) + 1, ${step})`,
      (at) => duck`{digits: substr(${dividend}, ${at}, ${step}), rest: ''}`,
    );
    const next = lambda(2, (state, piece) =>
      share([duck`(${state}.rest || ${piece}.digits)::HUGEINT`], (part) => {
        const digits = duck`lpad((${part} // ${by})::VARCHAR, strlen(${piece}.digits)::INTEGER, '0')`;
        return duck`{digits: ${state}.digits || ${digits}, rest: (${part} % ${by})::VARCHAR}`;
      }),
    );
    return duck`list_reduce(${pieces}, ${next}, {digits: '0', rest: ''})`;
  });
}

/** A BIGNUM can only be added and compared, so each digit is found among the divisor's first ten multiples. */
function bySubtraction(dividend: DuckSql, divisor: DuckSql): DuckSql {
  const multiples = mapList(
    duck`range(10)`,
    (times) => duck`list_aggregate(['0'::BIGNUM] || repeat([${divisor}::BIGNUM], ${times}), 'sum')`,
  );
  return share([multiples], (all) => {
    const pieces = mapList(
      duck`range(strlen(${divisor}), strlen(${dividend}) + 1)`,
      (at) => duck`{digits: ${dividend}[${at}], rest: ''}`,
    );
    const next = lambda(2, (state, piece) =>
      share([duck`(${state}.rest || ${piece}.digits)::BIGNUM`], (part) =>
        share(
          [duck`len(${filterList(all, (multiple) => duck`${multiple} <= ${part}`)})`],
          (count) => duck`{digits: ${state}.digits || (${count} - 1), rest: (${part} - ${all}[${count}])::VARCHAR}`,
        ),
      ),
    );
    return duck`list_reduce(${pieces}, ${next}, {digits: '0', rest: left(${dividend}, strlen(${divisor}) - 1)})`;
  });
}

/** What is known of a divisor's length. DuckDB plans a division faster if it need not allow for a long one. */
export type DivisorLength = "any" | "short" | "likelyShort";

const DIVISIONS: Readonly<Record<DivisorLength, typeof longDivision>> = {
  any: longDivision,
  short: byHugeInteger,
  likelyShort: (dividend, divisor) => choose(isShort(divisor), byHugeInteger(dividend, divisor), DOES_NOT_FIT),
};

export function divideDigits(a: DuckSql, b: DuckSql, divisorLength: DivisorLength): DuckSql {
  return share([magnitudeOf(a), scaleOf(a), magnitudeOf(b), scaleOf(b)], (x, xScale, y, yScale) => {
    const quotient = share([quotientScale(x, xScale, y, yScale)], (scale) => {
      // One digit more than the result has, to round by.
      const length = duck`strlen(${x}) + ${scale} + 1 + ${yScale} - ${xScale}`;
      const rounded = share([duck`rpad(${x}, greatest(${length}, 1)::INTEGER, '0')`], (dividend) =>
        choose(
          duck`greatest(strlen(${dividend}), strlen(${y})) <= ${MAX_PRECISION}`,
          duck`(${dividend}::HUGEINT // ${y}::HUGEINT + 5)::VARCHAR`,
          duck`((${DIVISIONS[divisorLength](dividend, y)}).digits::BIGNUM + 5::BIGNUM)::VARCHAR`,
        ),
      );
      return withPoint(duck`${signOfProduct(a, b)} || left(${rounded}, -1)`, scale);
    });
    return cases(
      [
        [duck`${x} IS NULL OR ${y} IS NULL`, duck`NULL`],
        [duck`${y} = ''`, DIVISION_BY_ZERO],
      ],
      quotient,
    );
  });
}

export function divideWhole(a: DuckSql, b: DuckSql, result: "quotient" | "remainder"): DuckSql {
  return share([duck`greatest(${scaleOf(a)}, ${scaleOf(b)})`], (scale) =>
    share(
      [duck`'0' || ltrim(${scaledUp(a, scale)}, '-')`, duck`ltrim(${scaledUp(b, scale)}, '-0')`],
      (dividend, divisor) => {
        const division = duck`(${longDivision(dividend, divisor)})`;
        return cases(
          [
            [duck`${dividend} IS NULL OR ${divisor} IS NULL`, duck`NULL`],
            [duck`${divisor} = ''`, DIVISION_BY_ZERO],
          ],
          result === "quotient"
            ? withPoint(duck`${signOfProduct(a, b)} || ${division}.digits`, duck`0`)
            : withPoint(duck`${signOf(isNegative(a))} || ${division}.rest`, scale),
        );
      },
    ),
  );
}
