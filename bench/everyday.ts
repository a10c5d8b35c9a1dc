// Queries as analysts and BI tools write them, over events, users and money.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { psql, type TextRow } from "../e2e/testing/client.ts";
import { removeFolder, temporaryFolder } from "../e2e/testing/cluster.ts";
import { quoteEngineLiteral } from "../proto/quote.ts";
import { geometricMean, printMachine, printRow, ratio, sideBySide } from "./support/measure.ts";
import { agree, damsonSubject, duckdbSubject, postgresSubject, type Subject } from "./support/subjects.ts";
import { copyTables } from "./support/tpc-data.ts";

type Flags = Readonly<{ events: number; segments: number; runs: number; queries?: string }>;

const TABLES = ["users", "events", "payments"];

const read = (name: string): string => readFileSync(new URL(`everyday/${name}.sql`, import.meta.url), "utf8");

export async function benchmarkEveryday(flags: Flags): Promise<void> {
  const folder = temporaryFolder();
  const subjects: Subject[] = [];
  try {
    const schema = read("schema") + read("functions");
    subjects.push(await damsonSubject(schema, { segments: flags.segments }));
    subjects.push(await postgresSubject(schema, "VACUUM ANALYZE"));
    subjects.push(await duckdbSubject(read("duckdb-schema")));
    const [damson, postgres, duckdb] = subjects;
    const fileOf = (table: string): string => quoteEngineLiteral(join(folder, `${table}.tbl`));
    const exports = TABLES.map((table) => `\\copy (TABLE made_${table}) to ${fileOf(table)} (delimiter '|', null '')`);
    await psql(postgres.url!, [read("data"), ...exports].join("\n"), "-v", `events=${flags.events}`);

    printMachine();
    console.log(
      `${flags.events} events, ${flags.segments} segments. Milliseconds, each the median of ${flags.runs}.\n`,
    );
    printRow("", ...subjects.map(({ name }) => name), "speed-up");
    const loads = await sideBySide(
      [damson, postgres].map((subject) => () => copyTables(subject.url!, folder, TABLES)),
      1,
    );
    printRow("\\copy", ...loads, "-", ratio(loads[1], loads[0]));
    for (const table of TABLES) await duckdb.query(`COPY ${table} FROM ${fileOf(table)} (DELIMITER '|', QUOTE '')`);
    for (const { settle } of subjects) await settle();
    await measureQueries(subjects, flags);
  } finally {
    for (const subject of subjects) await subject.stop();
    removeFolder(folder);
  }
}

async function measureQueries([damson, postgres, duckdb]: readonly Subject[], flags: Flags): Promise<void> {
  const speedUps: number[] = [];
  for (const [, name, sql] of read("queries").matchAll(/^-- (.*)\n([^;]*)/gm)) {
    if (!new RegExp(flags.queries ?? "").test(name)) continue;
    const expected = await postgres.query(sql);
    if (!agree(await damson.query(sql), expected)) throw new Error(`Damson's rows for "${name}" are not PostgreSQL's`);
    // DuckDB is timed where it takes the same text and gives the same rows.
    const isShared = await duckdb.query(sql).then(
      (rows: TextRow[]) => agree(rows, expected),
      () => false,
    );
    const timed = isShared ? [damson, postgres, duckdb] : [damson, postgres];
    const [own, theirs, alone] = await sideBySide(
      timed.map((subject) => () => subject.query(sql)),
      flags.runs,
    );
    speedUps.push(theirs / own);
    printRow(name, own, theirs, alone ?? "-", ratio(theirs, own));
  }
  printRow("geometric mean", "", "", "", ratio(geometricMean(speedUps), 1));
  console.log(`${speedUps.filter((speedUp) => speedUp < 1).length} of ${speedUps.length} are slower than PostgreSQL`);
}
