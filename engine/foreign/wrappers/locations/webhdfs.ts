import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { bodyOf, get, redirectOf, send, shortBody, statusError } from "../../io/http.ts";
import { discardQuietly } from "../../io/discard.ts";
import type { ForeignTable } from "../../wrapper.ts";
import { isHidden, noFiles, requirePinnedServer, splitFiles, toHttpUrl } from "./protocol.ts";
import type { FileSplit, Listed, Protocol } from "./protocol.ts";
import { plainFiles } from "./table-formats.ts";

type FileStatus = Readonly<{ pathSuffix: string; type: string; length: number }>;

/** `webhdfs://namenode:9870/path`, or `swebhdfs://` over TLS. The path's last part may have `*` and `?`. */
export const webHdfsProtocol: Protocol<FileSplit> = {
  options: [],
  isParallel: false,

  validate(location, table) {
    parse(location);
    requirePinnedServer(table, table.userOptions.token);
    return ["network"];
  },

  list,

  async *namesIn(location, folder, table, signal) {
    for (const { pathSuffix } of await statusesIn(location, folder, table, signal)) yield pathSuffix;
  },

  async plan(location, request, signal) {
    const files = await list(location, request.table, signal);
    return splitFiles(await plainFiles(webHdfsProtocol, location, files, request, signal), request, false);
  },

  async *scan(location, { name, relativePath, size, share }, { table }, signal) {
    const file = `${parse(location).base}${name}`;
    async function* read({ start, end } = { start: 0, end: size }): AsyncGenerator<Buffer> {
      const url = operation(location, table, name, { op: "OPEN", offset: String(start), length: String(end - start) });
      let missing = end - start;
      if (missing === 0) return;
      for await (const piece of bodyOf(await expect(200, url, await get(url, { signal })), url, signal)) {
        missing -= piece.length;
        yield piece;
      }
      if (missing !== 0) throw new SqlError(SQLSTATE.ioError, `${file} did not have the length that was listed`);
    }
    yield { file, relativePath, size, share, read };
  },

  async write(location, { table, rowCount, node, fileName, content }, signal) {
    if (rowCount === 0 && node > 0) return;
    const folder = parse(location).path.replace(/\/$/, "");
    const [unfinished, finished] = [`${folder}/.${fileName}`, `${folder}/${fileName}`];
    const discard = async (signal: AbortSignal): Promise<void> => {
      for (const path of [unfinished, finished])
        await isDone(operation(location, table, path, { op: "DELETE" }), "DELETE", signal);
    };
    const create = operation(location, table, unfinished, { op: "CREATE", overwrite: "false" });
    const redirect = await send(create, { method: "PUT", signal });
    const dataNode = redirectOf(redirect, create);
    if (!dataNode) throw await failure(create, redirect);
    const headers = { "Content-Type": "application/octet-stream" };
    try {
      (await expect(201, create, await send(dataNode, { method: "PUT", headers, body: content(), signal }))).resume();
    } catch (error) {
      await discardQuietly({ discard });
      throw error;
    }
    const publish = async (): Promise<void> => {
      const rename = operation(location, table, unfinished, { op: "RENAME", destination: finished });
      if (await isDone(rename, "PUT", signal)) return;
      throw new SqlError(SQLSTATE.ioError, `HDFS did not rename "${unfinished}"`);
    };
    return { publish, discard };
  },
};

/** The path is taken as it is written, without percent escapes. */
function parse(location: string): Readonly<{ base: string; path: string; server: URL }> {
  const [, base, path = "/"] = /^(\w+:\/\/[^/]*)(\/.*)?$/s.exec(location)!;
  return { base, path, server: toHttpUrl(base, /^s/i.test(base)) };
}

function operation(location: string, table: ForeignTable, path: string, parameters: Record<string, string>): URL {
  const url = new URL(`/webhdfs/v1${path.split("/").map(encodeURIComponent).join("/")}`, parse(location).server);
  const { user = table.user.name, token } = table.userOptions;
  url.search = new URLSearchParams({
    ...parameters,
    ...(token ? { delegation: token } : { "user.name": user }),
  }).toString();
  return url;
}

async function list(location: string, table: ForeignTable, signal: AbortSignal): Promise<Listed[]> {
  const { path } = parse(location);
  const [, folder, last] = /^(.*)\/([^/]*)$/s.exec(path)!;
  const isPattern = /[*?]/.test(last);
  const root = isPattern ? folder : path.replace(/\/$/, "");
  const wildcards = last
    .replace(/[^\w*?]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  const walk = async (parent: string, matches: RegExp): Promise<Listed[]> => {
    const files: Listed[] = [];
    for (const { pathSuffix, type, length } of await statusesIn(location, parent || "/", table, signal)) {
      if (isHidden(pathSuffix) || !matches.test(pathSuffix)) continue;
      const name = pathSuffix ? `${parent}/${pathSuffix}` : parent;
      if (type === "DIRECTORY") for (const file of await walk(name, /^/)) files.push(file);
      else files.push({ name, relativePath: name.slice(root.length), size: length });
    }
    return files;
  };
  const files = await walk(root, isPattern ? new RegExp(`^${wildcards}$`, "s") : /^/);
  if (files.length === 0) throw noFiles(location);
  return files;
}

async function statusesIn(
  location: string,
  path: string,
  table: ForeignTable,
  signal: AbortSignal,
): Promise<FileStatus[]> {
  const url = operation(location, table, path, { op: "LISTSTATUS" });
  const listing = await json(bodyOf(await expect(200, url, await get(url, { signal })), url, signal));
  return (listing as { FileStatuses: { FileStatus: FileStatus[] } }).FileStatuses.FileStatus;
}

async function isDone(url: URL, method: string, signal: AbortSignal): Promise<boolean> {
  return ((await json(await expect(200, url, await send(url, { method, signal })))) as { boolean: boolean }).boolean;
}

async function expect(status: number, url: URL, response: IncomingMessage): Promise<IncomingMessage> {
  if (response.statusCode !== status) throw await failure(url, response);
  return response;
}

async function failure(url: URL, response: IncomingMessage): Promise<SqlError> {
  const [, message] = /"message"\s*:\s*("(?:[^"\\]|\\.)*")/.exec(await shortBody(response)) ?? [];
  return statusError(response, url, message && (JSON.parse(message) as string).split("\n")[0]);
}
