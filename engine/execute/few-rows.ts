// A result of a few rows is spelled here. Having DuckDB write it to a file would take as long as computing it does.
import { appendFile } from "node:fs/promises";
import type { DuckSql } from "../../proto/sql.ts";
import { SMALL_BYTES } from "../base/small-files.ts";
import type { SinkResult } from "./sinks.ts";
import type { TaskRun } from "./task-run.ts";

/** Gives the CSV that COPY would. Rows that turn out to be wide go to the file after all, a few at a time. */
export async function spellFewRows(select: DuckSql, run: TaskRun): Promise<SinkResult> {
  let [text, rowCount, isInFile] = ["", 0, false];
  const flush = async (): Promise<void> => {
    run.signal.throwIfAborted();
    await appendFile(run.outputPath, text);
    [text, isInFile] = ["", true];
  };
  for (const row of await run.runMainLazily(select)) {
    text += `${(row as (string | null)[]).map((value) => (value === null ? "N" : `"${value.replaceAll('"', '""')}"`)).join()}\n`;
    rowCount++;
    if (text.length > SMALL_BYTES) await flush();
  }
  if (isInFile) await flush();
  else run.output = Buffer.from(text);
  return { rowCount };
}
