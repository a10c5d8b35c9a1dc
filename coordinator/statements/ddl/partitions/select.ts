import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { quoteHostLiteral } from "../../../../proto/quote.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import type { Partition, PartitionBound, RangeLimit, RelationName } from "../../../base/plan/table.ts";
import type { Session } from "../../../context/session.ts";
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
  types: readonly string[];
  children: readonly Partition[];
}>;

export type Child = Required<RelationName> & Pick<Partition, "oid" | "bound" | "partitioning" | "isExternal">;

export async function describeParent(session: Session, table: DistributedRelation): Promise<Parent> {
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
  session: Session,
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

async function selectOid(session: Session, parent: Parent, selector: PartitionSelector): Promise<number | undefined> {
  const { children, types, table } = parent;
  const oidFrom = async (sql: string): Promise<number> => Number((await session.host.query(sql)).rows[0]?.[0]);
  switch (selector.kind) {
    case "default":
      return children.find(({ bound }) => bound.kind === "default")?.oid;
    case "name":
      return children.find(({ name }) => partitionLabel(name) === selector.name)?.oid;
    case "rank":
      return oidFrom(`SELECT child FROM pg_damson.partition_ranks(${table.oid}) WHERE rank = ${selector.rank}`);
    case "value": {
      if (types.length > 1) throw unsupported("naming a partition by the values of several columns");
      const cases = children.map(({ oid, bound }) => `WHEN ${holds(bound, "value")} THEN ${oid}`);
      const value = `(SELECT CAST(${selector.value} AS ${types[0]})) chosen (value)`;
      return oidFrom(`SELECT CASE WHEN false THEN 0 ${cases.join(" ")} END FROM ${value}`);
    }
  }
}

/** SQL for whether a value of a one-column key is within a bound. */
function holds(bound: PartitionBound, value: string): string {
  const limit = (op: string, end: RangeLimit): string =>
    typeof end === "string" ? `${value} IS NOT NULL` : `${value} ${op} ${quoteHostLiteral(end.value)}`;
  if (bound.kind === "range") return `${limit(">=", bound.from[0])} AND ${limit("<", bound.to[0])}`;
  if (bound.kind !== "list") return "false";
  return bound.values.map((each) => `${value} IS NOT DISTINCT FROM ${listLiteral(each)}`).join(" OR ");
}

export function listLiteral(value: string | null): string {
  return value === null ? "NULL" : quoteHostLiteral(value);
}

export function rangeLiterals(limits: readonly RangeLimit[]): string {
  return limits
    .map((limit) => (typeof limit === "string" ? `${limit}value` : quoteHostLiteral(limit.value)))
    .join(", ");
}
