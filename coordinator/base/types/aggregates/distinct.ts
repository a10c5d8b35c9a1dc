import { duck, isSql, type DuckSql } from "../../../../proto/sql.ts";
import type { SortKey } from "../../plan/scalar.ts";
import { orderingKey } from "../compare.ts";
import type { Value } from "../form.ts";
import type { CallContext } from "../functions/definition.ts";
import { lambda, literal, mapList, share } from "../sql.ts";
import type { AggregateImplementation } from "./definition.ts";

/**
 * Collects the distinct values in a sorted list, as PostgreSQL would feed them to the aggregate, and aggregates that.
 * DuckDB's own DISTINCT would apply to whatever an implementation derives from a value, such as its square.
 */
export function distinctAggregate(
  implementation: AggregateImplementation,
  [value, ...others]: readonly Value[],
  order: readonly SortKey[],
  filter: DuckSql,
  context: CallContext,
): Value | DuckSql | undefined {
  if (others.some(({ constant }) => constant === undefined)) return undefined;
  let result: Value | DuckSql | undefined;
  const sql = share([distinctValues(value, order[0], filter)], (list) => {
    // The operand is written with a name of its own, which each lambda below binds.
    const element = duck`_distinct`;
    const over = (name: string, operand: DuckSql, ...constants: DuckSql[]): DuckSql =>
      duck`list_aggregate(list_transform(${list}, lambda ${element}: ${operand}), ${[literal(name), ...constants]})`;
    result = implementation([{ sql: element, form: value.form }, ...others], { ...context, over, ordered: over });
    return isSql(result) ? result : (result?.sql ?? duck`NULL`);
  });
  return !result || isSql(result) ? result && sql : { sql, form: result.form };
}

function distinctValues(value: Value, order: SortKey | undefined, filter: DuckSql): DuckSql {
  const { descending, nullsFirst } = order ?? { descending: false, nullsFirst: false };
  const sorted = (list: DuckSql): DuckSql =>
    duck`list_sort(${list}, '${descending ? "DESC" : "ASC"}', 'NULLS ${nullsFirst ? "FIRST" : "LAST"}')`;
  if (orderingKey(value) === value.sql) return sorted(duck`list(DISTINCT ${value.sql})${filter}`);
  const of = (sql: DuckSql): Value => ({ sql, form: value.form });
  const pairs = mapList(
    duck`list(${value.sql})${filter}`,
    (x) => duck`CASE WHEN ${x} IS NOT NULL THEN {key: ${orderingKey(of(x))}, value: ${x}} END`,
  );
  return share([sorted(pairs)], (list) => {
    const firsts = lambda(2, (pair, at) => duck`${at} = 1 OR ${pair}.key IS DISTINCT FROM ${list}[${at} - 1].key`);
    return mapList(duck`list_filter(${list}, ${firsts})`, (pair) => duck`${pair}.value`);
  });
}
