import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import type { Session, WithServices, WithSql } from "../../../context/session.ts";
import { rewriteTable } from "../rewrite.ts";
import { isViolated, validateNewConstraints } from "../validate.ts";
import type { Constraint } from "../../../data/catalog/constraints.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";

const PARTITION_CONSTRAINT = pg`SELECT pg_catalog.pg_get_partition_constraintdef($1)`;

/** Completes an ATTACH that the host has done. `known` is what the table's constraints were before it. */
export async function completeAttach(
  session: Session,
  parent: number,
  child: number,
  known: readonly Constraint[],
): Promise<void> {
  // As in PostgreSQL, a foreign table's rows are taken on trust.
  if (!(await manifestOf(session).tables.find(child))) return validateDefaultPartition(session, parent, child);
  await manifestOf(session).tables.seal(child);
  const table = await describeTable(session, child);
  if (table.rows > 0 && (await isViolated(session, table, PARTITION_CONSTRAINT, child))) {
    const message = `partition constraint of relation "${table.name}" is violated by some row`;
    throw new SqlError(SQLSTATE.checkViolation, message, { schema: table.schema, table: table.name });
  }
  await validateDefaultPartition(session, parent, child);
  const mustRewrite = await manifestOf(session).tables.adoptPartition(child, parent);
  if (mustRewrite) await rewriteTable(session, table);
  await validateNewConstraints(session, child, known);
}

/** The default partition must hold no rows that belong in a new one. */
export async function validateDefaultPartition(
  session: WithSql & WithServices,
  parent: number,
  added: number,
): Promise<void> {
  const oid = await manifestOf(session).tables.defaultPartition(parent, added);
  if (oid === undefined) return;
  await manifestOf(session).tables.seal(oid);
  const table = await describeTable(session, oid);
  if (table.rows === 0 || !(await isViolated(session, table, PARTITION_CONSTRAINT, table.oid))) return;
  const message = `updated partition constraint for default partition "${table.name}" would be violated by some row`;
  throw new SqlError(SQLSTATE.checkViolation, message, { schema: table.schema, table: table.name });
}
