import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { psql } from "../../e2e/testing/client.ts";
import { sharedPath } from "../../e2e/testing/shared-path.ts";
import { tablesOf, type Benchmark } from "../../e2e/testing/tpc.ts";
import { quoteEngineLiteral } from "../../proto/quote.ts";

/** The folder with each table as Parquet and as text, under `TPC_DATA`. It is generated on first use. */
export function tpcData(benchmark: Benchmark, scale: string): string {
  const folder = join(process.env.TPC_DATA ?? join(homedir(), ".cache", "damson", "tpc"), `${benchmark}-${scale}`);
  if (tablesOf(benchmark).some((table) => !existsSync(join(folder, `${table}.tbl`)))) {
    execFileSync(sharedPath("tpc", "generate"), [benchmark, scale, folder, "--text"], { stdio: "inherit" });
  }
  return folder;
}

export async function copyTables(url: string, folder: string, tables: readonly string[]): Promise<void> {
  const copy = (table: string): string =>
    `\\copy ${table} from ${quoteEngineLiteral(join(folder, `${table}.tbl`))} (delimiter '|', null '')`;
  await psql(url, tables.map(copy).join("\n"));
}
