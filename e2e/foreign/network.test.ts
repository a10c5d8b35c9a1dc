import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { issueAuthority, issueLeaf } from "../../operator/certificates.ts";
import { sendCancel } from "../testing/cancel.ts";
import { rows } from "../testing/client.ts";
import { DAMSON } from "../testing/cluster.ts";
import { serve } from "./http-server.ts";
import { startPxf, type PxfServer } from "./pxf-server.ts";
import { checksumOf, csvRows, eachOnce, useForeignData } from "./support.ts";
import { startWebHdfs } from "./webhdfs-server.ts";

const { database, folder, run, explain, write, external } = useForeignData();
const SOME_ROWS = "SELECT n, 'name' FROM generate_series(0, 99) n";
const PATIENTLY = { timeout: 60_000 };

async function serveForTest(handle: Parameters<typeof serve>[0]) {
  const server = await serve(handle);
  onTestFinished(server.stop);
  return { ...server, address: `127.0.0.1:${server.port}` };
}

describe("HTTP", () => {
  it("follows a redirect, with a user mapping's credentials, which nothing shows", async () => {
    const { address } = await serveForTest(({ url, headers }, response) => {
      if (url === "/old") return response.writeHead(302, { Location: "/new" }).end();
      return headers.authorization === "Bearer hush" && url === "/new"
        ? response.end(gzipSync(csvRows(0, 50)))
        : response.writeHead(401).end();
    });
    await run(`CREATE SERVER web FOREIGN DATA WRAPPER gp_exttable_fdw OPTIONS (location_prefix 'http://${address}');
      CREATE FOREIGN TABLE page (id int, name text) SERVER web OPTIONS (location_uris 'http://${address}/old', format 'csv')`);
    await expect(run("SELECT * FROM page")).rejects.toThrow("401");
    await run("CREATE USER MAPPING FOR CURRENT_USER SERVER web OPTIONS (token 'hush')");
    expect(await run(checksumOf("page"))).toEqual(eachOnce(50));
    expect(await explain("SELECT * FROM page", "ANALYZE, VERBOSE")).not.toContain("hush");
    await expect(run("ALTER FOREIGN TABLE page OPTIONS (SET location_uris 'http://127.0.0.1:1/')")).rejects.toThrow(
      "must start with",
    );
  });

  it.each<[string, (response: ServerResponse) => unknown, string]>([
    ["has no such file", (response) => response.writeHead(404).end(), "404"],
    [
      "sends less than it announced",
      (response) => response.writeHead(200, { "Content-Length": 99 }).write("1,a\n", () => response.destroy()),
      "closed before",
    ],
    ["drops a chunked answer", (response) => response.write("1,a\n", () => response.destroy()), "closed before"],
    ["stalls", (response) => response.write("1,a\n"), "timed out"],
  ])("fails when the server %s", async (what, answer, message) => {
    const server = await serveForTest((_, response) => answer(response));
    const table = await external(
      `http://${server.address}/a`,
      `FORMAT 'CSV' OPTIONS (timeout '${what === "stalls" ? 1 : 0}')`,
    );
    await expect(run(checksumOf(table))).rejects.toThrow(message);
    await expect.poll(server.openRequests, PATIENTLY).toBe(0);
  });

  it("hangs up at a LIMIT and at a cancel", async () => {
    const server = await serveForTest((_, response) => response.write(csvRows(0, 1000)));
    const table = await external(`http://${server.address}/endless`);
    expect(await run(`SELECT id FROM ${table} LIMIT 2`)).toHaveLength(2);
    await expect.poll(server.openRequests, PATIENTLY).toBe(0);

    const cancelled = expect(run(checksumOf(table))).rejects.toMatchObject({ code: "57014" });
    await expect.poll(server.openRequests, PATIENTLY).toBe(1);
    await sendCancel(database.cluster, database.damson);
    await cancelled;
    await expect.poll(server.openRequests, PATIENTLY).toBe(0);
  });
});

it("a cancel ends an upload to S3 that has stalled", async () => {
  const server = await serveForTest((request) => request.resume());
  const clauses = "FORMAT 'CSV' OPTIONS (anonymous 'true', encryption 'false', mpp_execute 'coordinator')";
  const table = await external(`s3://${server.address}/bucket/`, clauses, undefined, "WRITABLE");
  const cancelled = expect(run(`INSERT INTO ${table} VALUES (1, 'a')`)).rejects.toMatchObject({ code: "57014" });
  await expect.poll(server.openRequests, PATIENTLY).toBe(1);
  await sendCancel(database.cluster, database.damson);
  await cancelled;
  await expect.poll(server.openRequests, PATIENTLY).toBe(0);
});

