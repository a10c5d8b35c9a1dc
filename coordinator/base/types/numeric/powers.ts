// Logarithms and small powers of short numerics, to the digits that PostgreSQL gives. Any other operand is declined.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { decimalType, storedForm, type Settings, type Shape, type Value } from "../form.ts";
import { cases, cast, choose, literal, refuse, share, shareValues } from "../sql.ts";
import { multiply } from "./arithmetic.ts";
import { decimal, FIT_SETTING, mayNotFit, mixedScale, numberOf, shapeOf, shownScaleOf } from "./forms.ts";
import { QUOTIENT } from "./quotient.ts";

const DECLINED = refuse("this logarithm or power");
/** PostgreSQL gives this many digits after the first, by its estimate of the result's size. */
const DIGITS = 16;
/** Up to this many digits, PostgreSQL's powers are exact until their last rounding. */
const EXACT_POWER_DIGITS = 24;
const LONGEST_LOGARITHM_OPERAND = 18;

function ofShort(
  value: Value,
  settings: Settings,
  mostDigits: number,
  build: (x: Value, shape: Shape) => DuckSql,
): Value {
  const shape = shapeOf(value.form);
  if (!shape || shape.precision > mostDigits || settings[FIT_SETTING] !== "tentative") {
    return {
      sql: choose(duck`${value.sql} IS NOT NULL`, cast(DECLINED, "VARCHAR")),
      form: storedForm(value.form.type),
    };
  }
  const sql = shareValues([value], (x) => choose(duck`${numberOf(x)} IS NOT NULL`, build(x, shape)));
  return { sql: mayNotFit(sql), form: mixedScale(sql, sql, QUOTIENT).form };
}

export function wholePower(base: Value, { constant }: Value, settings: Settings): Value | undefined {
  const [, whole, fraction = ""] = /^([1-8])(?:\.(0{1,8}))?$/.exec(constant ?? "") ?? [];
  if (!whole) return undefined;
  const exponent = Number(whole);
  return ofShort(base, settings, EXACT_POWER_DIGITS / exponent, (x, shape) => {
    const factor = decimal(numberOf(x), shape);
    const product = Array.from({ length: exponent }, () => factor).reduce(multiply);
    const size = duck`coalesce(trunc(${exponent} * log10(abs(nullif(${factor.sql}, 0))::DOUBLE)), 0)`;
    const ownScale = duck`greatest(${DIGITS} - ${size}, ${shownScaleOf(x)}, ${fraction.length})::TINYINT`;
    return share([product.sql, ownScale], (exact, scale) => {
      // DuckDB rounds only to a constant scale.
      const roundings = Array.from({ length: exponent * shape.scale }, (_, places) => {
        const rounded = cast(duck`round(${exact}, ${places})`, decimalType(QUOTIENT));
        return [duck`${scale} = ${places}`, rounded] as const;
      });
      const number = cases(roundings, cast(exact, decimalType(QUOTIENT)));
      return choose(duck`${scale} <= ${QUOTIENT.scale}`, duck`{number: ${number}, shown: ${scale}}`, DECLINED);
    });
  });
}

/** Logarithms are computed as integers, in units of this many places. */
const PLACES = 30;
const ENTRY_LENGTH = PLACES + 1;
const tenTo = (power: number): DuckSql => duck`${10n ** BigInt(power)}::HUGEINT`;

/** By the series for twice the inverse hyperbolic tangent, with ten digits to spare. */
function logarithmOfHundredths(hundredths: bigint): bigint {
  const [above, below] = [hundredths - 100n, hundredths + 100n];
  let sum = 0n;
  let term = (2n * 10n ** BigInt(PLACES + 10) * above) / below;
  for (let n = 1n; term > 0n; n += 2n, term = (term * above ** 2n) / below ** 2n) sum += term / n;
  return sum / 10n ** 10n;
}

/** The logarithms of 1.00 to 10.00, in one string because DuckDB indexes a list far more slowly. */
const LOGARITHMS = literal(
  Array.from({ length: 901 }, (_, at) => `${logarithmOfHundredths(BigInt(at + 100))}`.padStart(ENTRY_LENGTH, "0")).join(
    "",
  ),
);

