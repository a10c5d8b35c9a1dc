import { describe, expect, it, onTestFinished } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, outcomes } from "../testing/differential.ts";

const database = useDatabase();

describe("parameters", () => {
  it("give PostgreSQL's rows and errors", async () => {
    await expectSame(
      database,
      `CREATE DOMAIN positive AS int CHECK (VALUE > 0);
      CREATE TABLE given (id int PRIMARY KEY, code char(3), amount numeric(5, 2), at timestamptz, data bytea, size positive);`,
    );
    const insert = "INSERT INTO given VALUES ($1, $2, $3, $4, $5, $6) RETURNING *";
    const runs: [string, ...unknown[][]][] = [
      [
        insert,
        [1, "a", "1.005", "2024-03-01 12:00+05", Buffer.from([0, 255]), 1],
        [" 2 ", null, "-1e1", "epoch", "\\000", null],
        [3, "long", 1, null, null, 1],
        [3, "a", 1000, null, null, 1],
        [3, "a", 1, "never", null, 1],
        [3, "a", 1, null, null, 0],
        [2 ** 31, "a", 1, null, null, 1],
      ],
      ["SELECT code FROM given WHERE id = $1", [1], [2], [null], ["x"]],
      ["SELECT id FROM given WHERE id = $1::numeric OR code = $2", ["1.0", "b"], ["1.5", "a  "]],
      ["SELECT id FROM given WHERE id = ANY ($1) ORDER BY id", [[2, 1, null]], [[]], [null]],
      ["SELECT id FROM given ORDER BY id LIMIT $1 OFFSET $2", [1, 1], [null, null], [-1, 0]],
      ["SELECT CASE WHEN $1 <> 0 THEN id / $1 + 1 / $1 END, $2 FROM given WHERE id = 1", [0, "x"], [1, null]],
      ["UPDATE given SET amount = amount + $2 WHERE id = $1 RETURNING amount", [1, "0.5"], [1, "0.5"], [9, 1]],
    ];
    for (const [at, [text, ...lists]] of runs.entries()) {
      for (const values of lists) {
        const [mine, theirs] = await Promise.all(
          [database.damson, database.oracle].map((client) =>
            client.query({ name: `run ${at}`, text, values }).then(
              (result) => result.rows,
              (error) => error.code,
            ),
          ),
        );
        expect.soft(mine, `${text} with ${JSON.stringify(values)}`).toEqual(theirs);
      }
    }
  });
});

describe("caches", () => {
  const hits = async () =>
    Number(
      /^damson_plan_cache_hits_total\S* (\d+)/m.exec(await (await fetch(database.cluster.metricsUrl)).text())?.[1],
    );

  it("reuse the plan of a repeated query", async () => {
    await database.damson.query("CREATE TABLE repeated (id int); SELECT * FROM repeated");
    const before = await hits();
    await database.damson.query("SELECT * FROM repeated");
    expect(await hits()).toBeGreaterThan(before);
  });

  it("never outlive another session's change", async () => {
    const other = await database.connect();
    await other.query(`
      CREATE TYPE level AS ENUM ('low', 'high');
      CREATE FUNCTION wanted() RETURNS int LANGUAGE sql IMMUTABLE RETURN 1;
      CREATE TABLE levels (id int, level level) DISTRIBUTED BY (id);
      INSERT INTO levels VALUES (1, 'low'), (2, 'high');
      CREATE VIEW chosen AS SELECT level::text FROM levels WHERE id = wanted()`);
    const steps = [
      ["SELECT", "low"],
      ["CREATE OR REPLACE FUNCTION wanted() RETURNS int LANGUAGE sql IMMUTABLE RETURN 2", "high"],
      ["ALTER TYPE level ADD VALUE 'least' BEFORE 'low'", "high"],
      ["UPDATE levels SET level = 'least' WHERE id = 2", "least"],
      ["ALTER TABLE levels SET DISTRIBUTED BY (level)", "least"],
      ["CREATE OR REPLACE VIEW chosen AS SELECT min(level)::text AS level FROM levels WHERE id = 1", "low"],
      ["DROP TABLE levels CASCADE; CREATE TABLE chosen AS SELECT 'new' AS level", "new"],
    ];
    for (const [change, expected] of steps) {
      await other.query(change);
      const result = await database.damson.query({ name: "chosen", text: "SELECT level FROM chosen" });
      expect(result.rows, change).toEqual([{ level: expected }]);
    }
  });

  it("follow new defaults and constraints, and forget those that were rolled back", () =>
    expectSame(
      database,
      `CREATE TABLE ruled (id int, n int DEFAULT 1);
      PREPARE add AS INSERT INTO ruled (id) VALUES ($1) RETURNING n;
      EXECUTE add(1);
      BEGIN;
      ALTER TABLE ruled ALTER n SET DEFAULT 2, ADD CHECK (id < 3);
      EXECUTE add(2);
      EXECUTE add(3);
      ROLLBACK;
      EXECUTE add(3);`,
    ));
});

