// CASCADE, SET NULL and SET DEFAULT, each as one statement on the child.
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { toText } from "../../../../postgres/wire/requests.ts";
import type { Row } from "../../../base/wire/rows.ts";
import { actAs } from "../../../context/act-as.ts";
import type { WithServices, WithSql } from "../../../context/session.ts";
import { quoteName } from "../../../data/catalog/names.ts";
import { reachingAllRows } from "../../../data/catalog/overrides.ts";
import type { KeyQueries, Side } from "./checks.ts";

/** A parent's key that has gone, and under ON UPDATE the one that took its place. */
export type GoneKey = Readonly<{ old: Row; fresh?: Row }>;

/** Runs as the child's owner, as in PostgreSQL. `of` says whose types the keys have. */
export async function runAction(
  session: WithSql & WithServices,
  queries: KeyQueries,
  event: "onDelete" | "onUpdate",
  gone: readonly GoneKey[],
  of: Side,
): Promise<void> {
  const { key } = queries;
  const types = queries.columnsOf(of).map(({ type }) => type);
  const isCopied = event === "onUpdate" && key.onUpdate === "c";
  const lists = (isCopied ? (["old", "fresh"] as const) : (["old"] as const)).flatMap((which) =>
    types.map((type, at) => ({ type, name: pg`${which}${at}`, values: gone.map((one) => one[which]![at]) })),
  );
  // An array cannot hold arrays, so those come as text.
  const arrays = lists.map(
    ({ type }, at) => pg`pg_catalog.unnest($${at + 1}::${type.element ? "pg_catalog.text" : type.sqlName}[])`,
  );
  const value = (which: PgSql, at: number): PgSql => pg`k.${which}${at}::${types[at].sqlName}`;
  const keys = pg`ROWS FROM (${arrays}) k (${lists.map(({ name }) => name)})`;
  const matches = key.childColumns.map(
    (name, at) => pg`${value(pg`old`, at)} ${key.operators[at]} c.${pg.identifier(name)}`,
  );
  const assignments = (event === "onDelete" ? key.resetColumns : key.childColumns).map(
    (name, at) =>
      pg`${pg.identifier(name)} = ${isCopied ? value(pg`fresh`, at) : key[event] === "n" ? "NULL" : "DEFAULT"}`,
  );
  const child = pg`${quoteName(queries.tables.child)} c`;
  const change =
    key[event] === "c" && !isCopied ? pg`DELETE FROM ${child} USING` : pg`UPDATE ${child} SET ${assignments} FROM`;
  const parameters = lists.map(({ values }) => toText(values));
  await reachingAllRows(session, queries.tables.child.oid, () =>
    actAs(session, key.childOwner, () =>
      session.run(pg`${change} ${keys} WHERE ${pg.join(matches, " AND ")}`, parameters),
    ),
  );
}
