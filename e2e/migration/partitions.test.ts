import { beforeEach, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();
const run = (sql: string) => db.damson.query(sql);

/** Each leaf that has rows, with its ids. */
const contents = async (table = "t") =>
  Object.fromEntries(
    await rows(
      db.damson,
      `SELECT tableoid::regclass::text, string_agg(id::text, ' ' ORDER BY id) FROM ${table} GROUP BY 1`,
    ),
  ) as unknown;

const bounds = async (table: string) =>
  (
    await rows(
      db.damson,
      `SELECT partitiontablename || ' ' || replace(partitionboundary, 'FOR VALUES ', '') FROM pg_partitions
       WHERE tablename = $1 ORDER BY partitionlevel, parentpartitiontablename, partitionposition`,
      [table],
    )
  ).flat();

describe("the classic syntax", () => {
  it.each([
    ["int", "START (1) END (6) EVERY (2)", ["1 FROM (1) TO (3)", "2 FROM (3) TO (5)", "3 FROM (5) TO (6)"]],
    ["int", "START (1) EXCLUSIVE END (3) INCLUSIVE", ["1 FROM (2) TO (4)"]],
    [
      "int",
      "PARTITION a END (0), PARTITION b START (0), PARTITION c START (9)",
      ["a FROM (MINVALUE) TO (0)", "b FROM (0) TO (9)", "c FROM (9) TO (MAXVALUE)"],
    ],
    ["int", "START (1) END (2), DEFAULT PARTITION rest", ["rest DEFAULT", "2 FROM (1) TO (2)"]],
    [
      "date",
      "PARTITION m START (date '2024-01-01') END ('2024-03-01') EVERY (interval '1 month')",
      ["m_1 FROM ('2024-01-01') TO ('2024-02-01')", "m_2 FROM ('2024-02-01') TO ('2024-03-01')"],
    ],
    [
      "date",
      "START ('2024-02-29'::date) END ('2024-03-31'::date) EVERY ('1 mon'::interval) WITH (tablename='made_1_prt_7')",
      ["7 FROM ('2024-02-29') TO ('2024-03-31')"],
    ],
  ])("on %s makes (%s)", async (type, items, expected) => {
    await run(
      `DROP TABLE IF EXISTS made; CREATE TABLE made (k ${type}) DISTRIBUTED BY (k) PARTITION BY RANGE (k) (${items})`,
    );
    expect(await bounds("made")).toEqual(expected.map((bound) => `made_1_prt_${bound}`));
  });

  it.each([
    ["RANGE (k) (START (1) END (9) EVERY (0))", "42P17"],
    ["RANGE (k) (START (1) END (5), START (4) END (9))", "42P17"],
    ["RANGE (k) (VALUES (1))", "42P16"],
    ["RANGE (k) (START (1) END (2000000000) EVERY (1))", "54000"],
    ["RANGE (absent) (START (1) END (2))", "42703"],
    ["LIST (k) SUBPARTITION BY LIST (k) (VALUES (1))", "42P16"],
  ])("refuses %s", async (clause, code) => {
    await expect(run(`CREATE TABLE bad (k int) DISTRIBUTED BY (k) PARTITION BY ${clause}`)).rejects.toMatchObject({
      code,
    });
    expect(await value(db.damson, "SELECT to_regclass('bad')")).toBeNull();
  });
});

describe("maintenance of ranges", () => {
  const [low, high, rest] = ["t_1_prt_low", "t_1_prt_high", "t_1_prt_rest"];
  const original = { [low]: "1 8", [high]: "11", [rest]: "25 99" };

  beforeEach(async () => {
    await run(`
      DROP TABLE IF EXISTS t, staged;
      CREATE TABLE t (id int, note text) DISTRIBUTED BY (id) PARTITION BY RANGE (id)
        (PARTITION low START (0) END (10), PARTITION high START (10) END (20), DEFAULT PARTITION rest);
      INSERT INTO t VALUES (1), (8), (11), (25), (99)`);
  });

  it.each([
    ["DROP PARTITION FOR (RANK(1))", { [high]: "11", [rest]: "25 99" }],
    ["TRUNCATE PARTITION FOR (15); ALTER TABLE t DROP PARTITION IF EXISTS absent", { [low]: "1 8", [rest]: "25 99" }],
    ["RENAME PARTITION low TO early, DROP DEFAULT PARTITION", { t_1_prt_early: "1 8", [high]: "11" }],
    ["RENAME TO staged; CREATE TABLE t AS SELECT * FROM staged_1_prt_low", { t: "1 8" }],
    [
      `RENAME TO ${"x".repeat(60)}; ALTER TABLE ${"x".repeat(60)} RENAME TO t; ALTER TABLE t DROP PARTITION high`,
      { [low]: "1 8", [rest]: "25 99" },
    ],
    ["ADD PARTITION more START (30) END (40); INSERT INTO t VALUES (30)", { ...original, t_1_prt_more: "30" }],
    [
      "SPLIT PARTITION low AT (8) INTO (PARTITION a, PARTITION b)",
      { t_1_prt_a: "1", t_1_prt_b: "8", [high]: "11", [rest]: "25 99" },
    ],
    [
      "SPLIT DEFAULT PARTITION START (20) END (30) INTO (PARTITION more, DEFAULT PARTITION)",
      { ...original, t_1_prt_more: "25", [rest]: "99" },
    ],
  ])("can %s", async (action, expected) => {
    await run(`ALTER TABLE t ${action}`);
    expect(await contents()).toEqual(expected);
  });

  it("exchanges a table for a partition, and copies no rows", async () => {
    const files = (table: string) =>
      rows(db.damson, "SELECT file FROM pg_damson.stripes WHERE relation = $1::regclass ORDER BY 1", [table]);
    await run("CREATE TABLE staged (LIKE t); INSERT INTO staged VALUES (2), (3)");
    await run("VACUUM staged");
    const before = await files("staged");
    await run("ALTER TABLE t EXCHANGE PARTITION FOR (5) WITH TABLE staged");
    expect([await contents(), await contents("staged")]).toEqual([{ ...original, [low]: "2 3" }, { staged: "1 8" }]);
    expect(await files(low)).toEqual(before);
  });

  it("exchanges again and again with an indexed table of another schema", async () => {
    const exchange = "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE aside.staged";
    await run(
      `CREATE INDEX ON t (note); CREATE SCHEMA aside; CREATE TABLE aside.staged (LIKE t); ${exchange}; ${exchange}`,
    );
    expect(await contents()).toEqual(original);
  });

  it("gives partitions their root's privileges, also new ones", async () => {
    const privileged = `SELECT count(*) FROM pg_partition_tree('t') WHERE has_table_privilege('public', relid, 'TRUNCATE')`;
    await run(`
      GRANT TRUNCATE ON t TO PUBLIC; CREATE TABLE staged (LIKE t);
      ALTER TABLE t SPLIT PARTITION low AT (5), EXCHANGE PARTITION high WITH TABLE staged`);
    expect(await value(db.damson, privileged)).toBe("5");
    await run("REVOKE ALL ON TABLE public.t FROM PUBLIC");
    expect(await value(db.damson, privileged)).toBe("0");
  });

  it("changes nothing when it refuses", async () => {
    await run("CREATE TABLE staged (LIKE t); INSERT INTO staged VALUES (2), (10)");
    for (const [action, code] of [
      ["EXCHANGE PARTITION low WITH TABLE staged WITHOUT VALIDATION", "23514"],
      ["EXCHANGE PARTITION low WITH TABLE absent", "42P01"],
      ["ADD PARTITION more START (20) END (30)", "23514"],
      ["SPLIT PARTITION low AT (15)", "42P17"],
      ["DROP PARTITION FOR (RANK(3))", "42704"],
    ]) {
      await expect(run(`ALTER TABLE t ${action}`), action).rejects.toMatchObject({ code });
    }
    expect([await contents(), await contents("staged")]).toEqual([original, { staged: "2 10" }]);
  });
});

it("takes one expression, and nothing after it, as a bound in a dumped template", async () => {
  const create = (bound: string) => {
    const template = [{ name: "north", bound: { kind: "list", values: [bound] } }];
    const levels = [
      { strategy: "range", columns: ["year"] },
      { strategy: "list", columns: ["region"], template },
    ];
    return run(`CREATE TABLE dumped (id int, year int, region text) PARTITION BY RANGE (year)
      WITH (partition_levels = $$${JSON.stringify(levels)}$$)`);
  };
  await expect(create("'se') PARTITION BY HASH (id")).rejects.toMatchObject({ code: "22023" });
  await create("'se' -- Sweden");
  await run("ALTER TABLE dumped ADD PARTITION a START (2023) END (2024); INSERT INTO dumped VALUES (1, 2023, 'se')");
  expect(await contents("dumped")).toEqual({ dumped_1_prt_a_2_prt_north: "1" });
});

it("maintains lists below ranges, by their template", async () => {
  await run(`
    CREATE TABLE sales (id int, year int, region text) DISTRIBUTED BY (id) PARTITION BY RANGE (year)
      SUBPARTITION BY LIST (region) SUBPARTITION TEMPLATE (SUBPARTITION north VALUES ('se', 'no'))
      (PARTITION a START (2023) END (2024));
    ALTER TABLE sales RENAME region TO country;
    ALTER TABLE sales ADD PARTITION b START (2024) END (2025);
    ALTER TABLE sales SET SUBPARTITION TEMPLATE (DEFAULT SUBPARTITION anywhere);
    ALTER TABLE sales ADD PARTITION c START (2025) END (2026);
    INSERT INTO sales VALUES (1, 2023, 'se'), (2, 2024, 'se'), (3, 2024, 'no'), (4, 2025, 'it');
    ALTER TABLE sales ALTER PARTITION b SPLIT PARTITION north AT ('no') INTO (PARTITION se, PARTITION no);
    ALTER TABLE sales RENAME PARTITION FOR (2023) TO old`);
  expect(await contents("sales")).toEqual({
    sales_1_prt_old_2_prt_north: "1",
    sales_1_prt_b_2_prt_se: "2",
    sales_1_prt_b_2_prt_no: "3",
    sales_1_prt_c_2_prt_anywhere: "4",
  });
  const listed = await rows(
    db.damson,
    `SELECT partitionlevel, partitiontype, parentpartitionname, partitionrank, partitionrangestart, partitionlistvalues
     FROM pg_partitions WHERE tablename = 'sales' AND partitionname IN ('b', 'no') ORDER BY 1`,
  );
  expect(listed).toEqual([
    ["0", "range", null, "2", "2024", null],
    ["1", "list", "b", null, null, "'no'"],
  ]);
});
