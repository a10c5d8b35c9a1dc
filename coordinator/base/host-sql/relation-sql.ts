// Relational operators as PostgreSQL SQL, over FROM items whose columns are named `c<id>`.
import { outputOf, type Relation } from "../plan/relation.ts";
import { and, reference, type AggregateCall, type Column, type FrameBound } from "../plan/scalar.ts";
import type { Scalar, SortKey, WindowCall } from "../plan/scalar.ts";
import { argumentsSql, columnName, columnSql, functionSql, scalarSql } from "./scalar-sql.ts";

export type Renderable = Extract<Relation, { kind: "filter" | "project" | "aggregate" | "window" | "limit" | "join" }>;

const RENDERABLE = new Set(["filter", "project", "aggregate", "window", "limit", "join"]);
const JOINS = { inner: "JOIN", left: "LEFT JOIN", right: "RIGHT JOIN", full: "FULL JOIN" };
const EXCLUSIONS = { currentRow: "CURRENT ROW", group: "GROUP", ties: "TIES" };

export function isRenderable(relation: Relation): relation is Renderable {
  return RENDERABLE.has(relation.kind);
}

export function fromItem(sql: string, alias: string, columns: readonly Column[]): string {
  return `(${sql}) ${alias}${columns.length > 0 ? ` (${namesOf(columns)})` : ""}`;
}

export function namesOf(columns: readonly Column[]): string {
  return columns.map(columnName).join(", ");
}

/** A query that returns `outputOf(relation)`, given a FROM item for each input. */
export function relationSql(relation: Renderable, [from, right]: readonly string[]): string {
  const select = (...items: (readonly string[])[]): string => `SELECT ${items.flat().join(", ")} FROM ${from}`;
  const passed = outputOf(relation.inputs[0]).map(columnName);
  switch (relation.kind) {
    case "filter":
      return `${select(passed)} WHERE ${scalarSql(and(relation.conditions))}`;
    case "project":
      return select(
        relation.keep.map(columnName),
        relation.computed.map(({ value }) => scalarSql(value)),
      );
    case "aggregate": {
      const { keys, calls, sets, groupings = [] } = relation;

      const grouped = groupings.map(({ of }) => `GROUPING(${namesOf(of)})`);
      return `${select(keys.map(columnName), calls.map(aggregateSql), grouped)} ${groupsSql(keys, sets)}`;
    }
    case "window":
      return select(passed, windowsSql(relation));
    case "limit":
      return `${select(passed)} ${orderSql(relation.order)} LIMIT ${relation.count ?? "ALL"} OFFSET ${relation.offset}`;
    case "join": {
      const on = scalarSql(and(relation.on));
      const exists = `EXISTS (SELECT FROM ${right} WHERE ${on})`;
      if (relation.type === "mark") return select(passed, [exists]);
      if (relation.type === "semi") return `${select(passed)} WHERE ${exists}`;
      if (relation.type === "anti") return `${select(passed)} WHERE NOT ${exists}`;
      return `${select(outputOf(relation).map(columnName))} ${JOINS[relation.type]} ${right} ON ${on}`;
    }
  }
}

export function windowsSql({ partition, order, calls }: Extract<Relation, { kind: "window" }>): string[] {
  const keys = partition.length > 0 ? `PARTITION BY ${partition.map(columnSql).join(", ")} ` : "";
  return calls.map((call) => windowSql(call, keys + orderSql(order)));
}

/** postgres_fdw pushes down no grouping sets, so they are written only where there are any. */
function groupsSql(keys: readonly Column[], sets?: readonly (readonly Column[])[]): string {
  const list = (columns: readonly Column[]): string => columns.map(columnSql).join(", ");
  if (sets) return `GROUP BY GROUPING SETS (${sets.map((set) => `(${list(set)})`).join(", ")})`;
  return keys.length > 0 ? `GROUP BY ${list(keys)}` : "HAVING true";
}

export function orderSql(order: readonly SortKey[]): string {
  const keys = order.map(
    ({ column, descending, nullsFirst }) =>
      `${columnSql(column)}${descending ? " DESC" : ""} NULLS ${nullsFirst ? "FIRST" : "LAST"}`,
  );
  return keys.length > 0 ? `ORDER BY ${keys.join(", ")}` : "";
}

function filterSql(filter: Scalar | undefined): string {
  return filter ? ` FILTER (WHERE ${scalarSql(filter)})` : "";
}

function aggregateSql({ fn, args, distinct, order, filter, withinGroup }: AggregateCall): string {
  if (fn.schema === "damson" && fn.name === "add_counts") {
    return `COALESCE(pg_catalog.sum(${scalarSql(args[0])}), 0)::pg_catalog.int8`;
  }
  const call = withinGroup
    ? `(${args.map((arg) => scalarSql(arg)).join(", ")}) WITHIN GROUP (${orderSql(order)})`
    : `(${distinct ? "DISTINCT " : ""}${argumentsSql(fn, args) || "*"} ${args.length > 0 ? orderSql(order) : ""})`;
  return functionSql(fn) + call + filterSql(filter);
}

function windowSql({ fn, args, filter, frame }: WindowCall, window: string): string {
  const bounds = `${frame.unit.toUpperCase()} BETWEEN ${boundSql(frame.start)} AND ${boundSql(frame.end)}`;
  const exclusion = frame.exclude ? ` EXCLUDE ${EXCLUSIONS[frame.exclude]}` : "";
  return `${functionSql(fn)}(${argumentsSql(fn, args) || "*"})${filterSql(filter)} OVER (${window} ${bounds}${exclusion})`;
}

function boundSql(bound: FrameBound): string {
  if ("offset" in bound) return `${scalarSql(bound.offset)} ${bound.kind.toUpperCase()}`;
  return bound.kind.replace(/[A-Z]/, " $&").toUpperCase();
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
