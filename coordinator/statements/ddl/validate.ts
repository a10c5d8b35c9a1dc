// The host checks a new constraint against the empty shadow. These check it against the rows.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { describeTable } from "../../data/catalog/tables.ts";
import { IdSource, isNull, reference } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import type { Session, WithSql } from "../../context/session.ts";
import { findRow, scanTable } from "../../execution/query/scans.ts";
import { findRepeat } from "../../execution/keys/computed-keys.ts";
import { describeKey, findDuplicate } from "../../execution/keys/unique-keys.ts";
import { runOnAllRows } from "./all-rows.ts";
import { requireKeysFitPolicy } from "./distribution.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { foreignKeysOf } from "../../data/catalog/foreign-keys.ts";
import { KeyQueries } from "../../execution/keys/foreign/checks.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { type Constraint, listConstraints } from "../../data/catalog/constraints.ts";

export async function validateNewConstraints(
  session: Session,
  oid: number,
  known: readonly Constraint[],
): Promise<void> {
  const added = (await listConstraints(session, oid)).filter(({ id }) => !known.some((old) => old.id === id));
  if (added.length === 0) return;
  await manifestOf(session).tables.seal(oid);
  const table = await describeTable(session, oid);
  if (added.some(({ kind }) => kind === "unique")) {
    if (table.rows === 0) {
      // The buffer finds deleted rows by the distribution key, which may change.
      await manifestOf(session).stripes.forget(oid);
      await manifestOf(session).tables.followUniqueKeys(oid);
    }
    await requireKeysFitPolicy(session, oid);
  }
  if (table.rows === 0) return;
  // The optimizer must not take for granted what is being tested.
  const unproven = { ...table, columns: table.columns.map((column) => ({ ...column, notNull: false })) };
  for (const constraint of added) await VALIDATORS[constraint.kind](session, unproven, constraint);
}

type Validator = (session: Session, table: Table, constraint: Constraint) => Promise<void>;

const VALIDATORS: Readonly<Record<Constraint["kind"], Validator>> = {
  // Only new rows must meet it. Sealing the table has stopped the writers whose snapshots do not show it.
  async notValid() {},

  async notNull(session, table, { name, attnums }) {
    const ids = new IdSource();
    const { relation, columns } = scanTable({ table }, ids);
    const column = columns.get(attnums[0])!;
    const nulls = { kind: "filter", conditions: [isNull(reference(column))], inputs: [relation] } as const;
    if (!(await findRow(session, nulls, [column], ids))) return;
    const message = `column "${name}" of relation "${table.name}" contains null values`;
    throw new SqlError(SQLSTATE.notNullViolation, message, { schema: table.schema, table: table.name, column: name });
  },

  async check(session, table, { id, name }) {
    const condition = pg`SELECT pg_catalog.pg_get_expr(conbin, conrelid) FROM pg_catalog.pg_constraint WHERE oid = $1`;
    if (!(await isViolated(session, table, condition, id))) return;
    const message = `check constraint "${name}" of relation "${table.name}" is violated by some row`;
    throw new SqlError(SQLSTATE.checkViolation, message, { schema: table.schema, table: table.name, constraint: name });
  },

  async foreignKey(session, { oid }, { id }) {
    const key = (await foreignKeysOf(session, oid, "validation")).find((one) => one.oid === Number(id))!;
    const queries = await KeyQueries.open(session, key, oid);
    await queries.lockAllParents();
    await queries.requireParents(undefined, "child");
  },

  async unique(session, table, { id, name, attnums }) {
    const isPlain = table.uniqueKeys.some((plain) => plain.join() === attnums.join());
    const values = isPlain ? await findDuplicate(session, { table }, attnums) : undefined;
    const repeat = table.hasComputedKeys && (await findRepeat(session, table, { index: Number(id) }));
    if (!values && !repeat) return;
    const key = values ? await describeKey(session, table, attnums, values) : repeat?.shown;
    throw new SqlError(SQLSTATE.uniqueViolation, `could not create unique index "${name}"`, {
      detail: key ? `Key ${key} is duplicated.` : "Duplicate keys exist.",
      schema: table.schema,
      table: table.name,
      constraint: name,
    });
  },
};

/** Whether a row fails the condition that `conditionQuery` prints for `argument`. */
export async function isViolated(
  session: WithSql,
  table: Table,
  conditionQuery: PgSql,
  argument: string | number,
): Promise<boolean> {
  const [[condition]] = (await session.host.query(conditionQuery, [argument])).rows;
  if (condition === null) return false;
  const violation = pg`SELECT 1 FROM ${quoteName(table)} WHERE NOT (${deparsed(condition)}) LIMIT 1`;
  return (await runOnAllRows(session, table.oid, violation)).rows.length > 0;
}

/** After rows have left a table other than by a write, or the values of these `columns` have changed. */
export async function validateReferences(session: Session, oid: number, columns?: readonly string[]): Promise<void> {
  for (const key of await foreignKeysOf(session, oid, "validation")) {
    if (columns && !(key.isValidated && key.parentColumns.some((name) => columns.includes(name)))) continue;
    if (key.parentMembers.includes(oid))
      await (await KeyQueries.open(session, key)).requireParents(undefined, "parent");
  }
}
