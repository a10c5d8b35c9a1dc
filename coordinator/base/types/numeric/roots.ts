// Square roots, rounded to the scale of their operand. A double gives the first digits, and what is left of the operand
// after their exact square gives the next.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { decimalType, type Value } from "../form.ts";
import { cases, choose, lambda, mapList, share, shareValues } from "../sql.ts";
import { isNegative, isZero, magnitudeOf, scaleOf, withPoint, zeros } from "./digits.ts";
import { DOES_NOT_FIT, numberOf, shownScaleOf } from "./forms.ts";
import { fromUnits, QUOTIENT } from "./quotient.ts";

/** How many digits one step takes from a double, and how many of those are sure to be right. */
const STEP_DIGITS = 15;
const SURE_DIGITS = 13;
/** With no more digits than this after a root's first step, the rest fits a HUGEINT. */
const MOST_SHORT_FURTHER = 11;
const PIECE_DIGITS = 18;

/** Of a tentative variance. Zero has no decimals, and a root that is too near a tie asks for the exact run. */
export function rootOfQuotient(square: Value): Value {
  const half = QUOTIENT.scale / 2;
  const power = (exponent: DuckSql): DuckSql => duck`pow(10, ${exponent})`;
  const sql = shareValues([square], (x) =>
    share([duck`sqrt(${numberOf(x)}::DOUBLE)`, duck`least(${shownScaleOf(x)}, ${half})`], (near, places) =>
      share([duck`(${near} * ${power(places)})::BIGINT * ${power(duck`${half} - ${places}`)}::BIGINT`], (first) => {
        const scale = shownScaleOf(x);
        const rest = duck`(${numberOf(x)} - ${fromUnits(duck`${first}::HUGEINT * ${first}`)})::DOUBLE`;
        return share([duck`${rest} / (${near} + ${first} / 1e${half}) * ${power(scale)}`], (last) => {
          const lastUnit = duck`${power(duck`${QUOTIENT.scale} - ${scale}`)}::BIGINT`;
          const number = fromUnits(duck`${first}::HUGEINT * ${10 ** half} + ${last}::BIGINT * ${lastUnit}`);
          const isSure = duck`abs(${last} - floor(${last}) - 0.5e0) > (abs(${last}) + 1) * 2e-15`;
          return cases([
            [duck`${near} = 0`, duck`{number: 0::${decimalType(QUOTIENT)}, shown: 0::TINYINT}`],
            [isSure, duck`{number: ${number}, shown: ${scale}}`],
            [duck`${near} IS NOT NULL`, DOES_NOT_FIT],
          ]);
        });
      }),
    ),
  );
  return { sql, form: square.form };
}

/** Of canonical text that is not negative. */
export function rootOfDigits(square: DuckSql): DuckSql {
  return share([square], (x) => {
    const root = withPoint(nearestRoot(duck`${magnitudeOf(x)} || ${zeros(scaleOf(x))}`), scaleOf(x));
    return choose(duck`${x} IS NULL OR ${x} = 'NaN' OR ${isZero(x)}`, x, root);
  });
}

/** Each stage gets the value of the last. DuckDB takes twice as long to plan for each level that they would nest. */
const inStages = (start: DuckSql, ...stages: readonly ((last: DuckSql) => DuckSql)[]): DuckSql =>
  stages.reduce((last, stage) => share([last], stage), start);

const sum = (a: DuckSql, operator: "+" | "-", b: DuckSql): DuckSql =>
  duck`((${a})::BIGNUM ${operator} (${b})::BIGNUM)::VARCHAR`;

/** Of the text of a positive integer. `further` counts the root's digits after those that a double gives. */
function nearestRoot(integer: DuckSql): DuckSql {
  return inStages(
    integer,
    (digits) => {
      const further = duck`greatest((strlen(${digits}) + 1) // 2 - ${STEP_DIGITS}, 0)`;
      const head = duck`left(${digits}, strlen(${digits}) - 2 * ${further})::HUGEINT`;
      return duck`{further: ${further}, head: ${head}, tail: '0' || right(${digits}, 2 * ${further})}`;
    },
    (parts) => {
      const [further, head, tail] = [duck`${parts}.further`, duck`${parts}.head`, duck`${parts}.tail`];
      const first = duck`sqrt(${head}::DOUBLE)::HUGEINT`;
      const root = duck`(${first}::VARCHAR || ${zeros(further)})`;
      const shifted = duck`((${head} - ${first} * ${first})::VARCHAR || ${zeros(duck`2 * ${further}`)})`;
      return choose(
        duck`${further} <= ${MOST_SHORT_FURTHER}`,
        inOneStep(duck`${root}::HUGEINT`, duck`${shifted}::HUGEINT + ${tail}::HUGEINT`),
        inSteps(duck`${further} // ${SURE_DIGITS} + 1`, root, sum(shifted, "+", tail)),
      );
    },
  );
}

