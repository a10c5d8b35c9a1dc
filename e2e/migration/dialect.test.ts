// Greenplum's own expressions, which PostgreSQL cannot be asked about.
import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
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
