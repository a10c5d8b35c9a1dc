import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { openRepository } from "../../coordinator/operations/backup/repository.ts";
import { s3Repository } from "../../coordinator/operations/backup/s3-repository.ts";
import { hasS3, startS3 } from "../testing/s3.ts";
import { describeIf } from "../testing/shared.ts";

async function repositoryOn(handler: RequestListener) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const controller = new AbortController();
  onTestFinished(() => {
    controller.abort();
    server.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  vi.stubEnv("AWS_ENDPOINT_URL_S3", `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  vi.stubEnv("AWS_REGION", "us-east-1");
  vi.stubEnv("AWS_ACCESS_KEY_ID", "tester");
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "secret");
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  return s3Repository("s3://bucket/shop", controller.signal, 200);
}

test("a store that falls silent, before its answer or within it, is an error that names it", async () => {
  const repository = await repositoryOn((request, response) => {
    if (request.url!.includes("begun")) response.writeHead(200, { "content-length": 10 }).write("half");
  });
  const calls = [
    repository.list("files"),
    repository.write("files/a", Readable.from([Buffer.from("a")])),
    repository.remove("files/a"),
    buffer(repository.read("files/a")),
    buffer(repository.read("files/begun")),
  ];
  const failures = await Promise.all(calls.map((call) => call.catch((error) => error.message)));
  expect(new Set(failures)).toEqual(new Set(['the S3 store of "s3://bucket/shop" does not answer']));
});

test("no request has the checksum headers that only Amazon's store takes", async () => {
  const headers: string[] = [];
  const repository = await repositoryOn(async (request, response) => {
    headers.push(...Object.keys(request.headers));
    await buffer(request);
    response.writeHead(200, { etag: '"1"' }).end("<Result><UploadId>1</UploadId></Result>");
  });
  for (const size of [1, 17 * 2 ** 20]) await repository.write("files/a", Readable.from([Buffer.alloc(size)]));
  await Promise.all([buffer(repository.read("files/a")), repository.remove("files/a")]);
  expect(headers).toContain("authorization");
  expect(headers.filter((name) => /checksum|trailer/.test(name))).toEqual([]);
});

describeIf(hasS3, "an S3 store (.ci/install-s3)", "backups in S3", () => {
  test("a file of several parts comes back as it was, and one that broke off never appears", async () => {
    const s3 = await startS3();
    onTestFinished(() => s3.stop());
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
    const repository = await openRepository(`s3://${s3.bucket}/the shop/`);
    const content = randomBytes(17 * 2 ** 20);
    async function* broken() {
      yield content;
      throw new Error("the segment went away");
    }
    await repository.write("files/whole", Readable.from([content]));
    await expect(repository.write("files/broken", broken())).rejects.toThrow("the segment went away");
    expect([await repository.list("files"), await repository.list("backups")]).toEqual([["whole"], []]);
    expect((await buffer(repository.read("files/whole"))).equals(content)).toBe(true);
    await repository.remove("files/whole");
    expect(await repository.list("files")).toEqual([]);
  });
});
