// Approximate aggregates. Each keeps a small summary of its values, as text, and summaries combine across segments.
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { comparisonKey, segmentsEquate } from "../compare.ts";
import type { Value } from "../form.ts";
import { cases, cast, choose, lambda, literal, mapList, share } from "../sql.ts";
import type { AggregateContext, AggregateImplementation, Aggregates } from "./definition.ts";

/** The standard error of a count is 0.7 over the square root of the number of buckets. */
const BUCKET_BITS = 13;
const BUCKETS = 2 ** BUCKET_BITS;
const RANKS = 50;
/** So few values hardly ever share a mark. */
const MOST_UNCORRECTED = 100;
const NEWTON_STEPS = 5;

/** Flajolet and Martin's mark for a value: a bucket, and a rank that is half as likely as the one before it. */
function markOf(value: Value): DuckSql {
  return share([comparisonKey(value)], (x) => {
    const mark = share([duck`hash(${x})`], (hash) => {
      const rank = share(
        [duck`((${hash} >> ${BUCKET_BITS})::BIGINT | ${2n ** BigInt(RANKS - 1)})`],
        (bits) => duck`bit_count((${bits} & -${bits}) - 1)::INTEGER`,
      );
      return duck`${rank} * ${BUCKETS} + (${hash} % ${BUCKETS})::INTEGER`;
    });
    return choose(duck`${x} IS NOT NULL`, mark);
  });
}

/** The number of values that can be expected to leave this many different marks. */
function countFromMarks(count: DuckSql): DuckSql {
  return share([duck`coalesce(${count}, 0)::DOUBLE`], (marks) => {
    const overRanks = (term: (chance: DuckSql) => DuckSql): DuckSql => {
      const terms = mapList(duck`range(1, ${RANKS + 1})`, (rank) => term(duck`(pow(0.5, ${rank}) / ${BUCKETS})`));
      return duck`${BUCKETS} * list_aggregate(${terms}, 'sum')`;
    };
    const improve = lambda(2, (n) => {
      const expected = overRanks((chance) => duck`1 - exp(-${n} * ${chance})`);
      return duck`${n} + (${marks} - ${expected}) / (${overRanks((chance) => duck`${chance} * exp(-${n} * ${chance})`)})`;
    });
    const guess = choose(
      duck`${marks} < ${2 * BUCKETS}`,
      marks,
      duck`0.79 * ${BUCKETS} * pow(2, ${marks} / ${BUCKETS})`,
    );
    const solved = duck`list_reduce(range(${NEWTON_STEPS})::DOUBLE[], ${improve}, ${guess})`;
    return cast(choose(duck`${marks} <= ${MOST_UNCORRECTED}`, marks, solved), "BIGINT");
  });
}

function ofMarks(build: (marks: DuckSql, context: AggregateContext) => DuckSql): AggregateImplementation {
  return ([x], context) => (segmentsEquate(x.form.type) ? build(duck`DISTINCT ${markOf(x)}`, context) : undefined);
}

/** Bins are numbered in the order of their values: by the power of ten, and then the first three digits. */
const BINS_PER_DECADE = 1000;
const LEAST_EXPONENT = -300;
const INFINITY_BIN = 1_000_000;

function binOf(double: DuckSql): DuckSql {
  return share([double], (x) => {
    const bin = share(
      [duck`floor(log10(abs(${x})))::INTEGER - 2`],
      (exponent) =>
        duck`(${exponent} + ${-LEAST_EXPONENT}) * ${BINS_PER_DECADE} + round(abs(${x}) / pow(10, ${exponent}))::INTEGER - 1`,
    );
    return cases(
      [
        [duck`isnan(${x})`, duck`${2 * INFINITY_BIN}`],
        [duck`abs(${x}) < 1e${LEAST_EXPONENT + 3}`, duck`0`],
      ],
      duck`sign(${x}) * ${choose(duck`abs(${x}) < 1e308`, bin, duck`${INFINITY_BIN}`)}`,
    );
  });
}

function valueOfBin(bin: DuckSql): DuckSql {
  const spelled = duck`(abs(${bin}) % ${BINS_PER_DECADE} + 1) || 'e' || (abs(${bin}) // ${BINS_PER_DECADE} - ${-LEAST_EXPONENT})`;
  return choose(duck`${bin} > ${INFINITY_BIN}`, duck`'NaN'::DOUBLE`, duck`sign(${bin}) * (${spelled})::DOUBLE`);
}

const binsOf = ({ sql }: Value, { over }: AggregateContext): DuckSql =>
  duck`map_entries(${over("histogram", binOf(sql))})`;

/** `entries` is a list of bins, each a `key` with its count as the `value`. */
function percentileOf(entries: DuckSql, { constant }: Value): DuckSql | undefined {
  if (!constant || !(Number(constant) >= 0 && Number(constant) <= 1)) return undefined;
  const found = share([duck`list_sort(${entries})`], (sorted) => {
    const total = duck`list_aggregate(${mapList(sorted, (entry) => duck`${entry}.value`)}, 'sum')`;
    const wanted = duck`{key: NULL::INTEGER, value: greatest(ceil(${literal(constant)}::DOUBLE * ${total}), 1)::BIGINT}`;
    const pass = lambda(2, (rest, entry) =>
      choose(duck`${rest}.value > 0`, duck`{key: ${entry}.key, value: ${rest}.value - ${entry}.value}`, rest),
    );
    return duck`list_reduce(${sorted}::STRUCT(key INTEGER, value BIGINT)[], ${pass}, ${wanted}).key`;
  });
  return share([found], valueOfBin);
}

export const SKETCHES: Aggregates = {
  "approx_count_distinct(any)": ofMarks((marks, { over }) => countFromMarks(over("count", marks))),
  "damson.marks(any)": ofMarks((marks, { over }) => over("string_agg", marks)),
  "damson.count_from_marks(text)": ([marks], { over }) =>
    countFromMarks(duck`list_unique(string_split(${over("string_agg", marks.sql)}, ',')::INTEGER[])`),
  "approx_percentile(float8,float8)": ([x, fraction], context) => percentileOf(binsOf(x, context), fraction),
  "damson.bins(float8)": ([x], context) => cast(duck`to_json(${binsOf(x, context)})`, "VARCHAR"),
  "damson.percentile_from_bins(text,float8)": ([bins, fraction], { over }) =>
    percentileOf(
      duck`flatten(${over("list", duck`from_json(${bins.sql}, '[{"key": "INTEGER", "value": "BIGINT"}]')`)})`,
      fraction,
    ),
};
