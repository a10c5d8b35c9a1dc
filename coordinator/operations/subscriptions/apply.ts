// Writes one table's net changes, as a DELETE and a COPY.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { toText } from "../../../postgres/wire/requests.ts";
import type { WithSql } from "../../context/session.ts";
import { quoteName } from "../../data/catalog/names.ts";
import type { SubscribedTable } from "../../data/subscriptions/catalog.ts";
import type { NetChanges, Removal, Values } from "./net-changes.ts";

/** Rows that are read back hold the values that were too large for the source to send. */
const KEYS_READ_BACK_AT_ONCE = 2_000;
const ROWS_IN_A_PIECE = 1_000;

/** `key` is unique, or else all of the published columns. */
export type Target = Readonly<{
  table: SubscribedTable;
  published: readonly string[];
  key: readonly string[];
  isKeyUnique: boolean;
}>;

export async function applyChanges(session: WithSql, target: Target, changes: NetChanges): Promise<void> {
  const all = target.table.columns.map(({ name }) => name);
  const has = (columns: readonly string[], values: Values): boolean =>
    columns.every((name) => values[name] !== undefined);
  const added = changes.rows;
  const lacking = new Set(added.filter((row) => row.wasStored && !has(all, row.values)));
  const isReadBack = ({ rows }: Removal): boolean => !target.isKeyUnique || rows.some((row) => lacking.has(row));
  const removals = [...changes.removals.values()];
  await remove(
    session,
    target,
    removals.filter((removal) => !isReadBack(removal)),
    [],
  );

  const readBack = removals.filter(isReadBack);
  for (let start = 0; start < readBack.length; start += KEYS_READ_BACK_AT_ONCE) {
    const some = readBack.slice(start, start + KEYS_READ_BACK_AT_ONCE);
    for (const [place, stored] of await remove(session, target, some, all)) {
      const heir = some[place].rows.pop();
      // Of several equal rows, those that did not change go back.
      if (!heir) added.push({ values: stored, wasStored: true });
      else for (const name of all) if (heir.values[name] === undefined) heir.values[name] = stored[name];
    }
  }

  const rows = added.map(({ values }) => values);
  if (!rows.every((values) => has(target.published, values))) {
    throw new SqlError(SQLSTATE.dataException, `the publisher updated a row that ${quoteName(target.table)} lacks`);
  }
  // New rows take the defaults of the columns that only this table has.
  await load(
    session,
    target.table,
    all,
    rows.filter((values) => has(all, values)),
  );
  await load(
    session,
    target.table,
    target.published,
    rows.filter((values) => !has(all, values)),
  );
}

export function copyStatement(table: SubscribedTable, columns: readonly string[]): PgSql {
  return pg`COPY ${quoteName(table)} (${columns.map(pg.identifier)}) FROM STDIN`;
}

/** Gives `returned` of each removed row, after the place of its key. */
async function remove(
  session: WithSql,
  { table, key, isKeyUnique }: Target,
  removals: readonly Removal[],
  returned: readonly string[],
): Promise<[place: number, stored: Values][]> {
  if (removals.length === 0) return [];
  const columns = key.map((name) => table.columns.find((column) => column.name === name)!);
  const arrays = columns.map(({ type, isArray }, at) => pg`$${at + 1}::${isArray ? "text" : type}[]`);
  const matches = columns.map(({ name, type, isArray }, at) => {
    const [stored, sent] = [pg`t.${pg.identifier(name)}`, isArray ? pg`k.k${at}::${type}` : pg`k.k${at}`];
    // Not every type has an equality, and equal values may differ.
    return isKeyUnique ? pg`${stored} = ${sent}` : pg`${stored}::text IS NOT DISTINCT FROM ${sent}::text`;
  });
  const returning = [pg`k.place`, ...returned.map((name) => pg`t.${pg.identifier(name)}`)];
  const { rows } = await session.run(
    pg`DELETE FROM ${quoteName(table)} t
     USING unnest(${arrays}) WITH ORDINALITY k (${key.map((_, at) => pg`k${at}`)}, place)
     WHERE ${pg.join(matches, " AND ")} ${returned.length > 0 ? pg`RETURNING ${returning}` : ""}`,
    key.map((name) => toText(removals.map((removal) => removal.key[name] ?? null))),
  );
  return rows.map(([place, ...values]) => [
    Number(place) - 1,
    Object.fromEntries(returned.map((name, at) => [name, values[at]])),
  ]);
}

async function load(
  session: WithSql,
  table: SubscribedTable,
  columns: readonly string[],
  rows: readonly Values[],
): Promise<void> {
  if (rows.length === 0) return;
  const field = (value: Values[string]): string => (value === null ? "" : `"${value!.replaceAll('"', '""')}"`);
  async function* pieces(): AsyncGenerator<Buffer> {
    for (let start = 0; start < rows.length; start += ROWS_IN_A_PIECE) {
      const lines = rows
        .slice(start, start + ROWS_IN_A_PIECE)
        .map((values) => columns.map((name) => field(values[name])));
      yield Buffer.from(`${lines.join("\n")}\n`);
    }
  }
  await session.load(pg`${copyStatement(table, columns)} (FORMAT csv)`, pieces());
}
