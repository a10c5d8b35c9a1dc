// The statements on resource groups and queues. schema/resource-groups.sql says how they are stored.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import type { Session } from "../../context/session.ts";
import type { GreenplumClauses, GroupLimits, ResourcePool } from "../../base/syntax/greenplum/clauses.ts";
import { assignedPools, findGroup } from "../../data/catalog/resource-groups.ts";

export async function changePool(
  session: Session,
  { verb, pool, limits }: NonNullable<GreenplumClauses["poolChange"]>,
): Promise<string> {
  const { setting, limits: old, member, isBuiltIn } = await findGroup(session, pool);
  if (verb !== "create" && !old) throw problem(SQLSTATE.undefinedObject, pool, "does not exist");
  if (verb === "create" && old) throw problem(SQLSTATE.duplicateObject, pool, "already exists");
  if (verb === "create" && pool.name === "none") throw problem(SQLSTATE.reservedName, pool, "is a reserved name");
  if (verb === "drop" && isBuiltIn) throw problem(SQLSTATE.featureNotSupported, pool, "is built in");
  if (verb === "drop" && member)
    throw problem(SQLSTATE.dependentObjectsStillExist, pool, `is used by role "${member}"`);
  if (pool.name === "admin_group" && limits.concurrency === 0) {
    throw problem(SQLSTATE.invalidParameterValue, pool, "must allow at least one statement");
  }
  await storeSetting(session, SYSTEM_ROLE, setting, verb === "drop" ? undefined : spell(pool, { ...old, ...limits }));
  return `${verb} resource ${pool.kind}`.toUpperCase();
}

export async function assignPools(session: Session, role: string, pools: readonly ResourcePool[]): Promise<void> {
  for (const pool of pools) {
    const isNone = pool.name === "none";
    await storeSetting(session, role, pg`damson.resource_${pool.kind}`, isNone ? undefined : pool.name);
    if (isNone) continue;
    const { setting, limits } = await findGroup(session, pool);
    if (!limits) throw problem(SQLSTATE.undefinedObject, pool, "does not exist");
    // Makes a concurrent DROP conflict, and names a group that format 1 stored with no member.
    await storeSetting(session, SYSTEM_ROLE, setting, spell(pool, limits));
  }
}

/** A role's group and queue are stored among its settings, but a superuser's `RESET ALL` must not free it of them. */
export async function resetAllButPools(session: Session, role: string, sql: PgSql): Promise<string> {
  const before = await assignedPools(session, role);
  const { tag } = await session.host.query(sql);
  if ((await assignedPools(session, role)).length < before.length) await assignPools(session, role, before);
  return tag;
}

function spell({ name }: ResourcePool, limits: GroupLimits): string {
  return JSON.stringify({ name, ...limits });
}

/** Runs as the user, because the host lets only a superuser store such a setting. */
async function storeSetting(session: Session, role: string, setting: PgSql, value?: string): Promise<void> {
  const change = value === undefined ? pg`RESET ${setting}` : pg`SET ${setting} = ${pg.literal(value)}`;
  await session.host.query(pg`ALTER ROLE ${pg.identifier(role)} ${change}`);
  session.onTransactionEnd(() => session.services.admission.forgetLimits());
}

function problem(code: string, { kind, name }: ResourcePool, what: string): SqlError {
  return new SqlError(code, `resource ${kind} "${name}" ${what}`);
}
