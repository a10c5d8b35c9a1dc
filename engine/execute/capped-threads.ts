// How statements share the threads of a resource group's instance.
import { setTimeout as sleep } from "node:timers/promises";
import type { DuckDBConnection, DuckDBMaterializedResult, DuckDBPreparedStatement } from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";

const LONGEST_PAUSE_MS = 25;
/** Busy workers never get to a statement's I/O. So one that stays blocked this long has its caller work too. */
const LONGEST_BLOCK_MS = 3_000;
const SHORT_PAUSE_MS = 5;
const SHORT_PAUSES = 50;

const { SET, ATTACH, DETACH } = bindings.StatementType;
/** They compute nothing, and so wait for no turn. */
const COMMANDS = [SET, ATTACH, DETACH];

/** The text of one or more statements, or one that is prepared and has its values. */
export type Runnable = string | DuckDBPreparedStatement;

export function runOnCaller(connection: DuckDBConnection, sql: Runnable): Promise<DuckDBMaterializedResult> {
  return typeof sql === "string" ? connection.run(sql) : sql.run();
}

/**
 * A turn on the threads can take a second, so short statements run on their callers instead. Only as many do at once as
 * there are threads, which bounds what wrong estimates can take.
 */
export class CappedThreads {
  #freeCallers: number;

  constructor(threads: number) {
    this.#freeCallers = threads;
  }

  async run(connection: DuckDBConnection, sql: Runnable, isShort: boolean): Promise<DuckDBMaterializedResult> {
    for (let pause = 0; isShort && this.#freeCallers === 0 && pause < SHORT_PAUSES; pause++)
      await sleep(SHORT_PAUSE_MS);
    if (!isShort || this.#freeCallers === 0) return runOnWorkers(connection, sql);
    this.#freeCallers--;
    return runOnCaller(connection, sql).finally(() => this.#freeCallers++);
  }
}

/** Leaves the statements to the instance's own threads. DuckDB tells of their end only when asked. */
async function runOnWorkers(connection: DuckDBConnection, sql: Runnable): Promise<DuckDBMaterializedResult> {
  if (typeof sql !== "string") {
    const pending = sql.start();
    try {
      if (!COMMANDS.includes(sql.statementType)) await untilDone(connection, pending["pending_result"]);
      return (await pending.getResult()) as DuckDBMaterializedResult;
    } finally {
      pending.closeSync();
    }
  }
  const statements = await connection.extractStatements(sql);
  let result: DuckDBMaterializedResult;
  for (let index = 0; index < statements.count; index++) {
    const prepared = await statements.prepare(index);
    result = await runOnWorkers(connection, prepared).finally(() => prepared.destroySync());
  }
  return result!;
}

/**
 * DuckDB also calls a statement ready while one of its tasks waits for another, and asking for the result would then run
 * the rest on a thread beyond the limit. A statement that has really ended has no work left in its progress.
 */
async function untilDone(connection: DuckDBConnection, pending: bindings.PendingResult): Promise<void> {
  const start = performance.now();
  let [rows, movedAt] = [0n, start];
  for (;;) {
    const state = bindings.pending_execute_check_state(pending);
    if (state === bindings.PendingState.ERROR) throw new Error(bindings.pending_error(pending));
    const now = performance.now();
    if (state === bindings.PendingState.RESULT_READY) {
      const { rows_processed: processed, total_rows_to_process: total } = connection.progress;
      if (processed !== rows) [rows, movedAt] = [processed, now];
      if (total === 0n || now - movedAt > LONGEST_BLOCK_MS) return;
    } else movedAt = now;
    await sleep(Math.min(LONGEST_PAUSE_MS, (now - start) / 10));
  }
}
