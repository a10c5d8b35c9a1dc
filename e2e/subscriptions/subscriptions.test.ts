// Subscriptions to a real PostgreSQL.
import { once } from "node:events";
import { connect as connectTcp, createServer, type AddressInfo, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect, postgresTool, rows, value, withClient } from "../testing/client.ts";
import { metric, processIds, startCluster } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";
import { startOracle, type Oracle } from "../testing/oracle.ts";
import { damson as command } from "../testing/traffic.ts";

const SOON = { timeout: 90_000, interval: 200 };
const db = useDatabase();
let publisher: Oracle;
let source: pg.Client;

beforeAll(async () => {
  publisher = await startOracle({ fsync: "off", wal_level: "logical", max_replication_slots: "20" });
  source = await connect(publisher.url());
});

afterAll(async () => {
  await source?.end();
  await publisher?.stop();
});

const conninfo = (port = publisher.port) => `host=127.0.0.1 port=${port} user=damson dbname=postgres`;
const sorted = async (client: pg.Client, table: string) =>
  (await rows(client, `SELECT * FROM ${table}`)).map((row) => JSON.stringify(row)).sort();
const errorOf = (name: string) => value(db.damson, `SELECT error FROM pg_stat_subscription WHERE subname = '${name}'`);
const slots = async () => (await rows(source, "SELECT slot_name FROM pg_replication_slots")).flat();

async function subscribe(name: string, definition: string, published = `TABLE ${name}`, options = "create_tables") {
  await source.query(`${definition}; CREATE PUBLICATION ${name} FOR ${published}`);
  await db.damson.query(`CREATE SUBSCRIPTION ${name} CONNECTION '${conninfo()}' PUBLICATION ${name} WITH (${options})`);
}

async function becomesEqual(table: string) {
  await expect.poll(() => sorted(db.damson, table), SOON).toEqual(await sorted(source, table));
}

test("a first copy, and then every kind of change, gives the source's values", async () => {
  await subscribe(
    "shop",
    String.raw`CREATE SCHEMA "Shop"; CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN price AS numeric(9, 2);
     CREATE TABLE "Shop"."It""em" (
       id int, region text, note text, big text, at timestamptz, span interval, f float8, n numeric, tags text[],
       doc jsonb, raw bytea, m mood, p price, "__proto__" int, PRIMARY KEY (region, id));
     ALTER TABLE "Shop"."It""em" ALTER big SET STORAGE EXTERNAL;
     INSERT INTO "Shop"."It""em" SELECT n, 'r' || n % 3, E'a\n\\.\t"', repeat(md5(n::text), 200), 'infinity', '-1 day 2 s',
       n / 3::float8, 1.50, '{"a,b",NULL}', '{"k": 1.0}', '\x00ff', 'ok', n, n FROM generate_series(1, 40) n`,
    'TABLES IN SCHEMA "Shop"',
  );
  const item = '"Shop"."It""em"';
  await becomesEqual(item);
  await source.query(String.raw`
    INSERT INTO ${item} (id, region, note) VALUES (100, '', ''), (101, 'NULL', E'\uFEFFmark'), (102, '"\', E'\\.\r\n');
    UPDATE ${item} SET note = NULL WHERE id < 10;
    UPDATE ${item} SET id = -id WHERE id BETWEEN 5 AND 20;
    UPDATE ${item} SET id = 0 WHERE id = 21; UPDATE ${item} SET id = 21 WHERE id = 24; UPDATE ${item} SET id = 24 WHERE id = 0;
    DELETE FROM ${item} WHERE id IN (-5, 30)`);
  await becomesEqual(item);
  await source.query(`DELETE FROM ${item} WHERE id = 100; UPDATE ${item} SET f = 0 WHERE id > 100`);
  await becomesEqual(item);
  await source.query(`INSERT INTO ${item} VALUES (7, 'x'); TRUNCATE ${item}; INSERT INTO ${item} VALUES (8, 'x')`);
  await becomesEqual(item);
  expect(await rows(db.damson, "SELECT state, error FROM pg_stat_subscription WHERE subname = 'shop'")).toEqual([
    ["streaming", null],
  ]);
  await expect
    .poll(() => metric(db.cluster, "damson_subscription_lag_seconds", { subscription: "shop" }), SOON)
    .toBe(0);
  await db.damson.query("DROP SUBSCRIPTION shop");
  expect(await slots()).toEqual([]);
});

