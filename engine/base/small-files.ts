// For a file that was just written and is this small, trips through the thread pool cost more than the I/O.
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { appendFile } from "node:fs/promises";

export const SMALL_BYTES = 2 ** 18;

/** The files' contents, unless together they are large. */
export function readIfSmall(paths: readonly string[]): Buffer[] | undefined {
  const bytes = paths.reduce((sum, path) => sum + statSync(path).size, 0);
  return bytes <= SMALL_BYTES ? paths.map((path) => readFileSync(path)) : undefined;
}

export async function append(path: string, content: Buffer): Promise<void> {
  if (content.length <= SMALL_BYTES) appendFileSync(path, content);
  else await appendFile(path, content);
}
