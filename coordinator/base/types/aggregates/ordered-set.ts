import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { SortKey } from "../../plan/scalar.ts";
import { TYPES } from "../../plan/type.ts";
import { orderingKey } from "../compare.ts";
import { parseVector } from "../containers/array.ts";
import type { Value } from "../form.ts";
import { arrayOf } from "../functions/arrays.ts";
import { indexOf, type Table } from "../functions/definition.ts";
import { constantValue } from "../io/canonical-input.ts";
import { choose, lambda, share } from "../sql.ts";

/** `sorted` names the list of a group's values in order, without NULLs. */
type OrderedSet = (sorted: DuckSql, form: Value["form"], args: readonly Value[]) => Value | undefined;

/** Takes one constant fraction, or a list of them. */
function percentile(pick: (sorted: DuckSql, fraction: DuckSql) => DuckSql): OrderedSet {
  return (
    sorted,
    form,
    [
      {
        constant,
        form: { type },
      },
    ],
  ) => {
    const fractions = type.kind !== "array" ? [constant] : constant ? parseVector(constant) : undefined;
    if (!fractions?.every((fraction) => fraction && Number(fraction) >= 0 && Number(fraction) <= 1)) return undefined;
    const values = fractions.map((fraction) => ({
      sql: pick(sorted, constantValue(fraction!, TYPES.float8).sql),
      form,
    }));
    if (type.kind !== "array") return values[0];
    return form.type.kind === "array"
      ? undefined
      : { sql: choose(duck`len(${sorted}) > 0`, arrayOf(values)), form: { kind: "plain", type } };
  };
}

const continuous = percentile((sorted, fraction) =>
  share([duck`${fraction} * (len(${sorted}) - 1)`], (place) =>
    share([duck`${sorted}[floor(${place})::BIGINT + 1]`, duck`${sorted}[ceil(${place})::BIGINT + 1]`], (low, high) =>
      choose(duck`floor(${place}) = ${place}`, low, duck`${low} + (${place} - floor(${place})) * (${high} - ${low})`),
    ),
  ),
);

const discrete = percentile(
  (sorted, fraction) => duck`${sorted}[greatest(ceil(${fraction} * len(${sorted}))::BIGINT, 1)]`,
);

/** The first of the longest runs of equal values. */
const mode: OrderedSet = (sorted, form) => {
  const keyAt = (at: DuckSql): DuckSql => orderingKey({ sql: duck`${sorted}[${at}]`, form });
  const isStart = (): DuckSql =>
    lambda(1, (at) => duck`${at} = 1 OR ${at} > len(${sorted}) OR ${keyAt(at)} <> ${keyAt(duck`${at} - 1`)}`);
  const sql = share([duck`list_filter(range(1, len(${sorted}) + 2), ${isStart()})`], (starts) =>
    share(
      [duck`list_transform(${starts}[2:], ${lambda(2, (end, run) => duck`${end} - ${starts}[${run}]`)})`],
      (lengths) => duck`${sorted}[${starts}[list_position(${lengths}, list_max(${lengths}))]]`,
    ),
  );
  return { sql, form };
};

/** Keyed by the kinds of the direct arguments, then of the aggregated one. */
export const ORDERED_SETS: Table<OrderedSet> = {
  "percentile_cont(float8,float8)": continuous,
  "percentile_cont(array,float8)": continuous,
  "percentile_disc(float8,any)": discrete,
  "percentile_disc(array,any)": discrete,
  "mode(any)": mode,
};

export const findOrderedSet = indexOf(ORDERED_SETS);

export function orderedSet(
  implementation: OrderedSet,
  args: readonly Value[],
  value: Value,
  key: SortKey,
  filter?: Value,
): Value | undefined {
  const result = implementation(duck`sorted`, value.form, args);
  const condition = duck`${value.sql} IS NOT NULL${filter ? duck` AND ${filter.sql}` : ""}`;
  const list = duck`list(${value.sql} ORDER BY ${orderingKey(value)} ${key.descending ? "DESC" : "ASC"}) FILTER (${condition})`;
  return result && { ...result, sql: share([list], (sorted) => implementation(sorted, value.form, args)!.sql) };
}
