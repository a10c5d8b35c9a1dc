import { readdirSync } from "node:fs";
import { join } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, value, withClient } from "../testing/client.ts";
import { removeFolder, startCluster, temporaryFolder, type TestCluster } from "../testing/cluster.ts";
import { damson } from "../testing/traffic.ts";

const repository = temporaryFolder();
let cluster: TestCluster;
let admin: pg.Client;
let owner: pg.Client;

const asOwner = (database: string) => cluster.url(database).replace("damson@", "tenant@");
const storedFiles = () => readdirSync(join(cluster.dataDirectory, "segment-0", "stripes")).length;

async function expectUpkeep({ sweeps }: { sweeps: boolean }) {
  await admin.query("CREATE TABLE scrap AS SELECT generate_series(1, 50000) n DISTRIBUTED BY (n)");
  await admin.query("DROP TABLE scrap");
  await admin.query("VACUUM");
  // Work in the background may hold a file back for a round.
  if (sweeps) await expect.poll(() => admin.query("VACUUM").then(storedFiles), { timeout: 30_000 }).toBe(1);
  expect(await damson(cluster, "backup", "--to", repository)).toContain("Backup");
}

beforeAll(async () => {
  cluster = await startCluster({ segments: 1, flags: ["--anser-workers", "0", "--set", "history_retention=0"] });
  admin = await connect(cluster.url());
  await admin.query("CREATE ROLE tenant LOGIN CREATEDB");
  await admin.query("CREATE DATABASE rented OWNER tenant");
  await withClient(asOwner("rented"), (client) =>
    client.query("CREATE TABLE kept AS SELECT generate_series(1, 50000) n DISTRIBUTED BY (n)"),
  );
  owner = await connect(asOwner("postgres"));
});

afterAll(async () => {
  await Promise.all([admin?.end(), owner?.end()]);
  await cluster?.stop();
  removeFolder(repository);
});

test("a database's own settings stop neither backups nor the VACUUM of another", async () => {
  const settings = [
    "local_preload_libraries = absent",
    "array_nulls = off",
    "transform_null_equals = on",
    "quote_all_identifiers = on",
    "DateStyle = 'German'",
    "default_transaction_read_only = on",
    "statement_timeout = 1",
    "plpgsql.extra_errors = 'all'",
  ];
  await owner.query(`DO $$ BEGIN ${settings.map((each) => `ALTER DATABASE rented SET ${each};`).join("")} END $$`);
  // ALTER DATABASE refuses these, but a stored catalog may hold them.
  const { rowCount } = await admin.query(`UPDATE pg_db_role_setting
    SET setconfig = setconfig || ARRAY['damson.optimizer=perhaps', 'damson.history_retention=a while'] WHERE setdatabase <> 0`);
  expect(rowCount).toBe(1);
  await expectUpkeep({ sweeps: true });
  await owner.query("ALTER DATABASE rented RESET ALL");
});

test("nor does a database that refuses connections, which goes on refusing them", async () => {
  await owner.query("ALTER DATABASE rented ALLOW_CONNECTIONS false");
  await expectUpkeep({ sweeps: true });
  await expect(connect(asOwner("rented"))).rejects.toMatchObject({ code: "55000" });
  await damson(cluster, "scale", "--segments", "2");
});

test.each(["RENAME TO elsewhere", "CONNECTION LIMIT 5"])("nor does an open transaction's %s", async (change) => {
  await owner.query(`BEGIN; ALTER DATABASE rented ${change}`);
  await expectUpkeep({ sweeps: false });
  await owner.query("ROLLBACK");
});

test("its owner can alter it while the coordinator keeps entering it", async () => {
  const superuser = await connect(cluster.url());
  let isVacuuming = true;
  const vacuums = admin
    .query("VACUUM")
    .then(() => admin.query("VACUUM"))
    .finally(() => (isVacuuming = false));
  for (let limit = 10; isVacuuming; limit++) {
    await owner.query(`ALTER DATABASE rented CONNECTION LIMIT ${limit}`);
    await owner.query(`DO $$ BEGIN ALTER DATABASE rented CONNECTION LIMIT ${limit}; END $$`);
    await owner.query(
      limit % 2 ? "GRANT TEMP ON DATABASE rented TO PUBLIC" : "REVOKE TEMP ON DATABASE rented FROM PUBLIC",
    );
    await superuser.query("ALTER DATABASE rented OWNER TO damson; ALTER DATABASE rented OWNER TO tenant");
  }
  await superuser.end();
  await vacuums;
  expect(await value(admin, "SELECT datconnlimit >= 10 FROM pg_database WHERE datname = 'rented'")).toBe("t");
});

test("the database has kept its rows", async () => {
  await owner.query("ALTER DATABASE rented ALLOW_CONNECTIONS true");
  expect(await withClient(asOwner("rented"), (client) => value(client, "SELECT sum(n) FROM kept"))).toBe("1250025000");
  expect(await value(admin, "SELECT count(*) FROM pg_db_role_setting WHERE setdatabase <> 0")).toBe("0");
});

test("and its own retention of history holds for the work in the background", async () => {
  await owner.query("ALTER DATABASE rented SET damson.history_retention = '1 hour'");
  await withClient(asOwner("rented"), async (client) => {
    await client.query("DROP TABLE kept");
    await admin.query("VACUUM");
    await client.query("UNDROP TABLE kept");
    expect(await value(client, "SELECT sum(n) FROM kept")).toBe("1250025000");
  });
});
