import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { _Object as S3Object, S3Client } from "@aws-sdk/client-s3";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { onAbort } from "../../../../runtime/abort.ts";
import { DISCARD_MS } from "../../io/discard.ts";
import type { ForeignTable } from "../../wrapper.ts";
import { isHidden, noFiles, splitFiles, type FileProtocol, type Listed } from "./protocol.ts";
import { connectS3, parseS3Location, usesOwnIdentity, type S3Location } from "./s3-client.ts";
import { stageObject } from "./s3-upload.ts";
import { plainFiles } from "./table-formats.ts";

const RANGE_BYTES = 4 * 2 ** 20;
const RANGE_ATTEMPTS = 3;

/** A scan's splits share its connections. */
const clients = new WeakMap<AbortSignal, Map<string, ReturnType<typeof connectS3>>>();

export const s3Protocol: FileProtocol = {
  options: ["region", "encryption", "verifycert", "server_side_encryption", "anonymous", "use_default_credentials"],
  isParallel: true,

  validate(location, table) {
    usesOwnIdentity(table);
    return parseS3Location(location).parameters.config === undefined ? ["network"] : ["network", "readFiles"];
  },

  list,

  async *namesIn(location, folder, table, signal) {
    for await (const { Key = "" } of objectsBelow(location, folder, table, signal)) {
      if (!Key.includes("/", folder.length)) yield Key.slice(folder.length);
    }
  },

  async plan(location, request, signal) {
    const objects = await list(location, request.table, signal);
    return splitFiles(await plainFiles(s3Protocol, location, objects, request, signal), request, false);
  },

  async read(location, name, table, signal) {
    const { client } = await clientFor(location, table, signal);
    return readRange(client, parseS3Location(location), { name }, signal);
  },

  async *scan(location, object, request, signal) {
    yield await s3Protocol.open(location, object, request, signal);
  },

  async open(location, object, { table, workers }, signal) {
    const parsed = parseS3Location(location);
    const { client } = await clientFor(location, table, signal);
    /** Each worker adds a range that is on its way, so that one large object uses several connections. */
    async function* read({ start, end } = { start: 0, end: object.size }): AsyncGenerator<Buffer> {
      const coming: Promise<Buffer>[] = [];
      for (let next = start; next < end || coming.length > 0; yield await coming.shift()!) {
        for (; next < end && coming.length < workers; next += RANGE_BYTES) {
          const range = readRange(client, parsed, object, signal, {
            start: next,
            end: Math.min(next + RANGE_BYTES, end),
          });
          range.catch(() => undefined);
          coming.push(range);
        }
      }
    }
    const { name, relativePath, size, share } = object;
    return { file: describe(parsed, name), relativePath, size, share, read };
  },

  async write(location, { table, rowCount, node, fileName, content }, signal) {
    if (rowCount === 0 && node > 0) return;
    const parsed = parseS3Location(location);
    // Not the write's own signal: after a cancel, the client must live to abandon the upload.
    const closing = new AbortController();
    onAbort(signal, () => setTimeout(() => closing.abort(), DISCARD_MS).unref());
    const { client, settings } = await connectS3(parsed, table, closing.signal);
    const Key = parsed.prefix + fileName;
    const ServerSideEncryption = settings.server_side_encryption === "sse-s3" ? "AES256" : undefined;
    const failed = (error: unknown): never => {
      throw s3Error(error, describe(parsed, Key));
    };
    const object = { Bucket: parsed.bucket, Key, ServerSideEncryption } as const;
    const { publish, discard } = await stageObject(client, object, content(), signal).catch(failed);
    return { publish: () => publish().catch(failed), discard };
  },
};

function clientFor(location: string, table: ForeignTable, signal: AbortSignal): ReturnType<typeof connectS3> {
  const known = clients.get(signal) ?? new Map();
  clients.set(signal, known);
  if (!known.has(location)) known.set(location, connectS3(parseS3Location(location), table, signal));
  return known.get(location);
}

function describe({ endpoint, bucket }: S3Location, key: string): string {
  return `s3://${endpoint}/${bucket}/${key}`;
}

async function* objectsBelow(
  location: string,
  Prefix: string,
  table: ForeignTable,
  signal: AbortSignal,
): AsyncGenerator<S3Object> {
  const parsed = parseS3Location(location);
  const { client } = await clientFor(location, table, signal);
  const { paginateListObjectsV2 } = await import("@aws-sdk/client-s3");
  try {
    const pages = paginateListObjectsV2({ client }, { Bucket: parsed.bucket, Prefix }, { abortSignal: signal });
    for await (const { Contents = [] } of pages) yield* Contents;
  } catch (error) {
    throw s3Error(error, describe(parsed, Prefix));
  }
}

async function list(location: string, table: ForeignTable, signal: AbortSignal): Promise<Listed[]> {
  const parsed = parseS3Location(location);
  const { prefix } = parsed;
  const files: Listed[] = [];
  for await (const { Key = "", Size = 0, ETag } of objectsBelow(location, prefix, table, signal)) {
    const relativePath = Key.slice(prefix.lastIndexOf("/") + 1);
    // Tools mark folders with empty objects of many names. No Parquet file is empty, and no object is half written.
    const isMarker = Key.endsWith("/") || (Size === 0 && table.format.kind === "parquet");
    if (isMarker || (Key !== prefix && isHidden(relativePath))) continue;
    files.push({ name: Key, relativePath, size: Size, version: ETag });
  }
  if (files.length === 0) throw noFiles(describe(parsed, prefix));
  return files;
}

/** The SDK retries a request, but not a body that breaks off. Without a range, it gives the whole object. */
async function readRange(
  client: S3Client,
  location: S3Location,
  { name, version }: Pick<Listed, "name" | "version">,
  signal: AbortSignal,
  range?: Readonly<{ start: number; end: number }>,
): Promise<Buffer> {
  const { GetObjectCommand } = await import("@aws-sdk/client-s3");
  const input = {
    Bucket: location.bucket,
    Key: name,
    Range: range && `bytes=${range.start}-${range.end - 1}`,
    IfMatch: version,
  };
  for (let attempt = 1; attempt <= RANGE_ATTEMPTS; attempt++) {
    const { Body } = await client.send(new GetObjectCommand(input), { abortSignal: signal }).catch((error) => {
      throw s3Error(error, describe(location, name));
    });
    const bytes = await buffer(Body as Readable).catch(() => undefined);
    if (bytes && (!range || bytes.length === range.end - range.start)) return bytes;
    signal.throwIfAborted();
  }
  const message = `connection to ${describe(location, name)} closed before all data had arrived`;
  throw new SqlError(SQLSTATE.connectionFailure, message);
}

function s3Error(error: unknown, what: string): SqlError {
  if (error instanceof SqlError) return error;
  const { name, message, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number } };
  const status = $metadata?.httpStatusCode;
  if (status === 412) return new SqlError(SQLSTATE.ioError, `${what} changed while it was being read`);
  // The store's own words may quote the key's id.
  if (status === 401 || status === 403)
    return new SqlError(SQLSTATE.insufficientPrivilege, `access to ${what} was denied: ${name}`);
  const hint = /EPROTO|wrong version number/.test(message)
    ? "If the endpoint speaks plain HTTP, set encryption 'false'."
    : undefined;
  const code = status === 404 ? SQLSTATE.undefinedFile : SQLSTATE.connectionFailure;
  return new SqlError(code, `could not reach ${what}: ${message.trim() || name}`, { hint });
}
