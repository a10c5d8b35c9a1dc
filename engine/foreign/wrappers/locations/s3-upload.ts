// An object that is uploaded in parts, and that nobody sees until the upload is completed.
import type { CompletedPart, CreateMultipartUploadCommandInput, S3Client } from "@aws-sdk/client-s3";
import { discardQuietly } from "../../io/discard.ts";
import type { Staged } from "../../wrapper.ts";

/** An object has at most 10,000 parts, so a segment's file can reach 160 GB. */
const PART_BYTES = 16 * 2 ** 20;
const PARTS_AT_ONCE = 2;

export async function stageObject(
  client: S3Client,
  object: CreateMultipartUploadCommandInput,
  content: AsyncIterable<Buffer>,
  abortSignal: AbortSignal,
): Promise<Staged> {
  const s3 = await import("@aws-sdk/client-s3");
  const { Bucket, Key } = object;
  const { UploadId } = await client.send(new s3.CreateMultipartUploadCommand(object), { abortSignal });
  const upload = { Bucket, Key, UploadId };
  const parts: Promise<CompletedPart>[] = [];
  let mayExist = false;
  const discard = async (abortSignal: AbortSignal): Promise<void> => {
    // The SDK's requests end with the write's signal, and a part that arrived after the abort would stay.
    await Promise.allSettled(parts);
    if (mayExist) await client.send(new s3.DeleteObjectCommand({ Bucket, Key }), { abortSignal });
    await client.send(new s3.AbortMultipartUploadCommand(upload), { abortSignal }).catch((error: Error) => {
      if (error.name !== "NoSuchUpload") throw error;
    });
  };
  try {
    for await (const Body of inParts(content)) {
      const PartNumber = parts.length + 1;
      const sent = client.send(new s3.UploadPartCommand({ ...upload, PartNumber, Body }), { abortSignal });
      parts.push(sent.then(({ ETag }) => ({ ETag, PartNumber })));
      parts.at(-1)!.catch(() => undefined);
      await parts.at(-PARTS_AT_ONCE);
    }
    const MultipartUpload = { Parts: await Promise.all(parts) };
    const publish = async (): Promise<void> => {
      mayExist = true;
      await client.send(new s3.CompleteMultipartUploadCommand({ ...upload, MultipartUpload }), { abortSignal });
    };
    return { publish, discard };
  } catch (error) {
    await discardQuietly({ discard });
    throw error;
  }
}

/** Some stores want all parts but the last to have one size. There is a part even for no bytes. */
async function* inParts(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [pieces, size] = [[] as Buffer[], 0];
  for await (const piece of content) {
    pieces.push(piece);
    for (size += piece.length; size > PART_BYTES; size -= PART_BYTES) {
      const joined = Buffer.concat(pieces);
      pieces = [joined.subarray(PART_BYTES)];
      yield joined.subarray(0, PART_BYTES);
    }
  }
  yield Buffer.concat(pieces);
}