test("a table with no key keeps its equal rows, and a column of its own keeps its values", async () => {
  await db.damson.query("CREATE TABLE bag (n numeric, doc json, mine int DEFAULT 1)");
  await subscribe(
    "bag",
    `CREATE TABLE bag (n numeric, doc json); ALTER TABLE bag REPLICA IDENTITY FULL;
     INSERT INTO bag VALUES (1.0, '{}'), (1.0, '{}'), (1.0, '{}'), (1.00, '{}'), (NULL, NULL), (NULL, NULL)`,
  );
  await expect.poll(() => value(db.damson, "SELECT count(*) FROM bag"), SOON).toBe("6");
  await db.damson.query("UPDATE bag SET mine = 2");
  await source.query(
    "DELETE FROM bag WHERE ctid IN ('(0,1)', '(0,5)'); UPDATE bag SET n = 5 WHERE ctid = '(0,2)'; INSERT INTO bag VALUES (9)",
  );
  await becomesEqual("(SELECT n, doc FROM bag)");
  expect(await rows(db.damson, "SELECT n FROM bag WHERE mine <> 2")).toEqual([["9"]]);
  await db.damson.query("DROP SUBSCRIPTION bag");
});

test("keys may pass from row to row under a deferrable key", async () => {
  await subscribe(
    "shifted",
    `CREATE TABLE shifted (id int PRIMARY KEY DEFERRABLE, n int);
    ALTER TABLE shifted REPLICA IDENTITY FULL; INSERT INTO shifted SELECT n, n FROM generate_series(1, 5) n`,
  );
  await becomesEqual("shifted");
  await source.query("UPDATE shifted SET id = id + 1");
  await becomesEqual("shifted");
  await db.damson.query("DROP SUBSCRIPTION shifted");
});

test("added columns follow with their older rows' values, and any other mismatch waits for its remedy", async () => {
  await subscribe("grow", "CREATE TABLE grow (id int PRIMARY KEY, old int); INSERT INTO grow VALUES (1, 1), (2, 2)");
  await becomesEqual("grow");
  const change = (sql: string) => source.query(`${sql}; INSERT INTO grow (id) SELECT max(id) + 1 FROM grow`);
  await change("ALTER TABLE grow ADD plain text, ADD fixed int[] DEFAULT '{1,2}'");
  await becomesEqual("grow");
  await change("ALTER TABLE grow ADD drawn float8 DEFAULT random()");
  await becomesEqual("grow");

  await change("ALTER TABLE grow DROP old");
  await expect.poll(() => errorOf("grow"), SOON).toContain('no longer has its column "old"');
  await db.damson.query("ALTER TABLE grow DROP old; ALTER SUBSCRIPTION grow ENABLE");
  await becomesEqual("grow");
  await change("ALTER TABLE grow ALTER id TYPE bigint USING id * 10");
  await expect.poll(() => errorOf("grow"), SOON).toContain('changed column "id" to bigint');
  await db.damson.query("ALTER TABLE grow ALTER id TYPE bigint; ALTER SUBSCRIPTION grow ENABLE");
  await becomesEqual("grow");
  await expect.poll(() => errorOf("grow"), SOON).toBeNull();
  await db.damson.query("DROP SUBSCRIPTION grow");
});

