import { Readable } from "node:stream";
import { DeleteObjectCommand, GetObjectCommand, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { createS3Client } from "../../../runtime/s3.ts";
import type { Repository } from "./repository.ts";

/** With S3's 10,000 parts, this allows files of 160 GB. */
const PART_BYTES = 2 ** 24;
const SILENCE_MS = 15_000;

/** The region, the credentials and another endpoint come from the SDK's usual `AWS_*` variables. */
export async function s3Repository(location: string, signal: AbortSignal, silenceMs = SILENCE_MS): Promise<Repository> {
  const [, Bucket, path] = /^s3:\/\/([^/]+)\/*(.*?)\/*$/i.exec(location) ?? [];
  if (!Bucket) throw new SqlError(SQLSTATE.invalidParameterValue, `"${location}" names no bucket`);
  const prefix = path && `${path}/`;
  // Stores other than Amazon's seldom have a host name for each bucket.
  const forcePathStyle = Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL);
  const requestHandler = { connectionTimeout: silenceMs, socketTimeout: silenceMs };
  const client = await createS3Client({ forcePathStyle, requestHandler }, signal);
  const explain = (error: Error): never => {
    if (error.name !== "TimeoutError") throw error;
    throw new SqlError(SQLSTATE.connectionFailure, `the S3 store of "${location}" does not answer`, {
      detail: error.message,
    });
  };
  const listKeys = async (start: string): Promise<string[]> => {
    const names: string[] = [];
    for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix: start }, { abortSignal: signal })) {
      names.push(...(page.Contents ?? []).map(({ Key }) => Key!.slice(start.length)));
    }
    return names;
  };
  return {
    location,
    list: (folder) => listKeys(`${prefix}${folder}/`).catch(explain),
    async write(key, content) {
      const params = { Bucket, Key: prefix + key, Body: Readable.from(content, { objectMode: false }) };
      await new Upload({ client, params, partSize: PART_BYTES, queueSize: 2 }).done().catch(explain);
    },
    async *read(key) {
      try {
        const { Body } = await client.send(new GetObjectCommand({ Bucket, Key: prefix + key }), {
          abortSignal: signal,
        });
        yield* Body as Readable;
      } catch (error) {
        explain(error as Error);
      }
    },
    async remove(key) {
      await client.send(new DeleteObjectCommand({ Bucket, Key: prefix + key }), { abortSignal: signal }).catch(explain);
    },
  };
}