/** Newton's method. `rest` is what the integer has beyond the square of `root`, and ends within `root` of zero. */
function inOneStep(estimate: DuckSql, excess: DuckSql): DuckSql {
  return inStages(
    share([estimate, excess], (root, rest) => {
      const step = duck`(${rest}::DOUBLE / ${root}::DOUBLE / 2)::BIGINT`;
      return duck`{root: ${root} + ${step}, rest: ${rest} - ${step} * (2 * ${root} + ${step})}`;
    }),
    (last) => {
      const [root, rest] = [duck`${last}.root`, duck`${last}.rest`];
      return duck`(${root} + (${rest} > ${root})::INTEGER - (${rest} <= -${root})::INTEGER)::VARCHAR`;
    },
  );
}

/** The same on text. */
function inSteps(count: DuckSql, estimate: DuckSql, excess: DuckSql): DuckSql {
  const steps = mapList(duck`range(${count})`, () => duck`{root: '', rest: ''}`);
  return share([duck`list_reduce(${steps}, ${lambda(2, improved)}, {root: ${estimate}, rest: ${excess}})`], (last) => {
    const [root, rest] = [duck`${last}.root`, duck`${last}.rest`];
    const isLow = duck`prefix(${sum(root, "-", rest)}, '-')`;
    const isHigh = duck`(left(${sum(root, "+", rest)}, 1) IN ('-', '0'))`;
    return sum(root, "+", duck`${isLow}::INTEGER - ${isHigh}::INTEGER`);
  });
}

function improved(state: DuckSql): DuckSql {
  const [root, rest] = [duck`${state}.root`, duck`${state}.rest`];
  const fraction = (text: DuckSql): DuckSql => duck`('0.' || left(ltrim(${text}, '-'), 20))::DOUBLE`;
  const sign = choose(isNegative(rest), duck`'-'`, duck`''`);
  const length = duck`strlen(ltrim(${rest}, '-')) - strlen(${root})`;
  const size = duck`(${fraction(rest)} / ${fraction(root)} / 2 * pow(10, least(${length}, ${STEP_DIGITS})))::BIGINT`;
  const padding = zeros(duck`${length} - ${STEP_DIGITS}`);
  return inStages(
    share([size], (step) => duck`{step: ${step}, next: ${sum(root, "+", duck`${sign} || ${step} || ${padding}`)}}`),
    (made) => duck`{step: ${made}.step, next: ${made}.next, total: ${sum(root, "+", duck`${made}.next`)}}`,
    (made) => {
      const gained = duck`${sign} || ${timesShort(duck`${made}.total`, duck`${made}.step`)} || ${padding}`;
      return choose(duck`${made}.step = 0`, state, duck`{root: ${made}.next, rest: ${sum(rest, "-", gained)}}`);
    },
  );
}

/** A positive integer's text times a BIGINT. The products of every other piece do not overlap, so they are only joined. */
function timesShort(long: DuckSql, short: DuckSql): DuckSql {
  const pair = 2 * PIECE_DIGITS;
  const products = (shift: number): DuckSql => {
    const pieces = mapList(duck`range(${shift}, strlen(${long}) + ${PIECE_DIGITS}, ${pair})`, (dropped) => {
      const piece = duck`('0' || right(left(${long}, greatest(strlen(${long}) - ${dropped}, 0)), ${PIECE_DIGITS}))`;
      return duck`lpad((${piece}::HUGEINT * ${short})::VARCHAR, ${pair}, '0')`;
    });
    return duck`list_aggregate(list_reverse(${pieces}), 'string_agg', '') || ${zeros(duck`${shift}`)}`;
  };
  return sum(products(0), "+", products(PIECE_DIGITS));
}
