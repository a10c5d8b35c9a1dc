// A real S3 store, SeaweedFS, which .ci/install-s3 installs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { removeFolder, temporaryFolder } from "./cluster.ts";
import { freePort } from "./oracle.ts";

export const WEED = fileURLToPath(new URL("../../node_modules/.cache/seaweedfs/bin/weed", import.meta.url));
export const CREDENTIALS = { accessKeyId: "tester", secretAccessKey: "a-secret-of-the-tests" };
const BUCKET = "warehouse";

export const hasS3 = existsSync(WEED);

export type S3Store = Readonly<{
  /** `host:port`, which speaks plain HTTP. */
  endpoint: string;
  /** It exists, and has only objects under `ready/`. */
  bucket: string;
  credentials: typeof CREDENTIALS;
  /** Points a process's AWS SDK at this store. */
  env: Readonly<Record<string, string>>;
  client: S3Client;
  put(key: string, body: Buffer | string): Promise<unknown>;
  stop(): Promise<void>;
}>;

/** The content of the store's `s3.json`. */
export const S3_IDENTITIES = JSON.stringify({
  identities: [
    {
      name: "tester",
      credentials: [{ accessKey: CREDENTIALS.accessKeyId, secretKey: CREDENTIALS.secretAccessKey }],
      actions: ["Admin"],
    },
  ],
});

const PORT_NAMES = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

/** For a store on the loopback address. It takes eight ports, of which the first speaks S3. */
export function weedFlags(folder: string, ports: readonly number[]): string[] {
  return [
    ...[
      "server",
      "-ip=127.0.0.1",
      `-dir=${folder}`,
      "-s3",
      `-s3.config=${join(folder, "s3.json")}`,
      "-s3.port.iceberg=0",
    ],
    ...["-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=64"],
    ...["-volume.minFreeSpace=100MiB", ...PORT_NAMES.map((name, at) => `-${name}=${ports[at]}`)],
  ];
}

export async function startS3(): Promise<S3Store> {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "s3.json"), S3_IDENTITIES);
  const ports = await Promise.all(PORT_NAMES.map(freePort));
  // A new master waits many seconds before it adds a second volume, and holds up writes meanwhile.
  const env = { ...process.env, WEED_MASTER_VOLUME_GROWTH_COPY_1: "1" };
  const server = spawn(WEED, weedFlags(folder, ports), { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(server, "close");
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  let log = "";
  server.stderr.on("data", (text) => (log = (log + text).slice(-4000)));

  const endpoint = `127.0.0.1:${ports[0]}`;
  const settings = {
    endpoint: `http://${endpoint}`,
    region: "us-east-1",
    forcePathStyle: true,
    defaultsMode: "standard",
  } as const;
  const client = new S3Client({ ...settings, credentials: { ...CREDENTIALS }, maxAttempts: 6 });
  const put = (Key: string, Body: Buffer | string) => client.send(new PutObjectCommand({ Bucket: BUCKET, Key, Body }));
  const isReady = async () => {
    await client.send(new CreateBucketCommand({ Bucket: BUCKET })).catch(() => undefined);
    // Its parts reconnect to each other as they start, which fails the writes that overlap.
    const writes = await Promise.allSettled(Array.from({ length: 16 }, (_, at) => put(`ready/${at}`, "ready")));
    return writes.every((write) => write.status === "fulfilled" && write.value.$metadata.attempts === 1);
  };
  while (!(await isReady())) {
    if (server.exitCode !== null) throw new Error(`SeaweedFS ended: ${log}`);
    await sleep(200);
  }
  return {
    endpoint,
    bucket: BUCKET,
    credentials: CREDENTIALS,
    env: {
      AWS_ENDPOINT_URL: settings.endpoint,
      AWS_REGION: settings.region,
      AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    client,
    put,
    async stop() {
      client.destroy();
      process.off("exit", kill);
      kill();
      await closed;
      removeFolder(folder);
    },
  };
}
