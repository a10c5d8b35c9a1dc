import { lstat, readdir, stat, type Dirent, type Stats } from "node:fs";
import { realpath } from "node:fs/promises";
import { relative } from "node:path";
import { glob, type FileSystemAdapter } from "tinyglobby";

type Callback<T> = (error: NodeJS.ErrnoException | null, result: T) => void;

export const WILDCARD = /[*?[{]/;

/**
 * The files below `root` that match, as relative paths. The library passes over a folder that it cannot read and a link
 * that leads nowhere, which would mean fewer rows. Here the first is an error, and the second is listed.
 */
export async function expandPattern(
  root: string,
  pattern: string,
  isWanted: (path: string) => boolean,
): Promise<string[]> {
  let failure: Error | undefined;
  const fs = {
    readdir: (path: string, options: { withFileTypes: true }, done: Callback<Dirent[]>) =>
      readdir(path, options, (error, entries) => {
        if (error && error.code !== "ENOENT" && isWanted(relative(root, path))) failure ??= error;
        done(error, entries);
      }),
    realpath: (path: string, done: Callback<string>) =>
      void realpath(path)
        .catch(() => path)
        .then((real) => done(null, real)),
    stat: (path: string, done: Callback<Stats>) =>
      stat(path, (error, found) => (error ? lstat(path, done) : done(null, found))),
  } as FileSystemAdapter;
  // As in a shell, these are ordinary characters.
  const escaped = pattern.replace(/[()|]|^!/g, "\\$&");
  const names = await glob(escaped, { cwd: root, expandDirectories: false, extglob: false, fs });
  if (failure) throw failure;
  return names.filter(isWanted);
}
