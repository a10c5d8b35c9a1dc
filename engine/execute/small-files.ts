// For a file that was just written and is this small, trips through the thread pool cost more than the I/O.
import { appendFileSync, lstatSync, readdirSync, readFileSync, rmdirSync, statSync, unlinkSync } from "node:fs";
import { appendFile, unlink } from "node:fs/promises";
import { join } from "node:path";

const SMALL_BYTES = 2 ** 18;

/** The files' contents, unless together they are large. */
export function readIfSmall(paths: readonly string[]): Buffer[] | undefined {
  const bytes = paths.reduce((sum, path) => sum + statSync(path).size, 0);
  return bytes <= SMALL_BYTES ? paths.map((path) => readFileSync(path)) : undefined;
}

export async function append(path: string, content: Buffer): Promise<void> {
  if (content.length <= SMALL_BYTES) appendFileSync(path, content);
  else await appendFile(path, content);
}

/** Removes a file, or a folder with all that it holds. */
export async function removeTree(path: string): Promise<void> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isDirectory()) return found.size <= SMALL_BYTES ? unlinkSync(path) : unlink(path);
  await Promise.all(readdirSync(path).map((name) => removeTree(join(path, name))));
  rmdirSync(path);
}
