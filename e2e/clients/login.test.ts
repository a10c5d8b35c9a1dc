// A cluster that asks for passwords and offers TLS, in a folder that only its owner may enter.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, it } from "vitest";
import { startup } from "../../postgres/wire/requests.ts";
import { int32 } from "../../postgres/wire/frames.ts";
import { connect, psql, rows, value, withClient } from "../testing/client.ts";
import * as clusters from "../testing/cluster.ts";
import { RawClient } from "../testing/raw-client.ts";

const PATIENCE = { timeout: 60_000, interval: 200 };

const folder = clusters.temporaryFolder();
const [certificate, key] = [join(folder, "tls.crt"), join(folder, "tls.key")];
let cluster: clusters.TestCluster;

const urlOf = (login: string) => `postgresql://${login}@127.0.0.1:${cluster.port}/damson`;
const asOwner = (sql: string) => withClient(urlOf("damson:first"), (client) => rows(client, sql));
const processIdOf = (client: pg.Client) => (client as pg.Client & { processID: number }).processID;

function makeCertificate() {
  const subject = ["-subj", "/CN=damson", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", key, "-out", certificate];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { stdio: "ignore" });
}

beforeAll(async () => {
  chmodSync(folder, 0o700);
  makeCertificate();
  cluster = await clusters.startCluster({
    segments: 1,
    dataDirectory: join(folder, "long name ".repeat(15)),
    // This spelling of loopback counts as an outside address.
    flags: [
      ...["--listen", "::ffff:127.0.0.1", "--anser-workers", "0", "--tls-cert", certificate, "--tls-key", key],
      ...["--set", "optimizer_segments=5", "--set", "work_mem=7MB", "--set", "max_running_queries=1"],
      ...["--set", "max_running_short_queries=1", "--set", "max_connections=30"],
    ],
    env: { DAMSON_PASSWORD: "first" },
  });
  await asOwner(`CREATE ROLE ann LOGIN PASSWORD 'pässword'; CREATE ROLE no_password LOGIN;
    SET password_encryption = md5; CREATE ROLE legacy LOGIN PASSWORD 'old';
    CREATE TABLE numbers AS SELECT n FROM generate_series(1, 20000) n; ANALYZE numbers`);
});

afterAll(async () => {
  await cluster?.stop();
  clusters.removeFolder(folder);
});

it.each([
  ["ann:p%C3%A4ssword", "ann"],
  ["legacy:old", "legacy"],
])("lets %s in", async (login, user) => {
  expect(await psql(`${urlOf(login)}?sslmode=disable`, "SELECT current_user", "-At")).toBe(`${user}\n`);
});

it.each([
  ["damson:wrong", "28P01"],
  ["legacy:wrong", "28P01"],
  ["nobody:first", "28P01"],
  ["no_password:first", "28P01"],
  ["damson_system:first", "28000"],
])("keeps %s out", async (login, code) => {
  await expect(connect(urlOf(login))).rejects.toMatchObject({ code });
});

it("speaks TLS, and takes up a renewed certificate", async () => {
  const verified = `${urlOf("damson:first")}?sslmode=verify-full&sslrootcert=${certificate}`;
  expect(await psql(verified, "SELECT count(*) FROM numbers", "-At")).toBe("20000\n");
  makeCertificate();
  const client = new pg.Client({
    connectionString: urlOf("damson:first"),
    ssl: { ca: readFileSync(certificate), host: "127.0.0.1" },
  });
  await client.connect();
  expect((await client.query("SELECT repeat('x', 500) FROM numbers")).rowCount).toBe(20_000);
  await client.end();
});

it("refuses plain text that was slipped in behind the request for TLS", async () => {
  const hello = startup(new Map([["user", "damson"]]));
  expect(await new RawClient(cluster.url()).exchange([int32(8), int32(80877103), hello])).toEqual([
    "E FATAL 08P01",
    "closed",
  ]);
});

it("gives an ordinary role no way to the coordinator's own powers", async () => {
  const ann = await connect(urlOf("ann:p%C3%A4ssword"));
  await expect(
    ann.query("SELECT pg_damson.trusted($1, $2, $3, $4)", ["SELECT 1", true, "{}", "0"]),
  ).rejects.toMatchObject({ code: "42501" });
  for (const sql of [
    "SELECT pg_damson.trusted('SELECT 1', true, '{}', NULL)",
    "SELECT pg_damson.signature('trusted')",
    "SELECT pg_damson.ask('sessions')",
    "SELECT pg_read_binary_file('damson/pgsql_tmp/key')",
    "SET ROLE damson_system",
  ]) {
    await expect(ann.query(sql), sql).rejects.toMatchObject({ code: "42501" });
  }
  await ann.end();
});

it("applies the settings it was started with", async () => {
  expect(await asOwner("SELECT current_setting('optimizer_segments'), current_setting('work_mem')")).toEqual([
    ["5", "7MB"],
  ]);
});

it("queues long queries past its limit, and lets a short one by", async () => {
  const clients = await Promise.all([1, 2].map(() => connect(urlOf("damson:first"))));
  const endless = "SELECT max(md5(a.n::text || b.n || c.n)) FROM numbers a, numbers b, numbers c";
  const outcomes = clients.map((client) => client.query(endless).catch(({ code }) => code));
  const waits = () => asOwner(`SELECT wait_event FROM pg_stat_activity WHERE query = '${endless}' ORDER BY 1`);
  await expect.poll(waits, PATIENCE).toEqual([["Admission"], ["Segments"]]);
  expect(await asOwner("SELECT max(n) FROM numbers")).toEqual([["20000"]]);
  await asOwner(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query = '${endless}'`);
  expect(await Promise.all(outcomes)).toEqual(["57014", "57014"]);
  await Promise.all(clients.map((client) => client.end()));
});

it("lends out the place of a client that does not read", async () => {
  const slow = await connect(urlOf("damson:first"));
  const large = "SELECT repeat('x', 2000) FROM numbers";
  const reading = slow.query(large);
  slow.connection.stream.pause();
  const wait = () => asOwner(`SELECT wait_event FROM pg_stat_activity WHERE pid = ${processIdOf(slow)}`);
  await expect.poll(wait, PATIENCE).toEqual([["ClientWrite"]]);
  // The same statement, so that it needs the same place.
  expect(await asOwner(large)).toHaveLength(20_000);
  slow.connection.stream.resume();
  expect((await reading).rowCount).toBe(20_000);
  await slow.end();
});

it("refuses connections past its limit, and keeps some for superusers", async () => {
  const attempts = await Promise.allSettled(Array.from({ length: 12 }, () => connect(urlOf("legacy:old"))));
  const refusals = attempts.flatMap((attempt) => (attempt.status === "rejected" ? [attempt.reason.code] : []));
  expect(new Set(refusals)).toEqual(new Set(["53300"]));
  expect(await asOwner("SELECT 1")).toEqual([["1"]]);
  for (const attempt of attempts) if (attempt.status === "fulfilled") await attempt.value.end();
});

it.each([
  ["its PostgreSQL is killed", () => clusters.hostProcessId(cluster)],
  ["it is killed and leaves its PostgreSQL running", () => clusters.processIds(cluster).coordinator],
])("comes back with its data and its history after %s", async (_event, victim) => {
  const host = clusters.hostProcessId(cluster);
  const client = await connect(urlOf("damson:first"));
  await client.query("BEGIN; DELETE FROM numbers");
  process.kill(victim(), "SIGKILL");
  await expect.poll(() => value(client, "SELECT 1").catch(() => "lost"), PATIENCE).toBe("lost");
  await expect.poll(() => asOwner("SELECT sum(1) FROM numbers"), PATIENCE).toEqual([["20000"]]);
  expect(clusters.hostProcessId(cluster)).not.toBe(host);
  expect(await asOwner("SELECT usename FROM gp_query_history WHERE query LIKE 'SELECT repeat%500%'")).toEqual([
    ["damson"],
  ]);
});
