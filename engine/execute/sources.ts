import { existsSync } from "node:fs";
import type { Carried } from "../../proto/codec.ts";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { ForeignScan__Output } from "../../proto/generated/damson/v1/ForeignScan.ts";
import { MISSING_FILE_TOPIC } from "../../proto/questions.ts";
import type { EngineColumn, Source, StripeRead } from "../../proto/task.ts";
import { consumeFilter } from "./filter-consumer.ts";
import { scanForeign } from "../foreign/scan.ts";
import type { ScanSpec } from "../foreign/spec.ts";
import { readFramesSql } from "../interconnect/frame.ts";
import { emptyRelation, selectList } from "../base/select-list.ts";
import type { TaskRun } from "./task-run.ts";

/** Makes the source ready to be read, and gives the SELECT that reads it. */
export async function bindSource(source: Source, run: TaskRun): Promise<string> {
  switch (source.kind) {
    case "query":
      return source.sql;
    case "filtered":
      return consumeFilter(source, run);
    case "deletedRows":
      await fetchMissing(source.deleteSets, run);
      return run.engine.deleteSets.verified(source.deleteSets);
    case "spool": {
      const frames = run.query.frames(source.spool);
      for (const frame of frames) run.inputRows += frame.rows;
      return readFramesSql(
        frames.map((frame) => frame.path),
        source.columns,
      );
    }
    case "stripes": {
      const selects: string[] = [];
      for (const stripe of source.stripes) selects.push(await bindOrFetch(stripe, source.columns, run));
      return selects.length === 0 ? emptyRelation(source.columns) : unionAll(selects);
    }
    case "foreign": {
      const spec = source.scan as Carried<ScanSpec, ForeignScan__Output>;
      const { selects, rows } = await scanForeign(spec, source.columns, run);
      run.inputRows += rows;
      return unionAll(selects);
    }
  }
}

/** A segment that is new, was away or stands in for another may lack files that others have. */
async function bindOrFetch(stripe: StripeRead, columns: readonly EngineColumn[], run: TaskRun): Promise<string> {
  try {
    return await bindStripe(stripe, columns, run);
  } catch (error) {
    if (!(error instanceof SqlError) || error.code !== SQLSTATE.undefinedFile) throw error;
  }
  await fetchMissing([stripe, ...stripe.deleteSets], run);
  return bindStripe(stripe, columns, run);
}

async function fetchMissing(
  files: readonly Readonly<{ file: string; checksum?: string }>[],
  run: TaskRun,
): Promise<void> {
  const { store, options } = run.engine;
  for (const { file, checksum } of files) {
    if (existsSync(store.pathOf(file))) continue;
    await run.ask(MISSING_FILE_TOPIC, { ask: "missingFile", segment: options.node, file, checksum });
  }
}

async function bindStripe(stripe: StripeRead, columns: readonly EngineColumn[], run: TaskRun): Promise<string> {
  run.signal.throwIfAborted();
  const { table, rows, release } = await run.instance.stripes.acquire(stripe.file);
  run.defer(release);
  // DuckDB's checksums are of blocks, and would pass another stripe under this one's name.
  if (rows !== stripe.rows) throw run.engine.store.damaged(stripe.file, `It has ${rows} rows, not ${stripe.rows}.`);
  run.inputRows += stripe.rows;
  const values = selectList(columns, ({ type }, index) => `CAST(${stripe.values[index]} AS ${type})`);
  return `SELECT ${values} FROM ${table}${await run.engine.deleteSets.exclusion(stripe, run)}`;
}

/** A balanced tree, since a chain of a thousand would pass DuckDB's limit on nesting. */
function unionAll(selects: readonly string[]): string {
  if (selects.length <= 64) return selects.join("\nUNION ALL ");
  const middle = Math.floor(selects.length / 2);
  return `(${unionAll(selects.slice(0, middle))})\nUNION ALL (${unionAll(selects.slice(middle))})`;
}

/** DuckDB says that a block is damaged but not always whose, so this reads the task's stripes one by one. */
export async function nameDamagedStripe(error: unknown, run: TaskRun): Promise<unknown> {
  const isDamage = (found: unknown): found is SqlError =>
    found instanceof SqlError && found.code === SQLSTATE.dataCorrupted;
  if (!isDamage(error) || error.message.startsWith("file ")) return error;
  const stripes = Object.values(run.task.inputs).flatMap((source) => (source.kind === "stripes" ? source.stripes : []));
  const connection = await run.connect();
  for (const { file } of stripes) {
    const { table, release } = await run.instance.stripes.acquire(file);
    try {
      await connection.run(`SELECT max(hash(COLUMNS(*))) FROM ${table}`);
    } catch (found) {
      return isDamage(found) ? run.engine.store.damaged(file, found.message) : found;
    } finally {
      await release();
    }
  }
  return error;
}
