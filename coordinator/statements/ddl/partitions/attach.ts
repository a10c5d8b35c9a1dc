import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import type { Session } from "../../../context/session.ts";
import { distributedRelation } from "../../../data/catalog/names.ts";
import { rewriteTable, sealTable } from "../rewrite.ts";
import { isViolated, validateNewConstraints, type Constraint } from "../validate.ts";

const PARTITION_CONSTRAINT = "SELECT pg_catalog.pg_get_partition_constraintdef($1)";

/** Completes an ATTACH that the host has done. `known` is what the table's constraints were before it. */
export async function completeAttach(
  session: Session,
  parent: number,
  child: number,
  known: readonly Constraint[],
): Promise<void> {
  // As in PostgreSQL, a foreign table's rows are taken on trust.
  if (!(await distributedRelation(session, child))) return validateDefaultPartition(session, parent, child);
  await sealTable(session, child);
  const table = await describeTable(session, child);
  if (table.rows > 0 && (await isViolated(session, table, PARTITION_CONSTRAINT, child))) {
    const message = `partition constraint of relation "${table.name}" is violated by some row`;
    throw new SqlError(SQLSTATE.checkViolation, message, { schema: table.schema, table: table.name });
  }
  await validateDefaultPartition(session, parent, child);
  const [[mustRewrite]] = await session.host.trusted("SELECT pg_damson.adopt_partition($1::oid, $2::oid)", [
    child,
    parent,
  ]);
  if (mustRewrite === "t") await rewriteTable(session, table);
  await validateNewConstraints(session, child, known);
}

/** The default partition must hold no rows that belong in a new one. */
export async function validateDefaultPartition(session: Session, parent: number, added: number): Promise<void> {
  const [row] = await session.host.trusted(
    `SELECT partdefid FROM pg_partitioned_table JOIN pg_damson.tables ON relation = partdefid
     WHERE partrelid = $1::oid AND partdefid <> $2::oid`,
    [parent, added],
  );
  if (!row) return;
  await sealTable(session, Number(row[0]));
  const table = await describeTable(session, Number(row[0]));
  if (table.rows === 0 || !(await isViolated(session, table, PARTITION_CONSTRAINT, table.oid))) return;
  const message = `updated partition constraint for default partition "${table.name}" would be violated by some row`;
  throw new SqlError(SQLSTATE.checkViolation, message, { schema: table.schema, table: table.name });
}
