import { request as forward, type IncomingMessage, type ServerResponse } from "node:http";
import { ListMultipartUploadsCommand, ListObjectsV2Command } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { hasS3, startS3, type S3Store } from "../testing/s3.ts";
import { describeIf } from "../testing/shared.ts";
import { serve } from "./http-server.ts";
import { checksumOf, csvRows, eachOnce, useForeignData } from "./support.ts";

describeIf(hasS3, "SeaweedFS, from .ci/install-s3", "S3", () => {
  const { folder, run, explain, write, external } = useForeignData();
  let s3: S3Store;
  const at = (prefix: string, section = "good", endpoint = s3.endpoint) =>
    `s3://${endpoint}/${s3.bucket}/${prefix} region=us-east-1 config=${folder}/s3.conf section=${section}`;
  const relay = (request: IncomingMessage, response: ServerResponse) =>
    request.pipe(
      forward(`http://${s3.endpoint}${request.url}`, { method: request.method, headers: request.headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );

  beforeAll(async () => {
    s3 = await startS3();
    const section = (name: string, secret: string) =>
      `[${name}]\naccessid = "${s3.credentials.accessKeyId}"\nsecret = ${secret}\nencryption = false\n`;
    write("s3.conf", section("good", s3.credentials.secretAccessKey) + section("bad", "hush"));
    await Promise.all([0, 1, 2, 3, 4].map((part) => s3.put(`parts/${part}.csv`, csvRows(part * 10, part * 10 + 10))));
    await s3.put("parts/_SUCCESS", "done");
  });
  afterAll(() => s3?.stop());

  it("takes credentials from a user mapping, and shows them nowhere", async () => {
    const { accessKeyId, secretAccessKey } = s3.credentials;
    await run(`CREATE SERVER store FOREIGN DATA WRAPPER gp_exttable_fdw OPTIONS (encryption 'false');
      CREATE FOREIGN TABLE parts (id int, name text) SERVER store OPTIONS (location_uris 's3://${s3.endpoint}/${s3.bucket}/parts/', format 'csv')`);
    await expect(run("SELECT * FROM parts")).rejects.toThrow("no credentials");
    await run(
      `CREATE USER MAPPING FOR PUBLIC SERVER store OPTIONS (accessid '${accessKeyId}', secret '${secretAccessKey}')`,
    );
    expect(await run(checksumOf("parts"))).toEqual(eachOnce(50));
    expect(await explain("SELECT * FROM parts", "ANALYZE, VERBOSE")).not.toContain(secretAccessKey);
  });

  it("fails on a wrong secret, an empty prefix, and an identity that no administrator granted", async () => {
    const denied = await run(checksumOf(await external(at("parts/", "bad")))).catch((error) => error);
    expect(denied.code).toBe("42501");
    expect(JSON.stringify([denied.message, denied])).not.toContain("hush");
    await expect(run(checksumOf(await external(at("nothing/"))))).rejects.toThrow("no file matches");
    await expect(external(at("parts/"), "FORMAT 'CSV' OPTIONS (use_default_credentials 'true')")).rejects.toThrow(
      "a superuser owns",
    );
  });

  it("retries refusals and broken bodies", async () => {
    const attempts = new Map<string, number>();
    const proxy = await serve((request, response) => {
      const { url, headers } = request;
      const attempt = attempts.set(url!, (attempts.get(url!) ?? 0) + 1).get(url!);
      if (attempt === 1) return response.writeHead(503).end();
      if (attempt === 2 && headers.range)
        return response.writeHead(206, { "Content-Length": 50 }).write("1,", () => response.destroy());
      return relay(request, response);
    });
    onTestFinished(proxy.stop);
    expect(await run(checksumOf(await external(at("parts/", "good", `127.0.0.1:${proxy.port}`))))).toEqual(
      eachOnce(50),
    );
    expect([...attempts.values()].filter((count) => count >= 3).length).toBeGreaterThanOrEqual(5);
  });

  it("follows a listing from page to page", async () => {
    const proxy = await serve((request, response) => {
      const query = new URL(request.url!, "http://proxy").searchParams;
      if (!query.has("list-type")) return relay(request, response);
      const page = Number(query.get("continuation-token"));
      const more =
        page < 4 ? `<IsTruncated>true</IsTruncated><NextContinuationToken>${page + 1}</NextContinuationToken>` : "";
      const object = `<Key>parts/${page}.csv</Key><Size>${csvRows(page * 10, page * 10 + 10).length}</Size>`;
      return response.end(`<ListBucketResult>${more}<Contents>${object}</Contents></ListBucketResult>`);
    });
    onTestFinished(proxy.stop);
    expect(await run(checksumOf(await external(at("parts/", "good", `127.0.0.1:${proxy.port}`))))).toEqual(
      eachOnce(50),
    );
  });

  it.each(["PUT", "POST"])("keeps nothing of an INSERT when one segment's %s is refused", async (method) => {
    let calls = 0;
    const proxy = await serve((request, response) =>
      request.method === method && request.url!.includes("uploadId") && ++calls === 3
        ? response.writeHead(403).end()
        : relay(request, response),
    );
    onTestFinished(proxy.stop);
    const location = at("failed/", "good", `127.0.0.1:${proxy.port}`);
    const table = await external(location, "FORMAT 'CSV' DISTRIBUTED BY (id)", "id int", "WRITABLE");
    await expect(run(`INSERT INTO ${table} SELECT generate_series(1, 99)`)).rejects.toMatchObject({ code: "42501" });
    const below = { Bucket: s3.bucket, Prefix: "failed/" };
    const left = async () => [
      ...((await s3.client.send(new ListObjectsV2Command(below))).Contents ?? []),
      ...((await s3.client.send(new ListMultipartUploadsCommand(below))).Uploads ?? []),
    ];
    await expect.poll(left, { timeout: 60_000 }).toEqual([]);
  });

  it("writes in parts, and reads only the ranges of Parquet that it needs", async () => {
    const large = "SELECT n, repeat(md5(n::text), 20) FROM generate_series(0, 29999) n";
    await run(
      `INSERT INTO ${await external(at("text/"), "FORMAT 'CSV' OPTIONS (mpp_execute 'any')", undefined, "WRITABLE")} ${large}`,
    );
    const { Contents } = await s3.client.send(new ListObjectsV2Command({ Bucket: s3.bucket, Prefix: "text/" }));
    expect(Contents!.map(({ ETag }) => ETag)).toEqual([expect.stringMatching(/-2"$/)]);
    await run(
      `INSERT INTO ${await external(at("columns/"), "FORMAT 'PARQUET'", undefined, "WRITABLE")} SELECT * FROM ${await external(at("text/"))}`,
    );
    for (const marker of ["year=2024_$folder$", "year=2025"]) await s3.put(`columns/${marker}`, "");
    const table = await external(at("columns/"), "FORMAT 'PARQUET'");
    expect(await run(checksumOf(table))).toEqual(eachOnce(30_000));
    const bytesFor = async (column: string) =>
      Number(/Bytes Read: (\d+)/.exec(await explain(`SELECT max(${column}) FROM ${table}`, "ANALYZE"))![1]);
    expect((await bytesFor("id")) * 3).toBeLessThan(await bytesFor("name"));
  });
});
