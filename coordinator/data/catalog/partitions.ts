// A table's place among its partitions.
import { pg, type PgSql } from "../../../proto/sql.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { RelationName } from "../../base/plan/table.ts";
import type { RangeVar } from "libpg-query";

export async function isPartition({ host }: WithHost, oid: number): Promise<boolean> {
  return (await host.trusted(pg`SELECT FROM pg_class WHERE oid = $1::oid AND relispartition`, [oid])).length > 0;
}

export async function partitionLevel(
  { host }: WithHost,
  oid: number,
): Promise<Readonly<{ root: number; depth: number; strategy: string }>> {
  const [[root, depth, strategy]] = await host.trusted(
    pg`SELECT pg_partition_root(partrelid)::oid, (SELECT count(*) FROM pg_partition_ancestors(partrelid)), partstrat
     FROM pg_partitioned_table WHERE partrelid = $1::oid`,
    [oid],
  );
  return { root: Number(root), depth: Number(depth), strategy: strategy! };
}

export async function childTables(
  { host }: WithHost,
  parent: number,
): Promise<(Required<RelationName> & { oid: number; isPartitioned: boolean })[]> {
  return (
    await host.trusted(
      pg`SELECT c.oid, nspname, relname, relkind FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
     JOIN pg_namespace n ON n.oid = relnamespace WHERE inhparent = $1::oid`,
      [parent],
    )
  ).map(([oid, schema, name, kind]) => ({
    oid: Number(oid),
    schema: schema!,
    name: name!,
    isPartitioned: kind === "p",
  }));
}

/** One of the named tables that has the same root as one of `oids`. */
export async function firstSharingRoot(
  { host }: WithHost,
  oids: readonly string[],
  named: readonly RangeVar[],
): Promise<string | undefined> {
  return (
    (
      await host.trusted(
        pg`
  SELECT relname FROM unnest($2::text[], $3::text[]) AS written (schema, name)
  JOIN pg_class ON relname = name AND (schema IS NULL OR relnamespace = to_regnamespace(quote_ident(schema)))
  WHERE coalesce(pg_partition_root(oid), oid) IN (SELECT coalesce(pg_partition_root(read), read) FROM unnest($1::oid[]) read)`,
        [oids, named.map(({ schemaname }) => schemaname ?? null), named.map(({ relname }) => relname ?? null)],
      )
    )[0]?.[0] ?? undefined
  );
}

/** Whether a table of one list is, or is in the same partitioned table as, one of the other. */
export async function sharesRoot(
  { host }: WithHost,
  some: readonly number[],
  others: readonly number[],
): Promise<boolean> {
  if (some.length === 0 || others.length === 0) return false;
  const roots = (list: PgSql): PgSql =>
    pg`SELECT coalesce(pg_partition_root(oid), oid) FROM unnest(${list}::oid[]) oid`;
  return (await host.trusted(pg`${roots(pg`$1`)} INTERSECT ${roots(pg`$2`)}`, [some, others])).length > 0;
}
