// Where the sequences of a table that was made again go on.
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import type { WithSql } from "../../context/session.ts";
import type { ColumnDefinition } from "../../data/manifest/history.ts";

const INTEGERS = new Set(["smallint", "integer", "bigint"]);

/** Gives the sequence's name. Rows of the past may be ahead of it, as after TRUNCATE ... RESTART IDENTITY. */
export async function resumeSequence(
  session: WithSql,
  table: PgSql,
  { name, sequence, typeShape }: ColumnDefinition,
  mayBeBehind: boolean,
): Promise<PgSql> {
  const { host } = session;
  const [[own]] = (await host.query(pg`SELECT pg_catalog.pg_get_serial_sequence($1, $2)`, [table, name])).rows;
  const { last, next } = sequence!;
  const place = last ?? next ?? null;
  await host.query(pg`SELECT pg_catalog.setval($1, $2, $3)`, [own, place, String(last !== null)]);
  if (!mayBeBehind || !INTEGERS.has(typeShape)) return deparsed(own!);
  const column = pg.identifier(name);
  const [extremes] = (await session.run(pg`SELECT pg_catalog.min(${column}), pg_catalog.max(${column}) FROM ${table}`))
    .rows;
  await host.query(
    pg`SELECT pg_catalog.setval(seqrelid, CASE WHEN seqincrement > 0 THEN high ELSE low END)
     FROM pg_catalog.pg_sequence, (VALUES ($2::bigint, $3::bigint, $4::bigint)) given (place, low, high)
     WHERE seqrelid = $1::pg_catalog.regclass AND NOT seqcycle
       AND CASE WHEN seqincrement > 0 THEN high >= place AND high < seqmax ELSE low <= place AND low > seqmin END`,
    [own, place, ...extremes],
  );
  return deparsed(own!);
}
