import { randomBytes } from "node:crypto";
import type { AlterTableCmd } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { IdSource } from "../../base/plan/scalar.ts";
import type { Table, TableColumn } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import type { Session, WithServices } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { externalLeavesOf } from "../../data/storage/partition-tree.ts";
import { scanTable } from "../../execution/query/scans.ts";
import { runOnAllRows } from "./all-rows.ts";
import { Tokens } from "../../base/syntax/greenplum/tokens.ts";
import { findRelation, quoteName } from "../../data/catalog/names.ts";
import { nodesOf } from "../../base/syntax/tree.ts";
import { replaceRows } from "./rewrite.ts";
import { columnTypes, type ColumnType } from "../../data/catalog/columns.ts";
import { withoutKeeping } from "../../context/host/savepoint.ts";

const VARIABLE_TEXT = new Set(["text", "varchar"]);

/**
 * Runs an ALTER TABLE that changes column types, on a sealed table that has rows. USING must see the old columns, and
 * the rows must be stored under the new ones, so they wait in a temporary table while the host alters the shadow.
 */
export async function changeTypes(
  session: Session,
  before: Table,
  text: PgSql,
  changes: readonly AlterTableCmd[],
): Promise<void> {
  const { host } = session;
  const { table: after, columns } = await preview(session, before.oid, text);
  const conversions = new Map(changes.map((change) => [change.name!, usingOf(text, change)]));
  const kept = before.columns.flatMap((old) => {
    const changed = columns.find(({ attnum }) => attnum === old.attnum);
    return changed ? [{ old, ...changed }] : [];
  });
  const isUntouched = ({ old, isDomain }: (typeof kept)[number]): boolean =>
    !conversions.has(old.name) ||
    (!conversions.get(old.name) &&
      !isDomain &&
      widens(
        old,
        after.columns.find(({ attnum }) => attnum === old.attnum)!,
      ));
  if (kept.every(isUntouched)) {
    await host.query(text);
    return;
  }

  if (externalLeavesOf(before).length > 0) {
    throw unsupported("converting a column of a table with an external partition", { hint: "Detach it first." });
  }

  const staging = { schema: "pg_temp", name: `altering_${randomBytes(6).toString("hex")}` };
  const definitions = kept.map(({ attnum, definition }) => pg`a${attnum} ${definition}`);
  await host.query(pg`CREATE TABLE ${quoteName(staging)} (${[...definitions, pg`leaf pg_catalog.int8`]})`);
  const values = kept.map(({ old }) => conversions.get(old.name) ?? pg.identifier(old.name));
  const leaf = before.partitioning ? pg`tableoid::pg_catalog.int8` : pg`0`;
  const convert = pg`INSERT INTO ${quoteName(staging)} SELECT ${[...values, leaf]} FROM ${quoteName(before)}`;
  await runOnAllRows(session, before.oid, convert);
  await host.query(text);

  const ids = new IdSource();
  const staged = await describeTable(session, (await findRelation(session, staging))!);
  const scan = scanTable({ table: staged }, ids);
  const output = [...scan.columns.values()];
  const rows = { root: scan.relation, output: output.slice(0, -1), order: [], nextId: ids.next };
  const table = await describeTable(session, before.oid);
  // Columns that the same statement adds are filled afterwards.
  const stored = table.columns.filter(({ attnum }) => kept.some((column) => column.attnum === attnum));
  await replaceRows(session, { ...table, columns: stored }, rows, output.at(-1)!);
  await host.query(pg`DROP TABLE ${quoteName(staging)}`);
}

/** Tries the statement and takes it back, which also lets the host refuse it before any row is read. */
function preview(
  session: WithHost & WithServices,
  oid: number,
  text: PgSql,
): Promise<{ table: Table; columns: ColumnType[] }> {
  const { host } = session;
  return withoutKeeping(host, async () => {
    await host.query(pg`SET LOCAL client_min_messages = error`);
    await host.query(text);
    return { table: await describeTable(session, oid), columns: await columnTypes(session, oid) };
  });
}

/** Whether every stored value of the old type is the same value of the new one, stored and placed alike. */
function widens({ type: from }: TableColumn, { type: to }: TableColumn): boolean {
  if (from.collation !== to.collation) return false;
  if (from.oid === to.oid && from.typmod === to.typmod) return true;
  const isLonger = to.typmod === -1 || (from.typmod !== -1 && from.typmod <= to.typmod);
  return VARIABLE_TEXT.has(from.kind) && (to.oid === TYPES.text.oid || to.kind === "varchar") && isLonger;
}

function usingOf(text: PgSql, { def }: AlterTableCmd): PgSql | undefined {
  const [column] = nodesOf([def!], "ColumnDef");
  if (!column.raw_default) return undefined;
  const tokens = new Tokens(text);
  tokens.moveTo(column.location!);
  tokens.seek("using");
  tokens.index++;
  return tokens.expression();
}
