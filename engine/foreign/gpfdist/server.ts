// `damson gpfdist`: serves a folder's files to external tables, and appends what writable ones send.
import { once } from "node:events";
import { appendFile, readFile, realpath } from "node:fs/promises";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { join, sep } from "node:path";
import { unescape } from "node:querystring";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { fileError, resolveOutsidePath } from "../io/local-file.ts";
import { MAX_ROW_BYTES } from "../text/cut.ts";
import { listFiles } from "../wrappers/locations/file.ts";
import type { Listed } from "../wrappers/locations/protocol.ts";
import { blockFrames, decodeCsvOptions, frame } from "../wrappers/locations/gpfdist-protocol.ts";
import { ReadSession } from "./read-session.ts";

/** A reader that comes after its session has ended must get no rows, so ended sessions are remembered. */
const REMEMBERED_SESSIONS = 200_000;
const MAX_POST_BYTES = 2 * MAX_ROW_BYTES;

export type GpfdistOptions = Readonly<{
  directory: string;
  host: string;
  port: number;
  /** A folder with server.crt, server.key and the root.crt that clients' certificates must be signed by. */
  certificates?: string;
  log: Logger;
}>;

export type Gpfdist = Readonly<{ port: number; stop(): Promise<void> }>;

export async function startGpfdist({ directory, host, port, certificates, log }: GpfdistOptions): Promise<Gpfdist> {
  const root = await realpath(directory).catch((error) => Promise.reject(fileError(error, `serve "${directory}"`)));
  const service = new Service(root);
  const listener = (request: IncomingMessage, response: ServerResponse): void => {
    service.serve(request, response).catch((error: Error) => {
      if (response.headersSent) return void response.destroy();
      log.warn({ path: request.url, cause: error.message }, "refused a request");
      const status =
        error instanceof Refusal ? error.status : (error as SqlError).code === SQLSTATE.undefinedFile ? 404 : 500;
      // Clients look for the explanation in the status line.
      const reason = error.message.replaceAll(root + sep, "").replace(/[^ -~]/g, "?");
      response.writeHead(status, reason.slice(0, 500), { "Content-Length": 0, Connection: "close" }).end();
    });
  };
  const server = certificates
    ? https.createServer(await readCertificates(certificates), listener)
    : http.createServer(listener);
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

async function readCertificates(folder: string): Promise<https.ServerOptions> {
  const [cert, key, ca] = await Promise.all(
    ["server.crt", "server.key", "root.crt"].map((name) => readFile(join(folder, name))),
  );
  return { cert, key, ca, requestCert: true, rejectUnauthorized: true };
}

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, reason: string) {
    super(reason);
    this.status = status;
  }
}

class Service {
  readonly #root: string;
  readonly #reading = new Map<string, ReadSession>();
  /** With the failure, if there was one. */
  readonly #ended = new LRUCache<string, string>({ max: REMEMBERED_SESSIONS });
  /** The last number that each writer of each session has sent. */
  readonly #sequences = new LRUCache<string, number>({ max: REMEMBERED_SESSIONS });
  readonly #oneAppendAtATime = pLimit(1);

  constructor(root: string) {
    this.#root = root;
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const header = (name: string): string | undefined => request.headers[`x-gp-${name}`] as string | undefined;
    const path = unescape(request.url ?? "");
    if (/\.\.|[\\\0]/.test(path)) throw new Refusal(400, "invalid request due to relative path");
    if (header("proto") !== "0" && header("proto") !== "1") throw new Refusal(400, "invalid request (no gp-proto)");
    if (header("transform")) throw new Refusal(400, "transforms are not supported: use an EXECUTE table");
    const ids = ["xid", "cid", "sn"].flatMap((name) => header(name) ?? []);
    if (ids.length % 3 !== 0) throw new Refusal(400, "invalid request (missing X-GP-* header)");
    const key = JSON.stringify([ids.length > 0 ? ids : crypto.randomUUID(), header("proto"), path]);
    if (request.method === "GET") return this.#read(key, path, header, response);
    if (request.method !== "POST") throw new Refusal(400, "invalid request");
    await this.#write(key, path, header, request);
    response.writeHead(200, { "Content-Length": 0, "X-GP-PROTO": 0, Connection: "close" }).end();
  }

  async #read(
    key: string,
    path: string,
    header: (name: string) => string | undefined,
    response: ServerResponse,
  ): Promise<void> {
    const dialect = decodeCsvOptions(header("csvopt") ?? "m0x92q0n0h0");
    if (!dialect) throw new Refusal(400, "bad request, csvopt doesn't match the format");
    const files = this.#reading.has(key) || this.#ended.has(key) ? [] : await this.#list(path);
    const failure = this.#ended.get(key);
    if (failure) throw new Refusal(500, failure);
    if (failure === "") return void response.writeHead(200, { "Content-Length": 0, Connection: "close" }).end();
    const session = this.#reading.get(key) ?? new ReadSession(this.#root, files, dialect);
    this.#reading.set(key, session);
    session.readers++;
    const isFramed = header("proto") === "1";
    async function* body(): AsyncGenerator<Buffer> {
      try {
        for (let block = await session.next(); block; block = await session.next()) {
          yield* isFramed ? blockFrames(block, block.offset) : [block.bytes];
        }
        if (isFramed) yield frame("D", Buffer.alloc(0));
      } catch (error) {
        if (!isFramed || error !== session.failure) throw error;
        const where = error instanceof SqlError && error.fields.context ? ` (${error.fields.context})` : "";
        yield frame("E", Buffer.from((error as Error).message + where));
      }
    }
    try {
      response.writeHead(200, { "Content-Type": "text/plain", "X-GP-PROTO": header("proto"), Connection: "close" });
      await pipeline(body, response);
    } finally {
      // A reader that leaves early has failed its query or has all the rows that its LIMIT wants.
      if (--session.readers === 0) {
        this.#reading.delete(key);
        this.#ended.set(key, session.failure?.message ?? "");
        await session.close();
      }
    }
  }

  async #list(path: string): Promise<Listed[]> {
    const patterns = path.split(" ").filter(Boolean);
    const files = (await Promise.all(patterns.map((pattern) => listFiles(join(this.#root, pattern))))).flat();
    for (const { name } of files) await this.#confine(name);
    return files;
  }

  async #confine(path: string): Promise<string> {
    const real = await resolveOutsidePath(path).catch((error) => Promise.reject(fileError(error, `open "${path}"`)));
    if (real.startsWith(join(this.#root, sep))) return real;
    throw new Refusal(400, "the path leads out of the served directory");
  }

  async #write(
    key: string,
    path: string,
    header: (name: string) => string | undefined,
    request: IncomingMessage,
  ): Promise<void> {
    if (/[*? ]/.test(path)) throw new Refusal(400, "a writable table needs one file name");
    if (!(Number(request.headers["content-length"]) <= MAX_POST_BYTES))
      throw new Refusal(400, "invalid Content-Length");
    const target = await this.#confine(join(this.#root, path));
    const rows = await buffer(request);
    const writer = `${key} ${header("segment-id")}`;
    const sequence = Number(header("seq"));
    await this.#oneAppendAtATime(async () => {
      const last = this.#sequences.get(writer) ?? 0;
      // A repeated number is a retry whose first answer was lost.
      if (header("done") || (sequence >= 1 && sequence <= last)) return;
      if (sequence !== last + 1) throw new Refusal(400, "invalid request due to wrong sequence number");
      await appendFile(target, rows).catch((error) => Promise.reject(fileError(error, `write to "${target}"`)));
      this.#sequences.set(writer, sequence);
    });
  }
}
