// A quotient of any size needs the text of `division.ts`, which is slow to plan and to run. Nearly all fit a DECIMAL, so a
// query that can safely run again tries that first. What does not fit raises an error, and the second run uses text.
import { decimalText } from "../../../../proto/decimal-text.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { decimalType, MAX_PRECISION, type Settings, type Shape, type Value } from "../form.ts";
import { cases, cast, choose, DIVISION_BY_ZERO, literal, share, shareValues, type Branch } from "../sql.ts";
import { divide, multiply } from "./arithmetic.ts";
import { decimal, DOES_NOT_FIT, FIT_SETTING, mixedScale, numberOf, shapeOf } from "./forms.ts";

export const QUOTIENT: Shape = { precision: MAX_PRECISION, scale: 24, wide: false, tentative: true };
/** The scales that PostgreSQL gives to quotients below 10^12, the commonest first. */
const SCALES = [16, 20, 12, 24, 8];
const LEAST_SCALE = Math.min(...SCALES);
/** Keeps a power of ten from falling just short of its own logarithm. */
const NUDGE = "1e-14";
/** A number of more digits could be nudged past the next round one. */
export const SURE_DIGITS = 12;

export function quotient(a: Value, b: Value, settings: Settings): Value {
  const [top, bottom] = [shapeOf(a.form), shapeOf(b.form)];
  if (settings[FIT_SETTING] !== "tentative" || !top || !bottom) return divide(a, b);
  if (Math.max(top.scale, bottom.scale) > LEAST_SCALE) return divide(a, b);
  const divided = (x: Value, y: Value): DuckSql =>
    atOwnScale(
      scaleFor(logarithmOf(duck`nullif(${numberOf(x)}, 0)`, top), logarithmOf(numberOf(y), bottom)),
      numberOf(x),
      (scale) => {
        // DuckDB rounds a tie to even. A last digit that is too small to change anything else takes it away from zero.
        const finer = { ...QUOTIENT, scale: scale + bottom.scale + 1 };
        const last = duck`'1e-${finer.scale}'::${decimalType(finer)}`;
        const dividend = duck`${numberOf(x, finer)} + ${choose(duck`${numberOf(x)} < 0`, duck`-${last}`, last)}`;
        return duck`decimal_division(${dividend}, ${numberOf(y)}, ${scale})`;
      },
    );
  const sql = byReciprocal(a, top, b.constant) ?? unlessUndefined(a, b, divided);
  return { sql, form: mixedScale(sql, sql, QUOTIENT).form };
}

/** The DECIMAL of a quotient, from a HUGEINT that counts units of its last place. */
export function fromUnits(units: DuckSql): DuckSql {
  const type = decimalType(QUOTIENT);
  return cast(duck`(${units})::DECIMAL(38,0) * '1e-${QUOTIENT.scale}'::${type}`, type);
}

function unlessUndefined(a: Value, b: Value, divided: (x: Value, y: Value) => DuckSql): DuckSql {
  return shareValues([a, b], (x, y) =>
    cases([
      [duck`${numberOf(x)} IS NULL`, duck`NULL`],
      [duck`${numberOf(y)} = 0`, DIVISION_BY_ZERO],
      [duck`${numberOf(y)} IS NOT NULL`, divided(x, y)],
    ]),
  );
}

/** DuckDB takes only constant scales, so each has a branch. */
function atOwnScale(ownScale: DuckSql, dividend: DuckSql, numberAt: (scale: number) => DuckSql): DuckSql {
  return share([ownScale], (scale) => {
    const branches = SCALES.map((each) => duck`WHEN ${each} THEN ${cast(numberAt(each), decimalType(QUOTIENT))}`);
    // Zero is the same at any scale, but a tiny quotient would lose its digits.
    const beyond = choose(duck`${dividend} = 0`, duck`0`, DOES_NOT_FIT);
    const shown = duck`greatest(${scale}, 0)::TINYINT`;
    return duck`{number: CASE ${scale} ${duck.join(branches, " ")} ELSE ${beyond} END, shown: ${shown}}`;
  });
}

