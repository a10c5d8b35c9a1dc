// Hands batches of arguments to a PostgreSQL as files, so that one statement can read any amount of them.
import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { handOver } from "./user.ts";

/** Where `pg_damson.batch` looks, within the data directory. */
export const BATCH_FOLDER = join("damson", "pgsql_tmp");

/**
 * `run` gets the parameters of an `Evaluation`'s statement. Whoever knows the first can read the batches, so it is never
 * written into SQL, where a function of the statement could find it.
 */
export async function withBatches<T>(
  dataDirectory: string,
  inputs: readonly AsyncIterable<Buffer>[],
  run: (parameters: string[]) => Promise<T>,
): Promise<T> {
  const name = randomUUID();
  const paths: string[] = [];
  const bounds: number[] = [];
  try {
    for (const batches of inputs) {
      bounds.push(paths.length);
      for await (const batch of batches) {
        paths.push(join(dataDirectory, BATCH_FOLDER, `${name}-${paths.length}`));
        await writeFile(paths.at(-1)!, batch, { mode: 0o600 });
        await handOver(paths.at(-1)!);
      }
      bounds.push(paths.length - 1);
    }
    return await run(inputs.length > 0 ? [name, ...bounds.map(String)] : []);
  } finally {
    for (const path of paths) await rm(path, { force: true });
  }
}
