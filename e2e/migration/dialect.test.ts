// Greenplum's own expressions, which PostgreSQL cannot be asked about.
import { beforeAll, expect, it } from "vitest";
import { postgresTool, psql, rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();

beforeAll(() =>
  db.damson.query("CREATE TABLE t (n int, code text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (6, NULL), (9, 'c')"),
);

it.each([
  ["decode(code, 'a', 'first', 'b', 'second')", ["first", "second", null, null]],
  ["DECODE(upper(code), NULL, 0, 'A', decode(n, 1, 10, 20), n)", ["10", "2", "0", "9"]],
  ["decode(decode(code, NULL, 1), NULL, 'set', 'unset')", ["set", "set", "unset", "set"]],
  ["CASE code WHEN IS NOT DISTINCT FROM NULL::text THEN 0 WHEN 'b' THEN 1 ELSE 2 END", ["2", "1", "0", "2"]],
  ["decode('61', 'hex')", Array(4).fill("\\x61")],
])("computes %s", async (expression, expected) => {
  expect((await rows(db.damson, `SELECT ${expression} FROM t ORDER BY t.n`)).flat()).toEqual(expected);
});

it("computes a volatile value of DECODE once, or refuses it", async () => {
  await db.damson.query("CREATE SEQUENCE s");
  expect(await value(db.damson, "SELECT decode(nextval('s'), 2, 'two', 1, 'one')")).toBe("one");
  await expect(db.damson.query("SELECT decode(nextval('s'), NULL, 0, 1)")).rejects.toMatchObject({ code: "0A000" });
});

it("takes them in views and in functions, unless a user's function has the name", async () => {
  await db.damson.query(`
    CREATE VIEW middle AS SELECT MEDIAN((t.n)::double precision) FROM t;
    CREATE FUNCTION in_sql(more int) RETURNS float8 LANGUAGE sql AS 'SELECT median(n + more) FROM t';
    CREATE FUNCTION in_plpgsql(least_n int) RETURNS text LANGUAGE plpgsql AS $$
    BEGIN
      RETURN decode(least_n, 2, 'of ') || (SELECT count(*) FROM gp_dist_random('t') WHERE n >= least_n);
    END $$`);
  expect(await rows(db.damson, "SELECT median, in_sql(1), in_plpgsql(2) FROM middle")).toEqual([["4", "5", "of 3"]]);
  await db.damson.query("CREATE FUNCTION median(int) RETURNS int RETURN -$1");
  expect(await value(db.damson, "SELECT median(3)")).toBe("-3");
});

it("takes a comment on an external table, and an ordered aggregate", async () => {
  await db.damson.query(`
    CREATE EXTERNAL WEB TABLE lines (line text) EXECUTE 'true' FORMAT 'text';
    COMMENT ON TABLE public.lines IS 'none';
    CREATE ORDERED AGGREGATE joined(text) (SFUNC = textcat, STYPE = text)`);
  const query = "SELECT obj_description('lines'::regclass), joined(code ORDER BY n DESC) FROM t";
  expect(await rows(db.damson, query)).toEqual([["none", "cba"]]);
});

it("enforces a key that Greenplum 6 adds to the root alone, and dumps and restores it", async () => {
  await db.damson.query(`
    CREATE SCHEMA keyed;
    CREATE TABLE keyed.sales (id int NOT NULL, day int NOT NULL, region text NOT NULL) DISTRIBUTED BY (id)
      PARTITION BY RANGE (day) SUBPARTITION BY LIST (region) SUBPARTITION TEMPLATE (SUBPARTITION north VALUES ('n'))
      (START (1) END (3) EVERY (1) WITH (appendonly=true, orientation=row));
    INSERT INTO keyed.sales VALUES (1, 1, 'n');
    ALTER TABLE ONLY keyed.sales ADD CONSTRAINT sales_pkey PRIMARY KEY (id, day, region);
    ALTER TABLE ONLY keyed.sales ADD CONSTRAINT once UNIQUE (region, day, id);
    ALTER INDEX keyed.sales_1_prt_2_pkey RENAME TO renamed`);
  const expectEnforced = async () => {
    for (const table of ["sales", "sales_1_prt_1_2_prt_north"]) {
      await expect(db.damson.query(`INSERT INTO keyed.${table} VALUES (1, 1, 'n')`)).rejects.toMatchObject({
        code: "23505",
      });
    }
  };
  await expectEnforced();
  const dump = async () => (await postgresTool("pg_dump", ["--restrict-key=key", "-n", "keyed", db.url])).stdout;
  const dumped = await dump();
  await psql(db.url, `DROP SCHEMA keyed CASCADE;\n${dumped}`);
  await expectEnforced();
  expect(await dump()).toBe(dumped);
});

it("does not take a partition's own key for its parent's on the same columns", async () => {
  await db.damson.query(`
    CREATE TABLE visits (id int, day int) DISTRIBUTED BY (id) PARTITION BY RANGE (day) (START (1) END (3) EVERY (1));
    ALTER TABLE ONLY visits ADD UNIQUE (id, day);
    ALTER TABLE ONLY visits_1_prt_1 ADD CONSTRAINT one_stranger UNIQUE NULLS NOT DISTINCT (id, day);
    ALTER TABLE ONLY visits_1_prt_2 ADD CONSTRAINT postponable UNIQUE (id, day) DEFERRABLE;
    INSERT INTO visits VALUES (NULL, 1), (NULL, 2), (NULL, 2)`);
  await expect(db.damson.query("INSERT INTO visits VALUES (NULL, 1)")).rejects.toMatchObject({
    code: "23505",
    constraint: "one_stranger",
  });
  expect(
    await rows(db.damson, "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'postponable'"),
  ).toEqual([["UNIQUE (id, day) DEFERRABLE"]]);
});

it("reads CSV with no delimiter, and Greenplum 7's unquoted lists of columns", async () => {
  const read = async (name, columns, printed, options) => {
    await db.damson.query(`CREATE FOREIGN TABLE ${name} (${columns}) SERVER gp_exttable_server
      OPTIONS (command $$printf '${printed}'$$, execute_on 'COORDINATOR_ONLY', format 'csv', ${options})`);
    return rows(db.damson, `SELECT * FROM ${name} ORDER BY 1`);
  };
  expect(await read("whole", "line text", 'a,b\\n"c\\nd"\\n', "delimiter 'off'")).toEqual([["a,b"], ["c\nd"]]);
  expect(await read("forced", '"Order" text, "user" text, other text', ",,\\n", "force_not_null 'Order,user'")).toEqual(
    [["", "", null]],
  );
});
