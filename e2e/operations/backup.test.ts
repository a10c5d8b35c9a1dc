import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { rows, value, withClient } from "../testing/client.ts";
import {
  DAMSON,
  flipBit,
  metric,
  removeFolder,
  startCluster,
  temporaryFolder,
  type TestCluster,
} from "../testing/cluster.ts";
import { AUDIT, audited, createBank, damson, underTraffic } from "../testing/traffic.ts";

const NO_WORKERS = ["--anser-workers", "0"];
const PASSWORD = "SELECT rolpassword FROM pg_authid WHERE rolname = 'damson'";

const folder = temporaryFolder();
const repository = join(folder, "the backups");
const original = { dataDirectory: join(folder, "original") };
const olderCatalog = join(folder, "older catalog");
let cluster: TestCluster;
let firstName: string;
let password: string | null;

async function backUp() {
  const [, name, files, copied] = /^Backup (\S+) .*: (\d+) files, (\d+) of them new/.exec(
    await damson(cluster, "backup", "--to", repository),
  )!;
  return { name, files: Number(files), copied: Number(copied) };
}

function inspect(command: string, from: string) {
  return spawnSync(process.execPath, [DAMSON, "backup", command, "--from", from], { encoding: "utf8" });
}

async function startRestored(dataDirectory: string) {
  const restored = await startCluster({ dataDirectory, flags: NO_WORKERS });
  onTestFinished(() => restored.stop());
  return restored;
}

beforeAll(async () => {
  cluster = await startCluster({ ...original, segments: 2, flags: NO_WORKERS });
  await withClient(cluster.url(), createBank);
  await withClient(cluster.url(), (client) =>
    client.query("CREATE TABLE still AS SELECT generate_series(1, 50000) n DISTRIBUTED BY (n)"),
  );
  password = await withClient(cluster.url(), (client) => value(client, `ALTER ROLE damson PASSWORD 'a'; ${PASSWORD}`));
});

afterAll(async () => {
  await cluster?.stop();
  removeFolder(folder);
});

test("backups are taken while writes go on, and copy only what is new", async () => {
  await underTraffic(cluster.url(), async () => (firstName = (await backUp()).name));
  await withClient(cluster.url(), (client) =>
    client.query("CREATE ROLE auditor; CREATE TABLE later AS SELECT 7 AS n DISTRIBUTED BY (n)"),
  );
  const second = await backUp();
  expect(second.copied).toBeGreaterThan(0);
  expect(second.copied).toBeLessThan(second.files);
  expect(await metric(cluster, "damson_backup_last_success_timestamp_seconds")).toBeGreaterThan(
    Date.now() / 1000 - 600,
  );
});

test.each(["segment-0/scratch/b", "segment-1/stripes", "coordinator/engine/scratch/a/b"])(
  "a backup into %s, which would be erased, is refused",
  async (path) => {
    await expect(damson(cluster, "backup", "--to", join(original.dataDirectory, path))).rejects.toThrow(
      /Damson clears/,
    );
  },
);

test("a backup mends what is damaged at the destination, which verify names until then", async () => {
  const { name } = await backUp();
  const { files } = JSON.parse(readFileSync(join(repository, "backups", `${name}.json`), "utf8"));
  const sql = "SELECT file FROM pg_damson.stripes WHERE relation = 'still'::regclass";
  const [flipped, gone] = (await withClient(cluster.url(), (client) => rows(client, sql))).flat() as string[];
  expect(files.map(({ file }: { file: string }) => file)).toEqual(expect.arrayContaining([flipped, gone]));
  flipBit(join(repository, "files", flipped));
  rmSync(join(repository, "files", gone));
  const faulty = inspect("verify", repository);
  expect(faulty.status).toBe(1);
  for (const line of [`${flipped}" is damaged`, `${gone}" is missing`, `${name} cannot be restored`]) {
    expect(faulty.stdout).toContain(line);
  }
  expect(await damson(cluster, "backup", "--to", repository)).toContain("1 files that were there were damaged");
  expect(inspect("verify", repository)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`${name} is whole`),
    stderr: expect.stringContaining(`[${"#".repeat(24)}]`),
  });
});

test("one table comes back into the running cluster, beside the original, or not at all", async () => {
  const query = (sql: string) => withClient(cluster.url(), (client) => rows(client, sql));
  await query(`CREATE TABLE "Odd ""sales" (id serial, day int CHECK (day > 0), note text) DISTRIBUTED BY (note) PARTITION BY RANGE (day);
    CREATE TABLE early PARTITION OF "Odd ""sales" FOR VALUES FROM (0) TO (50);
    CREATE TABLE late PARTITION OF "Odd ""sales" DEFAULT;
    INSERT INTO "Odd ""sales" (day, note) SELECT 1 + n % 100, 'é' || n FROM generate_series(1, 50000) n;
    DELETE FROM "Odd ""sales" WHERE day = 7; GRANT SELECT ON "Odd ""sales" TO auditor`);
  const describe = (table: string) =>
    query(`SELECT count(*), sum(hashtext(note) + day), count(DISTINCT tableoid), pg_get_table_distributedby('${table}'::regclass),
      has_table_privilege('auditor', '${table}', 'SELECT') FROM ${table}`);
  const before = await describe('"Odd ""sales"');
  await backUp();
  await query(`UPDATE "Odd ""sales" SET day = 1`);
  const restore = (...flags: string[]) =>
    damson(cluster, "restore", "--from", repository, "--table", '"Odd ""sales"', "--into", cluster.url(), ...flags);
  await Promise.all([
    expect(restore()).rejects.toThrow(/nothing was restored.*already exists: drop it, or give --schema/),
    restore("--schema", "recovered"),
  ]);
  expect(await describe('recovered."Odd ""sales"')).toEqual(before);
});

