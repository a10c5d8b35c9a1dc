// A quotient of any size needs the text of `digits.ts`, which is slow to plan and to run. Nearly all fit a DECIMAL, so a
// query that can safely run again tries that first. What does not fit raises an error, and the second run uses text.
import { decimalType, MAX_PRECISION, type Settings, type Shape, type Value } from "../form.ts";
import { cases, cast, choose, DIVISION_BY_ZERO, outOfRange, share, shareValues } from "../sql.ts";
import { divide } from "./arithmetic.ts";
import { mixedScale, numberOf, shapeOf, wholeDigits } from "./forms.ts";

/** Under this setting, SQL may be tentative. Only the dispatcher sets it. */
export const TENTATIVE_SETTING = "tentative quotients";

const DIVISION = "decimal_division";
const QUOTIENT: Shape = { precision: MAX_PRECISION, scale: 24, wide: false, tentative: true };
/** The scales that PostgreSQL gives to quotients below 10^12, the commonest first. */
const SCALES = [16, 20, 12, 24, 8];
/** Keeps a power of ten from falling just short of its own logarithm. */
const NUDGE = "1e-14";
const DOES_NOT_FIT = outOfRange("a quotient does not fit");

/** Whether an error of this statement may only mean that a value did not fit. */
export function isTentative(sql: string): boolean {
  return sql.includes(`${DIVISION}(`);
}

export function quotient(a: Value, b: Value, settings: Settings): Value {
  const [top, bottom] = [shapeOf(a.form), shapeOf(b.form)];
  if (!settings[TENTATIVE_SETTING] || !top || !bottom || Math.max(top.scale, bottom.scale) > Math.min(...SCALES)) {
    return divide(a, b);
  }
  const sql = shareValues([a, b], (x, y) => {
    const atScale = (scale: number): string => {
      const precision = Math.min(wholeDigits(top), MAX_PRECISION - scale - bottom.scale) + top.scale;
      return cast(
        `${DIVISION}(${numberOf(x, { ...top, precision })}, ${numberOf(y)}, ${scale})`,
        decimalType(QUOTIENT),
      );
    };
    const divided = share([scaleFor(numberOf(x), numberOf(y))], (scale) => {
      // Zero is the same at any scale, but a tiny quotient would lose its digits.
      const beyond = choose(`${scale} > ${QUOTIENT.scale} AND ${numberOf(x)} = 0`, "0", DOES_NOT_FIT);
      const number = `CASE ${scale} ${SCALES.map((each) => `WHEN ${each} THEN ${atScale(each)}`).join(" ")} ELSE ${beyond} END`;
      return `{number: ${number}, shown: least(${scale}, ${QUOTIENT.scale})::TINYINT}`;
    });
    return cases([
      [`${numberOf(x)} IS NULL`, "NULL"],
      [`${numberOf(y)} = 0`, DIVISION_BY_ZERO],
      [`${numberOf(y)} IS NOT NULL`, divided],
    ]);
  });
  return { sql, form: mixedScale("NULL", "NULL", QUOTIENT).form };
}

/** PostgreSQL gives a quotient at least 16 digits, judging its size by the operands' first digits in base 10,000. */
function scaleFor(x: string, y: string): string {
  const logarithm = (value: string): string => `log10(abs(${value}::DOUBLE)) / 4 + ${NUDGE}`;
  return share([logarithm(`nullif(${x}, 0)`), logarithm(y)], (a, b) => {
    const first = (log: string): string => `floor(pow(1e4, ${log} - floor(${log})))`;
    const weight = `coalesce(floor(${a}) - (${first(a)} <= ${first(b)})::INTEGER, -1) - floor(${b})`;
    return `(16 - 4 * (${weight}))::INTEGER`;
  });
}
