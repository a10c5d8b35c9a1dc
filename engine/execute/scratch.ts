import { mkdirSync } from "node:fs";
import { mkdir, readdir, rm, stat, statfs } from "node:fs/promises";
import { join } from "node:path";

/** Empties the scratch space that an earlier process left, and returns the default quota: half of the free disk. */
export async function resetScratch(directory: string): Promise<number> {
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const { bavail, bsize } = await statfs(directory);
  return Math.floor((bavail * bsize) / 2);
}

type Usage = Readonly<{ files: number; bytes: number }>;

/** Files come and go while this looks, so the sum is approximate. */
export async function measureFolder(directory: string): Promise<Usage> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  // A stripe that is being written is the table's, however large.
  const temporary = names.filter((name) => !name.endsWith(".stripe"));
  const found = await Promise.all(temporary.map((name) => stat(join(directory, name)).catch(() => undefined)));
  // A file with a second link is somebody else's, and takes no space of ours.
  const sizes = found.flatMap((file) => (file?.nlink === 1 ? [Math.min(file.size, file.blocks * 512)] : []));
  return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

/** One query's folder, made when it is first needed. */
export class ScratchFolder {
  readonly #directory: string;
  #files = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  newPath(extension: string): string {
    if (this.#files === 0) mkdirSync(this.#directory, { recursive: true });
    return join(this.#directory, `${this.#files++}.${extension.replace(/^\./, "")}`);
  }

  async usage(): Promise<Usage> {
    return this.#files === 0 ? { files: 0, bytes: 0 } : measureFolder(this.#directory);
  }

  async remove(): Promise<void> {
    if (this.#files > 0) await rm(this.#directory, { recursive: true, force: true });
  }
}
