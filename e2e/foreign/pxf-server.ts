// A PXF server written from the protocol, which refuses whatever a real one would.
import assert from "node:assert/strict";
import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { serve, type TestServer } from "./http-server.ts";

const REQUIRED = `user xid session-id command-count segment-id segment-count url-host url-port data-dir schema-name
  table-name data-encoding database-encoding alignment format attrs has-filter options-profile`.split(/\s+/);
const FILTER = /^(a\d+|[cm]\d+(s\d+d.*?)+|o([1-9]|10)|l[012])+$/;

export type PxfServer = TestServer &
  Readonly<{
    /** Each resource's fragments, a character for each byte. Columns are projected from CSV with no quotes. A write adds one. */
    resources: Map<string, string[]>;
    /** Each request's headers, decoded and without `x-gp-`. */
    requests: Record<string, string>[];
  }>;

/** Each connection waits for `pace` before a fragment. */
export async function startPxf(pace?: () => Promise<void>): Promise<PxfServer> {
  const resources = new Map<string, string[]>();
  const requests: Record<string, string>[] = [];
  const server = await serve(async (request, response) => {
    const headers = checkedHeaders(request);
    requests.push(headers);
    const fragments = resources.get(headers["data-dir"]);
    assert(fragments, `no such resource: ${headers["data-dir"]}`);
    if (request.method === "POST") {
      assert.deepEqual([request.url, request.headers["content-type"]], ["/pxf/write", "application/octet-stream"]);
      fragments.push((await buffer(request)).toString("latin1"));
      return response.end();
    }
    assert.equal(request.url, "/pxf/read");
    const [segment, count, session, command] = ["segment-id", "segment-count", "session-id", "command-count"].map(
      (name) => Number(headers[name]),
    );
    assert(segment >= 0 && segment < count, "the segment is out of range");
    const wanted = headers["attrs-proj-idx"]?.split(",").map(Number);
    const projected = (line: string) =>
      line
        .split(",")
        .map((field, at) => ((wanted?.includes(at) ?? true) ? field : ""))
        .join();
    for (const [at, whole] of fragments.entries()) {
      const fragment = whole
        .split("\n")
        .slice(Number(headers["options-skip_header_count"] ?? 0))
        .join("\n");
      if ((at + (session % count) + command) % count !== segment) continue;
      await pace?.();
      response.write(wanted && headers["options-format"] ? fragment.replace(/.+/g, projected) : fragment, "latin1");
    }
    return response.end();
  });
  return { ...server, resources, requests };
}

function checkedHeaders({ headers: given }: IncomingMessage): Record<string, string> {
  assert.equal(given["x-gp-encoded-header-values"], "true");
  const own = Object.entries(given).filter(([name]) => name.startsWith("x-gp-"));
  const headers = Object.fromEntries(
    own.map(([name, value]) => [name.slice(5), decodeURIComponent(String(value).replaceAll("+", " "))]),
  );
  assert.equal(headers["pxf-api-version"], "16");
  assert.match(headers.format, /^(TEXT|GPDBWritable)$/);
  const columns = Array.from({ length: Number(headers.attrs) }, (_, at) =>
    ["name", "typecode", "typename"].map((part) => `attr-${part}${at}`),
  );
  for (const name of [...REQUIRED, ...columns.flat()]) assert(headers[name], `${name} is missing`);
  assert.equal(Number(headers["attrs-proj"] ?? 0), headers["attrs-proj-idx"]?.split(",").length ?? 0);
  if (headers["has-filter"] === "1") assert.match(headers.filter, FILTER);
  return headers;
}
