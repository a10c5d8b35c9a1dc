import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import type { Partition, PartitionBound, RangeLimit, RelationName } from "../../../base/plan/table.ts";
import type { WithServices } from "../../../context/session.ts";
import type { WithHost } from "../../../context/host/host.ts";
import type { PartitionLevel, PartitionSelector } from "../../../base/syntax/greenplum/clauses.ts";
import { fullName } from "../../../data/catalog/names.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import { keyTypes } from "../../../data/catalog/columns.ts";
import { readLevels } from "./levels.ts";
import { partitionLevel } from "../../../data/catalog/partitions.ts";

/** A partitioned table, as classic maintenance sees it. */
export type Parent = Readonly<{
  table: DistributedRelation;
  root: number;
  /** That of its children: 1 below the root. */
  depth: number;
  /** Its own, then those below it as far as the classic syntax declared them. */
  levels: readonly PartitionLevel[];
  /** All levels from the root down, if the classic syntax declared them. */
  declared: readonly PartitionLevel[];
  types: readonly PgSql[];
  children: readonly Partition[];
}>;

export type Child = Required<RelationName> & Pick<Partition, "oid" | "bound" | "partitioning" | "isExternal">;

export async function describeParent(session: WithHost & WithServices, table: DistributedRelation): Promise<Parent> {
  const { partitioning, columns: all } = await describeTable(session, table.oid);
  if (!partitioning) throw new SqlError(SQLSTATE.wrongObjectType, `table "${table.name}" is not partitioned`);
  const { root, depth, strategy } = await partitionLevel(session, table.oid);
  if (strategy === "h" || partitioning.key.some((part) => typeof part === "string")) {
    throw unsupported("classic maintenance of partitions by hash or by an expression");
  }
  const columns = partitioning.key.map((part) => all.find(({ attnum }) => attnum === part)!.name);
  const declared = await readLevels(session, root);
  return {
    table,
    root,
    depth,
    levels: [{ strategy: strategy === "r" ? "range" : "list", columns }, ...declared.slice(depth)],
    declared,
    types: await keyTypes(session, table.oid, columns),
    children: partitioning.children,
  };
}

/** The name that follows `_prt_` in a child table's. */
export function partitionLabel(tableName: string): string {
  return /.*_\d+_prt_(.*)$/s.exec(tableName)?.[1] ?? tableName;
}

export async function findChild(
  session: WithHost,
  parent: Parent,
  selector: PartitionSelector,
): Promise<Child | undefined> {
  const oid = await selectOid(session, parent, selector);
  const found = parent.children.find((child) => child.oid === oid);
  return found && { ...found, ...(await fullName(session, found.oid)) };
}

export function describeMissing({ table }: Parent, selector: PartitionSelector): string {
  const which = {
    default: "default partition",
    name: `partition "${"name" in selector && selector.name}"`,
    rank: `partition of rank ${"rank" in selector && selector.rank}`,
    value: `partition for ${"value" in selector && selector.value}`,
  }[selector.kind];
  return `${which} of table "${table.name}" does not exist`;
}

async function selectOid(session: WithHost, parent: Parent, selector: PartitionSelector): Promise<number | undefined> {
  const { children, types, table } = parent;
  const oidFrom = async (sql: PgSql): Promise<number> => Number((await session.host.query(sql)).rows[0]?.[0]);
  switch (selector.kind) {
    case "default":
      return children.find(({ bound }) => bound.kind === "default")?.oid;
    case "name":
      return children.find(({ name }) => partitionLabel(name) === selector.name)?.oid;
    case "rank":
      return oidFrom(pg`SELECT child FROM pg_damson.partition_ranks(${table.oid}) WHERE rank = ${selector.rank}`);
    case "value": {
      if (types.length > 1) throw unsupported("naming a partition by the values of several columns");
      const cases = children.map(({ oid, bound }) => pg`WHEN ${holds(bound, pg`value`)} THEN ${oid}`);
      const value = pg`(SELECT CAST(${selector.value} AS ${types[0]})) chosen (value)`;
      return oidFrom(pg`SELECT CASE WHEN false THEN 0 ${pg.join(cases, " ")} END FROM ${value}`);
    }
  }
}

/** SQL for whether a value of a one-column key is within a bound. */
function holds(bound: PartitionBound, value: PgSql): PgSql {
  const limit = (op: PgSql, end: RangeLimit): PgSql =>
    typeof end === "string" ? pg`${value} IS NOT NULL` : pg`${value} ${op} ${pg.literal(end.value)}`;
  if (bound.kind === "range") return pg`${limit(pg`>=`, bound.from[0])} AND ${limit(pg`<`, bound.to[0])}`;
  if (bound.kind !== "list") return pg`false`;
  return pg.join(
    bound.values.map((each) => pg`${value} IS NOT DISTINCT FROM ${listLiteral(each)}`),
    " OR ",
  );
}

export function listLiteral(value: string | null): PgSql {
  return value === null ? pg`NULL` : pg.literal(value);
}

export function rangeLiterals(limits: readonly RangeLimit[]): PgSql {
  return pg.join(
    limits.map((limit) => (typeof limit === "string" ? pg`${limit}value` : pg.literal(limit.value))),
    ", ",
  );
}
