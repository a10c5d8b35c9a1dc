import { setTimeout as sleep } from "node:timers/promises";
import type { DuckDBConnection, DuckDBMaterializedResult } from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";

const LONGEST_PAUSE_MS = 25;

/** Leaves the statements to the instance's own threads. DuckDB tells of their end only when asked. */
export async function runOnWorkers(connection: DuckDBConnection, sql: string): Promise<DuckDBMaterializedResult> {
  const statements = await connection.extractStatements(sql);
  let result: DuckDBMaterializedResult;
  for (let index = 0; index < statements.count; index++) {
    const prepared = await statements.prepare(index);
    const pending = prepared.start();
    try {
      await untilDone(pending["pending_result"]);
      result = (await pending.getResult()) as DuckDBMaterializedResult;
    } finally {
      pending.closeSync();
      prepared.destroySync();
    }
  }
  return result!;
}

async function untilDone(pending: bindings.PendingResult): Promise<void> {
  for (const start = performance.now(); ;) {
    const state = bindings.pending_execute_check_state(pending);
    if (state === bindings.PendingState.RESULT_READY) return;
    if (state === bindings.PendingState.ERROR) throw new Error(bindings.pending_error(pending));
    await sleep(Math.min(LONGEST_PAUSE_MS, (performance.now() - start) / 10));
  }
}
