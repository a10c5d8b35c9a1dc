import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Distribution } from "../../base/syntax/greenplum/clauses.ts";
import type { Policy } from "../../data/manifest/tables.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** Changes the manifest of a table and its partitions, and moves no rows. */
export async function setPolicy(session: WithHost, oid: number, policy: Policy): Promise<void> {
  await manifestOf(session).tables.setPolicy(oid, policy);
  await requireKeysFitPolicy(session, oid);
}

/** Greenplum's rule. A table whose distribution nobody chose may have any unique key, so PostgreSQL's schemas load. */
export async function requireKeysFitPolicy(session: WithHost, oid: number): Promise<void> {
  const misfit = await manifestOf(session).tables.misfitKey(oid);
  if (!misfit) return;
  const { index, clause } = misfit;
  throw new SqlError(SQLSTATE.invalidTableDefinition, `unique key "${index}" and ${clause} are incompatible`, {
    hint: "A primary or unique key must include every column of the distribution key.",
  });
}

export async function wantsRandomDefault(session: WithStatement): Promise<boolean> {
  return (await session.settings()).gp_create_table_random_default_distribution === "on";
}

export function announceDefault(session: WithStatement, table: string, distribution: Distribution): void {
  const how = distribution.kind === "hashed" ? `by (${distribution.columns.join(", ")})` : "randomly";
  session.notice({
    severity: "NOTICE",
    code: "00000",
    message: `table "${table}" has no DISTRIBUTED clause, so it is distributed ${how}`,
  });
}
