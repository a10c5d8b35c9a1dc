import { Readable } from "node:stream";
import { GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Repository } from "./repository.ts";

/** With S3's 10,000 parts, this allows files of 160 GB. */
const PART_BYTES = 2 ** 24;

/** The region, the credentials and another endpoint come from the SDK's usual `AWS_*` variables. */
export function s3Repository(location: string): Repository {
  const [, bucket, path] = /^s3:\/\/([^/]+)\/*(.*?)\/*$/i.exec(location) ?? [];
  if (!bucket) throw new SqlError(SQLSTATE.invalidParameterValue, `"${location}" names no bucket`);
  const prefix = path && `${path}/`;
  // Stores other than Amazon's seldom have a host name for each bucket.
  const client = new S3Client({
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL),
  });
  return {
    async list(folder) {
      const start = `${prefix}${folder}/`;
      const names: string[] = [];
      for await (const page of paginateListObjectsV2({ client }, { Bucket: bucket, Prefix: start })) {
        names.push(...(page.Contents ?? []).map(({ Key }) => Key!.slice(start.length)));
      }
      return names;
    },
    async write(key, content) {
      const params = { Bucket: bucket, Key: prefix + key, Body: Readable.from(content, { objectMode: false }) };
      await new Upload({ client, params, partSize: PART_BYTES, queueSize: 2 }).done();
    },
    async *read(key) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: prefix + key }));
      yield* Body as Readable;
    },
  };
}