describe("gpfdist", () => {
  async function startGpfdist(...flags: string[]): Promise<string> {
    const server = spawn(process.execPath, [DAMSON, "gpfdist", "-d", join(folder, "served"), "-p", "0", ...flags]);
    onTestFinished(() => void server.kill());
    const [line] = await once(server.stdout, "data");
    return /gpfdists?:\S+/.exec(String(line))![0];
  }
  beforeAll(() => {
    write("served/a.csv", `id,name\n${csvRows(0, 60_000)}`);
    write("served/b.csv.gz", gzipSync(`id,name\n${csvRows(60_000, 60_010)}`));
    write("served/bad.txt", `${csvRows(0, 50_000)}x,y\n`);
    write("outside.csv", "1,a\n");
  });

  it("damson gpfdist deals rows to all workers, and appends what they write", async () => {
    const base = await startGpfdist();
    const table = await external(`${base}*.csv*`, "FORMAT 'CSV' (HEADER) OPTIONS (enable_parallel 'true')");
    expect(await run(checksumOf(table))).toEqual(eachOnce(60_010));
    expect(await run(checksumOf(`${table} a JOIN ${table} b USING (id)`))).toEqual(eachOnce(60_010));
    await expect(run(checksumOf(await external(`${base}bad.txt`)))).rejects.toMatchObject({
      where: expect.stringMatching(/line 50001 of .*bad.txt/),
    });
    await expect(run(checksumOf(await external(`${base}missing`)))).rejects.toMatchObject({ code: "58P01" });
    expect(
      (await fetch(`${base.replace("gpfdist", "http")}..%2Foutside.csv`, { headers: { "X-GP-PROTO": "0" } })).status,
    ).toBe(400);

    await run(
      `INSERT INTO ${await external(`${base}out.txt`, "FORMAT 'CSV' DISTRIBUTED BY (id)", undefined, "WRITABLE")} ${SOME_ROWS}`,
    );
    expect(await run(checksumOf(await external(`${base}out.txt`)))).toEqual(eachOnce(100));
    const plain = await fetch(`${base.replace("gpfdist", "http")}out.txt`, { headers: { "X-GP-PROTO": "0" } });
    expect(await plain.text()).toBe(readFileSync(join(folder, "served/out.txt"), "utf8"));
  });

  it("sends a post again when it timed out or its answer was lost, and no row twice", async () => {
    const base = await startGpfdist();
    const attempts = new Map<string, number>();
    const { address } = await serveForTest(async (request, response) => {
      const headers = request.headers as Record<string, string>;
      const post = `${headers["x-gp-segment-id"]} ${headers["x-gp-seq"]}`;
      const attempt = attempts.set(post, (attempts.get(post) ?? 0) + 1).get(post);
      const body = await buffer(request);
      if (attempt === 1) return response.writeHead(408).end();
      const { status } = await fetch(`${base.replace("gpfdist", "http")}again.txt`, { method: "POST", headers, body });
      return attempt === 2 ? response.destroy() : response.writeHead(status).end();
    });
    await run(`INSERT INTO ${await external(`gpfdist://${address}/a`, undefined, undefined, "WRITABLE")} ${SOME_ROWS}`);
    expect(await run(checksumOf(await external(`${base}again.txt`)))).toEqual(eachOnce(100));
  });

  it("gpfdists demands a client's certificate", async () => {
    const authority = await issueAuthority("tests", new Date());
    const { certificate, key } = await issueLeaf(authority, ["localhost"], new Date());
    const files = {
      "root.crt": authority.certificate,
      "server.crt": certificate,
      "server.key": key,
      "client.crt": certificate,
      "client.key": key,
    };
    for (const [name, content] of Object.entries(files)) write(`tls/${name}`, content);
    const location = `${await startGpfdist("--ssl", `${folder}/tls`, "--listen", "localhost")}a.csv`;
    expect(
      await run(
        checksumOf(await external(location, `FORMAT 'CSV' (HEADER) OPTIONS (certificate_directory '${folder}/tls')`)),
      ),
    ).toEqual(eachOnce(60_000));
    await expect(run(checksumOf(await external(location)))).rejects.toMatchObject({ code: "08006" });
  });

  it("the client speaks to a server written from the protocol, and needs its end frame", async () => {
    const frame = (type: string, payload: string) => `${type}\0\0\0${String.fromCharCode(payload.length)}${payload}`;
    const block =
      frame("F", "a.csv") + frame("O", "\0".repeat(8)) + frame("L", `${"\0".repeat(7)}\x01`) + frame("D", "0,a\n1,b\n");
    const endings: Record<string, string> = {
      "/whole": frame("D", ""),
      "/cut": "",
      "/error": frame("E", "disk on fire"),
    };
    const sessions = new Set<string>();
    const { address } = await serveForTest(({ url, headers }, response) => {
      expect(headers).toMatchObject({ "x-gp-proto": "1", "x-gp-csvopt": "m1x 34q 34n0h0", "x-gp-segment-count": "3" });
      const session = ["xid", "cid", "sn"].map((name) => headers[`x-gp-${name}`]!.toString()).join();
      if (sessions.has(session)) return response.end();
      sessions.add(session);
      return response.writeHead(200, { "X-GP-PROTO": 1 }).end(block + endings[url!]);
    });
    const read = async (path: string) => run(checksumOf(await external(`gpfdist://${address}/${path}`)));
    expect(await read("whole")).toEqual(eachOnce(2));
    await expect(read("cut")).rejects.toThrow("closed before all data");
    await expect(read("error")).rejects.toThrow("disk on fire");
  });
});

describe("PXF", () => {
  let pxf: PxfServer;
  beforeAll(async () => {
    pxf = await startPxf();
    await run(`CREATE EXTENSION pxf_fdw;
      CREATE SERVER lake FOREIGN DATA WRAPPER hdfs_pxf_fdw OPTIONS (pxf_host '127.0.0.1', pxf_port '${pxf.port}', enable_parallel 'true');
      CREATE FOREIGN TABLE events (id int, name text) SERVER lake OPTIONS (resource '/data/events', format 'parquet')`);
  });
  afterAll(() => pxf.stop());

  it("has the server skip each file's header", async () => {
    pxf.resources.set(
      "titled",
      Array.from({ length: 7 }, (_, at) => `id,name\n${csvRows(10 * at, 10 * at + 10)}`),
    );
    const clauses = `FORMAT 'CSV' (HEADER) OPTIONS (pxf_host '127.0.0.1', pxf_port '${pxf.port}')`;
    expect(await run(checksumOf(await external("pxf://titled?PROFILE=hdfs:csv", clauses)))).toEqual(eachOnce(70));
  });

  it.each([1, 4, 20])("virtual segments read each of %i fragments once, also on a rescan", async (count) => {
    pxf.resources.set(
      "/data/events",
      Array.from({ length: count }, (_, at) => csvRows(at * 10, at * 10 + 10)),
    );
    pxf.requests.length = 0;
    expect(await run(checksumOf("events"))).toEqual(eachOnce(count * 10));
    expect(pxf.requests.map((headers) => `${headers["segment-id"]}/${headers["segment-count"]}`).sort()).toEqual(
      [0, 1, 2, 3, 4, 5].map((id) => `${id}/6`),
    );
    const rescan =
      "WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r JOIN events ON id = n WHERE n < 3) SELECT count(*) FROM r";
    expect(await run(rescan)).toEqual([["4"]]);
  });

  it("pushes columns and filters down, and the table's option wins over the server's", async () => {
    const sql = "SELECT id FROM events WHERE id > 197 AND id <> 500 ORDER BY id";
    expect(await run(sql)).toEqual([["198"], ["199"]]);
    expect(pxf.requests.at(-1)).toMatchObject({
      filter: "a0c23s3d197o2a0c23s3d500o6l0",
      "attrs-proj-idx": "0",
      "options-profile": "hdfs:parquet",
      "options-format": "csv",
    });
    expect(await explain(sql)).toMatch(/Parallel Foreign Scan[^]*Pushed Columns: id\n.*Pushed Filter: \(id > '197'\)/);
    await run("ALTER FOREIGN TABLE events OPTIONS (ADD enable_parallel 'false')");
    expect(await explain(sql)).not.toContain("Parallel");
  });

  const custom = (resource: string, settings: string, columns?: string, kind = "") =>
    external(
      `pxf://${resource}?PROFILE=hive:text&SERVER=a b`,
      `FORMAT 'CUSTOM' (${settings}) OPTIONS (pxf_host '127.0.0.1', pxf_port '${pxf.port}')`,
      columns,
      kind,
    );
  const [IMPORT, EXPORT] = ["FORMATTER='pxfwritable_import'", "FORMATTER='pxfwritable_export'"];
  const bytes = (hex: string) => Buffer.from(hex.replaceAll(" ", ""), "hex").toString("latin1");

  it("speaks its binary format", async () => {
    const columns = "a int2, b int8, c text, d bytea, e bool, f float8, g int, h float4, i date";
    const header = "00000050 0002 00 0009 050007060102030407 0200";
    const values = "fffe 0000 0000000000000007 00000001 00 000000 00000002 005c 01 00 8000000000000000 3fc00000";
    const row = bytes(`${header} ${values} 0000000b 323032342d30322d323900 0000000000`);
    pxf.resources.set("kinds", []);
    await run(String.raw`INSERT INTO ${await custom("kinds", EXPORT, columns, "WRITABLE")}
      VALUES (-2, 7, '', '\x005c', true, '-0', NULL, 1.5, '2024-02-29')`);
    expect(pxf.resources.get("kinds")).toEqual([row]);
    expect(await run(`TABLE ${await custom("kinds", IMPORT, columns)}`)).toEqual([
      ["-2", "7", "", "\\x005c", "t", "-0", null, "1.5", "2024-02-29"],
    ]);
    expect(pxf.requests.at(-1)).toMatchObject({ format: "GPDBWritable", "options-server": "a b" });
    await expect(run(`TABLE ${await custom("kinds", IMPORT, columns.replace("int8", "int"))}`)).rejects.toThrow(
      'column "b" is int4, but PXF sent int8',
    );
  });

  it("reports a refusal, an error in place of a row, and a row that is cut short", async () => {
    pxf.resources.set("failed", [bytes("00000018 0002 01 0001 07 00 00 00000005 6f6f707300 000000")]);
    pxf.resources.set("short", [bytes("00000018 0002")]);
    for (const [resource, message] of Object.entries({ gone: "no such resource", failed: "oops", short: "cut short" }))
      await expect(run(`TABLE ${await custom(resource, IMPORT)}`)).rejects.toThrow(message);
  });

  it.each([
    ["DELIMITER='¤|', NEWLINE='CRLF', ESCAPE='\\'", '1¤|a,"b\\¤|\\\r\n\r\n2¤|\r\n'],
    [`DELIMITER='¤|', QUOTE='"'`, '"1"¤|"a,""b¤|\r\n"\n"2"¤|""'],
  ])("reads pxfdelimited_import with %s", async (settings, content) => {
    pxf.resources.set("delimited", [Buffer.from(content).toString("latin1")]);
    expect(
      await run(`TABLE ${await custom("delimited", `FORMATTER='pxfdelimited_import', ${settings}`)} ORDER BY 1`),
    ).toEqual([
      ["1", 'a,"b¤|\r\n'],
      ["2", null],
    ]);
  });
});

it.each(["CSV", "PARQUET"])("WebHDFS takes and gives %s", async (format) => {
  const hdfs = await startWebHdfs();
  onTestFinished(hdfs.stop);
  const table = (path: string, kind = "") =>
    external(`webhdfs://127.0.0.1:${hdfs.port}${path}`, `FORMAT '${format}'`, undefined, kind);
  await run(`INSERT INTO ${await table("/data/a b", "WRITABLE")} ${SOME_ROWS}`);
  hdfs.files.set("/data/_SUCCESS", Buffer.from("done"));
  for (const path of ["/data", "/data/a b/*-?.*"])
    expect(await run(checksumOf(await table(path)))).toEqual(eachOnce(100));
  await expect(run(checksumOf(await table("/gone")))).rejects.toThrow("File /gone does not exist");
});

it.each(["CREATE", "RENAME"])("WebHDFS keeps no file of an INSERT whose %s fails on one segment", async (failing) => {
  let calls = 0;
  const hdfs = await startWebHdfs((op) => op === failing && ++calls === 3);
  onTestFinished(hdfs.stop);
  const clauses = "FORMAT 'CSV' DISTRIBUTED BY (id)";
  const table = await external(`webhdfs://127.0.0.1:${hdfs.port}/out`, clauses, undefined, "WRITABLE");
  await expect(run(`INSERT INTO ${table} ${SOME_ROWS}`)).rejects.toThrow("quota");
  await expect.poll(() => [...hdfs.files.keys()], PATIENTLY).toEqual([]);
});

describe("another PostgreSQL", () => {
  beforeAll(async () => {
    await database.oracle.query(
      `CREATE TABLE remote AS SELECT n AS id, 'name ' || n % 10 AS name, date '2024-01-01' + nullif(n, 7) AS day FROM generate_series(0, 999) n`,
    );
    await run(`CREATE SERVER other FOREIGN DATA WRAPPER postgres_mpp_fdw OPTIONS (host '127.0.0.1', port '${new URL(database.oracleUrl).port}', dbname '${database.name}');
      IMPORT FOREIGN SCHEMA public FROM SERVER other INTO public OPTIONS (partition_column 'id')`);
  });

  it.each(["id", "day"])("is read by all segments, in ranges of %s", async (column) => {
    await run(`ALTER FOREIGN TABLE remote OPTIONS (SET partition_column '${column}')`);
    expect(await run(checksumOf("remote"))).toEqual(eachOnce(1000));
    expect(await explain("SELECT * FROM remote")).toContain("Gather Motion 3:1");
  });

  it("gets columns, filters and a limit", async () => {
    const sql = "SELECT id FROM remote WHERE name IN ('name 1', 'it''s') AND id < 30";
    expect((await run(sql)).sort()).toEqual(await rows(database.oracle, sql));
    expect(await explain(`${sql} LIMIT 2`)).toMatch(/Pushed Columns: id, name\n.*Pushed Filter: .*\n.*Pushed Limit: 2/);
  });
});
