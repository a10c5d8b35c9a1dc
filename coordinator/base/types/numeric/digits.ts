/**
 * Exact arithmetic of any length on numerics that are held as canonical text. Every operand here is finite, and is
 * a name, so that it may be repeated.
 */
import { MAX_PRECISION } from "../form.ts";
import { cases, choose, DIVISION_BY_ZERO, lambda, mapList, share } from "../sql.ts";

/** The product of two such pieces fits a HUGEINT. */
const LIMB_DIGITS = 18;
/** A longer divisor is cut to this length, which leaves a quotient right to about as many digits. */
const DIVISOR_DIGITS = 36;
const QUOTIENT_DIGITS = 16;
const MAX_QUOTIENT_SCALE = 1000;

export type Rounding = "round" | "trunc" | "ceil" | "floor";

export const scaleOf = (x: string): string => `strlen(split_part(${x}, '.', 2))`;
export const isNegative = (x: string): string => `prefix(${x}, '-')`;
export const isSpecial = (x: string): string => `(${x} IN ('NaN', 'Infinity', '-Infinity'))`;
export const isZero = (x: string): string => `(ltrim(${x}, '0.') = '')`;
export const zeros = (count: string): string => `repeat('0', ${count})`;

/** Without sign, point or leading zeros: empty for zero. */
export const magnitudeOf = (x: string): string => `ltrim(replace(${x}, '.', ''), '-0')`;

/** The text of the integer `x * 10^scale`, where `scale` is at least that of `x`. */
export const scaledUp = (x: string, scale: string): string =>
  `(replace(${x}, '.', '') || ${zeros(`${scale} - ${scaleOf(x)}`)})`;

/** Equal numerics give equal text. */
export const withoutTrailingZeros = (x: string): string =>
  choose(`suffix(${x}, '0') AND contains(${x}, '.')`, `rtrim(rtrim(${x}, '0'), '.')`, x);

/** The canonical text of `integer / 10^scale`. The integer's text may have a sign and leading zeros. */
export function withPoint(integer: string, scale: string): string {
  return share([integer, scale], (text, places) =>
    share([`ltrim(${text}, '-0')`], (digits) => {
      const sign = choose(`${isNegative(text)} AND ${digits} <> ''`, "'-'", "''");
      const unsigned = cases(
        [
          [`${places} = 0`, choose(`${digits} = ''`, "'0'", digits)],
          [`strlen(${digits}) > ${places}`, `left(${digits}, -${places}) || '.' || right(${digits}, ${places})`],
        ],
        `'0.' || ${zeros(`${places} - strlen(${digits})`)} || ${digits}`,
      );
      return `(${sign} || ${unsigned})`;
    }),
  );
}

const signOf = (isBelowZero: string): string => choose(isBelowZero, "'-'", "''");
const signOfProduct = (a: string, b: string): string => signOf(`${isNegative(a)} <> ${isNegative(b)}`);

export function negateDigits(x: string): string {
  return cases(
    [
      [isNegative(x), `substr(${x}, 2)`],
      [`${x} = 'NaN' OR ${isZero(x)}`, x],
    ],
    `'-' || ${x}`,
  );
}

export function addDigits(a: string, b: string, operator: "+" | "-"): string {
  return share([`greatest(${scaleOf(a)}, ${scaleOf(b)})`], (scale) =>
    withPoint(`(${scaledUp(a, scale)}::BIGNUM ${operator} ${scaledUp(b, scale)}::BIGNUM)::VARCHAR`, scale),
  );
}

export function multiplyDigits(a: string, b: string): string {
  const product = share([`'0' || ${magnitudeOf(a)}`, `'0' || ${magnitudeOf(b)}`], (x, y) => {
    const shifts = (digits: string): string => `range(0, strlen(${digits}), ${LIMB_DIGITS})`;
    const limb = (digits: string, shift: string): string =>
      `right(left(${digits}, strlen(${digits}) - ${shift}), ${LIMB_DIGITS})::HUGEINT`;
    const terms = mapList(shifts(x), (i) =>
      mapList(shifts(y), (j) => `((${limb(x, i)} * ${limb(y, j)})::VARCHAR || ${zeros(`${i} + ${j}`)})::BIGNUM`),
    );
    return choose(
      `strlen(${x}) + strlen(${y}) <= ${MAX_PRECISION + 2}`,
      `(${x}::HUGEINT * ${y}::HUGEINT)::VARCHAR`,
      `list_aggregate(flatten(${terms}), 'sum')::VARCHAR`,
    );
  });
  return withPoint(`${signOfProduct(a, b)} || ${product}`, `${scaleOf(a)} + ${scaleOf(b)}`);
}

/** PostgreSQL gives a quotient at least 16 digits, judging its size by the operands' first digits in base 10,000. */
function quotientScale(x: string, xScale: string, y: string, yScale: string): string {
  const exponents = [choose(`${x} = ''`, "0", `strlen(${x}) - ${xScale} - 1`), `strlen(${y}) - ${yScale} - 1`];
  return share(exponents, (xExponent, yExponent) => {
    const first = (digits: string, exponent: string): string =>
      `left(${digits} || '000', (${exponent} & 3) + 1)::INTEGER`;
    const weight = `(${xExponent} >> 2) - (${yExponent} >> 2) - (${first(x, xExponent)} <= ${first(y, yExponent)})::INTEGER`;
    return `least(greatest(${QUOTIENT_DIGITS} - 4 * (${weight}), ${xScale}, ${yScale}), ${MAX_QUOTIENT_SCALE})`;
  });
}

