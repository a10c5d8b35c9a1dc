import { unsupported } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { IdSource } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session } from "../../context/session.ts";
import { findRow, scanTable } from "../../execution/query/scans.ts";
import { runOnAllRows } from "./all-rows.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";

export type ColumnChanges = Readonly<{
  added: readonly string[];
  /** Columns that become identity columns, which numbers only later rows. */
  identified: readonly string[];
  /** Generated columns whose expression is new. */
  recomputed: readonly string[];
  /** Columns whose default the statement also sets or drops. */
  redefaulted: readonly string[];
}>;

/**
 * Gives the existing rows their values for new columns. Where PostgreSQL itself would rewrite nothing, the manifest
 * records one value for all stripes that lack the column; otherwise an UPDATE computes each row's.
 */
export async function fillColumns(session: Session, table: Table, changes: ColumnChanges): Promise<void> {
  const added = await manifestOf(session).tables.recordMissingValues(table.oid, changes.added);
  await requireReadable(session, table.oid, changes.added);
  const ambiguous = added.find((name) => changes.redefaulted.includes(name));
  if (ambiguous) throw unsupported(`adding column "${ambiguous}" and changing its default in one statement`);
  const assignments = [...new Set([...added, ...changes.recomputed])]
    .filter((name) => !changes.identified.includes(name))
    .map((name) => pg`${pg.identifier(name)} = DEFAULT`);
  if (assignments.length === 0) return;
  const update = pg`UPDATE ${quoteName(table)} SET ${assignments}`;
  await runOnAllRows(session, table.oid, update);
}

/** A value that the segments refuse, such as an infinite interval, must fail now and not in every later scan. */
async function requireReadable(session: Session, oid: number, added: readonly string[]): Promise<void> {
  const table = await describeTable(session, oid);
  const filled = table.columns.filter(({ name, missingValue }) => added.includes(name) && missingValue !== undefined);
  if (filled.length === 0) return;
  const ids = new IdSource();
  const { relation, columns } = scanTable({ table }, ids);
  await findRow(
    session,
    relation,
    filled.map(({ attnum }) => columns.get(attnum)!),
    ids,
  );
}
