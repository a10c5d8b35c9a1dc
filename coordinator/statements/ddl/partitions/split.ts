import type { WithHost } from "../../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import type { PartitionAction, PartitionItem, PartitionSelector } from "../../../base/syntax/greenplum/clauses.ts";
import { listLiteral, partitionLabel, rangeLiterals, type Child, type Parent } from "./select.ts";

type Split = Extract<PartitionAction, { kind: "split" }>;

function invalid(message: string): SqlError {
  return new SqlError(SQLSTATE.invalidObjectDefinition, message);
}

/** The two partitions that take a split one's place. As in Greenplum, the values of AT go to the second. */
export async function splitItems(
  session: WithHost,
  parent: Parent,
  child: Child,
  { at, into }: Split,
): Promise<PartitionItem[]> {
  const nameOf = (target?: PartitionSelector): string | undefined =>
    target?.kind === "name" ? target.name : undefined;
  const { bound } = child;
  if (bound.kind === "default") {
    const label = partitionLabel(child.name);
    const added = into.filter((target) => target.kind !== "default" && nameOf(target) !== label);
    if (added.length > 1) throw invalid("one of the partitions after INTO must be the default partition");
    if (at.kind !== parent.levels[0].strategy) {
      throw invalid("a default partition is split with START and END by range, and with AT by list");
    }
    return [
      { name: label, tableName: child.name, bound },
      { name: nameOf(added[0]), bound: at },
    ];
  }
  if (at.kind !== "list") throw invalid("a partition that is not the default one is split with AT");
  const [first, second] = [nameOf(into[0]), nameOf(into[1])];
  if (bound.kind === "range") {
    const range = (from: PgSql, to: PgSql): PartitionItem["bound"] => ({
      kind: "range",
      start: { values: [from], inclusive: true },
      end: { values: [to], inclusive: false },
    });
    const point = pg.join(at.values, ", ");
    return [
      { name: first, bound: range(rangeLiterals(bound.from), point) },
      { name: second, bound: range(point, rangeLiterals(bound.to)) },
    ];
  }
  const values = bound.kind === "list" ? bound.values.map(listLiteral) : [];
  const array = (items: readonly PgSql[]): PgSql =>
    pg`ARRAY[${items.map((item) => pg`CAST(${item} AS ${parent.types[0]})`)}]`;
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.array_position(${array(values)}, value) FROM pg_catalog.unnest(${array(at.values)}) value`,
  );
  const moved = new Set(rows.map(([place]) => Number(place) - 1));
  if (moved.has(-1) || moved.size === values.length)
    throw invalid("AT must name some, but not all, of the partition's values");
  return [
    { name: first, bound: { kind: "list", values: values.filter((_value, place) => !moved.has(place)) } },
    { name: second, bound: at },
  ];
}
