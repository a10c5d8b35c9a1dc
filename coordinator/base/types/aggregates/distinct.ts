import type { SortKey } from "../../plan/scalar.ts";
import { direction, orderingKey } from "../compare.ts";
import type { Value } from "../form.ts";
import type { CallContext } from "../functions/definition.ts";
import { lambda, mapList, share } from "../sql.ts";
import type { AggregateImplementation } from "./definition.ts";

/**
 * Collects the distinct values in a sorted list, as PostgreSQL would feed them to the aggregate, and aggregates that.
 * DuckDB's own DISTINCT would apply to whatever an implementation derives from a value, such as its square.
 */
export function distinctAggregate(
  implementation: AggregateImplementation,
  [value, ...others]: readonly Value[],
  order: readonly SortKey[],
  filter: string,
  context: CallContext,
): Value | string | undefined {
  if (others.some(({ constant }) => constant === undefined)) return undefined;
  let result: Value | string | undefined;
  const sql = share([distinctValues(value, order[0], filter)], (list) => {
    // The operand is written with a name of its own, which each lambda below binds.
    const element = "_distinct";
    const over = (name: string, operand: string, ...constants: string[]): string =>
      `list_aggregate(list_transform(${list}, lambda ${element}: ${operand}), ${[`'${name}'`, ...constants].join(", ")})`;
    result = implementation([{ sql: element, form: value.form }, ...others], { ...context, over, ordered: over });
    return typeof result === "object" ? result.sql : (result ?? "");
  });
  return typeof result === "object" ? { sql, form: result.form } : result && sql;
}

function distinctValues(value: Value, order: SortKey | undefined, filter: string): string {
  const { descending, nullsFirst } = order ?? { descending: false, nullsFirst: false };
  const [sense, ...nulls] = direction({ descending, nullsFirst }).split(" ");
  const sorted = (list: string): string => `list_sort(${list}, '${sense}', '${nulls.join(" ")}')`;
  if (orderingKey(value) === value.sql) return sorted(`list(DISTINCT ${value.sql})${filter}`);
  const of = (sql: string): Value => ({ sql, form: value.form });
  const pairs = mapList(
    `list(${value.sql})${filter}`,
    (x) => `CASE WHEN ${x} IS NOT NULL THEN {key: ${orderingKey(of(x))}, value: ${x}} END`,
  );
  return share([sorted(pairs)], (list) => {
    const firsts = lambda(2, (pair, at) => `${at} = 1 OR ${pair}.key IS DISTINCT FROM ${list}[${at} - 1].key`);
    return mapList(`list_filter(${list}, ${firsts})`, (pair) => `${pair}.value`);
  });
}
