import { describe, expect, it } from "vitest";
import { rows, value, withClient } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const db = useDatabase();
const run = (sql: string) => db.damson.query(sql);
const policy = (table: string) => value(db.damson, "SELECT pg_get_table_distributedby($1::regclass)", [table]);

describe("a table's distribution", () => {
  it.each([
    ["(a int, b int) DISTRIBUTED BY (b, a)", "BY (b, a)"],
    ["(a int) WITH (appendonly = true, compresstype = zstd, fillfactor = 70) DISTRIBUTED RANDOMLY", "RANDOMLY"],
    ["(a int ENCODING (compresstype = zlib)) USING ao_column DISTRIBUTED REPLICATED", "REPLICATED"],
    ["(doc json, b date, c int)", "BY (b)"],
    ["(doc json)", "RANDOMLY"],
    ["(a int, b int, c int, PRIMARY KEY (b, c), UNIQUE (a, c))", "BY (c)"],
    ["(a int, b int); ALTER TABLE made ADD PRIMARY KEY (b)", "BY (b)"],
    ["(a int, b int) DISTRIBUTED BY (a, b); ALTER TABLE made DROP b", "RANDOMLY"],
    ['(a int) DISTRIBUTED BY (a); ALTER TABLE made RENAME a TO "A b"', 'BY ("A b")'],
    ["(a int) DISTRIBUTED RANDOMLY; ALTER TABLE made ALTER a SET ENCODING (compresstype = zlib)", "RANDOMLY"],
    ["(LIKE source)", "BY (k)"],
    ["AS SELECT v, k AS renamed FROM source", "BY (renamed)"],
    ["AS SELECT k, count(*) FROM source GROUP BY k", "BY (k)"],
    ["AS SELECT v FROM source", "RANDOMLY"],
    ["AS SELECT * FROM generate_series(1, 3)", "RANDOMLY"],
  ])("of CREATE TABLE made %s is %s", async (definition, expected) => {
    await run("DROP TABLE IF EXISTS made; CREATE TABLE IF NOT EXISTS source (v text, k int) DISTRIBUTED BY (k)");
    await run(`CREATE TABLE made ${definition}`);
    expect(await policy("made")).toBe(`DISTRIBUTED ${expected}`);
  });

  it.each([
    ["(a int) DISTRIBUTED BY (b)", "42703"],
    ["(a int PRIMARY KEY, b int) DISTRIBUTED BY (b)", "42P16"],
    ["(a int UNIQUE) DISTRIBUTED RANDOMLY", "42P16"],
    ["(a int) WITH (orientation = sideways)", "22023"],
  ])("refuses %s", async (definition, code) => {
    await expect(run(`CREATE TABLE bad ${definition}`)).rejects.toMatchObject({ code });
    expect(await value(db.damson, "SELECT to_regclass('bad')")).toBeNull();
  });

  it("is announced when Damson chooses it, and follows the setting", async () => {
    expect(await withNotices(db.damson, () => run("CREATE TABLE chosen (a int)"))).toEqual([
      'table "chosen" has no DISTRIBUTED clause, so it is distributed by (a)',
    ]);
    await run("BEGIN; SET LOCAL gp_create_table_random_default_distribution = on; CREATE TABLE loose (a int); COMMIT");
    expect(await policy("loose")).toBe("DISTRIBUTED RANDOMLY");
  });

  it("takes a query's parameters", async () => {
    await db.damson.query("CREATE TABLE bound AS SELECT $1::int + g AS n FROM generate_series(1, $2::int) g", [10, 2]);
    expect(await rows(db.damson, "SELECT n FROM bound ORDER BY n")).toEqual([["11"], ["12"]]);
  });

  it("moves the rows when it changes, and the views show where they are", async () => {
    await run("CREATE TABLE uneven AS SELECT g AS id, 1 AS same FROM generate_series(1, 3000) g DISTRIBUTED BY (same)");
    const skew = () => value(db.damson, "SELECT skew FROM gp_table_skew WHERE tablename = 'uneven'");
    expect(await skew()).toBe("3.00");
    expect(
      await value(db.damson, "SELECT round(skccoeff) FROM gp_toolkit.gp_skew_coefficients WHERE skcrelname = 'uneven'"),
    ).toBe("173");
    await run("ALTER TABLE uneven SET DISTRIBUTED BY (id)");
    expect(Number(await skew())).toBeLessThan(1.15);
    expect(
      await rows(db.damson, "SELECT gp_segment_id, count(*) FROM gp_dist_random('uneven') GROUP BY 1 ORDER BY 1"),
    ).toEqual(
      await rows(db.damson, "SELECT segment, rows FROM gp_table_segments WHERE tablename = 'uneven' ORDER BY 1"),
    );
    expect(
      await rows(
        db.damson,
        "SELECT policytype, numsegments, distkey FROM gp_distribution_policy WHERE localoid = 'uneven'::regclass",
      ),
    ).toEqual([["p", "3", "1"]]);
  });

  it("shows in gp_segment_id, also to a view and to a new table", async () => {
    await run(`
      CREATE TABLE spread AS SELECT g FROM generate_series(1, 90) g DISTRIBUTED BY (g);
      CREATE VIEW places AS SELECT gp_segment_id, g FROM spread;
      CREATE MATERIALIZED VIEW counted AS SELECT gp_segment_id AS place, count(*) FROM spread GROUP BY 1 WITH NO DATA;
      REFRESH MATERIALIZED VIEW counted;
      ALTER MATERIALIZED VIEW counted SET DISTRIBUTED REPLICATED;
      CREATE TABLE noted AS SELECT gp_segment_id AS place, g FROM spread DISTRIBUTED RANDOMLY`);
    const expected = await rows(
      db.damson,
      "SELECT segment, rows FROM gp_table_segments WHERE tablename = 'spread' ORDER BY 1",
    );
    for (const sql of [
      "gp_segment_id, count(*) FROM places GROUP BY 1",
      "* FROM counted",
      "place, count(*) FROM noted GROUP BY 1",
    ]) {
      expect(await rows(db.damson, `SELECT ${sql} ORDER BY 1`), sql).toEqual(expected);
    }
  });

  it("counts as random once another release's hash function placed the rows", async () => {
    await run("CREATE TABLE older AS SELECT g AS id FROM generate_series(1, 30) g DISTRIBUTED RANDOMLY");
    await run(
      "UPDATE pg_damson.tables SET policy = 'hashed', key = '{1}', fingerprint = 'other' WHERE relation = 'older'::regclass",
    );
    const lookUps = Array.from({ length: 6 }, (_, id) => `(SELECT count(*) FROM older WHERE id = ${id + 1})`).join(
      " + ",
    );
    expect(await value(db.damson, `SELECT ${lookUps}`)).toBe("6");
    await run("ALTER TABLE older SET WITH (reorganize = true)");
    expect(await value(db.damson, `SELECT ${lookUps}`)).toBe("6");
    expect((await rows(db.damson, "EXPLAIN SELECT * FROM older WHERE id = 1")).join()).toContain("Gather Motion 1:1");
  });

  it("needs a database in UTF8, which the segments' text is in", async () => {
    const name = `${db.name}_latin`;
    await run(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`);
    const creating = withClient(db.url.replace(db.name, name), (client) => client.query("CREATE TABLE t (a text)"));
    await expect(creating).rejects.toMatchObject({ code: "0A000" });
    await run(`DROP DATABASE ${name} WITH (FORCE)`);
  });

  it("lists the segments", async () => {
    const listed = await rows(db.damson, "SELECT content, role, status FROM gp_segment_configuration ORDER BY 1");
    expect(listed).toEqual(["-1", "0", "1", "2"].map((content) => [content, "p", "u"]));
    expect(await value(db.damson, "SELECT count(DISTINCT gp_segment_id) FROM gp_dist_random('gp_id')")).toBe("3");
  });
});
