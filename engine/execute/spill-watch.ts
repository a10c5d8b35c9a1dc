import type { Database } from "./database.ts";

const SAMPLE_MS = 250;

/**
 * Samples how much the node has spilled while `work` runs. DuckDB pools the spilled blocks of all statements, so those
 * that run at the same time see each other's.
 */
export async function watchSpill<T>(database: Database, work: Promise<T>, onPeak: (bytes: number) => void): Promise<T> {
  let peak = 0;
  const sample = async (): Promise<void> => {
    const [[bytes]] = await database.run("SELECT sum(size) FROM duckdb_temporary_files()");
    if (Number(bytes) > peak) onPeak((peak = Number(bytes)));
  };
  // A file that goes while it is listed spoils only that sample.
  const timer = setInterval(() => void sample().catch(() => undefined), SAMPLE_MS);
  return work.finally(() => clearInterval(timer));
}
