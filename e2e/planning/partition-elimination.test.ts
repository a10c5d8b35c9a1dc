import { beforeAll, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { withoutGreenplum } from "../testing/differential.ts";

const hashed = (table: string, key: string) => [
  `CREATE TABLE ${table} (LIKE source) PARTITION BY HASH (${key}) DISTRIBUTED BY (id)`,
  ...[0, 1, 2, 3, 4].map(
    (at) => `CREATE TABLE ${table}_${at} PARTITION OF ${table} FOR VALUES WITH (MODULUS 5, REMAINDER ${at})`,
  ),
  `INSERT INTO ${table} SELECT * FROM source`,
];

const SCHEMA = [
  `CREATE TABLE source (id int, big bigint, word text, day date, at timestamp, code uuid, kind varchar(3)) DISTRIBUTED BY (id)`,
  `INSERT INTO source SELECT n, (n - 20) * 1234567890123, left(md5(n::text), n), date '1999-12-01' + n * 3,
     timestamp '1999-12-01' + n * interval '3 days', md5(n::text)::uuid, (ARRAY['a', 'b', 'c'])[n % 4] FROM generate_series(0, 39) n`,
  ...hashed("by_number", "big"),
  ...hashed("by_many", "word, day, code, kind"),
  "CREATE TABLE nested (LIKE source) PARTITION BY RANGE (at) DISTRIBUTED BY (id)",
  "CREATE TABLE nested_old PARTITION OF nested FOR VALUES FROM (MINVALUE) TO ('2000-01-01')",
  "CREATE TABLE nested_new PARTITION OF nested FOR VALUES FROM ('2000-01-01') TO ('2000-03-01') PARTITION BY LIST (kind)",
  "CREATE TABLE nested_a PARTITION OF nested_new FOR VALUES IN ('a', NULL)",
  "CREATE TABLE nested_b PARTITION OF nested_new DEFAULT",
  "CREATE TABLE nested_rest PARTITION OF nested DEFAULT",
  "INSERT INTO nested SELECT * FROM source",
].join(";");

const database = useDatabase();
beforeAll(() => Promise.all([database.damson.query(SCHEMA), database.oracle.query(withoutGreenplum(SCHEMA))]));

const lines = async (sql: string) => (await rows(database.damson, sql)).join("\n");

it.each([
  ["nested WHERE at < '2000-01-01'", "1 (out of 4)"],
  ["nested WHERE at >= date '2000-01-01' AND at < date '2000-02-01' + 7", "2 (out of 4)"],
  ["nested WHERE at BETWEEN '2000-01-05' AND '2000-02-05' AND kind IS NULL", "1 (out of 4)"],
  ["nested WHERE at > now() - interval '1 day'", "1 (out of 4)"],
  ["nested WHERE timestamptz '1999-12-20 10:00+05' > at", "1 (out of 4)"],
  ["nested WHERE kind IN ('b', 'c')", "3 (out of 4)"],
  ["nested WHERE at IS NULL OR at > '2000-03-01'", "1 (out of 4)"],
  ["nested WHERE at < '2000-01-01' OR id = 20", "4 (out of 4)"],
  ["by_number WHERE big = 0", "1 (out of 5)"],
  ["by_number WHERE big > 0", "5 (out of 5)"],
  ["by_many WHERE word = 'x'", "5 (out of 5)"],
])("reads only the partitions that can match: %s", async (source, selected) => {
  const sql = `SELECT id FROM ${source} ORDER BY id`;
  expect(await lines(`EXPLAIN ${sql}`)).toContain(`Partitions selected: ${selected}`);
  expect(await rows(database.damson, sql)).toEqual(await rows(database.oracle, sql));
});

it.each([
  ["by_number", ["big"]],
  ["by_many", ["word", "day", "code", "kind"]],
])("finds every row of %s in the one hash partition that it reads", async (table, key) => {
  const tests = key.map((name) => `'${name} ' || coalesce('= ' || quote_literal(${name}), 'IS NULL')`);
  const conditions = (await rows(database.oracle, `SELECT concat_ws(' AND ', ${tests}) FROM source`)).flat();
  const sql = conditions.map((condition) => `SELECT id FROM ${table} WHERE ${condition}`).join(" UNION ALL ");
  expect((await lines(`EXPLAIN ${sql}`)).match(/Partitions selected: \d+/g)).toEqual(
    Array(40).fill("Partitions selected: 1"),
  );
  expect(await rows(database.damson, sql)).toHaveLength(40);
});

it.each([
  ["nested p JOIN source s USING (at)", "1 (out of 4)"],
  ["by_number p JOIN source s USING (big)", "1 (out of 5)"],
])("skips partitions by the other side of a join: %s", async (source, scanned) => {
  const sql = `SELECT p.id FROM ${source} WHERE s.id = 3`;
  expect(await lines(`EXPLAIN ANALYZE ${sql}`)).toContain(`Partitions scanned: ${scanned}`);
  expect(await rows(database.damson, sql)).toEqual([["3"]]);
});
