import type { S3Client, S3ClientConfig } from "@aws-sdk/client-s3";
import { onAbort } from "./abort.ts";

const ATTEMPTS = 4;

/** The client of foreign tables and of backups. Its connections end when `signal` aborts. */
export async function createS3Client(config: S3ClientConfig, signal: AbortSignal): Promise<S3Client> {
  const { S3Client } = await import("@aws-sdk/client-s3");
  const client = new S3Client({
    maxAttempts: ATTEMPTS,
    defaultsMode: "standard",
    // Many stores other than Amazon's refuse the newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    ...config,
  });
  onAbort(signal, () => client.destroy());
  return client;
}
