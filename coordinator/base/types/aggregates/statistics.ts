import { MAX_PRECISION, type Settings, type Value } from "../form.ts";
import { forEach, type Functions } from "../functions/definition.ts";
import { add, divide, multiply } from "../numeric/arithmetic.ts";
import { isSpecial, isZero, scaleOf } from "../numeric/digits.ts";
import { decimal, digits, digitsOf, isFinite, numberOf, shapeOf } from "../numeric/forms.ts";
import { TENTATIVE_SETTING, tentativeRoot } from "../numeric/quotient.ts";
import { cases, cast, choose, mapList, share, shareValues } from "../sql.ts";
import type { AggregateContext, AggregateImplementation, Aggregates } from "./definition.ts";
import { countOf, integerAsNumeric, sumOfNumerics } from "./sums.ts";
import { OVERFLOW } from "../functions/floats.ts";

export type Spread = Readonly<{ isSample: boolean; isRoot: boolean }>;

export const SPREADS: ReadonlyMap<string, Spread> = new Map([
  ["var_pop", { isSample: false, isRoot: false }],
  ["var_samp", { isSample: true, isRoot: false }],
  ["variance", { isSample: true, isRoot: false }],
  ["stddev_pop", { isSample: false, isRoot: true }],
  ["stddev_samp", { isSample: true, isRoot: true }],
  ["stddev", { isSample: true, isRoot: true }],
]);

/** The square root of a quotient, with the digits of a double and the scale that a quotient of its size has. */
function rootOfQuotient(dividend: string, divisor: string): string {
  return share([`${dividend}::DOUBLE / ${divisor}::DOUBLE`], (variance) => {
    const scale = `least(greatest(16 - 4 * floor(log10(${variance}) / 4), ${scaleOf(dividend)}), 1000)::INTEGER`;
    return `printf('%.' || ${scale} || 'f', sqrt(${variance}))`;
  });
}

function numerator([count, sum, squares]: readonly Value[]): Value {
  return add(multiply(count, squares), multiply(sum, sum), "-");
}

function denominator(count: Value, { isSample }: Spread): Value {
  const lessOne = decimal(`(${count.sql} - 1)::DECIMAL(19,0)`, { precision: 19, scale: 0, wide: false });
  return multiply(count, isSample ? lessOne : count);
}

function tentativeDeviation(moments: readonly Value[], spread: Spread): Value {
  const sql = shareValues(moments, (...shared) => {
    const [top, bottom] = [numerator(shared), denominator(shared[0], spread)].map((each) => numberOf(each));
    return share(
      [`${top}::DOUBLE / nullif(${bottom}, 0)::DOUBLE`],
      (variance) => tentativeRoot(variance, shapeOf(moments[2].form)!.scale).sql,
    );
  });
  return { sql, form: tentativeRoot("NULL", 0).form };
}

/** The numerator as text. Its first term is the larger, and often more than a DECIMAL holds. */
function spreadDividend(count: Value, sum: Value, squares: Value): string {
  const difference = (total: Value, ofSquares: Value): string => digitsOf(numerator([count, total, ofSquares]));
  const asDigits = (value: Value): Value => digits(digitsOf(value), isFinite(value.form));
  const shape = shapeOf(squares.form);
  const exact = shareValues([asDigits(sum), asDigits(squares)], difference);
  if (!shape || shape.wide) return exact;
  const fits = `${count.sql}::DOUBLE * ${numberOf(squares)}::DOUBLE < 1e${MAX_PRECISION - 1 - shape.scale}`;
  return choose(fits, difference(sum, squares), exact);
}

/** From the count, the sum and the sum of squares, which are exact, so that their difference loses nothing. */
function numericSpread(moments: readonly Value[], spread: Spread, settings: Settings): Value {
  const { isRoot } = spread;
  const isDecimal = shapeOf(numerator(moments).form) !== undefined;
  if (isRoot && isDecimal && settings[TENTATIVE_SETTING]) return tentativeDeviation(moments, spread);
  const sql = shareValues(moments, (count, sum, squares) => {
    return share([spreadDividend(count, sum, squares), digitsOf(denominator(count, spread))], (top, bottom) =>
      cases(
        [[`${bottom} = '0'`, "NULL"], !isFinite(sum.form) && [isSpecial(sum.sql), "'NaN'"], [isZero(top), "'0'"]],
        isRoot ? rootOfQuotient(top, bottom) : divide(digits(top, true), digits(bottom, true)).sql,
      ),
    );
  });
  return digits(sql, isFinite(moments[1].form));
}

function exactSpread(spread: Spread): AggregateImplementation {
  return ([value], context) => {
    const x = value.form.type.kind === "numeric" ? value : integerAsNumeric(value);
    return numericSpread(
      [countOf(value, context), sumOfNumerics(x, context), sumOfNumerics(multiply(x, x), context)],
      spread,
      context.settings,
    );
  };
}

