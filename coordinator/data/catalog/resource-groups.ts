// Resource groups and queues, which are one mechanism under two names.
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { GroupLimits, ResourcePool } from "../../base/syntax/greenplum/clauses.ts";
import type { WithHost } from "../../context/host/host.ts";

export type ResourceGroup = ResourcePool & Readonly<{ limits: GroupLimits }>;

/** `limits` is absent if there is no such group. `member` is a role that was put in it. */
export type StoredGroup = Readonly<{ setting: PgSql; limits?: GroupLimits; member?: string; isBuiltIn: boolean }>;

export async function findGroup({ host }: WithHost, { kind, name }: ResourcePool): Promise<StoredGroup> {
  const [[setting, limits, member, isBuiltIn]] = await host.trusted(
    pg`SELECT s, (SELECT limits FROM pg_damson.groups WHERE setting = s),
       (SELECT min(role::text) FROM pg_damson.group_members WHERE is_assigned AND kind = $1 AND name = $2),
       ($1, $2) IN (TABLE pg_damson.built_in_groups)
     FROM pg_damson.group_setting($1, $2) s`,
    [kind, name],
  );
  return {
    setting: deparsed(setting!),
    limits: limits ? JSON.parse(limits) : undefined,
    member: member ?? undefined,
    isBuiltIn: isBuiltIn === "t",
  };
}

/** Those that the role was put in, and not the defaults. */
export async function assignedPools({ host }: WithHost, role: string): Promise<ResourcePool[]> {
  const rows = await host.trusted(
    pg`SELECT kind, name FROM pg_damson.group_members WHERE role = $1::name AND is_assigned`,
    [role],
  );
  return rows.map(([kind, name]) => ({ kind: kind as ResourcePool["kind"], name: name! }));
}

/** The role's group, and then its queue. */
export async function groupsOf({ host }: WithHost, role: string): Promise<ResourceGroup[]> {
  const rows = await host.trusted(
    pg`SELECT kind, name, limits FROM pg_damson.group_members JOIN pg_damson.groups USING (kind, name)
     WHERE role = $1::name ORDER BY kind`,
    [role],
  );
  return rows.map(([kind, name, limits]) => ({
    kind: kind as ResourcePool["kind"],
    name: name!,
    limits: JSON.parse(limits!),
  }));
}