test("DISABLE, ENABLE and REFRESH PUBLICATION, with row filters, column lists and partitions", async () => {
  await subscribe(
    "picked",
    "CREATE TABLE few (id int PRIMARY KEY, a int, secret int)",
    "TABLE few (id, a) WHERE (id > 0)",
  );
  await db.damson.query("ALTER SUBSCRIPTION picked DISABLE");
  await source.query(`INSERT INTO few VALUES (-1, 1, 1), (1, 1, 1);
    CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted DEFAULT;
    INSERT INTO parted VALUES (1); ALTER PUBLICATION picked SET (publish_via_partition_root);
    ALTER PUBLICATION picked ADD TABLE parted; INSERT INTO parted VALUES (2)`);
  expect(await rows(db.damson, "SELECT state FROM pg_stat_subscription WHERE subname = 'picked'")).toEqual([
    ["disabled"],
  ]);
  await db.damson.query("ALTER SUBSCRIPTION picked REFRESH PUBLICATION; ALTER SUBSCRIPTION picked ENABLE");
  await becomesEqual("parted");
  expect(await rows(db.damson, "SELECT * FROM few")).toEqual([["1", "1"]]);
  await source.query("INSERT INTO parted VALUES (3)");
  await becomesEqual("parted");
  await db.damson.query("DROP SUBSCRIPTION picked");
});

test("a table's code runs as its owner", async () => {
  const owner = `${db.name}_owner`;
  await db.damson.query(`CREATE ROLE ${owner}; CREATE TABLE owned (id int PRIMARY KEY, who name DEFAULT current_user);
    ALTER TABLE owned OWNER TO ${owner}`);
  await subscribe("owned", "CREATE TABLE owned (id int PRIMARY KEY); INSERT INTO owned VALUES (1)");
  await expect.poll(() => rows(db.damson, "SELECT who FROM owned"), SOON).toEqual([[owner]]);
  await db.damson.query("DROP SUBSCRIPTION owned");
});

test("the password shows nowhere, and a dump restores", async () => {
  const uri = `postgresql://damson:s3cr%20et@127.0.0.1:${publisher.port}/postgres`;
  await db.damson.query(`CREATE SUBSCRIPTION hidden CONNECTION '${uri}' PUBLICATION p WITH (connect = false)`);
  const { stdout } = await postgresTool("pg_dump", ["--schema-only", db.url]);
  const [statement] = /CREATE SUBSCRIPTION hidden.*/.exec(stdout)!;
  expect(statement).toContain("password=********");
  const reader = `${db.name}_reader`;
  await db.damson.query(`CREATE ROLE ${reader} IN ROLE pg_read_all_data; SET ROLE ${reader}`);
  expect(await rows(db.damson, "SELECT * FROM pg_damson.subscription_passwords")).toEqual([]);
  await expect(db.damson.query("DROP SUBSCRIPTION hidden")).rejects.toMatchObject({ code: "42501" });
  await db.damson.query("RESET ROLE");
  await db.damson.query("DROP SUBSCRIPTION hidden");
  await db.damson.query(statement);
  await db.damson.query("DROP SUBSCRIPTION hidden");
});

test("what cannot work is refused, and leaves no slot", async () => {
  await source.query("CREATE TABLE absent (id int); CREATE PUBLICATION absent FOR TABLE absent");
  const create = (rest = "", to = conninfo()) =>
    db.damson.query(`CREATE SUBSCRIPTION no CONNECTION '${to}' PUBLICATION absent ${rest}`);
  await expect(create()).rejects.toMatchObject({ code: "42P01" });
  await expect(create("WITH (two_phase)")).rejects.toMatchObject({ code: "0A000" });
  await expect(create("WITH (colour = red)")).rejects.toMatchObject({ code: "42601" });
  await expect(create("", "password=a b")).rejects.toMatchObject({ code: "42601" });
  await expect(create("", `${conninfo()} dbname=none`)).rejects.toMatchObject({ code: "08006" });
  await expect(db.damson.query("CREATE PUBLICATION p FOR ALL TABLES")).rejects.toMatchObject({ code: "0A000" });
  const role = `${db.name}_subscriber`;
  await db.damson.query(
    `CREATE ROLE ${role} IN ROLE pg_create_subscription; GRANT CREATE ON DATABASE ${db.name} TO ${role}; SET ROLE ${role}`,
  );
  await expect(create("", `${conninfo()} password=unused`)).rejects.toMatchObject({ code: "2F003" });
  await db.damson.query("RESET ROLE");
  expect(await slots()).toEqual([]);
});