test("backups are taken beside checkpoints and new databases, and expire by count or age", async () => {
  const rolling = join(folder, "rolling");
  const names = () => inspect("list", rolling).stdout.match(/^\d\S+/gm);
  const take = async (...flags: string[]) =>
    /^Backup (\S+)/.exec(await damson(cluster, "backup", "--to", rolling, ...flags))![1];
  let isOver = false;
  const churn = withClient(cluster.url(), async (client) => {
    const steps = ["CREATE DATABASE churn", "SELECT pg_switch_wal()", "CHECKPOINT", "DROP DATABASE churn"];
    while (!isOver) for (const step of steps) await client.query(step);
  });
  await Promise.all([take().finally(() => (isOver = true)), churn]);
  writeFileSync(join(rolling, "files", "notes.txt"), "not Damson's");
  writeFileSync(join(rolling, "files", "0a-0123456789abcdef.stripe"), "left by a backup that failed");
  const [second, third] = [await take("--keep", "1", "--keep-for", "1h"), await take("--keep", "2")];
  expect(names()).toEqual([second, third]);
  const list = join(rolling, "backups", `${third}.json`);
  writeFileSync(list, readFileSync(list, "utf8").replace('"segments":2', '"segments":3'));
  expect(inspect("list", rolling).stdout).toMatch(new RegExp(`${third} +damaged`));
  const fourth = await take("--keep-for", "1s");
  expect(names()).toEqual([fourth]);
  const { files } = JSON.parse(readFileSync(join(rolling, "backups", `${fourth}.json`), "utf8"));
  expect(readdirSync(join(rolling, "files")).sort()).toEqual(
    [...files.map(({ file }: { file: string }) => file), "notes.txt"].sort(),
  );
  expect(readdirSync(join(rolling, "catalogs"))).toEqual([`${fourth}.tar.gz`]);
  await cluster.stop();
  cpSync(join(original.dataDirectory, "coordinator"), olderCatalog, { recursive: true });
  cluster = await startCluster({ ...original, flags: NO_WORKERS });
  await damson(cluster, "scale", "--segments", "1");
  await withClient(cluster.url(), (client) => client.query("VACUUM"));
  await cluster.stop();
});

test("the segments refuse an older copy of the coordinator's folder", async () => {
  rmSync(join(original.dataDirectory, "coordinator"), { recursive: true });
  cpSync(olderCatalog, join(original.dataDirectory, "coordinator"), { recursive: true });
  await expect(startCluster({ ...original, flags: NO_WORKERS })).rejects.toThrow("is an older copy");
});

test("a backup that was taken under writes restores to one moment", async () => {
  const target = { dataDirectory: join(folder, "first") };
  await damson(target, "restore", "--from", repository, "--backup", firstName);
  await withClient((await startRestored(target.dataDirectory)).url(), async (client) => {
    expect(await rows(client, AUDIT)).toEqual(audited());
    expect(await value(client, "SELECT to_regclass('later')")).toBeNull();
    expect(await value(client, PASSWORD)).toBe(password);
  });
});

test("a coordinator that has lost its data refuses the segments', and a restore mends it, also after a resize", async () => {
  await expect(damson(original, "restore", "--from", repository)).rejects.toThrow("holds a cluster");
  rmSync(join(original.dataDirectory, "coordinator", "host"), { recursive: true });
  await expect(startCluster({ ...original, flags: NO_WORKERS })).rejects.toThrow(/catalog.*restore a backup/);
  rmSync(join(original.dataDirectory, "coordinator"), { recursive: true });
  await expect(startCluster({ ...original, flags: NO_WORKERS })).rejects.toThrow("restore a backup");
  await damson(original, "restore", "--from", repository);
  await withClient((await startRestored(original.dataDirectory)).url(), async (client) => {
    expect(await rows(client, AUDIT)).toEqual(audited());
    expect(await rows(client, "SELECT n, rolname FROM later, pg_roles WHERE rolname = 'auditor'")).toEqual([
      ["7", "auditor"],
    ]);
  });
});

test("a damaged backup, and a place with none, are refused by name", async () => {
  const target = { dataDirectory: join(folder, "never") };
  await expect(damson(target, "restore", "--from", folder)).rejects.toThrow("holds no backup");
  const damaged = join(folder, "damaged");
  cpSync(repository, damaged, { recursive: true });
  for (const file of readdirSync(join(damaged, "files"))) writeFileSync(join(damaged, "files", file), "rot");
  await expect(damson(target, "restore", "--from", damaged)).rejects.toThrow(
    /could not restore "files\/.*checksum has changed/,
  );
  await expect(startCluster({ ...target, flags: NO_WORKERS })).rejects.toThrow("did not end: run it again");
});
