// Counts, minimums and maximums that the manifest answers, against PostgreSQL.
import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum } from "../testing/differential.ts";

const db = useDatabase();

/** Checks the answer, and says how many of the stripes the manifest answered for. */
async function answered(sql: string) {
  await expectSame(db, `${sql};`);
  const plan = (await rows(db.damson, `EXPLAIN ANALYZE ${sql}`)).join("\n");
  const [, known, all] = /Stripes From Manifest: (\d+) of (\d+)/.exec(plan) ?? [];
  return known === undefined ? "none" : known === all ? "all" : "some";
}

const RANGED = ["id", "price", "day", "at", "absent"];
const TOTALS = `count(*), count(name), ${RANGED.map((name) => `count(${name}), min(${name}), max(${name})`)}`;

const FACTS = `CREATE TABLE facts (id bigint, price numeric(8, 2), day date, at timestamptz, absent int, name text, loose numeric,
       ratio float8) DISTRIBUTED BY (id);
     INSERT INTO facts SELECT n + 9007199254740000, nullif(n % 977, 5) / 1000.0 - 0.5,
       CASE n WHEN 1 THEN date '0044-03-15 BC' WHEN 2 THEN 'infinity' ELSE date '2020-01-01' + n END,
       CASE n WHEN 1 THEN timestamptz '0044-03-15 10:00:00.25+00 BC' WHEN 2 THEN '12345-01-01 00:00+00' END,
       NULL, nullif('n' || n % 7, 'n3'), n / 7.0, CASE n WHEN 9 THEN 'NaN'::float8 ELSE n END
     FROM generate_series(1, 5000) n;`;

beforeAll(() => Promise.all([db.damson.query(FACTS), db.oracle.query(withoutGreenplum(FACTS))]));

it("answers for whole stripes, and scans for what their entries lack", async () => {
  expect(await answered(`SELECT ${TOTALS} FROM facts`)).toBe("all");
  expect(await answered("SELECT max(price) * 3, min(at)::date, count(*) + 1 FROM facts HAVING count(*) > 1")).toBe(
    "all",
  );
  expect(await answered("SELECT count(*) FROM facts WHERE id > 0")).toBe("all");
  for (const total of [
    "min(name)",
    "max(loose)",
    "max(ratio)",
    "count(DISTINCT price)",
    "count(*), sum(id)",
    "max(-id)",
  ])
    expect(await answered(`SELECT ${total} FROM facts`), total).toBe("none");
  for (const rest of ["WHERE price > -1", "WHERE day < '2021-01-01'", "TABLESAMPLE BERNOULLI (0)"])
    expect(await answered(`SELECT count(*) FROM facts ${rest}`), rest).toBe("none");
});

it("follows buffered rows, deletes, new columns and history", async () => {
  await expectSame(db, "CREATE TABLE changing AS SELECT * FROM facts DISTRIBUTED BY (id);");
  const before = await value(db.damson, "SELECT clock_timestamp()");
  await expectSame(db, "BEGIN; INSERT INTO changing (id, price, day) VALUES (1, 99, '-infinity');");
  expect(await answered(`SELECT ${TOTALS} FROM changing`)).toBe("some");
  await expectSame(db, "DELETE FROM changing WHERE id = 9007199254745000;");
  expect(await answered(`SELECT ${TOTALS} FROM changing`)).toBe("some");
  await expectSame(db, "ROLLBACK; BEGIN; DELETE FROM changing WHERE id > 9007199254741000;");
  expect(await answered("SELECT count(*), count(id), max(absent) FROM changing")).toBe("all");
  expect(await answered("SELECT max(id) FROM changing")).toBe("none");
  expect(await answered("SELECT count(name) FROM changing")).toBe("none");
  await expectSame(db, "COMMIT; ALTER TABLE changing ADD given int DEFAULT 7, ADD empty date;");
  expect(await answered("SELECT count(given), count(empty), min(empty) FROM changing")).toBe("all");
  await answered("SELECT min(given) FROM changing");
  const past = `SELECT count(*), max(id) FROM changing FOR SYSTEM_TIME AS OF '${before}'`;
  expect(await rows(db.damson, past)).toEqual([["5000", "9007199254745000"]]);
});

it("answers for whole partitions, and counts a replicated table once", async () => {
  await expectSame(
    db,
    `CREATE TABLE parts (id int, region text, day date) PARTITION BY LIST (region) DISTRIBUTED BY (id);
     CREATE TABLE parts_a PARTITION OF parts FOR VALUES IN ('a') PARTITION BY RANGE (day);
     CREATE TABLE parts_a1 PARTITION OF parts_a FOR VALUES FROM ('2020-01-01') TO ('2020-01-06');
     CREATE TABLE parts_a2 PARTITION OF parts_a DEFAULT;
     CREATE TABLE parts_bc PARTITION OF parts FOR VALUES IN ('b', 'c');
     CREATE TABLE parts_d PARTITION OF parts FOR VALUES IN ('d', NULL);
     INSERT INTO parts SELECT n, ('{a,b,c,d}'::text[])[n % 5 + 1], date '2020-01-01' + n % 11 FROM generate_series(1, 30000) n;
     CREATE TABLE everywhere AS SELECT * FROM parts WHERE id < 5000 DISTRIBUTED REPLICATED;`,
  );
  const among = (condition: string) => answered(`SELECT count(*), max(id), min(day) FROM parts WHERE ${condition}`);
  expect(await among("region = 'a' AND day < '2020-01-06'")).toBe("all");
  expect(await among("region IN ('a', 'b', 'c')")).toBe("all");
  expect(await among("region < 'c'")).toBe("some");
  expect(await among("region = 'd'")).toBe("none");
  expect(await answered("SELECT count(*), count(region), max(id) FROM everywhere")).toBe("all");
  await expectSame(db, "BEGIN; INSERT INTO everywhere VALUES (77777);");
  expect(await answered("SELECT count(*), count(region), max(id) FROM everywhere")).toBe("some");
  await expectSame(db, "SELECT count(*) FROM parts WHERE id > (SELECT count(*) FROM everywhere); ROLLBACK;");
});

it("counts only the rows that row security shows", () =>
  expectSame(
    db,
    `BEGIN;
     ALTER TABLE facts ENABLE ROW LEVEL SECURITY;
     CREATE POLICY early ON facts USING (day < '2021-01-01');
     SET LOCAL ROLE pg_read_all_data;
     SELECT count(*), max(day) FROM facts;
     ROLLBACK;`,
  ));
