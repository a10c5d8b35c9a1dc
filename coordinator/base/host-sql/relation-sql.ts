// Relational operators as PostgreSQL SQL, over FROM items whose columns are named `c<id>`.
import { pg, type PgSql } from "../../../proto/sql.ts";
import { outputOf, type Relation } from "../plan/relation.ts";
import { and, reference, type AggregateCall, type Column, type FrameBound } from "../plan/scalar.ts";
import type { Scalar, SortKey, WindowCall } from "../plan/scalar.ts";
import { argumentsSql, columnName, columnSql, functionSql, scalarSql, upperCase } from "./scalar-sql.ts";

export type Renderable = Extract<Relation, { kind: "filter" | "project" | "aggregate" | "window" | "limit" | "join" }>;

const RENDERABLE = new Set(["filter", "project", "aggregate", "window", "limit", "join"]);
const JOINS = { inner: "JOIN", left: "LEFT JOIN", right: "RIGHT JOIN", full: "FULL JOIN" } as const;
const EXCLUSIONS = { currentRow: "CURRENT ROW", group: "GROUP", ties: "TIES" } as const;
const BOUNDS = {
  unboundedPreceding: "UNBOUNDED PRECEDING",
  currentRow: "CURRENT ROW",
  unboundedFollowing: "UNBOUNDED FOLLOWING",
} as const;

export function isRenderable(relation: Relation): relation is Renderable {
  return RENDERABLE.has(relation.kind);
}

export function fromItem(sql: PgSql, alias: PgSql, columns: readonly Column[]): PgSql {
  return pg`(${sql}) ${alias}${columns.length > 0 ? pg` (${namesOf(columns)})` : ""}`;
}

export function namesOf(columns: readonly Column[]): PgSql {
  return pg.join(columns.map(columnName), ", ");
}

/** A query that returns `outputOf(relation)`, given a FROM item for each input. */
export function relationSql(relation: Renderable, [from, right]: readonly PgSql[]): PgSql {
  const select = (...items: (readonly PgSql[])[]): PgSql => pg`SELECT ${items.flat()} FROM ${from}`;
  const passed = outputOf(relation.inputs[0]).map(columnName);
  switch (relation.kind) {
    case "filter":
      return pg`${select(passed)} WHERE ${scalarSql(and(relation.conditions))}`;
    case "project":
      return select(
        relation.keep.map(columnName),
        relation.computed.map(({ value }) => scalarSql(value)),
      );
    case "aggregate": {
      const { keys, calls, sets, groupings = [] } = relation;

      const grouped = groupings.map(({ of }) => pg`GROUPING(${namesOf(of)})`);
      return pg`${select(keys.map(columnName), calls.map(aggregateSql), grouped)} ${groupsSql(keys, sets)}`;
    }
    case "window":
      return select(passed, windowsSql(relation));
    case "limit":
      return pg`${select(passed)} ${orderSql(relation.order)} LIMIT ${relation.count ?? "ALL"} OFFSET ${relation.offset}`;
    case "join": {
      const on = scalarSql(and(relation.on));
      const exists = pg`EXISTS (SELECT FROM ${right} WHERE ${on})`;
      if (relation.type === "mark") return select(passed, [exists]);
      if (relation.type === "semi") return pg`${select(passed)} WHERE ${exists}`;
      if (relation.type === "anti") return pg`${select(passed)} WHERE NOT ${exists}`;
      return pg`${select(outputOf(relation).map(columnName))} ${JOINS[relation.type]} ${right} ON ${on}`;
    }
  }
}

export function windowsSql({ partition, order, calls }: Extract<Relation, { kind: "window" }>): PgSql[] {
  const keys = partition.length > 0 ? pg`PARTITION BY ${partition.map(columnSql)} ` : "";
  return calls.map((call) => windowSql(call, pg`${keys}${orderSql(order)}`));
}

/** postgres_fdw pushes down no grouping sets, so they are written only where there are any. */
function groupsSql(keys: readonly Column[], sets?: readonly (readonly Column[])[]): PgSql {
  const list = (columns: readonly Column[]): PgSql => pg.join(columns.map(columnSql), ", ");
  if (sets) return pg`GROUP BY GROUPING SETS (${sets.map((set) => pg`(${list(set)})`)})`;
  return keys.length > 0 ? pg`GROUP BY ${list(keys)}` : pg`HAVING true`;
}

export function orderSql(order: readonly SortKey[]): PgSql {
  const keys = order.map(
    ({ column, descending, nullsFirst }) =>
      pg`${columnSql(column)}${descending ? " DESC" : ""} NULLS ${nullsFirst ? "FIRST" : "LAST"}`,
  );
  return keys.length > 0 ? pg`ORDER BY ${keys}` : pg``;
}

function filterSql(filter: Scalar | undefined): PgSql {
  return filter ? pg` FILTER (WHERE ${scalarSql(filter)})` : pg``;
}

function aggregateSql({ fn, args, distinct, order, filter, withinGroup }: AggregateCall): PgSql {
  if (fn.schema === "damson" && fn.name === "add_counts") {
    return pg`COALESCE(pg_catalog.sum(${scalarSql(args[0])}), 0)::pg_catalog.int8`;
  }
  const call = withinGroup
    ? pg`(${args.map((arg) => scalarSql(arg))}) WITHIN GROUP (${orderSql(order)})`
    : pg`(${distinct ? "DISTINCT " : ""}${argumentsSql(fn, args) || "*"} ${args.length > 0 ? orderSql(order) : ""})`;
  return pg`${functionSql(fn)}${call}${filterSql(filter)}`;
}

function windowSql({ fn, args, filter, frame }: WindowCall, window: PgSql): PgSql {
  const bounds = pg`${upperCase(frame.unit)} BETWEEN ${boundSql(frame.start)} AND ${boundSql(frame.end)}`;
  const exclusion = frame.exclude ? pg` EXCLUDE ${EXCLUSIONS[frame.exclude]}` : "";
  return pg`${functionSql(fn)}(${argumentsSql(fn, args) || "*"})${filterSql(filter)} OVER (${window} ${bounds}${exclusion})`;
}

function boundSql(bound: FrameBound): PgSql {
  return "offset" in bound ? pg`${scalarSql(bound.offset)} ${upperCase(bound.kind)}` : pg`${BOUNDS[bound.kind]}`;
}

/** Every expression that the operator computes, and the columns that it groups or sorts by. */
export function scalarsOf(relation: Renderable): Scalar[] {
  const keys = (columns: readonly Column[], order: readonly SortKey[]): Scalar[] =>
    [...columns, ...order.map(({ column }) => column)].map(reference);
  const operands = (call: AggregateCall | WindowCall): Scalar[] => [
    ...call.args,
    ...(call.filter ? [call.filter] : []),
  ];
  switch (relation.kind) {
    case "filter":
      return [...relation.conditions];
    case "project":
      return relation.computed.map(({ value }) => value);
    case "aggregate":
      return [
        ...keys(
          relation.keys,
          relation.calls.flatMap(({ order }) => order),
        ),
        ...relation.calls.flatMap(operands),
      ];
    case "window":
      return [...keys(relation.partition, relation.order), ...relation.calls.flatMap(operands)];
    case "limit":
      return keys([], relation.order);
    case "join":
      return [...relation.on];
  }
}
