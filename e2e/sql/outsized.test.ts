import { beforeAll, expect, it } from "vitest";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum } from "../testing/differential.ts";
import { DEEP_STATEMENTS, nest, OUTSIZED_TABLES } from "../testing/outsized.ts";

const database = useDatabase();
beforeAll(() =>
  Promise.all([database.damson.query(OUTSIZED_TABLES), database.oracle.query(withoutGreenplum(OUTSIZED_TABLES))]),
);

it.each(Object.entries(DEEP_STATEMENTS))("answers %s as PostgreSQL does", (_, sql) => expectSame(database, `${sql};`));

it("refuses operands that must be copied at every level", async () => {
  const value = nest(40, "a", (inner) => `nullif(${inner}, (SELECT max(b) FROM facts))`);
  await expect(database.damson.query(`SELECT ${value} FROM facts`)).rejects.toMatchObject({ code: "54001" });
});

it("computes many grouping sets as it does a few", () => {
  const sets = "CUBE (b, c, e, n, s), GROUPING SETS ((), (), (d))";
  return expectSame(
    database,
    `SELECT b, c, e, n, s, d, grouping(n, b), count(*), sum(10 / coalesce(a, 0)), count(DISTINCT f) FILTER (WHERE a > 3),
       string_agg(s, ',' ORDER BY a), percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM facts GROUP BY ${sets};
     SELECT b, c, e, n, s, d, count(*), count(1), avg(x) FROM facts GROUP BY ${sets};
     SELECT b, count(*), count(1), count(DISTINCT coalesce(a, 0)), array_agg(a) FROM facts WHERE x < 0 GROUP BY ${sets};
     SELECT b, count(*), sum(a) FROM facts WHERE x < 0 GROUP BY ${sets};`,
  );
});

it("makes series in pieces", () =>
  expectSame(
    database,
    `SELECT a, count(*), min(g), max(g), sum(g) FROM facts, generate_series(a, a * 1000, e) g GROUP BY a;
     SELECT a, g, place FROM facts, generate_series(a, 4, -c - 1) WITH ORDINALITY AS q (g, place);
     SELECT a, generate_series(a, 3), generate_series(c::bigint, 0, -1), string_to_table(s, '1') FROM facts;
     SELECT generate_series(-9223372036854775807 + a, 9223372036854775807, 9223372036854775807 - b) FROM facts;
     SELECT generate_series(2147483640 + c, 2147483647, 3) FROM facts;
     SELECT generate_series(1, 3, b) FROM facts;
     SELECT generate_series(NULLIF(b, 0), 3, b) FROM facts;
     SELECT a, generate_series('2024-03-01'::timestamp, '2024-03-01'::timestamp - a * interval '1 day', '-1 day -7.5 hours') FROM facts;
     SELECT a, generate_series('2024-01-31'::timestamptz, '2024-01-31'::timestamptz + a * interval '20 days', '1 month') FROM facts;
     SELECT count(*), max(g) FROM facts, generate_series(a, 4200000) g WHERE a = 1;`,
  ));

it("stops a long series at a LIMIT, and refuses an endless one", async () => {
  const first = "SELECT count(*) FROM (SELECT generate_series(a, 2000000000) FROM facts LIMIT 5) q";
  expect((await database.damson.query(first)).rows).toEqual([{ count: "5" }]);
  const endless = database.damson.query("SELECT count(*) FROM facts, generate_series(a, 9000000000000000000)");
  await expect(endless).rejects.toMatchObject({ code: "54000" });
});

it("makes long strings as PostgreSQL does", () =>
  expectSame(
    database,
    `SELECT a, md5(lpad(s, 65530 + a, 'é' || s)), md5(rpad(s, 70000)), length(repeat(s, a * 30000)) FROM facts;
     SELECT a, repeat(s, 40000) FROM facts WHERE a < 3;
     SELECT sum(length(repeat('x', 1000000 + g))) FROM facts, generate_series(a, 20) g WHERE a = 1;`,
  ));
