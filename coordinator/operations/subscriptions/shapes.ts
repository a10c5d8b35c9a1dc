// Keeps a table's columns in step with its source's.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { WithSql } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { quoteName } from "../../data/catalog/names.ts";
import { localType, type Shape, type SubscribedTable } from "../../data/subscriptions/catalog.ts";
import { type PublishedColumn, type PublishedTable } from "../../data/subscriptions/published.ts";

/** The source changed rows in a way that it does not send, as an ALTER TABLE that rewrites them does. */
export class NeedsCopy extends Error {
  readonly table: number;

  constructor(table: SubscribedTable) {
    super(`${quoteName(table)} was rewritten on the publisher, and is copied again`);
    this.table = table.oid;
  }
}

export function shapeOf({ oid, file, lastColumn, columns }: PublishedTable): Shape {
  return { oid, file, lastColumn, types: columns.map(({ name, typeOid, typmod }) => [name, `${typeOid}/${typmod}`]) };
}

export function mismatch(table: SubscribedTable, cause: string, hint: string): SqlError {
  return new SqlError(SQLSTATE.objectNotInPrerequisiteState, `cannot keep ${quoteName(table)} in step: ${cause}`, {
    hint,
  });
}

/** Before a copy. A table that was copied before must hold nothing but the source's rows, since it is emptied. */
export async function prepareForCopy(session: WithSql, table: SubscribedTable, source: PublishedTable): Promise<void> {
  if (table.shape) {
    refuseLostColumns(table, table.shape, shapeOf(source).types);
    for (const column of source.columns) await refuseOtherType(session, table, table.shape, column);
    if (table.isShared || table.columns.some(({ name }) => !source.columns.some((column) => column.name === name))) {
      throw mismatch(
        table,
        "the publisher rewrote it, and copying it again would erase its own columns or another subscription's rows",
        "Remove it from the publication and REFRESH PUBLICATION. Then empty it, add it again and refresh.",
      );
    }
    await session.run(pg`DELETE FROM ${quoteName(table)}`);
  }
  for (const column of source.columns) {
    if (!hasColumn(table, column.name)) await addColumn(session, table, column, null);
  }
}

/** Follows the source from the table's shape to `types`. `describe` gives the source's table as it is now, maybe later still. */
export async function followShape(
  session: WithSql,
  table: SubscribedTable,
  shape: Shape,
  types: Shape["types"],
  describe: () => Promise<PublishedTable | undefined>,
): Promise<Shape> {
  refuseLostColumns(table, shape, types);
  const known = new Map(shape.types);
  const changed = types.filter(([name, type]) => known.get(name) !== type);
  if (changed.length === 0) return { ...shape, types };
  const source = await describe();
  if (!source || source.file === null || source.file !== shape.file) throw new NeedsCopy(table);
  let { lastColumn } = shape;
  for (const [name, type] of changed) {
    const column = source.columns.find((now) => now.name === name && `${now.typeOid}/${now.typmod}` === type);
    // An old column that is newly published has values that were never sent.
    if (!column || (!known.has(name) && column.number <= shape.lastColumn)) throw new NeedsCopy(table);
    lastColumn = Math.max(lastColumn, column.number);
    if (known.has(name)) await refuseOtherType(session, table, shape, column);
    else if (!hasColumn(table, name)) await addColumn(session, table, column, column.olderValue);
    else if (column.olderValue !== null) {
      const quoted = pg.identifier(name);
      await session.run(
        pg`UPDATE ${quoteName(table)} SET ${quoted} = ${pg.literal(column.olderValue)} WHERE ${quoted} IS NULL`,
      );
    }
  }
  return { ...shape, lastColumn, types };
}

function hasColumn({ columns }: SubscribedTable, name: string): boolean {
  return columns.some((column) => column.name === name);
}

function refuseLostColumns(table: SubscribedTable, shape: Shape, types: Shape["types"]): void {
  const published = new Map(types);
  const [lost] = shape.types.find(([name]) => !published.has(name) && hasColumn(table, name)) ?? [];
  if (lost === undefined) return;
  throw mismatch(table, `the publisher no longer has its column "${lost}"`, "Drop or rename the column here too.");
}

async function refuseOtherType(
  session: WithHost,
  table: SubscribedTable,
  shape: Shape,
  column: PublishedColumn,
): Promise<void> {
  const before = new Map(shape.types).get(column.name);
  const local = table.columns.find(({ name }) => name === column.name)?.type ?? "text";
  if (before === undefined || before === `${column.typeOid}/${column.typmod}` || local === "text") return;
  const wanted = await localType(session, column.typeNames);
  if (local === wanted) return;
  throw mismatch(table, `the publisher changed column "${column.name}" to ${wanted}`, "Change its type here too.");
}

async function addColumn(
  session: WithSql,
  table: SubscribedTable,
  column: PublishedColumn,
  value: string | null,
): Promise<void> {
  const [altering, name] = [pg`ALTER TABLE ${quoteName(table)}`, pg.identifier(column.name)];
  const type = await localType(session, column.typeNames);
  await session.run(pg`${altering} ADD COLUMN ${name} ${type} DEFAULT ${value === null ? "NULL" : pg.literal(value)}`);
  await session.run(pg`${altering} ALTER COLUMN ${name} DROP DEFAULT`);
}
