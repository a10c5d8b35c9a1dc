import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { S3Client } from "@aws-sdk/client-s3";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { abortable } from "../../../../runtime/abort.ts";
import type { ForeignTable } from "../../wrapper.ts";
import { isHidden, noFiles, splitFiles, type FileSplit, type Listed, type Protocol } from "./protocol.ts";
import { connectS3, parseS3Location, usesOwnIdentity, type S3Location } from "./s3-client.ts";

const RANGE_BYTES = 4 * 2 ** 20;
const RANGE_ATTEMPTS = 3;
/** An object has at most 10,000 parts, so a segment's file can reach 160 GB. */
const PART_BYTES = 16 * 2 ** 20;

const ABANDON_MS = 10_000;

/** A scan's splits share its connections. */
const clients = new WeakMap<AbortSignal, Map<string, ReturnType<typeof connectS3>>>();

export const s3Protocol: Protocol<FileSplit> = {
  options: ["region", "encryption", "verifycert", "server_side_encryption", "anonymous", "use_default_credentials"],
  isParallel: true,

  validate(location, table) {
    usesOwnIdentity(table);
    return parseS3Location(location).parameters.config === undefined ? ["network"] : ["network", "readFiles"];
  },

  list,

  plan: async (location, request, signal) => splitFiles(await list(location, request.table, signal), request, false),

  async *scan(location, object, { table, workers }, signal) {
    const parsed = parseS3Location(location);
    const { client } = await clientFor(location, table, signal);
    /** Each worker adds a range that is on its way, so that one large object uses several connections. */
    async function* read({ start, end } = { start: 0, end: object.size }): AsyncGenerator<Buffer> {
      const coming: Promise<Buffer>[] = [];
      for (let next = start; next < end || coming.length > 0; yield await coming.shift()!) {
        for (; next < end && coming.length < workers; next += RANGE_BYTES) {
          const range = readRange(client, parsed, object, next, Math.min(next + RANGE_BYTES, end), signal);
          range.catch(() => undefined);
          coming.push(range);
        }
      }
    }
    const { name, relativePath, size, share } = object;
    yield { file: describe(parsed, name), relativePath, size, share, read };
  },

  async write(location, { table, rowCount, node, fileName, content }, signal) {
    if (rowCount === 0 && node > 0) return;
    const parsed = parseS3Location(location);
    // Not the write's own signal: after a cancel, the client must live to abandon the upload.
    const finished = new AbortController();
    const { client, settings } = await connectS3(parsed, table, finished.signal);
    const { Upload } = await import("@aws-sdk/lib-storage");
    await endRequestsWith(client, signal);
    const Key = parsed.prefix + fileName;
    const ServerSideEncryption = settings.server_side_encryption === "sse-s3" ? "AES256" : undefined;
    const Body = Readable.from(content(), { signal });
    const params = { Bucket: parsed.bucket, Key, Body, ServerSideEncryption } as const;
    const upload = new Upload({ client, params, partSize: PART_BYTES, queueSize: 2 }).done();
    await abortable(
      upload.finally(() => finished.abort()),
      signal,
    ).catch((error) => {
      throw s3Error(error, describe(parsed, Key));
    });
  },
};

/** An upload passes no signal to its requests, so one that stalls would keep its connection for good. */
async function endRequestsWith(client: S3Client, signal: AbortSignal): Promise<void> {
  const { AbortMultipartUploadCommand } = await import("@aws-sdk/client-s3");
  const send = client.send.bind(client);
  client.send = (command: Parameters<typeof send>[0]) => {
    const abortSignal = command instanceof AbortMultipartUploadCommand ? AbortSignal.timeout(ABANDON_MS) : signal;
    return send(command, { abortSignal });
  };
}

function clientFor(location: string, table: ForeignTable, signal: AbortSignal): ReturnType<typeof connectS3> {
  const known = clients.get(signal) ?? new Map();
  clients.set(signal, known);
  if (!known.has(location)) known.set(location, connectS3(parseS3Location(location), table, signal));
  return known.get(location);
}

function describe({ endpoint, bucket }: S3Location, key: string): string {
  return `s3://${endpoint}/${bucket}/${key}`;
}

async function list(location: string, table: ForeignTable, signal: AbortSignal): Promise<Listed[]> {
  const parsed = parseS3Location(location);
  const { bucket, prefix } = parsed;
  const { client } = await clientFor(location, table, signal);
  const { paginateListObjectsV2 } = await import("@aws-sdk/client-s3");
  const files: Listed[] = [];
  try {
    const pages = paginateListObjectsV2({ client }, { Bucket: bucket, Prefix: prefix }, { abortSignal: signal });
    for await (const { Contents = [] } of pages) {
      for (const { Key = "", Size = 0, ETag } of Contents) {
        const relativePath = Key.slice(prefix.lastIndexOf("/") + 1);
        // Tools mark folders with empty objects of many names. No Parquet file is empty, and no object is half written.
        const isMarker = Key.endsWith("/") || (Size === 0 && table.format.kind === "parquet");
        if (isMarker || (Key !== prefix && isHidden(relativePath))) continue;
        files.push({ name: Key, relativePath, size: Size, version: ETag });
      }
    }
  } catch (error) {
    throw s3Error(error, describe(parsed, prefix));
  }
  if (files.length === 0) throw noFiles(describe(parsed, prefix));
  return files;
}

/** The SDK retries a request, but not a body that breaks off. */
async function readRange(
  client: S3Client,
  location: S3Location,
  { name, version }: Listed,
  start: number,
  end: number,
  signal: AbortSignal,
): Promise<Buffer> {
  const { GetObjectCommand } = await import("@aws-sdk/client-s3");
  const input = { Bucket: location.bucket, Key: name, Range: `bytes=${start}-${end - 1}`, IfMatch: version };
  for (let attempt = 1; attempt <= RANGE_ATTEMPTS; attempt++) {
    const { Body } = await client.send(new GetObjectCommand(input), { abortSignal: signal }).catch((error) => {
      throw s3Error(error, describe(location, name));
    });
    const bytes = await buffer(Body as Readable).catch(() => undefined);
    if (bytes?.length === end - start) return bytes;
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
