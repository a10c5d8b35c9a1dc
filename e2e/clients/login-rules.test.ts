import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, it } from "vitest";
import { psql, rows, withClient } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { SLAPD, startLdap, type Directory } from "../testing/ldap.ts";
import { freePort } from "../testing/oracle.ts";
import { describeIf } from "../testing/shared.ts";

const folder = temporaryFolder();
const file = (name: string) => join(folder, name);
let cluster: TestCluster;

function issue(name: string, subject: string, authority?: string) {
  const signer = authority ? ["-CA", file(`${authority}.crt`), "-CAkey", file(`${authority}.key`)] : [];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file(`${name}.key`)];
  const content = ["-subj", subject, "-addext", "subjectAltName=IP:127.0.0.1", "-out", file(`${name}.crt`)];
  execFileSync("openssl", ["req", "-x509", ...key, ...content, ...signer], { stdio: "ignore" });
}

const setRules = (...lines: string[]) =>
  writeFileSync(file("pg_hba.conf"), ["host all damson all md5", ...lines].join("\n"));
const asOwner = (sql: string) =>
  withClient(cluster.url().replace("damson@", "damson:first@"), (client) => rows(client, sql));

/** "in", or the SQLSTATE. */
async function logIn(user: string, { password = "", database = "damson", tls = false, certificate = "" } = {}) {
  const own = certificate && {
    cert: readFileSync(file(`${certificate}.crt`)),
    key: readFileSync(file(`${certificate}.key`)),
  };
  const ssl = (tls || own) && { ca: readFileSync(file("ca.crt")), host: "127.0.0.1", ...own };
  const client = new pg.Client({
    host: "127.0.0.1",
    port: cluster.port,
    user,
    password: () => password,
    database,
    ssl,
  });
  try {
    await client.connect();
    expect(await rows(client, "SELECT session_user")).toEqual([[user]]);
    return "in";
  } catch (error) {
    return error.code ?? error.message;
  } finally {
    await client.end();
  }
}

beforeAll(async () => {
  issue("ca", "/CN=authority");
  issue("server", "/CN=server", "ca");
  issue("ann", "/O=shop/CN=ann", "ca");
  issue("forged", "/CN=ann");
  setRules();
  cluster = await startCluster({
    segments: 1,
    flags: [
      ...["--anser-workers", "0", "--hba", file("pg_hba.conf"), "--tls-client-ca", file("ca.crt")],
      ...["--tls-cert", file("server.crt"), "--tls-key", file("server.key")],
    ],
    env: { DAMSON_PASSWORD: "first", NODE_EXTRA_CA_CERTS: file("ca.crt") },
  });
  await asOwner(`CREATE ROLE staff; CREATE ROLE team IN ROLE staff; CREATE ROLE ann LOGIN PASSWORD 'own' IN ROLE team;
    CREATE ROLE bob LOGIN SUPERUSER PASSWORD 'own'; CREATE ROLE "CN=ann,O=shop" LOGIN; CREATE ROLE "an*" LOGIN;
    CREATE ROLE eve LOGIN PASSWORD 'own'; CREATE ROLE ${"l".repeat(63)} LOGIN;
    SET password_encryption = md5; CREATE ROLE legacy LOGIN PASSWORD 'own'`);
});

afterAll(async () => {
  await cluster?.stop();
  removeFolder(folder);
});

it("takes the first rule that fits the address, the database and the role", async () => {
  setRules(
    "host all all 10.0.0.0/8 trust",
    `host all ${"l".repeat(63)} all reject`,
    "host postgres all 127.0.0.0/8 trust",
    "host all +staff 127.0.0.1/32 password",
    "host all legacy all scram-sha-256",
  );
  expect(await logIn("ann", { database: "postgres" })).toBe("in");
  expect(await logIn("l".repeat(70), { database: "postgres" })).toBe("28000");
  expect(await logIn("damson_system", { database: "postgres" })).toBe("28000");
  expect([await logIn("ann", { password: "own" }), await logIn("ann", { password: "no" })]).toEqual(["in", "28P01"]);
  expect(await logIn("bob", { password: "own" })).toBe("28000");
  expect(await logIn("legacy", { password: "own" })).toBe("28P01");
});

