/**
 * Exact arithmetic of any length on numerics that are held as canonical text. Every operand here is finite, and is
 * a name, so that it may be repeated.
 */
import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { MAX_PRECISION } from "../form.ts";
import { cases, choose, mapList, raise, share } from "../sql.ts";

/** The product of two such pieces fits a HUGEINT. */
const LIMB_DIGITS = 18;
/**
 * Each pair of pieces makes a number as long as the product, which takes the square of its length to read, and no cancel
 * interrupts that. This is the work for two factors of 2,000 digits.
 */
const MOST_PRODUCT_WORK = 4_000 ** 2 * 2_000 * 2_000;
const LONG_PRODUCT = raise(
  SQLSTATE.featureNotSupported,
  "multiplying numerics of thousands of digits is not supported",
);

export type Rounding = "round" | "trunc" | "ceil" | "floor";

export const scaleOf = (x: DuckSql): DuckSql => duck`strlen(split_part(${x}, '.', 2))`;
export const isNegative = (x: DuckSql): DuckSql => duck`prefix(${x}, '-')`;
export const isSpecial = (x: DuckSql): DuckSql => duck`(${x} IN ('NaN', 'Infinity', '-Infinity'))`;
export const isZero = (x: DuckSql): DuckSql => duck`(ltrim(${x}, '0.') = '')`;
export const zeros = (count: DuckSql): DuckSql => duck`repeat('0', ${count})`;

/** Without sign, point or leading zeros: empty for zero. */
export const magnitudeOf = (x: DuckSql): DuckSql => duck`ltrim(replace(${x}, '.', ''), '-0')`;

/** The text of the integer `x * 10^scale`, where `scale` is at least that of `x`. */
export const scaledUp = (x: DuckSql, scale: DuckSql): DuckSql =>
  duck`(replace(${x}, '.', '') || ${zeros(duck`${scale} - ${scaleOf(x)}`)})`;

/** Equal numerics give equal text. */
export const withoutTrailingZeros = (x: DuckSql): DuckSql =>
  choose(duck`suffix(${x}, '0') AND contains(${x}, '.')`, duck`rtrim(rtrim(${x}, '0'), '.')`, x);

/** The canonical text of `integer / 10^scale`. The integer's text may have a sign and leading zeros. */
export function withPoint(integer: DuckSql, scale: DuckSql): DuckSql {
  return share([integer, scale], (text, places) =>
    share([duck`ltrim(${text}, '-0')`], (digits) => {
      const sign = choose(duck`${isNegative(text)} AND ${digits} <> ''`, duck`'-'`, duck`''`);
      const unsigned = cases(
        [
          [duck`${places} = 0`, choose(duck`${digits} = ''`, duck`'0'`, digits)],
          [
            duck`strlen(${digits}) > ${places}`,
            duck`left(${digits}, -${places}) || '.' || right(${digits}, ${places})`,
          ],
        ],
        duck`'0.' || ${zeros(duck`${places} - strlen(${digits})`)} || ${digits}`,
      );
      return duck`(${sign} || ${unsigned})`;
    }),
  );
}

export const signOf = (isBelowZero: DuckSql): DuckSql => choose(isBelowZero, duck`'-'`, duck`''`);
export const signOfProduct = (a: DuckSql, b: DuckSql): DuckSql => signOf(duck`${isNegative(a)} <> ${isNegative(b)}`);

export function negateDigits(x: DuckSql): DuckSql {
  return cases(
    [
      [isNegative(x), duck`substr(${x}, 2)`],
      [duck`${x} = 'NaN' OR ${isZero(x)}`, x],
    ],
    duck`'-' || ${x}`,
  );
}

export function addDigits(a: DuckSql, b: DuckSql, operator: "+" | "-"): DuckSql {
  return share([duck`greatest(${scaleOf(a)}, ${scaleOf(b)})`], (scale) =>
    withPoint(duck`(${scaledUp(a, scale)}::BIGNUM ${operator} ${scaledUp(b, scale)}::BIGNUM)::VARCHAR`, scale),
  );
}

export function multiplyDigits(a: DuckSql, b: DuckSql): DuckSql {
  const product = share([duck`'0' || ${magnitudeOf(a)}`, duck`'0' || ${magnitudeOf(b)}`], (x, y) => {
    const shifts = (digits: DuckSql): DuckSql => duck`range(0, strlen(${digits}), ${LIMB_DIGITS})`;
    const limb = (digits: DuckSql, shift: DuckSql): DuckSql =>
      duck`right(left(${digits}, strlen(${digits}) - ${shift}), ${LIMB_DIGITS})::HUGEINT`;
    const terms = mapList(shifts(x), (i) =>
      mapList(
        shifts(y),
        (j) => duck`((${limb(x, i)} * ${limb(y, j)})::VARCHAR || ${zeros(duck`${i} + ${j}`)})::BIGNUM`,
      ),
    );
    const length = duck`(strlen(${x}) + strlen(${y}))`;
    return cases(
      [
        [duck`${length} <= ${MAX_PRECISION + 2}`, duck`(${x}::HUGEINT * ${y}::HUGEINT)::VARCHAR`],
        [duck`pow(${length}, 2) * strlen(${x}) * strlen(${y}) > ${MOST_PRODUCT_WORK}`, LONG_PRODUCT],
      ],
      duck`list_aggregate(flatten(${terms}), 'sum')::VARCHAR`,
    );
  });
  return withPoint(duck`${signOfProduct(a, b)} || ${product}`, duck`${scaleOf(a)} + ${scaleOf(b)}`);
}

/** Keeps `places` digits after the point, or with a negative number clears that many before it. */
export function roundDigits(x: DuckSql, places: DuckSql, rounding: Rounding): DuckSql {
  // The added zeros leave at least one digit on each side of the cut.
  const padded = duck`${zeros(duck`1 - ${places}`)} || replace(${scaledUp(x, duck`${places} + 1`)}, '-', '')`;
  return share([padded, duck`greatest(${scaleOf(x)} - ${places}, 1)`], (digits, cut) => {
    const dropped = duck`right(${digits}, ${cut})`;
    const isInexact = duck`ltrim(${dropped}, '0') <> ''`;
    const goesUp = {
      round: duck`${dropped} >= '5'`,
      trunc: duck`false`,
      ceil: duck`${isInexact} AND NOT ${isNegative(x)}`,
      floor: duck`${isInexact} AND ${isNegative(x)}`,
    }[rounding];
    const kept = duck`left(${digits}, -${cut})`;
    const rounded = choose(goesUp, duck`(${kept}::BIGNUM + 1::BIGNUM)::VARCHAR`, kept);
    return withPoint(
      duck`${signOf(isNegative(x))} || ${rounded} || ${zeros(duck`-${places}`)}`,
      duck`greatest(${places}, 0)`,
    );
  });
}

/** Text that sorts as the numerics do, special values included: a class, the length of the whole part, the digits. */
export function orderKeyOfDigits(x: DuckSql): DuckSql {
  const unsigned = duck`(1000000 + strlen(split_part(ltrim(${x}, '-'), '.', 1)))::VARCHAR || rtrim(replace(ltrim(${x}, '-'), '.', ''), '0')`;
  return share([unsigned], (key) =>
    cases(
      [
        [duck`${x} = '-Infinity'`, duck`'!'`],
        [duck`${x} >= 'A'`, x],
        [isNegative(x), duck`'-' || translate(${key}, '0123456789', '9876543210') || '~'`],
      ],
      key,
    ),
  );
}
