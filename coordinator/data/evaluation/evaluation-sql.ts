// The two ends of an `Evaluation`'s statement: reading batches of canonical text, and returning canonical text.
import { canonicalSql, EQUALS, fromTextSql } from "../../base/host-sql/scalar-sql.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { printsCanonically, type Settings } from "../../base/types/index.ts";
import type { Row } from "../../base/wire/rows.ts";

/**
 * A row's number and its arguments. The idle series makes the planner expect a thousand rows of each batch, not ten, so
 * that it hashes joins and groups. OFFSET keeps it from reading a value again for each use.
 */
export function argumentsSql(input: number, types: readonly PgType[]): string {
  const names = ["n", ...types.map((_, at) => `a${at}`)];
  const numbers = `pg_catalog.generate_series($${2 * input + 2}::pg_catalog.int4, $${2 * input + 3}::pg_catalog.int4)`;
  const batches = `SELECT pg_damson.batch($1::pg_catalog.uuid, number) AS batch FROM ${numbers} number OFFSET 0`;
  const columns = names.map((name, at) => `pg_catalog.unnest(batch[:][${at + 1}:${at + 1}]) AS ${name}`);
  const idle = "pg_catalog.generate_series(1, pg_catalog.array_lower(batch, 1))";
  const values = types.map((type, at) => fromTextSql(`a${at}`, type));
  return `SELECT ${["n", ...values].join(", ")} FROM (SELECT ${[...columns, idle].join(", ")} FROM (${batches}) batches) texts OFFSET 0`;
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
export function printableSql(sql: string, type: PgType, settings?: Settings): string {
  if (settings && printsCanonically(type, settings)) return sql;
  // Segments read it as they do a timestamp, and changing the time zone for each value would cost more than most functions.
  if (settings && type.kind === "timestamptz" && printsCanonically(TYPES.timestamp, settings)) {
    return `pg_catalog.timezone('UTC', ${sql})`;
  }
  return canonicalSql(sql, type);
}

/** The same text as bytes, which no `client_encoding` touches. */
export function utf8Sql(sql: string): string {
  const text = `CASE WHEN pg_catalog.num_nulls(${sql}) ${EQUALS} 0 THEN pg_catalog.format('%s', ${sql}) END`;
  return `pg_catalog.convert_to(${text}, 'UTF8')`;
}