it("demands TLS, and keeps the rules when their file gets a fault", async () => {
  const attempts = async () => [
    await logIn("ann", { password: "own" }),
    await logIn("ann", { password: "own", tls: true }),
  ];
  setRules("hostssl all all all scram-sha-256");
  expect(await attempts()).toEqual(["28000", "in"]);
  setRules("host all all all trusted");
  expect(await attempts()).toEqual(["28000", "in"]);
  expect(await asOwner("SELECT auth_method, error FROM pg_hba_file_rules")).toEqual([
    ["md5", null],
    ["scram-sha-256", null],
    [null, expect.stringContaining('line 2: the method "trusted"')],
  ]);
});

it("logs in by certificate", async () => {
  setRules(
    "hostssl postgres all all scram-sha-256 clientcert=verify-ca",
    "hostssl all /^CN= all cert clientname=DN",
    "hostssl all all all cert",
  );
  const files = `sslrootcert=${file("ca.crt")}&sslcert=${file("ann.crt")}&sslkey=${file("ann.key")}`;
  const url = `${cluster.url().replace("damson@", "ann@")}?sslmode=verify-full&${files}`;
  expect(await psql(url, "SELECT current_user", "-At")).toBe("ann\n");
  expect(await logIn("CN=ann,O=shop", { certificate: "ann" })).toBe("in");
  expect(await logIn("bob", { certificate: "ann" })).toBe("28000");
  expect(await logIn("ann", { certificate: "forged" })).toBe("28000");
  expect(await logIn("ann", { tls: true, password: "own", database: "postgres" })).toBe("28000");
  expect(await logIn("bob", { certificate: "ann", password: "no", database: "postgres" })).toBe("28P01");
  expect(await logIn("bob", { certificate: "ann", password: "own", database: "postgres" })).toBe("in");
  expect(await logIn("ann", { certificate: "ann" })).toBe("in");
});

it("slows one role's repeated failures, however many come at once", async () => {
  setRules("host all all all md5");
  const started = performance.now();
  const guesses = Array.from({ length: 6 }, () => logIn("eve", { password: "guess" }));
  expect(await Promise.all(guesses)).toEqual(Array(6).fill("28P01"));
  expect(performance.now() - started).toBeGreaterThan(1_700);
  expect(await logIn("eve", { password: "own" })).toBe("in");
});

describeIf(existsSync(SLAPD), ".ci/install-clients", "LDAP", () => {
  let ldap: Directory;
  const search = 'ldapbinddn="cn=reader,dc=example" ldapbindpasswd="for reading"';
  beforeAll(async () => {
    const people = { ann: "pässword", reader: "for reading" };
    ldap = await startLdap(folder, { certificate: file("server.crt"), key: file("server.key") }, people);
  });
  afterAll(() => ldap?.stop());

  it.each([
    [
      "a name's prefix and suffix",
      () => `ldapserver=127.0.0.1 ldapport=${ldap.port} ldapprefix="cn=" ldapsuffix=",dc=example"`,
    ],
    [
      "a search after StartTLS",
      () => `ldapserver=127.0.0.1:${ldap.port} ldaptls=1 ldapbasedn=dc=example ldapsearchattribute=sn ${search}`,
    ],
    [
      "a URL with a filter",
      () => `ldapurl="ldaps://127.0.0.1:${ldap.tlsPort}/dc=example??sub?(sn=$username)" ${search}`,
    ],
  ])("finds the user by %s", async (_, options) => {
    setRules(`host all all all ldap ${options()}`);
    for (const [user, password] of [
      ["ann", "own"],
      ["ann", ""],
      ["an*", "pässword"],
      ["bob", "own"],
    ]) {
      expect(await logIn(user, { password }), `${user} ${password}`).toBe("28000");
    }
    expect(await logIn("ann", { password: "pässword" })).toBe("in");
  });

  it("goes on to the next server, trusts no unknown one, and logs no password", async () => {
    const around = 'ldapprefix="cn=" ldapsuffix=",dc=example"';
    setRules(`host all all all ldap ldapserver="127.0.0.1:${await freePort()} 127.0.0.1:${ldap.port}" ${around}`);
    expect(await logIn("ann", { password: "pässword" })).toBe("in");
    setRules(`host all all all ldap ldapserver=localhost:${ldap.port} ldaptls=1 ${around}`);
    expect(await logIn("ann", { password: "pässword" })).toBe("28000");
    await expect.poll(cluster.logs).toMatch(/does not match certificate/);
    expect(cluster.logs()).not.toMatch(/pässword|for reading/);
  });
});
