import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { syncPath } from "../../../runtime/durable.ts";

/** Where backups are kept. A key is a folder, a slash and a name. */
export interface Repository {
  readonly location: string;
  /** The names in a folder, with whatever an interrupted write has left; none if there is no such folder. */
  list(folder: string): Promise<string[]>;
  /** The key appears only once all of its content is durable. */
  write(key: string, content: AsyncIterable<Buffer>): Promise<void>;
  read(key: string): AsyncIterable<Buffer>;
  /** Does nothing if there is no such key. */
  remove(key: string): Promise<void>;
}

const DRAFT = ".draft";
/** A node removes whatever it does not know from these. */
const SWEPT_FOLDERS = ["scratch", "stripes"];

/** `signal` ends its connections. */
export async function openRepository(location: string, signal = new AbortController().signal): Promise<Repository> {
  if (/^s3:\/\//i.test(location)) return (await import("./s3-repository.ts")).s3Repository(location, signal);
  if (isAbsolute(location)) return folderRepository(location);
  throw new SqlError(SQLSTATE.invalidParameterValue, `"${location}" is neither an absolute path nor an s3:// URL`);
}

function isSwept(path: string): boolean {
  const parent = dirname(path);
  if (SWEPT_FOLDERS.includes(basename(path)) && SWEPT_FOLDERS.every((name) => existsSync(join(parent, name))))
    return true;
  return parent !== path && isSwept(parent);
}

function folderRepository(root: string): Repository {
  if (isSwept(resolve(root))) {
    const message = `"${root}" is in a folder that Damson clears: keep backups outside the data directory`;
    throw new SqlError(SQLSTATE.invalidParameterValue, message);
  }
  return {
    location: root,
    list: async (folder) => (existsSync(join(root, folder)) ? readdir(join(root, folder)) : []),
    async write(key, content) {
      const path = join(root, key);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      try {
        await pipeline(content, createWriteStream(path + DRAFT, { mode: 0o600, flush: true }));
        await rename(path + DRAFT, path);
      } finally {
        await rm(path + DRAFT, { force: true });
      }
      await syncPath(dirname(path));
    },
    read: (key) => createReadStream(join(root, key), { highWaterMark: 2 ** 20 }),
    async remove(key) {
      await rm(join(root, key), { force: true });
      await syncPath(dirname(join(root, key)));
    },
  };
}