/** Long division, taking as many digits at a step as fit beside the remainder. */
function longDivision(dividend: string, divisor: string): string {
  return share([`${MAX_PRECISION} - strlen(${divisor})`, `${divisor}::HUGEINT`], (step, by) => {
    const pieces = mapList(
      `range(1, strlen(${dividend}) + 1, ${step})`,
      (at) => `{digits: substr(${dividend}, ${at}, ${step}), rest: ''}`,
    );
    const next = lambda(2, (state, piece) =>
      share([`(${state}.rest || ${piece}.digits)::HUGEINT`], (part) => {
        const digits = `lpad((${part} // ${by})::VARCHAR, strlen(${piece}.digits)::INTEGER, '0')`;
        return `{digits: ${state}.digits || ${digits}, rest: (${part} % ${by})::VARCHAR}`;
      }),
    );
    return `list_reduce(${pieces}, ${next}, {digits: '0', rest: ''})`;
  });
}

export function divideDigits(a: string, b: string): string {
  return share([magnitudeOf(a), scaleOf(a), magnitudeOf(b), scaleOf(b)], (x, xScale, y, yScale) => {
    const quotient = share([quotientScale(x, xScale, y, yScale), `left(${y}, ${DIVISOR_DIGITS})`], (scale, divisor) => {
      // One digit more than the result has, to round by.
      const length = `strlen(${x}) + ${scale} + 1 + ${yScale} - ${xScale} - strlen(${y}) + strlen(${divisor})`;
      const rounded = share([`rpad(${x}, greatest(${length}, 1)::INTEGER, '0')`], (dividend) =>
        choose(
          `strlen(${dividend}) <= ${MAX_PRECISION}`,
          `(${dividend}::HUGEINT // ${divisor}::HUGEINT + 5)::VARCHAR`,
          `((${longDivision(dividend, divisor)}).digits::BIGNUM + 5::BIGNUM)::VARCHAR`,
        ),
      );
      return withPoint(`${signOfProduct(a, b)} || left(${rounded}, -1)`, scale);
    });
    return choose(`${y} = '' AND ${x} IS NOT NULL`, DIVISION_BY_ZERO, quotient);
  });
}

/** The whole quotient or the remainder. `tooLong` is the result for a divisor that long division cannot take. */
export function divideWhole(a: string, b: string, result: "quotient" | "remainder", tooLong: string): string {
  return share([`greatest(${scaleOf(a)}, ${scaleOf(b)})`], (scale) =>
    share([`'0' || ltrim(${scaledUp(a, scale)}, '-')`, `ltrim(${scaledUp(b, scale)}, '-0')`], (dividend, divisor) => {
      const division = `(${longDivision(dividend, divisor)})`;
      return cases(
        [
          [`${dividend} IS NULL OR ${divisor} IS NULL`, "NULL"],
          [`${divisor} = ''`, DIVISION_BY_ZERO],
          [`strlen(${divisor}) >= ${MAX_PRECISION}`, tooLong],
        ],
        result === "quotient"
          ? withPoint(`${signOfProduct(a, b)} || ${division}.digits`, "0")
          : withPoint(`${signOf(isNegative(a))} || ${division}.rest`, scale),
      );
    }),
  );
}

/** Keeps `places` digits after the point, or with a negative number clears that many before it. */
export function roundDigits(x: string, places: string, rounding: Rounding): string {
  // The added zeros leave at least one digit on each side of the cut.
  const padded = `${zeros(`1 - ${places}`)} || replace(${scaledUp(x, `${places} + 1`)}, '-', '')`;
  return share([padded, `greatest(${scaleOf(x)} - ${places}, 1)`], (digits, cut) => {
    const dropped = `right(${digits}, ${cut})`;
    const isInexact = `ltrim(${dropped}, '0') <> ''`;
    const goesUp = {
      round: `${dropped} >= '5'`,
      trunc: "false",
      ceil: `${isInexact} AND NOT ${isNegative(x)}`,
      floor: `${isInexact} AND ${isNegative(x)}`,
    }[rounding];
    const kept = `left(${digits}, -${cut})`;
    const rounded = choose(goesUp, `(${kept}::BIGNUM + 1::BIGNUM)::VARCHAR`, kept);
    return withPoint(`${signOf(isNegative(x))} || ${rounded} || ${zeros(`-${places}`)}`, `greatest(${places}, 0)`);
  });
}

/** Text that sorts as the numerics do, special values included: a class, the length of the whole part, the digits. */
export function orderKeyOfDigits(x: string): string {
  const unsigned = `(1000000 + strlen(split_part(ltrim(${x}, '-'), '.', 1)))::VARCHAR || rtrim(replace(ltrim(${x}, '-'), '.', ''), '0')`;
  return share([unsigned], (key) =>
    cases(
      [
        [`${x} = '-Infinity'`, "'!'"],
        [`${x} >= 'A'`, x],
        [isNegative(x), `'-' || translate(${key}, '0123456789', '9876543210') || '~'`],
      ],
      key,
    ),
  );
}
