// Logarithms and small powers of short numerics, to the digits that PostgreSQL gives. Any other operand is declined.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { decimalType, storedForm, type Settings, type Shape, type Value } from "../form.ts";
import { cases, cast, choose, literal, refuse, share, shareValues } from "../sql.ts";
import { multiply } from "./arithmetic.ts";
import { decimal, FIT_SETTING, mayNotFit, mixedScale, numberOf, shapeOf, shownScaleOf } from "./forms.ts";
import { fromUnits, QUOTIENT, SURE_DIGITS } from "./quotient.ts";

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
  return ofShort(base, settings, Math.min(SURE_DIGITS, EXACT_POWER_DIGITS / exponent), (x, shape) => {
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

/** A logarithm is a BIGINT of units of this many places and a DOUBLE of the rest, since a HUGEINT divides very slowly. */
const PLACES = 15;
const UNIT = 10n ** BigInt(PLACES);
/** The table is computed to this many further places. */
const FURTHER = 10n ** 25n;
/** Of an operand whose digits are padded to the longest. */
const HUNDREDTH = 10n ** BigInt(LONGEST_LOGARITHM_OPERAND - 3);

type Split = readonly [units: DuckSql, rest: DuckSql];

/** Of 1.00 to 10.00. Each is the last plus twice an inverse hyperbolic tangent, whose series has few terms. */
function logarithmTable(): bigint[] {
  const table = [0n];
  for (let odd = 201n; odd < 2000n; odd += 2n) {
    let sum = table.at(-1)!;
    for (let n = 1n, term = (2n * UNIT * FURTHER) / odd; term > 0n; n += 2n, term /= odd * odd) sum += term / n;
    table.push(sum);
  }
  return table;
}

const unitsOf = (logarithm: bigint): string => `${logarithm / FURTHER}`;
const restOf = (logarithm: bigint): string => (Number(logarithm % FURTHER) / Number(FURTHER)).toFixed(15);

/** The table gives it for the nearest three digits, and a short series for their ratio to the rest. */
function withLogarithm(number: DuckSql, scale: number, use: (logarithm: Split) => DuckSql): DuckSql {
  const table = logarithmTable();
  const ofTen = table.at(-1)!;
  // DuckDB parses one string sooner than a list of numbers.
  const [units, rests] = [unitsOf, restOf].map((part) => literal(`[${table.map(part).join()}]`));
  return share([duck`replace(${number}::VARCHAR, '.', '')::BIGINT`], (integer) =>
    share([duck`strlen(${integer}::VARCHAR)`], (length) =>
      share([duck`${integer} * pow(10, ${LONGEST_LOGARITHM_OPERAND} - ${length})::BIGINT`], (mantissa) =>
        share([duck`(${mantissa} + ${HUNDREDTH / 2n}) // ${HUNDREDTH}`], (near) => {
          const [above, below] = (["-", "+"] as const).map(
            (sign) => duck`(${mantissa} ${sign} ${near} * ${HUNDREDTH})`,
          );
          return share([duck`${above}::DOUBLE / ${below}`], (z) => {
            const firstTerm = duck`(2e${PLACES} * ${z})::BIGINT`;
            const remainder = duck`(${above}::HUGEINT * ${2n * UNIT} - ${firstTerm}::HUGEINT * ${below})::DOUBLE / ${below}`;
            const otherTerms = duck`2e${PLACES} * ${z} * ${z} * ${z} * (1e0 / 3 + ${z} * ${z} * (0.2e0 + ${z} * ${z} * (1e0 / 7 + ${z} * ${z} / 9)))`;
            const decades = duck`(${length} - ${scale + 1})`;
            return use([
              duck`(${decades} * ${literal(unitsOf(ofTen))}::BIGINT + (${units}::BIGINT[])[${near} - 99] + ${firstTerm})`,
              duck`(${decades} * ${literal(restOf(ofTen))}::DOUBLE + (${rests}::DOUBLE[])[${near} - 99] + ${remainder} + ${otherTerms})`,
            ]);
          });
        }),
      ),
    ),
  );
}

/** PostgreSQL's estimate of the power of ten in a logarithm, which it takes from the operand's first digits. */
function sizeOfLogarithm(x: DuckSql, scale: number): DuckSql {
  const digitsOfDistance = duck`strlen(ltrim(abs(${x} - 1)::VARCHAR, '0.'))`;
  return cases(
    [
      [duck`${x} BETWEEN 0.9 AND 1.1 AND ${x} <> 1`, duck`${digitsOfDistance} - ${scale + 1}`],
      [duck`${x} > 1.1 AND ${x} < 1.1052`, duck`-1`],
      [duck`${x} >= 22027 OR ${x} < 0.00004539993`, duck`1`],
    ],
    duck`0`,
  );
}

/** Neither PostgreSQL's last digits nor these are certain, so a result within a millionth of a tie is declined. */
export function logarithm(value: Value, settings: Settings): Value {
  return ofShort(value, settings, LONGEST_LOGARITHM_OPERAND, (x, shape) => {
    const ownScale = duck`greatest(${DIGITS} - ${sizeOfLogarithm(numberOf(x), shape.scale)}, ${shownScaleOf(x)})::TINYINT`;
    const pair = withLogarithm(numberOf(x), shape.scale, ([units, unscaled]) =>
      share([unscaled, ownScale], (rest, scale) =>
        share([duck`pow(10, ${scale} - ${PLACES})`], (factor) => {
          const last = duck`(${rest} * ${factor})`;
          const further = duck`${10 ** (QUOTIENT.scale - PLACES)}`;
          const fixed = duck`${units}::HUGEINT * ${further} + ${last}::BIGINT * (${further} / ${factor})::BIGINT`;
          const error = duck`1e-6 + (abs(${rest}) + 50) * 2e-15 * ${factor}`;
          const isSure = duck`${scale} <= ${QUOTIENT.scale} AND abs(${last} - floor(${last}) - 0.5e0) > ${error}`;
          return choose(isSure, duck`{number: ${fromUnits(fixed)}, shown: ${scale}}`, DECLINED);
        }),
      ),
    );
    return choose(duck`${numberOf(x)} > 0`, pair, DECLINED);
  });
}
