import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { openRepository } from "../../coordinator/operations/backup/repository.ts";
import { hasS3, startS3 } from "../testing/s3.ts";
import { describeIf } from "../testing/shared.ts";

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
  });
});
