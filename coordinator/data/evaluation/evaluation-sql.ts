// The two ends of an `Evaluation`'s statement: reading batches of canonical text, and returning canonical text.
import { pg, type PgSql } from "../../../proto/sql.ts";
import { canonicalSql, EQUALS, fromTextSql } from "../../base/host-sql/scalar-sql.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { printsCanonically, type Settings } from "../../base/types/index.ts";
import type { Row } from "../../base/wire/rows.ts";

/**
 * A row's number and its arguments. The idle series makes the planner expect a thousand rows of each batch, not ten, so
 * that it hashes joins and groups. OFFSET keeps it from reading a value again for each use.
 */
export function argumentsSql(input: number, types: readonly PgType[]): PgSql {
  const names = [pg`n`, ...types.map((_, at) => pg`a${at}`)];
  const numbers = pg`pg_catalog.generate_series($${2 * input + 2}::pg_catalog.int4, $${2 * input + 3}::pg_catalog.int4)`;
  const batches = pg`SELECT pg_damson.batch($1::pg_catalog.uuid, number) AS batch FROM ${numbers} number OFFSET 0`;
  const columns = names.map((name, at) => pg`pg_catalog.unnest(batch[:][${at + 1}:${at + 1}]) AS ${name}`);
  const idle = pg`pg_catalog.generate_series(1, pg_catalog.array_lower(batch, 1))`;
  const values = types.map((type, at) => fromTextSql(pg`a${at}`, type));
  return pg`SELECT ${[pg`n`, ...values]} FROM (SELECT ${[...columns, idle]} FROM (${batches}) batches) texts OFFSET 0`;
}

/** What `argumentsSql` reads, for the few calls that are made one by one. */
export function rowsOfBatch(batch: Buffer): Row[] {
  const text = batch.toString();
  const rows: (string | null)[][] = [];
  for (let at = 1; at < text.length; at++) {
    if (text[at] === "{") rows.push([]);
    else if (text[at] === "N") rows.at(-1)!.push(null);
    else if (text[at] === '"') {
      const start = ++at;
      while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
      rows.at(-1)!.push(text.slice(start, at).replace(/\\(.)/gs, "$1"));
    }
  }
  return rows;
}

/** An expression that prints as canonical text. `settings` are those that are certain to hold while it runs. */
export function printableSql(sql: PgSql, type: PgType, settings?: Settings): PgSql {
  if (settings && printsCanonically(type, settings)) return sql;
  // Segments read it as they do a timestamp, and changing the time zone for each value would cost more than most functions.
  if (settings && type.kind === "timestamptz" && printsCanonically(TYPES.timestamp, settings)) {
    return pg`pg_catalog.timezone('UTC', ${sql})`;
  }
  return canonicalSql(sql, type);
}

/** The same text as bytes, which no `client_encoding` touches. */
export function utf8Sql(sql: PgSql): PgSql {
  const text = pg`CASE WHEN pg_catalog.num_nulls(${sql}) ${EQUALS} 0 THEN pg_catalog.format('%s', ${sql}) END`;
  return pg`pg_catalog.convert_to(${text}, 'UTF8')`;
}