/** The table gives it for the nearest three digits, and a short series for their ratio to the rest. */
function fixedLogarithm(number: DuckSql, scale: number): DuckSql {
  return share([duck`ltrim(replace(${number}::VARCHAR, '.', ''), '0')`], (digits) =>
    share([duck`rpad(${digits}, ${LONGEST_LOGARITHM_OPERAND}, '0')::BIGINT`], (mantissa) =>
      share([duck`(${mantissa} + ${5n * 10n ** 14n}) // ${10n ** 15n}`], (near) => {
        const [above, below] = (["-", "+"] as const).map((sign) => duck`(${mantissa} ${sign} ${near} * ${10n ** 15n})`);
        const firstTerm = duck`${above} * 2 * ${tenTo(23)} // ${below} * ${10 ** 7}`;
        const remainder = duck`(${above} * 2 * ${tenTo(23)} % ${below})::DOUBLE / ${below} * 1e7`;
        const otherTerms = share(
          [duck`${above}::DOUBLE / ${below}`],
          (z) =>
            duck`2e${PLACES} * ${z} * ${z} * ${z} * (1e0 / 3 + ${z} * ${z} * (0.2e0 + ${z} * ${z} * (1e0 / 7 + ${z} * ${z} / 9)))`,
        );
        const entry = duck`decode(array_slice(${LOGARITHMS}::BLOB, (${near} - 100) * ${ENTRY_LENGTH} + 1, (${near} - 99) * ${ENTRY_LENGTH}))::HUGEINT`;
        const decades = duck`(strlen(${digits}) - ${scale + 1}) * ${logarithmOfHundredths(1000n)}::HUGEINT`;
        return duck`${decades} + ${entry} + ${firstTerm} + (${remainder} + ${otherTerms})::HUGEINT`;
      }),
    ),
  );
}

/** PostgreSQL's estimate of the power of ten in a logarithm, which it takes from the operand's first digits. */
function sizeOfLogarithm(x: DuckSql): DuckSql {
  const distance = duck`abs(${x} - 1)::DOUBLE`;
  return cases(
    [
      [duck`${x} BETWEEN 0.9 AND 1.1 AND ${x} <> 1`, duck`floor(log10(${distance}) + 1e-14)::INTEGER`],
      [duck`${x} > 1.1 AND ${x} < 1.1052`, duck`-1`],
      [duck`${x} >= 22027 OR ${x} < 0.00004539993`, duck`1`],
    ],
    duck`0`,
  );
}

/** Neither PostgreSQL's last digits nor these are certain, so a result within a millionth of a tie is declined. */
export function logarithm(value: Value, settings: Settings): Value {
  return ofShort(value, settings, LONGEST_LOGARITHM_OPERAND, (x, shape) => {
    const ownScale = duck`greatest(${DIGITS} - ${sizeOfLogarithm(numberOf(x))}, ${shownScaleOf(x)})::TINYINT`;
    const pair = share([fixedLogarithm(numberOf(x), shape.scale), ownScale], (fixed, scale) =>
      share([duck`pow(10, ${PLACES} - ${scale})::BIGINT`], (unit) =>
        share([duck`(abs(${fixed}) % ${unit})::BIGINT`], (rest) => {
          const rounded = duck`${fixed} + sign(${fixed}) * ((2 * ${rest} >= ${unit})::BIGINT * ${unit} - ${rest})`;
          const units = duck`((${rounded}) // ${10 ** (PLACES - QUOTIENT.scale)})::DECIMAL(38,0)`;
          const number = cast(
            duck`${units} * '1e-${QUOTIENT.scale}'::DECIMAL(38,${QUOTIENT.scale})`,
            decimalType(QUOTIENT),
          );
          const error = duck`${unit} // 1000000 + ${choose(duck`${scale} > ${DIGITS + 2}`, duck`10000`, duck`4000000`)}`;
          const isSure = duck`${scale} <= ${QUOTIENT.scale} AND abs(${rest} - ${unit} // 2) > ${error}`;
          return choose(isSure, duck`{number: ${number}, shown: ${scale}}`, DECLINED);
        }),
      ),
    );
    return choose(duck`${numberOf(x)} > 0`, pair, DECLINED);
  });
}
