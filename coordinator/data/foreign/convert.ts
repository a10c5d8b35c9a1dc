import type { WithHost } from "../../context/host/host.ts";
import { INVALID_LINE, UNTRANSLATABLE_LINE } from "../../../engine/foreign/text/utf8.ts";
import { SQLSTATE } from "../../../proto/errors.ts";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { canonicalSql } from "../../base/host-sql/scalar-sql.ts";
import type { PgType } from "../../base/plan/type.ts";

/** Host SQL for the canonical text of a value that is not NULL. */
export function canonicalOutput(sql: PgSql, type: PgType): PgSql {
  return pg`pg_catalog.format('%s', ${canonicalSql(sql, type)})`;
}

/** Converts whole lines to UTF-8. A line that cannot be converted is marked, and rejected when it is parsed. */
export async function linesToUtf8(session: WithHost, encoding: string, lines: Buffer): Promise<Buffer> {
  const convert = async (parts: readonly Buffer[]): Promise<readonly (readonly (string | null)[])[]> => {
    const sql = pg`SELECT converted, failure
      FROM pg_catalog.unnest($1::pg_catalog.text[]) AS part, pg_damson.to_utf8(part, $2)`;
    return (await session.host.query(sql, [parts.map((part) => part.toString("base64")), encoding])).rows;
  };
  const [[whole]] = await convert([lines]);
  if (whole !== null) return Buffer.from(whole, "base64");
  const parts = lines
    .toString("latin1")
    .split(/(?<=\n|\r(?!\n))/)
    .map((line) => Buffer.from(line, "latin1"));
  return Buffer.concat(
    (await convert(parts)).flatMap(([converted, failure], index) => {
      if (converted !== null) return [Buffer.from(converted, "base64")];
      return [
        Buffer.of(failure === SQLSTATE.untranslatableCharacter ? UNTRANSLATABLE_LINE : INVALID_LINE),
        parts[index],
      ];
    }),
  );
}

export async function linesFromUtf8(session: WithHost, encoding: string, lines: readonly Buffer[]): Promise<Buffer[]> {
  const { rows } = await session.host.query(
    pg`SELECT pg_catalog.encode(pg_catalog.convert(pg_catalog.decode(line, 'base64'), 'UTF8', $2), 'base64')
     FROM pg_catalog.unnest($1::pg_catalog.text[]) AS line`,
    [lines.map((line) => line.toString("base64")), encoding],
  );
  return rows.map(([converted]) => Buffer.from(converted!, "base64"));
}
