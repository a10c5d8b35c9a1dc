import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import type { Column, ColumnId } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { comparisonKey, compileAggregate, storedForm, type Bindings, type Value } from "../../../base/types/index.ts";
import { groupAllSets, hasManyTables } from "./grouping-sets.ts";
import { render, valueOf, type Select } from "./select.ts";
import { withSettledArguments } from "./settled-arguments.ts";

type Aggregate = Extract<PhysicalOperator, { kind: "aggregate" }>;

export function aggregateSql(aggregate: Aggregate, rows: Select, scopeOf: (select: Select) => Bindings): Select {
  const { input, calls } = withSettledArguments(rows, aggregate.calls, scopeOf);
  if (hasManyTables(aggregate)) {
    return groupAllSets({ ...aggregate, calls }, input, (plain, repeated) => aggregateSql(plain, repeated, scopeOf));
  }
  const { keys, sets, groupings = [] } = aggregate;
  const keySql = ({ id }: Column): DuckSql => comparisonKey(valueOf(input, id));
  const list = (columns: readonly Column[]): DuckSql => duck.join(columns.map(keySql), ", ");

  const values = new Map<ColumnId, Value>();
  for (const key of keys) {
    const value = valueOf(input, key.id);
    // Values that are equal but spelled differently, as 1.0 and 1.00 are, form one group, which shows any of them.
    const any = duck`first(${value.sql})`;
    const shown = sets ? duck`CASE WHEN GROUPING(${keySql(key)}) = 0 THEN ${any} END` : any;
    values.set(key.id, keySql(key) === value.sql ? value : { ...value, sql: shown });
  }
  for (const call of calls) values.set(call.column.id, compileAggregate(call, scopeOf(input)));
  for (const { column, of } of groupings) {
    values.set(column.id, { sql: duck`CAST(GROUPING(${list(of)}) AS INTEGER)`, form: storedForm(TYPES.int4) });
  }

  // Results are renamed outside, so that a key's name means the input's column in every clause here.
  const items = [...values].map(([id, { sql }]) => duck`${sql} AS g${id}`);
  const groupBy = sets
    ? duck`GROUPING SETS (${sets.map((set) => duck`(${list(set)})`)})`
    : keys.length > 0
      ? list(keys)
      : duck`()`;
  const grouped = duck`(${render(input, items.length > 0 ? items : [duck`count(*)`])} GROUP BY ${groupBy})`;
  return {
    from: grouped,
    where: [],
    values: new Map([...values].map(([id, { form }]) => [id, { sql: duck`g${id}`, form }])),
  };
}
