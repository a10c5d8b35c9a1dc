// generate_series in pieces. As a list, a row's whole series would be built at once, outside the memory limit and past any
// cancel. Here only its length is computed, and its indexes are unfolded a level at a time.
import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { Scalar } from "../../../base/plan/scalar.ts";
import { MICROS_PER_DAY, parseInterval } from "../../../base/types/datetime/interval.ts";
import { engineType, storedForm } from "../../../base/types/index.ts";
import { cases, raise, refuse } from "../../../base/types/sql.ts";

/** The rows that one call gives for an input row. `length` is NULL or a BIGINT, and indexes count from 0. */
export type Series = Readonly<{ length: DuckSql; at(index: DuckSql): DuckSql }>;

/** A vector of 2,048 rows, each with a list this long, takes 32 MB. */
const PIECE_BITS = 11;
const LEVELS = 4;
const LONGEST = 2 ** (PIECE_BITS * LEVELS);
const MOST_MONTHS = 12_000;

export function isSeries(call: Scalar): boolean {
  return call.kind === "call" && call.fn.schema === "pg_catalog" && call.fn.name === "generate_series";
}

/** `operands` are names. Undefined for steps of months, which depend on those before them. */
export function seriesOf({ type, args }: Scalar, operands: readonly DuckSql[]): Series | undefined {
  const [from, to, step = duck`1`] = operands;
  if (type.kind === "int4" || type.kind === "int8") {
    const wide = type.kind === "int8" ? "HUGEINT" : "BIGINT";
    const zero = raise(SQLSTATE.invalidParameterValue, "step size cannot equal zero");
    const length = lengthOf(duck`(${to}::HUGEINT - ${from})`, step);
    const offset = (index: DuckSql): DuckSql => (args[2] ? duck`${index}::${wide} * ${step}` : index);
    return {
      length: cases([[duck`${step} = 0 AND ${from} IS NOT NULL AND ${to} IS NOT NULL`, zero]], length),
      at: (index) => duck`CAST(${from} + ${offset(index)} AS ${engineType(storedForm(type))})`,
    };
  }
  const interval = args[2]?.kind === "constant" && args[2].value !== null && parseInterval(args[2].value);
  if (!interval || interval.months !== 0) return undefined;
  const micros = duck`(${BigInt(interval.days) * BigInt(MICROS_PER_DAY) + interval.micros})`;
  const length = lengthOf(duck`(epoch_us(${to})::HUGEINT - epoch_us(${from}))`, micros);
  return {
    length: cases([[duck`isinf(${from}) OR isinf(${to})`, refuse("generate_series with an infinite bound")]], length),
    at: (index) => duck`(${from} + to_microseconds(${index} * ${micros}))`,
  };
}

function lengthOf(distance: DuckSql, step: DuckSql): DuckSql {
  const tooLong = raise(SQLSTATE.programLimitExceeded, `generate_series would give more than ${LONGEST} rows`);
  return cases(
    [
      [duck`sign(${distance}) = -sign(${step})`, duck`0`],
      [duck`${distance} // ${step} >= ${LONGEST}`, tooLong],
    ],
    duck`CAST(${distance} // ${step} + 1 AS BIGINT)`,
  );
}

/** The list of a series that `seriesOf` does not take, unless it would be long. */
export function boundedList([from, to]: readonly DuckSql[], list: DuckSql): DuckSql {
  const isLong = duck`abs(date_diff('month', ${from}, ${to})) > ${MOST_MONTHS}`;
  return cases([[isLong, refuse(`generate_series over more than ${MOST_MONTHS} months`)]], list);
}

/** Repeats each of the query's rows `length` times, with the column `place` counting from 0. */
export function unfolded(query: DuckSql, length: DuckSql): DuckSql {
  let rows = duck`SELECT *, ${length} AS places, 0 AS place FROM (${query})`;
  for (let level = LEVELS - 1; level >= 0; level--) {
    const [stride, span] = [2 ** (PIECE_BITS * level), 2 ** (PIECE_BITS * (level + 1))];
    const places = duck`range(place, least(coalesce(places, 0), place + ${span}), ${stride})`;
    rows = duck`SELECT * EXCLUDE (place), unnest(${places}) AS place FROM (${rows})`;
  }
  return rows;
}
