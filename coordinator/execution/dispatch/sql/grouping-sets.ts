// DuckDB keeps a hash table for each grouping set, and in each set one for each DISTINCT call. Many of them take more time
// and memory than any rows do, and cannot be interrupted. So each row is repeated for each set, and all share one table.
import { duck } from "../../../../proto/sql.ts";
import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import { constant, FALSE, reference, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../../base/plan/type.ts";
import { storedForm } from "../../../base/types/index.ts";
import { textRowsSql } from "./generated-rows.ts";
import { columnName, formsOf, nested, render, selectFrom, valueOf, withValues, type Select } from "./select.ts";

type Aggregate = Extract<PhysicalOperator, { kind: "aggregate" }>;

const MOST_HASH_TABLES = 24;
/** Above the ids of any query. */
const FIRST_ID = 2 ** 40;

export function hasManyTables({ sets, calls }: Aggregate): boolean {
  const tables = 1 + calls.filter(({ distinct }) => distinct).length;
  return sets !== undefined && sets.length > 1 && sets.length * tables > MOST_HASH_TABLES;
}

/** The same results by a plain grouping, which `group` compiles. `input` has plain values. */
export function groupAllSets(
  aggregate: Aggregate,
  input: Select,
  group: (plain: Aggregate, rows: Select) => Select,
): Select {
  const { keys, groupings = [] } = aggregate;
  const sets = aggregate.sets!.map((set) => new Set(set.map(({ id }) => id)));
  let nextId = FIRST_ID;
  const newColumn = (type: PgType): Column => ({ id: nextId++, name: "set", type });
  const [number, isRow] = [newColumn(TYPES.int4), newColumn(TYPES.bool)];
  const [isKept, blanked] = [keys.map(() => newColumn(TYPES.bool)), keys.map(({ type }) => newColumn(type))];
  const results = groupings.map(({ column }) => column);
  const described = sets.map((set, at) => [
    String(at),
    ...keys.map(({ id }) => (set.has(id) ? "t" : "f")),
    ...groupings.map(({ of }) => String(of.reduce((bits, { id }) => 2 * bits + Number(!set.has(id)), 0))),
  ]);
  const listed = (rows: typeof described): Select => nested(textRowsSql(rows, [number, ...isKept, ...results]));
  const marked = (rows: Select, mark: boolean): Select =>
    withValues(rows, [[isRow.id, { sql: duck`${mark}`, form: storedForm(TYPES.bool) }]]);

  const all = listed(described);
  const repeated = withValues(
    { ...input, from: duck`(${render(input)}) CROSS JOIN ${all.from}`, where: [] },
    keys.map(({ id }, at) => {
      const { sql, form } = valueOf(input, id);
      return [blanked[at].id, { sql: duck`CASE WHEN ${columnName(isKept[at].id)} THEN ${sql} END`, form }];
    }),
  );
  const real = marked(withValues(repeated, all.values), true);
  // A set with no keys has a group even when there are no rows, so it gets a row that no call counts.
  const totals = described.filter((_, at) => sets[at].size === 0);
  const padding = totals.length > 0 ? duck` UNION ALL BY NAME ${render(marked(listed(totals), false))}` : duck``;
  const ifRow = (value: Scalar, otherwise = constant(null, value.type)): Scalar =>
    value.args.length === 0 && otherwise !== FALSE
      ? value
      : { kind: "case", type: value.type, args: [reference(isRow), value, otherwise] };
  const calls = aggregate.calls.map((call) => ({
    ...call,
    args: call.withinGroup ? call.args : call.args.map((arg) => ifRow(arg)),
    filter: call.filter ? ifRow(call.filter, FALSE) : reference(isRow),
  }));

  const grouped = group(
    {
      kind: "aggregate",
      phase: aggregate.phase,
      keys: [number, ...blanked, ...results],
      calls: totals.length > 0 ? calls : aggregate.calls,
    },
    selectFrom(duck`(${render(real)}${padding})`, formsOf(real.values)),
  );
  return withValues(
    grouped,
    keys.map(({ id }, at) => [id, valueOf(grouped, blanked[at].id)]),
  );
}
