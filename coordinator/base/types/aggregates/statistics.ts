import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { forEach } from "../functions/definition.ts";
import { multiply } from "../numeric/arithmetic.ts";
import { cases, cast, choose, mapList, share } from "../sql.ts";
import type { AggregateContext, AggregateImplementation, Aggregates } from "./definition.ts";
import { countOf, sumOfNumerics } from "./sums.ts";
import { integerAsNumeric } from "../numeric/casts.ts";
import { underFit } from "../numeric/forms.ts";
import { OVERFLOW } from "../functions/floats.ts";
import { type Spread, SPREADS, numericSpread, floatSpread } from "../functions/spreads.ts";

function exactSpread(spread: Spread): AggregateImplementation {
  return ([value], context) => {
    const x = underFit(value.form.type.kind === "numeric" ? value : integerAsNumeric(value), context.settings);
    return numericSpread(
      [countOf(value, context), sumOfNumerics(x, context), sumOfNumerics(multiply(x, x), context)],
      spread,
      context.settings,
    );
  };
}

/** The sum of squared distances from the mean. DuckDB would raise an error for NaN and infinity. */
function squaredDistances(x: DuckSql, { over }: AggregateContext): DuckSql {
  const finite = share([x], (value) => choose(duck`isfinite(${value})`, value));
  return choose(
    over("bool_or", duck`NOT isfinite(${x})`),
    duck`'NaN'::DOUBLE`,
    share([duck`${over("var_pop", finite)} * ${over("count", x)}`], (sum) =>
      choose(duck`NOT isfinite(${sum})`, OVERFLOW, sum),
    ),
  );
}

/** Adds to the parts' own squared distances those of their means from the mean of all. */
const combinedDistances: AggregateImplementation = ([count, sum, distances], { over }) =>
  share(
    [
      over("list", duck`{n: ${count.sql}, mean: ${sum.sql} / ${count.sql}}`),
      duck`${over("sum", sum.sql)} / ${over("sum", count.sql)}`,
      over("sum", distances.sql),
    ],
    (parts, mean, within) => {
      const between = mapList(parts, (part) => duck`${part}.n * pow(${part}.mean - ${mean}, 2)`);
      return duck`(${within} + list_aggregate(${between}, 'sum'))`;
    },
  );

type Pairs = Readonly<Record<"n" | "meanX" | "meanY" | "sxx" | "syy" | "sxy", DuckSql>>;

const REGRESSIONS: Readonly<Record<string, (pairs: Pairs) => DuckSql>> = {
  regr_avgx: ({ meanX }) => meanX,
  regr_avgy: ({ meanY }) => meanY,
  regr_sxx: ({ sxx }) => sxx,
  regr_syy: ({ syy }) => syy,
  regr_sxy: ({ sxy }) => sxy,
  covar_pop: ({ sxy, n }) => duck`(${sxy} / ${n})`,
  covar_samp: ({ sxy, n }) => duck`(${sxy} / nullif(${n} - 1, 0))`,
  corr: ({ sxy, sxx, syy }) => duck`(${sxy} / sqrt(nullif(${sxx}, 0) * nullif(${syy}, 0)))`,
  regr_r2: ({ sxy, sxx, syy }) =>
    cases(
      [
        [duck`${sxx} = 0`, duck`NULL`],
        [duck`${syy} = 0`, duck`1`],
      ],
      duck`${sxy} * ${sxy} / (${sxx} * ${syy})`,
    ),
  regr_slope: ({ sxy, sxx }) => duck`(${sxy} / nullif(${sxx}, 0))`,
  regr_intercept: ({ meanX, meanY, sxy, sxx }) => duck`(${meanY} - ${meanX} * ${sxy} / nullif(${sxx}, 0))`,
};

function regression(result: (pairs: Pairs) => DuckSql): AggregateImplementation {
  return ([first, second], context) => {
    const { over } = context;
    const y = choose(duck`${second.sql} IS NOT NULL`, first.sql);
    const x = choose(duck`${first.sql} IS NOT NULL`, second.sql);
    const n = duck`CAST(${over("regr_count", y, x)} AS BIGINT)`;
    const isOdd = over("bool_or", duck`NOT isfinite(${x}) OR NOT isfinite(${y})`);
    return result({
      n,
      meanX: over("avg", x),
      meanY: over("avg", y),
      sxx: squaredDistances(x, context),
      syy: squaredDistances(y, context),
      sxy: choose(isOdd, duck`'NaN'::DOUBLE`, duck`${over("covar_pop", y, x)} * ${n}`),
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
