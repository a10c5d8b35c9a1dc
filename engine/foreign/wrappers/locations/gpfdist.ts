import { randomInt } from "node:crypto";
import type { OutgoingHttpHeaders } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { DEFAULT_PORT, encodeCsvOptions, readBlocks } from "./gpfdist-protocol.ts";
import { bodyOf, send, statusError, type HttpRequest, type Tls } from "../../io/http.ts";
import { readLocalFile } from "../../io/local-file.ts";
import { JSON_LINES } from "../../json-lines.ts";
import { cutRows } from "../../text/cut.ts";
import type { Dialect } from "../../text/dialect.ts";
import type { ForeignTable, Request } from "../../wrapper.ts";
import { toHttpUrl, type Protocol } from "./protocol.ts";

const POST_BYTES = 2 ** 16;
const RETRY_MS = { first: 250, longest: 15_000 };
const REQUEST_TIMEOUT = 408;

type Reader = Readonly<{ index: number; of: number; scanNumber: number }>;

/** All readers of a location join one session on the server, which deals out its blocks. */
export const gpfdistProtocol: Protocol<Reader> = {
  options: ["certificate_directory"],
  isParallel: false,

  validate(location, table, use) {
    parse(location);
    if (table.format.kind === "parquet") throw unsupported("Parquet over gpfdist");
    const { header, skipLines } = dialectOf(table);
    if (header === "match" || skipLines) throw unsupported("HEADER MATCH or SKIP_LINES over gpfdist");
    if (use === "write" && (header !== "none" || table.options.compression !== undefined)) {
      throw unsupported("writing a header or compression over gpfdist");
    }
    return table.options.certificate_directory === undefined ? ["network"] : ["network", "readFiles"];
  },

  async plan(_location, { nodes, workers }) {
    const [of, scanNumber] = [nodes.length * workers, randomInt(2 ** 31)];
    return Array.from({ length: of }, (_, index) => ({ split: { index, of, scanNumber }, node: index % nodes.length }));
  },

  async *scan(location, reader, request, signal) {
    const { url, transform, name } = parse(location);
    const headers = {
      ...sessionHeaders(request, reader, transform),
      "X-GP-PROTO": 1,
      "X-GP-CSVOPT": encodeCsvOptions(dialectOf(request.table)),
    };
    const response = await send(url, { headers, tls: await readTls(url, request.table, signal), signal });
    if (response.statusCode !== 200) throw statusError(response, url);
    const body = bodyOf(response, url, signal);
    if (response.headers["x-gp-proto"] === "1") return yield { blocks: readBlocks(body, name) };
    // A session that has finished answers with nothing at all.
    if (!(await body.next()).done)
      throw new SqlError(SQLSTATE.protocolViolation, `${name} does not speak gpfdist's protocol`);
  },

  async write(location, request, signal) {
    const { url, transform } = parse(location);
    const { table, node, nodes } = request;
    const tls = await readTls(url, table, signal);
    const session = sessionHeaders(request, { index: node, of: nodes.length, scanNumber: 0 }, transform);
    let sequence = 0;
    const post = async (body: Buffer, more?: OutgoingHttpHeaders): Promise<void> => {
      const headers = { ...session, "X-GP-PROTO": 0, "X-GP-SEQ": ++sequence, "Content-Length": body.length, ...more };
      await sendUntilAnswered(url, { method: "POST", headers, body, tls, signal }, request.timeoutSeconds);
    };
    await post(Buffer.alloc(0));
    // The server appends each segment's posts as they come, so each must hold whole rows.
    const cut = {
      dialect: { ...dialectOf(table), newline: "LF" },
      origin: { subject: table.name },
      columns: [],
    } as const;
    for await (const { bytes } of cutRows(request.content(), { ...cut, chunkBytes: POST_BYTES })) await post(bytes);
    await post(Buffer.alloc(0), { "X-GP-DONE": 1 });
  },
};

/** The server drops a post whose number it has seen, so one whose answer was lost can be sent again. */
async function sendUntilAnswered(url: URL, request: HttpRequest, timeoutSeconds: number): Promise<void> {
  const deadline = performance.now() + (timeoutSeconds || Infinity) * 1000;
  for (let pause = RETRY_MS.first; ; pause = Math.min(pause * 2, RETRY_MS.longest)) {
    const answer = await send(url, request).catch((error: Error) => error);
    if (!(answer instanceof Error) && answer.statusCode === 200) return void answer.resume();
    const failure = answer instanceof Error ? answer : statusError(answer, url);
    const mayPass = answer instanceof Error || answer.statusCode === REQUEST_TIMEOUT;
    if (!mayPass || request.signal.aborted || performance.now() + pause >= deadline) throw failure;
    await sleep(pause, undefined, { signal: request.signal });
  }
}

function parse(location: string): Readonly<{ url: URL; name: string; transform?: string }> {
  const [name, transform] = location.split("#transform=");
  const [, base, path = "/"] = /^(\w+:\/\/[^/]*)(\/.*)?$/s.exec(name)!;
  const server = toHttpUrl(/:\d+$/.test(base) ? base : `${base}:${DEFAULT_PORT}`, /^gpfdists/i.test(base));
  // A question mark is a wildcard here, and a blank separates names.
  return { url: new URL(server.origin + path.replace(/[?# ]/g, encodeURIComponent)), name, transform };
}

function dialectOf({ format }: ForeignTable): Dialect {
  return format.kind === "delimited" ? format.dialect : JSON_LINES;
}

function sessionHeaders({ id, table, sessionId }: Request, reader: Reader, transform?: string): OutgoingHttpHeaders {
  return {
    "X-GP-XID": id,
    "X-GP-CID": 0,
    "X-GP-SN": reader.scanNumber.toString(16),
    "X-GP-SEGMENT-ID": reader.index,
    "X-GP-SEGMENT-COUNT": reader.of,
    "X-GP-DATABASE": encodeURIComponent(table.database),
    "X-GP-USER": encodeURIComponent(table.user.name),
    "X-GP-SESSION-ID": sessionId,
    ...(transform && { "X-GP-TRANSFORM": encodeURIComponent(transform) }),
  };
}

async function readTls(url: URL, { options }: ForeignTable, signal: AbortSignal): Promise<Tls | undefined> {
  const folder = options.certificate_directory;
  if (url.protocol !== "https:" || folder === undefined) return undefined;
  const files = ["root.crt", "client.crt", "client.key"].map((name) =>
    buffer(readLocalFile(join(folder, name), signal)),
  );
  const [ca, cert, key] = await Promise.all(files);
  return { ca, cert, key };
}
