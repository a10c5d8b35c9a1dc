import { isDeepStrictEqual } from "node:util";
import { describeTable } from "../../data/catalog/tables.ts";
import type { Placement } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { PLACEMENT_FINGERPRINT } from "../../base/types/index.ts";
import { requireParentsDistribution } from "./create-table.ts";
import { setPolicy } from "./distribution.ts";
import type { GreenplumClauses } from "../../base/syntax/greenplum/clauses.ts";
import type { DistributedRelation } from "../../data/manifest/tables.ts";
import { rewriteTable } from "./rewrite.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

/** SET DISTRIBUTED, SET WITH (reorganize) and EXPAND TABLE, on a table that the session has locked. */
export async function redistribute(
  session: Session,
  { oid, parent }: DistributedRelation,
  { distribution, redistribute: options }: GreenplumClauses,
): Promise<void> {
  await manifestOf(session).tables.seal(oid);
  const before = await describeTable(session, oid);
  if (parent !== undefined) {
    if (distribution) await requireParentsDistribution(session, oid, distribution);
  } else {
    const isExpansion = !distribution && options?.reorganize === undefined;
    await manifestOf(session).tables.place(
      oid,
      isExpansion ? session.services.cluster.segments : before.placement.segments,
      PLACEMENT_FINGERPRINT,
    );
    await setPolicy(
      session,
      oid,
      distribution ? { distribution, isDeclared: true } : (await manifestOf(session).tables.policy(oid))!,
    );
  }
  const { placement } = await describeTable(session, oid);
  if (options?.reorganize || !satisfies(before.placement, placement)) await rewriteTable(session, before);
}

/** Whether rows that were placed in one way may stay where they are under another. */
function satisfies(actual: Placement, wanted: Placement): boolean {
  if (wanted.kind === "random" && actual.kind === "hashed") return actual.segments === wanted.segments;
  return isDeepStrictEqual(actual, wanted);
}
