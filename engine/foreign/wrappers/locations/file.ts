import { createReadStream } from "node:fs";
import { mkdir, opendir, rename, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { expandPattern, WILDCARD } from "../../io/expand-pattern.ts";
import { fileError, readLocalFile, resolveOutsidePath, writeLocalFile } from "../../io/local-file.ts";
import type { FileBatch } from "../../wrapper.ts";
import {
  badLocation,
  isHidden,
  noFiles,
  splitFiles,
  type FileSplit,
  type Listed,
  type FileProtocol,
} from "./protocol.ts";
import { plainFiles } from "./table-formats.ts";

const READ_BYTES = 2 ** 20;

/** `file://localhost/path` is on every node. On another host, only that host's first segment looks for it. */
export const fileProtocol: FileProtocol<FileSplit | null> = {
  options: [],
  isParallel: true,

  validate(location, _table, use) {
    const { host } = parse(location);
    if (use === "write" && host) throw badLocation("files are written on every segment, so the host must be localhost");
    return [use === "read" ? "readFiles" : "writeFiles"];
  },

  list: async (location) => (parse(location).host ? undefined : listFiles(parse(location).path)),

  async *namesIn(_location, folder) {
    try {
      for await (const { name } of await opendir(await resolveOutsidePath(folder))) yield name;
    } catch (error) {
      throw fileError(error, `list folder "${folder}"`);
    }
  },

  read: (_location, name, _table, signal) => buffer(readLocalFile(name, signal)),

  open: (_location, file) => openFile(file),

  async plan(location, request, signal) {
    const { host, path } = parse(location);
    if (!host)
      return splitFiles(
        await plainFiles(fileProtocol, location, await listFiles(path), request, signal),
        request,
        true,
      );
    const node = request.nodes.findIndex((candidate) => [candidate.host, candidate.host.split(".")[0]].includes(host));
    if (node >= 0) return [{ split: null, node }];
    throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, `no segment runs on host "${host}"`, {
      hint: "gp_segment_configuration lists the hosts. Write file://localhost/path for a file that all of them see.",
    });
  },

  async *scan(location, split, request, signal) {
    const files = split
      ? [split]
      : await plainFiles(fileProtocol, location, await listFiles(parse(location).path), request, signal);
    for (const file of files) yield await openFile(file);
  },

  async write(location, { rowCount, node, fileName, content }) {
    if (rowCount === 0 && node > 0) return;
    const folder = parse(location).path;
    const [unfinished, finished] = [join(folder, `.${fileName}`), join(folder, fileName)];
    const failed = (error: unknown): never => {
      throw fileError(error, `write to folder "${folder}"`);
    };
    const discard = async (): Promise<void> => {
      for (const path of [unfinished, finished]) await rm(path, { force: true });
    };
    try {
      await mkdir(await resolveOutsidePath(folder), { recursive: true });
      await writeLocalFile(unfinished, content());
    } catch (error) {
      await discard().catch(() => undefined);
      failed(error);
    }
    return { publish: () => rename(unfinished, finished).catch(failed), discard };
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
