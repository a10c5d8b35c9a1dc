import { beforeAll, expect, it } from "vitest";
import { rows } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame, withoutGreenplum } from "../testing/differential.ts";

// A tree of ten children to a parent, whose root has a grandchild for a parent.
const TABLE = `
  CREATE TABLE parts (id int, parent int, name text) DISTRIBUTED BY (id);
  INSERT INTO parts SELECT n, CASE WHEN n = 1 THEN 100 ELSE nullif(n / 10, 0) END, repeat(md5(n::text), 3)
  FROM generate_series(1, 400000) n;
  ANALYZE parts`;

const database = useDatabase();
beforeAll(() => Promise.all([database.damson.query(TABLE), database.oracle.query(withoutGreenplum(TABLE))]));

it.each([
  `WITH RECURSIVE below (id, depth, name) AS (SELECT 23, 0, '' UNION ALL
     SELECT p.id, depth + 1, p.name FROM below b JOIN parts p ON p.parent = b.id)
   SELECT depth, count(*), sum(id), max(name) FROM below GROUP BY depth`,
  `WITH RECURSIVE above AS (SELECT id, parent, name FROM parts WHERE id IN (100123, 100124, 399999) UNION
     SELECT p.id, p.parent, p.name FROM above a JOIN parts p ON p.id = a.parent)
   SELECT * FROM above`,
  `WITH RECURSIVE above AS (SELECT id, parent, name FROM parts WHERE name = 'none' UNION
     SELECT p.id, p.parent, p.name FROM above a JOIN parts p ON p.id = a.parent)
   SELECT count(name) FROM above`,
  // A cycle of 70 steps, whose first rows have been merged twice when it closes.
  `WITH RECURSIVE ring AS (SELECT id, name FROM parts WHERE id IN (1, 71) UNION
     SELECT p.id, p.name FROM ring r JOIN parts p ON p.id = (r.id - 1) / 70 * 70 + r.id % 70 + 1)
   SELECT * FROM ring`,
])("leaves a large table on the segments: %s", async (sql) => {
  expect((await rows(database.damson, `EXPLAIN ${sql}`)).join("\n")).toMatch(
    /Recursive Union.*\n *Steps: on all segments/,
  );
  await expectSame(database, `${sql};`);
});

it("stops an endless recursion at a LIMIT", () =>
  expectSame(
    database,
    `WITH RECURSIVE around (id, name) AS (SELECT 1, '' UNION ALL SELECT p.parent, p.name FROM around a JOIN parts p USING (id))
     SELECT id, name FROM around LIMIT 7;`,
  ));
