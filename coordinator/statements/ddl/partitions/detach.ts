import type { PartitionCmd } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../../proto/sql.ts";
import type { Session } from "../../../context/session.ts";
import { partOf, TokenCursor } from "../../../base/syntax/token-cursor.ts";
import { findDistributed, nameOf, quoteName } from "../../../data/catalog/names.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import type { DistributedRelation } from "../../../data/manifest/tables.ts";
import { requireOwnTransaction } from "../../commands.ts";

const BOUND = pg`SELECT pg_catalog.pg_get_partition_constraintdef($1::pg_catalog.oid)`;

/** DETACH CONCURRENTLY takes the locks of a plain DETACH, whose text this gives. As in PostgreSQL, the bound stays as a CHECK. */
export async function prepareDetach(
  session: Session,
  parent: DistributedRelation,
  command: PartitionCmd,
  text: PgSql,
): Promise<PgSql> {
  requireOwnTransaction(session, "ALTER TABLE ... DETACH CONCURRENTLY");
  const child = await findDistributed(session, nameOf(command.name!));
  const bounds = (await describeTable(session, parent.oid)).partitioning?.children.map(({ bound }) => bound.kind) ?? [];
  if (bounds.includes("default")) {
    throw new SqlError(
      SQLSTATE.objectNotInPrerequisiteState,
      "cannot detach partitions concurrently when a default partition exists",
    );
  }
  if (child?.parent === parent.oid && !bounds.includes("hash")) {
    const [[bound]] = (await session.host.query(BOUND, [child.oid])).rows;
    await session.host.query(pg`ALTER TABLE ${quoteName(child)} ADD CHECK (${deparsed(bound!)})`);
  }
  return partOf(text, {
    start: 0,
    end: new TokenCursor(text).tokens.findLast(({ word }) => word === "concurrently")!.start,
  });
}
