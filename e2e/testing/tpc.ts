// Loads and checks the TPC-H and TPC-DS files in ../shared, as a user would with psql.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse } from "csv-parse/sync";
import type pg from "pg";
import { quoteEngineLiteral } from "../../proto/quote.ts";
import { psql, type TextRow } from "./client.ts";
import { removeFolder, temporaryFolder } from "./cluster.ts";
import { alignRows, leewayOf } from "./compare.ts";
import { sharedPath } from "./shared-path.ts";

export type Benchmark = "tpch" | "tpcds";
export type TpcQuery = Readonly<{ name: string; sql: string }>;

export function schemaOf(benchmark: Benchmark): string {
  return readFileSync(sharedPath("tpc", benchmark, "schema.sql"), "utf8");
}

export function tablesOf(benchmark: Benchmark): string[] {
  return [...schemaOf(benchmark).matchAll(/^CREATE TABLE (\w+)/gm)].map(([, table]) => table);
}

export function queriesOf(benchmark: Benchmark): TpcQuery[] {
  const folder = sharedPath("tpc", benchmark, "queries");
  return readdirSync(folder).map((file) => ({
    name: file.replace(".sql", ""),
    sql: readFileSync(join(folder, file), "utf8"),
  }));
}

/** Creates the tables and fills them at scale 0.01 through `\copy`. */
export async function loadTpc(url: string, benchmark: Benchmark, schema = schemaOf(benchmark)): Promise<void> {
  const folder = temporaryFolder();
  const instance = await DuckDBInstance.create();
  try {
    const duckdb = await instance.connect();
    const copies: string[] = [];
    for (const table of tablesOf(benchmark)) {
      const [from, to] = [sharedPath("tpc", benchmark, "data", `${table}.parquet`), join(folder, `${table}.csv`)].map(
        quoteEngineLiteral,
      );
      await duckdb.run(`COPY (FROM ${from}) TO ${to} (HEADER false)`);
      copies.push(`\\copy ${table} from ${to} csv`);
    }
    await psql(url, [schema, ...copies, "ANALYZE;"].join("\n"));
  } finally {
    instance.closeSync();
    removeFolder(folder);
  }
}

/** A query's header and rows beside the published ones. The two are deeply equal exactly when they agree. */
export async function answers(client: pg.Client, benchmark: Benchmark, { name, sql }: TpcQuery) {
  const { fields, rows } = await client.query({ text: sql, rowMode: "array" });
  const [header, ...published] = parse(
    readFileSync(sharedPath("tpc", benchmark, "answers", `${name}.csv`)),
  ) as string[][];
  // The files do not tell NULL from an empty string.
  const blanked = (row: TextRow) => row.map((text) => text || null);
  const { actual, expected } = alignRows(rows.map(blanked), published.map(blanked), fields.map(leewayOf), true);
  return { actual: [fields.map((field) => field.name), ...actual], expected: [header, ...expected] };
}