describe("under faults", () => {
  /** A link to the publisher that can be cut. */
  async function startLink() {
    const sockets = new Set<Socket>();
    const server = createServer((near) => {
      const far = connectTcp(publisher.port, "127.0.0.1");
      for (const [one, other] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(one);
        one
          .on("error", () => undefined)
          .on("close", () => other.destroy())
          .pipe(other);
      }
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const cut = () => sockets.forEach((socket) => socket.destroy());
    return { port: (server.address() as AddressInfo).port, cut, close: () => (cut(), server.close()) };
  }

  test("readers see whole transactions, and each change lands once", async () => {
    const [cluster, link] = [await startCluster({ segments: 2 }), await startLink()];
    const read = (sql: string) => withClient(cluster.url(), (client) => rows(client, sql));
    try {
      await source.query(`CREATE TABLE account (id int PRIMARY KEY, balance int); CREATE TABLE entry (amount int);
        INSERT INTO account SELECT n, 0 FROM generate_series(0, 999) n; CREATE PUBLICATION bank FOR TABLE account, entry`);
      let isWriting = true;
      const writing = (async () => {
        for (const [id, amount] of fc.sample(fc.tuple(fc.nat(999), fc.nat(50)), { seed: 1, numRuns: 20_000 })) {
          if (!isWriting) return;
          const sql = `UPDATE account SET balance = balance + ${amount} WHERE id = ${id}; INSERT INTO entry VALUES (${amount})`;
          await source.query(sql).then(() => sleep(10));
        }
      })();
      await read(`CREATE SUBSCRIPTION bank CONNECTION '${conninfo(link.port)}' PUBLICATION bank WITH (create_tables)`);
      const totals = "SELECT (SELECT sum(balance) FROM account), coalesce(sum(amount), 0), count(*) FROM entry";
      const goesOn = async () => {
        const wanted = Number(await value(source, "SELECT count(*) FROM entry"));
        for (let count = -1; count <= wanted; await sleep(100)) {
          const [[balances, amounts, entries]] = await read(totals).catch(() => [[null, "0", "-1"]]);
          expect(balances ?? "0").toBe(amounts);
          count = Number(entries);
        }
      };
      const faults = [
        link.cut,
        () => process.kill(processIds(cluster).coordinator, "SIGKILL"),
        () => process.kill(processIds(cluster)["segment-1"], "SIGKILL"),
        () => source.query("SELECT pg_terminate_backend(pid) FROM pg_stat_replication"),
        () => command(cluster, "scale", "--segments", "3"),
      ];
      for (const fault of faults) await goesOn().then<unknown>(fault);
      await goesOn();
      isWriting = false;
      await writing;
      await expect.poll(() => read(totals), SOON).toEqual(await rows(source, totals));
      expect(await withClient(cluster.url(), (client) => sorted(client, "account"))).toEqual(
        await sorted(source, "account"),
      );

      await read("ALTER SUBSCRIPTION bank DISABLE");
      await source.query("INSERT INTO entry VALUES (1)");
      const skip = "SELECT pg_replication_slot_advance('bank', pg_current_wal_lsn()) IS NOT NULL";
      await expect.poll(() => value(source, skip), SOON).toBe("t");
      await read("ALTER SUBSCRIPTION bank ENABLE");
      await expect
        .poll(async () => (await read("SELECT error FROM pg_stat_subscription"))[0][0], SOON)
        .toContain("has moved on");
    } finally {
      link.close();
      await cluster.stop();
    }
  }, 300_000);
});
