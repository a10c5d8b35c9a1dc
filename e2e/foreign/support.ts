import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { rows, type TextRow } from "../testing/client.ts";
import { removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";

/** A database and a folder for one file of tests. */
export function useForeignData() {
  const database = useDatabase();
  const folder = temporaryFolder();
  afterAll(() => removeFolder(folder));
  let tables = 0;
  const run = (sql: string): Promise<TextRow[]> => rows(database.damson, sql);
  return {
    database,
    folder,
    run,
    explain: async (sql: string, options = "COSTS OFF") => (await run(`EXPLAIN (${options}) ${sql}`)).join("\n"),
    /** Gives the file's location. */
    write(name: string, content: string | Buffer): string {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
      return `file://localhost${folder}/${name}`;
    },
    /** Gives the new table's name. */
    async external(
      location: string,
      clauses = "FORMAT 'CSV'",
      columns = "id int, name text",
      kind = "",
    ): Promise<string> {
      const name = `external_${tables++}`;
      await run(`CREATE ${kind} EXTERNAL TABLE ${name} (${columns}) LOCATION ('${location}') ${clauses}`);
      return name;
    },
  };
}

/** The rows `from` up to `to`, as `id,name`. */
export function csvRows(from: number, to: number): string {
  return Array.from({ length: to - from }, (_, at) => `${from + at},name ${(from + at) % 10}\n`).join("");
}

export const checksumOf = (table: string) => `SELECT count(*), count(DISTINCT id), sum(id) FROM ${table}`;

/** What `checksumOf` gives if each of the first rows is read once. */
export function eachOnce(count: number): TextRow[] {
  return [[count, count, (count * (count - 1)) / 2].map(String)];
}
