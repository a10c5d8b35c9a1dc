// A name node and a data node in one, written from the WebHDFS REST API.
import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { serve, type TestServer } from "./http-server.ts";

export async function startWebHdfs(
  refuses?: (op: string, path: string) => boolean,
): Promise<TestServer & Readonly<{ files: Map<string, Buffer> }>> {
  const files = new Map<string, Buffer>();
  const server = await serve(async (request, response) => {
    const url = new URL(request.url!, `http://${request.headers.host}`);
    const { op, offset, length, destination, datanode, ...rest } = Object.fromEntries(url.searchParams);
    assert(url.pathname.startsWith("/webhdfs/v1/"), "the path lacks /webhdfs/v1");
    assert(rest["user.name"], "user.name is missing");
    assert.equal(
      request.method,
      { LISTSTATUS: "GET", OPEN: "GET", CREATE: "PUT", RENAME: "PUT", DELETE: "DELETE" }[op],
    );
    const path = decodeURIComponent(url.pathname.slice("/webhdfs/v1".length));
    const answer = (status: number, body: unknown) => response.writeHead(status).end(JSON.stringify(body));
    if (op === "LISTSTATUS") {
      const FileStatus = list(files, path);
      if (FileStatus.length > 0) return answer(200, { FileStatuses: { FileStatus } });
      return answer(404, {
        RemoteException: { exception: "FileNotFoundException", message: `File ${path} does not exist.` },
      });
    }
    if (op === "DELETE") return answer(200, { boolean: files.delete(path) });
    if (refuses?.(op, path)) return answer(403, { RemoteException: { message: "The quota is exceeded." } });
    if (op === "RENAME")
      return answer(200, { boolean: files.has(path) && files.set(destination, files.get(path)!).delete(path) });
    const body = await buffer(request);
    if (!datanode) {
      assert.equal(body.length, 0, "a name node takes no data");
      return response.writeHead(307, { Location: `${url}&datanode=1` }).end();
    }
    if (op === "OPEN") return response.end(files.get(path)!.subarray(Number(offset), Number(offset) + Number(length)));
    assert(!files.has(path), "the file exists");
    files.set(path, body);
    return response.writeHead(201).end();
  });
  return { ...server, files };
}

function list(files: ReadonlyMap<string, Buffer>, path: string) {
  if (files.has(path)) return [{ pathSuffix: "", type: "FILE", length: files.get(path)!.length }];
  const below = [...files.keys()].filter((name) => name.startsWith(`${path}/`));
  return [...new Set(below.map((name) => name.slice(path.length + 1).split("/")[0]))].map((pathSuffix) => {
    const file = files.get(`${path}/${pathSuffix}`);
    return { pathSuffix, type: file ? "FILE" : "DIRECTORY", length: file?.length ?? 0 };
  });
}