describe("large statements", () => {
  const list = (count: number, item: (n: number) => string | number) =>
    Array.from({ length: count }, (_, n) => item(n)).join();

  it("insert 50,000 rows of VALUES, and test them against lists of 100,000", async () => {
    const { damson } = database;
    await damson.query("CREATE TABLE many (id bigint, name varchar(9), amount numeric(9, 2))");
    const inserted = await damson.query(`INSERT INTO many VALUES ${list(50_000, (n) => `(${n}, 'n${n}', ${n}.5)`)}`);
    expect(inserted.rowCount).toBe(50_000);
    const evens = `SELECT count(*), sum(amount) FROM many WHERE id IN (${list(100_000, (n) => n * 2)})`;
    expect(await rows(damson, evens)).toEqual([["25000", "624987500.00"]]);
    const names = Array.from({ length: 100_000 }, (_, n) => `n${n + 7}`);
    expect(await value(damson, "SELECT count(*) FROM many WHERE name <> ALL ($1)", [names])).toBe("7");
  });

  it("treat NULLs in a long list as PostgreSQL does, wherever the list stands", () => {
    const numbers = list(1_100, (n) => n * 2);
    return expectSame(
      database,
      `CREATE TABLE few (id int CHECK (id NOT IN (${list(1_100, (n) => -1 - n)})), price numeric(4, 1));
      INSERT INTO few VALUES (1, 2), (2, 2.5), (NULL, NULL);
      INSERT INTO few VALUES (-5);
      SELECT id IN (${numbers}), id NOT IN (${numbers}, NULL), price IN (${numbers}, 2.55), count(*) FILTER (WHERE id + 1 IN (${numbers}))
      FROM few GROUP BY id, price;
      SELECT * FROM few a LEFT JOIN few b ON a.id + b.id IN (${numbers}) WHERE a.id NOT IN (${numbers});`,
    );
  });

  it("are refused when they nest too deeply", async () => {
    const sum = `SELECT ${"id + ".repeat(1_500)}1 FROM generate_series(1, 2) id WHERE EXISTS (TABLE deep)`;
    await database.damson.query("CREATE TABLE deep (n int)");
    await expect(database.damson.query(sum)).rejects.toMatchObject({ code: "54001" });
  });
});

it("refuses currval in RETURNING where it would differ from row to row", async () => {
  await database.damson.query("CREATE TABLE tickets (id serial, n int)");
  const insert = (values: string) =>
    rows(database.damson, `INSERT INTO tickets (n) VALUES ${values} RETURNING lastval()`);
  expect(await insert("(1)")).toEqual([["1"]]);
  await expect(insert("(2), (3)")).rejects.toMatchObject({ code: "0A000" });
});

