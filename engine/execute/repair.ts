// A task that finds one of its files missing or damaged has it brought from another segment, and goes on.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { MISSING_FILE_TOPIC } from "../../proto/questions.ts";
import type { Source, StoredFile } from "../../proto/task.ts";
import type { TaskRun } from "./task-run.ts";

type CheckedFile = Pick<StoredFile, "file" | "checksum">;

/** DuckDB says that a block is bad but not always whose, and takes a bad header for another version's. */
const FAULTS_OF_FILES: readonly string[] = [SQLSTATE.undefinedFile, SQLSTATE.dataCorrupted, SQLSTATE.ioError];

/** Runs `step` once more after a fault of the files that could be mended. `undo` clears what the first try left. */
export async function mending<T>(
  files: readonly CheckedFile[],
  run: TaskRun,
  step: () => Promise<T>,
  undo?: (fault: SqlError) => Promise<void>,
): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (files.length === 0 || !(error instanceof SqlError) || !FAULTS_OF_FILES.includes(error.code)) throw error;
    for (const file of files) await mend(file, error, run);
    await undo?.(error);
  }
  return step();
}

/** The same for a step that reads all of the task's stripes. A file is repaired in place, so they stay bound. */
export function mendingStripes<T>(run: TaskRun, step: () => Promise<T>): Promise<T> {
  const { inputs, sink } = run.task;
  const sources: readonly Source[] = Object.values(inputs);
  const stripes = sources.flatMap((source) => (source.kind === "stripes" ? source.stripes : []));
  return mending(stripes, run, step, async ({ code, message }) => {
    // What came from outside the cluster, or went there, cannot be had twice.
    if (sink.kind === "foreign" || sources.some(({ kind }) => kind === "foreign")) {
      throw new SqlError(code, message, { hint: "Any damaged file has been repaired. Run the statement again." });
    }
    if (sink.kind === "bytes") await rm(run.outputPath, { force: true });
  });
}

async function mend({ file, checksum }: CheckedFile, cause: SqlError, run: TaskRun): Promise<void> {
  const { store, options } = run.engine;
  run.signal.throwIfAborted();
  if (await store.isWhole({ file, checksum })) return;
  const isMissing = !existsSync(store.pathOf(file));
  try {
    await run.ask(MISSING_FILE_TOPIC, {
      ask: "missingFile",
      segment: options.node,
      file,
      checksum,
      isDamaged: !isMissing,
    });
  } catch (error) {
    throw isMissing
      ? error
      : store.damaged(file, `No segment that is up has a good copy. The read said: ${cause.message}`);
  }
  await run.instance.stripes.detachIfUnused(file);
}
