import { open, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** Flushes a file's content, or a directory's names, to disk. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** After a crash the file has its old content or the new, whole. */
export async function writeDurably(path: string, content: string): Promise<void> {
  await writeFile(`${path}.new`, content, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
  await syncPath(dirname(path));
}
