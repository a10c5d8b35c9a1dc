// Resource queues and groups belong to the whole cluster, so they are kept as role settings, which all databases share.
import { createHash } from "node:crypto";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { quoteHostLiteral, quoteIdentifier } from "../../../proto/quote.ts";
import { SYSTEM_ROLE } from "../../context/host/directory.ts";
import type { Session } from "../../context/session.ts";
import type { GreenplumClauses, ResourcePool } from "../../base/syntax/greenplum/clauses.ts";
import { readSetting } from "../../data/catalog/roles.ts";

const BUILT_IN = { queue: ["pg_default", "none"], group: ["default_group", "admin_group", "system_group", "none"] };

/** The system role's setting that holds a pool's limit, where 0 means none. */
function settingOf({ kind, name }: ResourcePool): string {
  return `damson.resource_${kind}_${createHash("sha256").update(name).digest("hex").slice(0, 16)}`;
}

/** Undefined if there is no such pool. */
async function limitOf(session: Session, pool: ResourcePool): Promise<number | undefined> {
  const stored = (await readSetting(session, settingOf(pool))).get(SYSTEM_ROLE);
  if (stored !== undefined) return Number(stored);
  return BUILT_IN[pool.kind].includes(pool.name) ? 0 : undefined;
}

/** Runs as the user, because the host lets only a superuser store such a setting. */
async function storeSetting(session: Session, role: string, setting: string, value?: string | number): Promise<void> {
  const change = value === undefined ? `RESET ${setting}` : `SET ${setting} = ${quoteHostLiteral(String(value))}`;
  await session.host.query(`ALTER ROLE ${quoteIdentifier(role)} ${change}`);
}

function undefinedPool({ kind, name }: ResourcePool): SqlError {
  return new SqlError(SQLSTATE.undefinedObject, `resource ${kind} "${name}" does not exist`);
}

export async function changePool(
  session: Session,
  { verb, pool, limit }: NonNullable<GreenplumClauses["poolChange"]>,
): Promise<string> {
  const { kind, name } = pool;
  const old = await limitOf(session, pool);
  if (verb !== "create" && old === undefined) throw undefinedPool(pool);
  if (verb === "create" && old !== undefined) {
    throw new SqlError(SQLSTATE.duplicateObject, `resource ${kind} "${name}" already exists`);
  }
  const assigned = await readSetting(session, `damson.resource_${kind}`);
  const members = [...assigned].filter(([, value]) => value === name).map(([role]) => role);
  if (verb === "drop" && members.length > 0) {
    throw new SqlError(
      SQLSTATE.dependentObjectsStillExist,
      `resource ${kind} "${name}" is used by role "${members[0]}"`,
    );
  }
  await storeSetting(session, SYSTEM_ROLE, settingOf(pool), verb === "drop" ? undefined : (limit ?? old ?? 0));
  for (const role of members) await applyLimits(session, role);
  return `${verb} resource ${kind}`.toUpperCase();
}

export async function assignPools(session: Session, role: string, pools: readonly ResourcePool[]): Promise<void> {
  for (const pool of pools) {
    if ((await limitOf(session, pool)) === undefined) throw undefinedPool(pool);
    await storeSetting(session, role, `damson.resource_${pool.kind}`, pool.name === "none" ? undefined : pool.name);
  }
  await applyLimits(session, role);
}

/** Gives a role the lower of its queue's and its group's limits. */
async function applyLimits(session: Session, role: string): Promise<void> {
  const limits: number[] = [];
  for (const kind of ["queue", "group"] as const) {
    const name = (await readSetting(session, `damson.resource_${kind}`)).get(role);
    const limit = name === undefined ? undefined : await limitOf(session, { kind, name });
    if (limit) limits.push(limit);
  }
  await storeSetting(session, role, "damson.max_role_queries", limits.length > 0 ? Math.min(...limits) : undefined);
}
