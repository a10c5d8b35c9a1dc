import { createReadStream } from "node:fs";
import { mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { expandPattern, WILDCARD } from "../../io/expand-pattern.ts";
import { fileError, resolveOutsidePath, writeLocalFile } from "../../io/local-file.ts";
import type { FileBatch } from "../../wrapper.ts";
import { badLocation, isHidden, noFiles, splitFiles, type FileSplit, type Listed, type Protocol } from "./protocol.ts";

const READ_BYTES = 2 ** 20;

/** `file://localhost/path` is on every node. On another host, only that host's first segment looks for it. */
export const fileProtocol: Protocol<FileSplit | null> = {
  options: [],
  isParallel: true,

  validate(location, _table, use) {
    const { host } = parse(location);
    if (use === "write" && host) throw badLocation("files are written on every segment, so the host must be localhost");
    return [use === "read" ? "readFiles" : "writeFiles"];
  },

  list: async (location) => (parse(location).host ? undefined : listFiles(parse(location).path)),

  async plan(location, request) {
    const { host, path } = parse(location);
    if (!host) return splitFiles(await listFiles(path), request, true);
    const node = request.nodes.findIndex((candidate) => [candidate.host, candidate.host.split(".")[0]].includes(host));
    if (node >= 0) return [{ split: null, node }];
    throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, `no segment runs on host "${host}"`, {
      hint: "gp_segment_configuration lists the hosts. Write file://localhost/path for a file that all of them see.",
    });
  },

  async *scan(location, split) {
    for (const file of split ? [split] : await listFiles(parse(location).path)) yield await openFile(file);
  },

  async write(location, { rowCount, node, fileName, content }) {
    if (rowCount === 0 && node > 0) return;
    const folder = parse(location).path;
    const unfinished = join(folder, `.${fileName}`);
    try {
      await mkdir(await resolveOutsidePath(folder), { recursive: true });
      await writeLocalFile(unfinished, content());
      await rename(unfinished, join(folder, fileName));
    } catch (error) {
      await rm(unfinished, { force: true }).catch(() => undefined);
      throw fileError(error, `write to folder "${folder}"`);
    }
  },
};

function parse(location: string): Readonly<{ host?: string; path: string }> {
  const [, host, path] = /^file:\/\/([^/:]*)(?::\d+)?(\/.*)$/is.exec(location) ?? [];
  if (!path) throw badLocation("a file's location is file://host/path");
  return { host: host === "" || host === "localhost" ? undefined : host, path };
}

/** One file, those that match a pattern, or all in a folder and below it. */
export async function listFiles(pattern: string): Promise<Listed[]> {
  try {
    const found = await stat(pattern).catch((error) => (WILDCARD.test(pattern) ? undefined : Promise.reject(error)));
    const root = found?.isDirectory()
      ? pattern
      : dirname(`${pattern.slice(0, found ? undefined : Math.max(pattern.search(WILDCARD), 1))}x`);
    const names = found && !found.isDirectory() ? [pattern] : await expand(root, pattern);
    if (names.length === 0) throw noFiles(`"${pattern}"`);
    return await Promise.all(names.sort().map((name) => describe(root, name)));
  } catch (error) {
    throw fileError(error, `open file "${(error as NodeJS.ErrnoException).path ?? pattern}" for reading`);
  }
}

async function expand(root: string, pattern: string): Promise<string[]> {
  await resolveOutsidePath(root);
  const below = pattern === root ? "**" : pattern.slice(root.length).replace(/^\/+/, "");
  const names = await expandPattern(root, below, (name) => !isHidden(name) || below.startsWith("_"));
  return names.map((name) => join(root, name));
}

async function describe(root: string, name: string): Promise<Listed> {
  const found = await stat(await resolveOutsidePath(name));
  if (found.isFile()) return { name, relativePath: relative(root, name), size: found.size };
  throw new SqlError(SQLSTATE.wrongObjectType, `"${name}" is not a regular file`, { hint: "EXECUTE can read a pipe." });
}

/** Reads as much as the listing saw, so that all nodes see the same rows of a file that grows. */
export async function openFile({ name, relativePath, size, share }: FileSplit): Promise<FileBatch> {
  const failed = (error: unknown): never => {
    throw fileError(error, `open file "${name}" for reading`);
  };
  const path = await resolveOutsidePath(name).catch(failed);
  async function* read({ start, end } = { start: 0, end: size }): AsyncGenerator<Buffer> {
    if (start === end) return;
    const stream = createReadStream(path, { start, end: end - 1, highWaterMark: READ_BYTES });
    try {
      yield* stream;
    } catch (error) {
      failed(error);
    }
    if (stream.bytesRead < end - start)
      throw new SqlError(SQLSTATE.ioError, `"${name}" shrank while it was being read`);
  }
  return { file: name, relativePath, path, size, share, read };
}
