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
type OrderedSet = (sorted: string, form: Value["form"], args: readonly Value[]) => Value | undefined;

/** Takes one constant fraction, or a list of them. */
function percentile(pick: (sorted: string, fraction: string) => string): OrderedSet {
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
      : { sql: choose(`len(${sorted}) > 0`, arrayOf(values)), form: { kind: "plain", type } };
  };
}

const continuous = percentile((sorted, fraction) =>
  share([`${fraction} * (len(${sorted}) - 1)`], (place) =>
    share([`${sorted}[floor(${place})::BIGINT + 1]`, `${sorted}[ceil(${place})::BIGINT + 1]`], (low, high) =>
      choose(`floor(${place}) = ${place}`, low, `${low} + (${place} - floor(${place})) * (${high} - ${low})`),
    ),
  ),
);

const discrete = percentile((sorted, fraction) => `${sorted}[greatest(ceil(${fraction} * len(${sorted}))::BIGINT, 1)]`);

/** The first of the longest runs of equal values. */
const mode: OrderedSet = (sorted, form) => {
  const keyAt = (at: string): string => orderingKey({ sql: `${sorted}[${at}]`, form });
  const isStart = (): string =>
    lambda(1, (at) => `${at} = 1 OR ${at} > len(${sorted}) OR ${keyAt(at)} <> ${keyAt(`${at} - 1`)}`);
  const sql = share([`list_filter(range(1, len(${sorted}) + 2), ${isStart()})`], (starts) =>
    share(
      [`list_transform(${starts}[2:], ${lambda(2, (end, run) => `${end} - ${starts}[${run}]`)})`],
      (lengths) => `${sorted}[${starts}[list_position(${lengths}, list_max(${lengths}))]]`,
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
  const result = implementation("sorted", value.form, args);
  const condition = `${value.sql} IS NOT NULL${filter ? ` AND ${filter.sql}` : ""}`;
  const list = `list(${value.sql} ORDER BY ${orderingKey(value)} ${key.descending ? "DESC" : "ASC"}) FILTER (${condition})`;
  return result && { ...result, sql: share([list], (sorted) => implementation(sorted, value.form, args)!.sql) };
}
