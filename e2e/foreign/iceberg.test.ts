import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, it } from "vitest";
import { examplesOf } from "../testing/manual.ts";
import { hasS3, startS3, type S3Store } from "../testing/s3.ts";
import { describeIf } from "../testing/shared.ts";
import { serve, type TestServer } from "./http-server.ts";
import { useForeignData } from "./support.ts";

const PYTHON = fileURLToPath(new URL("../../node_modules/.cache/iceberg/bin/python", import.meta.url));
/** Keeps pyarrow from looking for a store or for credentials. */
const NO_S3 = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:1",
  AWS_ACCESS_KEY_ID: "none",
  AWS_SECRET_ACCESS_KEY: "none",
};

describeIf(existsSync(PYTHON), "pyiceberg, from .ci/install-iceberg", "Iceberg", () => {
  const { database, folder, run, explain, write, external } = useForeignData();
  const at = (name: string) => `file://localhost${folder}/lake/${name}`;
  let written: Record<string, { metadata: string; rows: Record<string, unknown>[] }> & { first: number };
  const metadataOf = (name: string) => readFileSync(fileURLToPath(written[name].metadata), "utf8");
  const filesOf = (name: string) =>
    (readdirSync(join(folder, "lake", name), { recursive: true }) as string[])
      .map((file) => join(folder, "lake", name, file))
      .filter((path) => statSync(path).isFile());
  const importAs = (name: string, location: string) =>
    run(`IMPORT FOREIGN SCHEMA ${name} FROM SERVER gp_exttable_server INTO public
      OPTIONS (format 'iceberg', location_uris '${location}')`);
  const python = async (script: string, env: S3Store["env"] = NO_S3) => {
    const path = fileURLToPath(new URL(`iceberg/${script}`, import.meta.url));
    return (await promisify(execFile)(PYTHON, [path, folder], { env })).stdout;
  };
  /** The rows that only one of the two has. */
  const differences = (table: string, name: string) => {
    const theirs = `SELECT * FROM jsonb_populate_recordset(NULL::${table}, $$${JSON.stringify(written[name].rows)}$$)`;
    return run(`(TABLE ${table} EXCEPT ALL ${theirs}) UNION ALL (${theirs} EXCEPT ALL TABLE ${table})`);
  };

  beforeAll(async () => {
    written = JSON.parse(await python("write.py"));
    await run("SET TimeZone = 'UTC'");
    for (const name of ["kinds", "empty", "evolved", "parted", "deleted", "adopted"]) await importAs(name, at(name));
    await importAs("positions", written.positions.metadata.replace("file://", "file://localhost"));
  });

  it("reads each type of format version 1, and a table that was never written", async () => {
    const numbers = ["1", "4611686018427387905", "t", "NaN", "123456789012345678.90"];
    const times = ["2024-02-29", "12:00:00.0005", "2024-02-29 12:00:00.0005", "2024-02-29 12:00:00.0005+00"];
    expect(await run("TABLE kinds ORDER BY id")).toEqual([
      [...numbers, "é", "\\x00ff", ...times, "{a,NULL}", '{"s": 1}'],
      ["2", ...Array(12).fill(null)],
    ]);
    expect(await run("SELECT count(*) FROM empty")).toEqual([["0"]]);
  });

  it.each(["evolved", "parted", "positions"])("gives the rows that pyiceberg reads from %s", async (name) => {
    expect(written[name].rows.length).toBeGreaterThan(2);
    expect(await differences(name, name)).toEqual([]);
  });

  it("applies an equality delete to the earlier rows of its partition, or of all", async () => {
    const left = await run(
      "SELECT shop, string_agg(coalesce(id, 0)::text, '' ORDER BY id) FROM deleted GROUP BY 1 ORDER BY 1",
    );
    expect(left).toEqual([
      ["x", "2450"],
      ["y", "1234"],
    ]);
    expect(await run("SELECT count(*) FROM deleted WHERE shop = 'y'")).toEqual([["4"]]);
    expect(await run("SELECT shop FROM deleted WHERE id = 5 LIMIT 9")).toEqual([["x"]]);
  });

  it("finds the columns of an adopted file by the name mapping and its partition", async () => {
    expect(await run("SELECT key, day FROM adopted")).toEqual([["7", "2024-02-29"]]);
  });

  it("skips partitions under every transform, and loses no row by it", async () => {
    await run("CREATE TABLE copied AS TABLE parted DISTRIBUTED RANDOMLY");
    const tests = [
      ...["id = -13", "name = '😀é2'", "fee = -0.09", "day = '1969-12-22'", "at = '1970-01-01 04:30+00'"],
      ...["id IN (-20, 22)", "id < -12.5", "id > 7", "id IS NULL", "name >= '😀é2'", "name = ''", "name IS NOT NULL"],
      ...["fee <= -3.385", "fee = 3", "day > timestamp '1969-12-21 12:00'", "day < '1970-01-09'", "day < 'infinity'"],
      ...["at < '1969-12-31 09:30:00.000001+00'", "at >= '1970-01-01 14:00+00'"],
    ];
    for (const test of tests)
      expect(await run(`SELECT count(*) FROM parted WHERE ${test}`), test).toEqual(
        await run(`SELECT count(*) FROM copied WHERE ${test}`),
      );
  });

  it("opens only the files that partitions, bounds and a join's filter leave", async () => {
    const isKept = async (path: string) =>
      path.includes("shops")
        ? path.includes("shop=3")
        : (
            await run(
              `SELECT FROM ${await external(`file://localhost${path}`, "FORMAT 'PARQUET'", "id int")} WHERE id = 9`,
            )
          ).length > 0;
    for (const name of ["shops", "buckets"]) {
      for (const path of filesOf(name)) if (path.endsWith(".parquet") && !(await isKept(path))) rmSync(path);
      await importAs(name, at(name));
      await expect(run(`SELECT count(*) FROM ${name}`)).rejects.toThrow("No such file");
    }
    expect(await run("SELECT * FROM buckets WHERE id = 9")).toEqual([["9"]]);
    await run("CREATE TABLE chosen AS SELECT 3 AS shop; ANALYZE chosen");
    for (const rest of ["WHERE shop = 3", "WHERE id >= 15000 AND id < 20000", "JOIN chosen USING (shop)"])
      expect(await run(`SELECT count(*) FROM shops ${rest}`), rest).toEqual([["5000"]]);
    expect(await explain("SELECT * FROM shops WHERE id < 5000", "COSTS")).toMatch(/^Gather Motion .* rows=500\d /);
  });

  it("reads the table as it was at a time", async () => {
    const then = new Date(written.first).toISOString();
    expect(await run(`SELECT id, c FROM evolved FOR SYSTEM_TIME AS OF '${then}' WHERE id = 2`)).toEqual([["2", "a2"]]);
    const gone = `SELECT old.id FROM evolved FOR SYSTEM_TIME AS OF $1::timestamp AT TIME ZONE 'UTC' + interval '1 ms' old
      LEFT JOIN evolved AS new FOR SYSTEM_TIME AS OF now() USING (id) WHERE new.id IS NULL`;
    expect((await database.damson.query(gone, [then])).rows).toEqual([{ id: "2" }]);
    await run(`CREATE VIEW at_first AS SELECT * FROM evolved FOR SYSTEM_TIME AS OF timestamptz '${then}' AS e (key)`);
    expect(await run("SELECT sum(key) FROM at_first")).toEqual([["6"]]);
    await expect(run("SELECT FROM evolved FOR SYSTEM_TIME AS OF '2001-01-01'")).rejects.toThrow("no snapshot");
    for (const other of ["pg_class", await external(at("none"))])
      await expect(run(`SELECT FROM ${other} FOR SYSTEM_TIME AS OF now()`)).rejects.toMatchObject({ code: "0A000" });
  });

  it("refuses a newer format, rival metadata, a short manifest and a column that is gone", async () => {
    const read = async (location: string, columns = "id bigint") =>
      run(`TABLE ${await external(location, "FORMAT 'ICEBERG'", columns)}`);
    const newer = write(
      "lake/v3.metadata.json",
      metadataOf("evolved").replace(/"format-version": ?2/, '"format-version":3'),
    );
    await expect(read(newer)).rejects.toMatchObject({ code: "0A000", message: expect.stringContaining("version 3") });
    for (const name of ["00001-a", "00001-b"])
      write(`lake/rivals/metadata/${name}.metadata.json`, metadataOf("evolved"));
    await expect(read(at("rivals"))).rejects.toThrow("only a catalog knows");
    for (const path of filesOf("kinds"))
      write(
        path.replace(`${folder}/lake/kinds`, "lake/short"),
        readFileSync(path).subarray(0, /m0.avro/.test(path) ? -30 : undefined),
      );
    await expect(read(at("short"))).rejects.toThrow("not whole Iceberg metadata");
    await expect(read(at("evolved"), "b text")).rejects.toThrow('no column "b"');
  });

  it("does not read an Iceberg or a Delta table's files as plain Parquet", async () => {
    const [file] = filesOf("kinds").filter((path) => path.endsWith(".parquet"));
    write("lake/delta/day=1/a.parquet", readFileSync(file));
    write("lake/delta/_delta_log/00000000000000000000.json", "{}");
    const read = async (location: string) => run(`TABLE ${await external(location, "FORMAT 'PARQUET'", "id int")}`);
    for (const name of ["evolved", "evolved/data", "deleted/data/shop=x/*.parquet"])
      await expect(read(at(name))).rejects.toThrow("are an Iceberg table's");
    await expect(read(at("delta"))).rejects.toThrow("are a Delta table's");
    expect(await read(`file://localhost${file}`)).toHaveLength(2);
  });

  describeIf(hasS3, "SeaweedFS, from .ci/install-s3", "on S3", () => {
    let s3: S3Store;
    let catalog: TestServer;
    beforeAll(async () => {
      s3 = await startS3();
      for (const path of filesOf("deleted")) await s3.put(path.slice(`${folder}/lake/`.length), readFileSync(path));
      const { accessKeyId, secretAccessKey } = s3.credentials;
      const config = {
        "s3.endpoint": `http://${s3.endpoint}`,
        "s3.access-key-id": accessKeyId,
        "s3.secret-access-key": secretAccessKey,
      };
      const tables = "/v1/main/namespaces/a%1Fb/tables";
      const page = (name: string, next?: string) =>
        JSON.stringify({ identifiers: [{ name }], "next-page-token": next });
      const answers: Record<string, string> = {
        "/v1/config?warehouse=w": '{"defaults": {}, "overrides": {"prefix": "main"}}',
        [tables]: page("evolved", "2"),
        [`${tables}?pageToken=2`]: page("odd/name"),
        [`${tables}/evolved`]: `{"metadata": ${metadataOf("evolved")}}`,
        [`${tables}/odd%2Fname`]: `{"config": ${JSON.stringify(config)}, "metadata": ${await python("write-s3.py", s3.env)}}`,
      };
      catalog = await serve(async (request, response) => {
        const answer = (status: number, body: string) =>
          response.writeHead(status, { "Content-Type": "application/json" }).end(body);
        if ((await text(request)).includes("client_secret=hush")) return answer(200, '{"access_token": "granted"}');
        if (request.headers.authorization !== "Bearer granted") return answer(401, '{"error": {"message": "who?"}}');
        return answers[request.url!]
          ? answer(200, answers[request.url!])
          : answer(404, '{"error": {"message": "no table"}}');
      });
    });
    afterAll(() => (catalog?.stop(), s3?.stop()));

    it("reads a table that was copied there", async () => {
      const { accessKeyId, secretAccessKey } = s3.credentials;
      await run(`CREATE SERVER store FOREIGN DATA WRAPPER gp_exttable_fdw OPTIONS (encryption 'false');
        CREATE USER MAPPING FOR PUBLIC SERVER store OPTIONS (accessid '${accessKeyId}', secret '${secretAccessKey}')`);
      const table = async (name: string, key: string, format = "iceberg") => {
        await run(`CREATE FOREIGN TABLE ${name} (id int, shop text) SERVER store
          OPTIONS (format '${format}', location_uris 's3://${s3.endpoint}/${s3.bucket}/${key}')`);
        return run(`TABLE ${name} ORDER BY 1, 2`);
      };
      expect(await table("remote", "deleted")).toEqual(await run("TABLE deleted ORDER BY 1, 2"));
      await expect(table("plain", "deleted/data/", "parquet")).rejects.toThrow("are an Iceberg table's");
      const total = "SELECT count(id), max(shop) FROM remote";
      const first = await run(total);
      for (const path of filesOf("deleted"))
        if (path.endsWith(".parquet")) await s3.put(path.slice(`${folder}/lake/`.length), "");
      expect(await run(total), "the segments have kept the files").toEqual(first);
      await s3.put("prying.metadata.json", metadataOf("deleted"));
      await expect(table("prying", "prying.metadata.json")).rejects.toMatchObject({ code: "42501" });
    });

    it("runs the manual's examples", async () => {
      const examples = examplesOf("docs/iceberg.md", "sql", {
        "file://localhost/lake/trips": at("evolved"),
        "https://catalog.example.com/api/catalog": `http://127.0.0.1:${catalog.port}`,
        "'analytics'": "'w'",
        "'...'": "'hush'",
        analyst: "CURRENT_USER",
        "sales.europe": "a.b",
        "INTO public": "INTO manual",
        "'1 day'": "'1 ms'",
      });
      expect(await run(`CREATE SCHEMA manual; SET LOCAL search_path = manual; ${examples}`)).toEqual([["3"]]);
    });

    it("imports a REST catalog's namespace, and uses the credentials that it hands out", async () => {
      await run(`CREATE SCHEMA rest; CREATE SERVER rest FOREIGN DATA WRAPPER iceberg_fdw
        OPTIONS (catalog_uri 'http://127.0.0.1:${catalog.port}', warehouse 'w')`);
      const importing = `IMPORT FOREIGN SCHEMA "a.b" FROM SERVER rest INTO rest`;
      await expect(run(importing)).rejects.toMatchObject({ code: "42501", message: expect.stringContaining("who?") });
      await run(
        `CREATE USER MAPPING FOR PUBLIC SERVER rest OPTIONS (client_id 'me', client_secret 'hush'); ${importing}`,
      );
      expect(await run(`TABLE rest."odd/name"`)).toEqual([["1"]]);
      await expect(run("TABLE rest.evolved")).rejects.toThrow("out of its reach");
      await run(`ALTER SERVER rest OPTIONS (ADD location_prefix '${at("")}')`);
      expect(await differences("rest.evolved", "evolved")).toEqual([]);
      await expect(
        run("ALTER FOREIGN TABLE rest.evolved OPTIONS (ADD catalog_uri 'http://127.0.0.1:1')"),
      ).rejects.toThrow("of the server");
    });
  });
});
