import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";

const MAX_REDIRECTS = 5;
const MAX_MESSAGE_BYTES = 2 ** 16;

export type Tls = Readonly<{ ca?: Buffer; cert?: Buffer; key?: Buffer }>;
export type HttpRequest = Readonly<{
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: Buffer | AsyncIterable<Buffer>;
  tls?: Tls;
  signal: AbortSignal;
}>;

/** For messages: without the password, token or signature that a URL may hold. */
export function describeUrl(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

/** Resolves once the headers have come, whatever the status. The connection serves this request alone. */
export function send(url: URL, { method, headers, body, tls, signal }: HttpRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    const request = client.request(url, { method, headers, signal, agent: false, ...tls }, resolve);
    request.on("error", (error) => reject(connectionError(error, url, signal)));
    if (body === undefined || Buffer.isBuffer(body)) request.end(body);
    else pipeline(body, request, (error) => error && reject(connectionError(error, url, signal)));
  });
}

/** A GET that follows redirects. Headers that hold credentials stay with the first server. */
export async function get(url: URL, request: HttpRequest): Promise<IncomingMessage> {
  const { authorization: _, ...open } = request.headers ?? {};
  for (let target = url, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await send(target, target.origin === url.origin ? request : { ...request, headers: open });
    const next = redirectOf(response, target);
    if (!next) return response;
    target = next;
  }
  throw new SqlError(SQLSTATE.connectionFailure, `${describeUrl(url)} redirects too many times`);
}

/** Where a redirect leads. Its response is closed. */
export function redirectOf(response: IncomingMessage, from: URL): URL | undefined {
  const { statusCode, headers } = response;
  if (![301, 302, 303, 307, 308].includes(statusCode!) || !headers.location) return undefined;
  response.destroy();
  const target = new URL(headers.location, from);
  if (target.protocol === "https:" || target.protocol === from.protocol) return target;
  throw new SqlError(
    SQLSTATE.connectionFailure,
    `${describeUrl(from)} redirects to ${describeUrl(target)}, without TLS`,
  );
}

/** Fails if the connection closes before the length or the last chunk that the server announced. */
export async function* bodyOf(response: IncomingMessage, url: URL, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* response;
  } catch (error) {
    signal.throwIfAborted();
    const message = `connection to ${describeUrl(url)} closed before all data had arrived`;
    throw new SqlError(SQLSTATE.connectionFailure, message, { detail: (error as Error).message });
  }
}

/** The start of a body that is meant to be short. */
export async function shortBody(response: IncomingMessage, limit = MAX_MESSAGE_BYTES): Promise<string> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of response as AsyncIterable<Buffer>) {
    pieces.push(piece);
    if ((size += piece.length) > limit) break;
  }
  return Buffer.concat(pieces).toString().replaceAll("\0", "");
}

export function statusError(response: IncomingMessage, url: URL, detail?: string, hint?: string): SqlError {
  const { statusCode, statusMessage } = response;
  response.destroy();
  const codes: Readonly<Record<number, string>> = {
    401: SQLSTATE.insufficientPrivilege,
    403: SQLSTATE.insufficientPrivilege,
    404: SQLSTATE.undefinedFile,
  };
  const message = `${describeUrl(url)} answered ${statusCode} ${statusMessage}${detail ? `: ${detail}` : ""}`;
  return new SqlError(codes[statusCode!] ?? SQLSTATE.connectionException, message, { hint });
}

function connectionError(error: Error, url: URL, signal: AbortSignal): unknown {
  if (signal.aborted) return signal.reason;
  if (error instanceof SqlError) return error;
  const cause = error.message || (error as NodeJS.ErrnoException).code;
  return new SqlError(SQLSTATE.connectionFailure, `connection to ${describeUrl(url)} failed: ${cause}`);
}