/** The sum of squared distances from the mean. DuckDB would raise an error for NaN and infinity. */
function squaredDistances(x: string, { over }: AggregateContext): string {
  const finite = share([x], (value) => choose(`isfinite(${value})`, value));
  return choose(
    over("bool_or", `NOT isfinite(${x})`),
    "'NaN'::DOUBLE",
    share([`${over("var_pop", finite)} * ${over("count", x)}`], (sum) => choose(`NOT isfinite(${sum})`, OVERFLOW, sum)),
  );
}

function floatSpread(count: string, distances: string, { isSample, isRoot }: Spread): string {
  const variance = `(${distances} / nullif(${count} - ${Number(isSample)}, 0))`;
  return isRoot ? `sqrt(${variance})` : variance;
}

/** Adds to the parts' own squared distances those of their means from the mean of all. */
const combinedDistances: AggregateImplementation = ([count, sum, distances], { over }) =>
  share(
    [
      over("list", `{n: ${count.sql}, mean: ${sum.sql} / ${count.sql}}`),
      `${over("sum", sum.sql)} / ${over("sum", count.sql)}`,
      over("sum", distances.sql),
    ],
    (parts, mean, within) => {
      const between = mapList(parts, (part) => `${part}.n * pow(${part}.mean - ${mean}, 2)`);
      return `(${within} + list_aggregate(${between}, 'sum'))`;
    },
  );

type Pairs = Readonly<Record<"n" | "meanX" | "meanY" | "sxx" | "syy" | "sxy", string>>;

const REGRESSIONS: Readonly<Record<string, (pairs: Pairs) => string>> = {
  regr_avgx: ({ meanX }) => meanX,
  regr_avgy: ({ meanY }) => meanY,
  regr_sxx: ({ sxx }) => sxx,
  regr_syy: ({ syy }) => syy,
  regr_sxy: ({ sxy }) => sxy,
  covar_pop: ({ sxy, n }) => `(${sxy} / ${n})`,
  covar_samp: ({ sxy, n }) => `(${sxy} / nullif(${n} - 1, 0))`,
  corr: ({ sxy, sxx, syy }) => `(${sxy} / sqrt(nullif(${sxx}, 0) * nullif(${syy}, 0)))`,
  regr_r2: ({ sxy, sxx, syy }) =>
    cases(
      [
        [`${sxx} = 0`, "NULL"],
        [`${syy} = 0`, "1"],
      ],
      `${sxy} * ${sxy} / (${sxx} * ${syy})`,
    ),
  regr_slope: ({ sxy, sxx }) => `(${sxy} / nullif(${sxx}, 0))`,
  regr_intercept: ({ meanX, meanY, sxy, sxx }) => `(${meanY} - ${meanX} * ${sxy} / nullif(${sxx}, 0))`,
};

function regression(result: (pairs: Pairs) => string): AggregateImplementation {
  return ([first, second], context) => {
    const { over } = context;
    const y = choose(`${second.sql} IS NOT NULL`, first.sql);
    const x = choose(`${first.sql} IS NOT NULL`, second.sql);
    const n = `CAST(${over("regr_count", y, x)} AS BIGINT)`;
    const isOdd = over("bool_or", `NOT isfinite(${x}) OR NOT isfinite(${y})`);
    return result({
      n,
      meanX: over("avg", x),
      meanY: over("avg", y),
      sxx: squaredDistances(x, context),
      syy: squaredDistances(y, context),
      sxy: choose(isOdd, "'NaN'::DOUBLE", `${over("covar_pop", y, x)} * ${n}`),
    });
  };
}

export const STATISTICS: Aggregates = {
  ...forEach([...SPREADS], ([name, spread]) => ({
    ...forEach(["int2", "int4", "int8", "numeric"], (kind) => ({ [`${name}(${kind})`]: exactSpread(spread) })),
    ...forEach<string, AggregateImplementation>(["float4", "float8"], (kind) => ({
      [`${name}(${kind})`]: ([x], context) =>
        floatSpread(context.over("count", x.sql), squaredDistances(x.sql, context), spread),
    })),
  })),
  ...forEach(Object.entries(REGRESSIONS), ([name, result]) => ({ [`${name}(float8,float8)`]: regression(result) })),
  "regr_count(float8,float8)": ([y, x], { over }) => cast(over("regr_count", y.sql, x.sql), "BIGINT"),
  "damson.squared_distances(float8)": ([x], context) => squaredDistances(x.sql, context),
  "damson.combine_distances(int8,float8,float8)": combinedDistances,
};

/** The last step of a variance or a standard deviation that was computed in parts. */
export const SPREAD_FUNCTIONS: Functions = forEach([...SPREADS], ([name, spread]) => ({
  [`damson.${name}(int8,numeric,numeric)`]: ([count, ...sums], { settings }) =>
    numericSpread([integerAsNumeric(count), ...sums], spread, settings),
  [`damson.${name}(int8,float8)`]: ([count, distances]) => floatSpread(count.sql, distances.sql, spread),
}));