/** Dividing by a constant such as 2 or 100 is an exact product, whose scale changes at known sizes of the dividend. */
function byReciprocal(dividend: Value, shape: Shape, divisor: Value["constant"]): DuckSql | undefined {
  if (!divisor || !/^[1-9]\d{0,7}$/.test(divisor)) return undefined;
  const places = [...Array(LEAST_SCALE - shape.scale + 1).keys()].find((power) => 10 ** power % Number(divisor) === 0);
  if (places === undefined) return undefined;
  const reciprocal = decimal(
    duck`${literal((1 / Number(divisor)).toFixed(places))}::DECIMAL(${places + 1},${places})`,
    {
      precision: places + 1,
      scale: places,
      wide: false,
    },
  );
  if (!shapeOf(multiply(dividend, reciprocal).form)) return undefined;
  const weight = Math.floor((divisor.length - 1) / 4);
  const first = Math.floor(Number(divisor) / 1e4 ** weight);
  return shareValues([dividend], (x) => {
    const shown = share([duck`abs(${numberOf(x)})`], (size) => {
      const whenScaleIs = (scale: number, result: DuckSql): Branch | false => {
        const least = leastOf(shape, first + 1, 4 * weight + 16 - scale);
        return least !== undefined && [duck`${size} >= ${least}`, result];
      };
      return cases(
        [
          whenScaleIs(LEAST_SCALE - 4, DOES_NOT_FIT),
          ...SCALES.toSorted((a, b) => a - b).map((scale) => whenScaleIs(scale, duck`${scale}`)),
          [duck`${size} = 0`, duck`${20 + 4 * weight}`],
        ],
        DOES_NOT_FIT,
      );
    });
    const product = numberOf(multiply(decimal(numberOf(x), shape), reciprocal), QUOTIENT);
    return choose(duck`${numberOf(x)} IS NOT NULL`, duck`{number: ${product}, shown: ${cast(shown, "TINYINT")}}`);
  });
}

/** The least DECIMAL of the shape that is at least `digits` times ten to the `power`, if there is one. */
function leastOf(shape: Shape, digits: number, power: number): DuckSql | undefined {
  const shift = power + shape.scale;
  const units = shift >= 0 ? `${digits}${"0".repeat(shift)}` : `${Math.ceil(digits / 10 ** -shift)}`;
  if (units.length > shape.precision) return undefined;
  return duck`${literal(decimalText(BigInt(units), shape.scale))}::${decimalType(shape)}`;
}

/** In base 10,000, and good for the first digit in that base. A long number gives its first four decimal digits. */
function logarithmOf(number: DuckSql, { precision, scale }: Shape): DuckSql {
  const [size, text] = [duck`abs(${number}::DOUBLE)`, duck`abs(${number})::VARCHAR`];
  const ofLong = duck`log10(left(${text}, 4)::DOUBLE) + (strlen(${text}) - ${scale > 0 ? scale + 5 : 4})`;
  const ofShort = duck`log10(${size})`;
  return duck`${precision > SURE_DIGITS ? choose(duck`${size} < 1e${SURE_DIGITS - scale}`, ofShort, ofLong) : ofShort} / 4 + ${NUDGE}`;
}

/** PostgreSQL gives a quotient at least 16 digits, judging its size by the operands' first digits in base 10,000. */
function scaleFor(ofDividend: DuckSql, ofDivisor: DuckSql): DuckSql {
  return share([ofDividend, ofDivisor], (a, b) => {
    const first = (log: DuckSql): DuckSql => duck`floor(pow(1e4, ${log} - floor(${log})))`;
    const weight = duck`coalesce(floor(${a}) - (${first(a)} <= ${first(b)})::INTEGER, -1) - floor(${b})`;
    return duck`(16 - 4 * (${weight}))::INTEGER`;
  });
}