describe("concurrent writers", () => {
  it("lose no upsert, and store each key once", async () => {
    await database.damson.query("CREATE TABLE hits (page int PRIMARY KEY, n int)");
    const upsert = "INSERT INTO hits VALUES (1, 1), (2, 1) ON CONFLICT (page) DO UPDATE SET n = hits.n + 1";
    const merge = `MERGE INTO hits USING (VALUES (1), (2)) v (page) ON hits.page = v.page
      WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (v.page, 1)`;
    const writers = await Promise.all(
      [upsert, upsert, merge, merge].map(async (sql) => ({ sql, client: await database.connect() })),
    );
    await Promise.all(writers.map(({ client, sql }) => client.query(sql).then(() => client.query(sql))));
    expect(await rows(database.damson, "SELECT * FROM hits ORDER BY page")).toEqual([
      ["1", "8"],
      ["2", "8"],
    ]);
  });
});

describe("a database with a locale", () => {
  it("sorts as PostgreSQL does, and groups on the segments", async () => {
    const name = `${database.name}_icu`;
    const create = `CREATE DATABASE ${name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'`;
    await expectSame(database, create);
    onTestFinished(async () => void (await database.damson.query(`DROP DATABASE ${name} WITH (FORCE)`)));
    const [damson, oracle] = await Promise.all(
      [database.url, database.oracleUrl].map((url) => database.connect(`${url}_icu`)),
    );
    await expectSame(
      { damson, oracle },
      `CREATE TABLE words (word text PRIMARY KEY, code text COLLATE "C", at inet);
      INSERT INTO words VALUES ('a', 'a', '::1'), ('B', 'B', '::1'), ('É', 'É', '::2'), ('f', 'f', '::2');
      INSERT INTO words VALUES ('B');
      INSERT INTO words VALUES ('a'), ('g') ON CONFLICT DO NOTHING;
      SELECT word, lower(word), lower(code), word < 'b', code < 'b' FROM words ORDER BY word;
      SELECT at, string_agg(word, '' ORDER BY code), min(code), min(word) FROM words GROUP BY at;
      SELECT a.word, count(*) FROM words a JOIN words b ON a.word = lower(b.word) GROUP BY 1;`,
    );
    const plan = await rows(
      damson,
      "EXPLAIN SELECT word, count(DISTINCT code) FROM words WHERE word <> 'x' GROUP BY 1",
    );
    expect(plan.join("\n")).not.toMatch(/On (Coordinator|Evaluator)/);
    expect((await rows(damson, "EXPLAIN SELECT min(word) FROM words")).join("\n")).toMatch(/On Evaluator/);
  });
});

describe("with standard_conforming_strings off", () => {
  async function turnOff() {
    const [damson, oracle] = await Promise.all([database.url, database.oracleUrl].map((url) => database.connect(url)));
    await expectSame({ damson, oracle }, "SET standard_conforming_strings = off");
    return { damson, oracle };
  }

  it("a backslash escapes in a client's strings, and nowhere else", async () => {
    const pair = await turnOff();
    const statements = String.raw`CREATE TABLE escaped (id int, "it's\" text DEFAULT 'x\\y')
      INSERT INTO escaped VALUES (1, 'it\'s'), (2, 'a\\b\nc'), (3, '\'); DROP TABLE escaped; --'), (4, DEFAULT)
      INSERT INTO escaped /* ' /* ' */ ' */ VALUES (5, '\t'), (6, $a$'\t$a$), (7, E'\'\t'), (8, N'\t'), (9, text'\t')
      DO 'BEGIN INSERT INTO escaped VALUES (10, E''p\\\\q''); END'
      COPY (SELECT * FROM escaped ORDER BY id) TO STDOUT (DELIMITER '\t', NULL '\\0')
      SELECT * FROM escaped ORDER BY id`.split("\n");
    for (const sql of [...statements, "SELECT 'a' -- it's\n '\\'b' FROM escaped -- '\\"]) {
      const { actual, expected } = await outcomes(pair, { sql: sql.trim(), isOrdered: true });
      expect(expected.code, sql).toBeUndefined();
      expect(actual, sql).toEqual(expected);
    }
  });

  it("a routine's string that could be misread is refused", async () => {
    const { damson } = await turnOff();
    await damson.query("CREATE TABLE misread (word text)");
    const block = String.raw`DO $$ BEGIN INSERT INTO misread VALUES ('p\\q'); END $$`;
    await expect(damson.query(block)).rejects.toMatchObject({ code: "0A000" });
  });
});
