import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { pathSql } from "../../engine/foreign/io/path-sql.ts";
import type { Workbench } from "../../engine/foreign/sniff/sniffer.ts";
import type { Row } from "../../engine/foreign/wrapper.ts";

export function flagOf(option: string): string {
  return `--${option.replaceAll("_", "-")}`;
}

/** A DuckDB of the client's own, which reads only samples in `folder`. */
export async function localWorkbench(folder: string): Promise<Workbench> {
  const settings = { threads: "1", autoinstall_known_extensions: "false", temp_directory: folder };
  const connection = await (await DuckDBInstance.create(":memory:", settings)).connect();
  let files = 0;
  return {
    async query(content, _columns, sqlFor) {
      const path = join(folder, `sample${files++}`);
      await writeFile(path, content);
      return (await connection.runAndReadAll(sqlFor(pathSql(path)).text)).getRowsJS() as Row[];
    },
    spell(option, value) {
      if (option === "header") return value === "true" ? "--header" : "--no-header";
      return `${flagOf(option)} ${/^\w+$/.test(value) ? value : `'${value.replace("\t", "\\t")}'`}`;
    },
  };
}
