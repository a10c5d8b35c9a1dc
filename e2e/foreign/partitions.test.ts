import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { checksumOf, csvRows, eachOnce, useForeignData } from "./support.ts";

const { folder, run, explain, write, external } = useForeignData();
const refused = { code: "0A000" };

beforeAll(async () => {
  await run(`CREATE TABLE events (id int, name text) DISTRIBUTED BY (name)
    PARTITION BY RANGE (id) (PARTITION old START (0) END (10), PARTITION new START (20) END (30), DEFAULT PARTITION rest)`);
  await run("INSERT INTO events SELECT n, 'stored' FROM generate_series(20, 29) n");
  await run(`ALTER TABLE events EXCHANGE PARTITION old WITH TABLE ${await external(write("old.csv", csvRows(0, 10)))}`);
  const swapped = write("mid.csv", csvRows(10, 20).replace(/(.*),(.*)/g, "$2,$1"));
  const mid = await external(swapped, "FORMAT 'CSV'", "name text, id int");
  await run(`ALTER TABLE events ATTACH PARTITION ${mid} FOR VALUES FROM (10) TO (20)`);
});

it("reads stored and external leaves as one table, also after it is written again", async () => {
  expect(await run(checksumOf("events"))).toEqual(eachOnce(30));
  await run("ALTER TABLE events SET DISTRIBUTED BY (id); ANALYZE events");
  expect(await run(checksumOf("events"))).toEqual(eachOnce(30));
  expect(await run("SELECT tableoid::regclass, name FROM events WHERE id IN (3, 23) ORDER BY id")).toEqual([
    ["events_1_prt_old", "name 3"],
    ["events_1_prt_new", "stored"],
  ]);
});

it.each([
  "INSERT INTO events VALUES (5, 'x')",
  "DELETE FROM events WHERE name = 'name 3'",
  "UPDATE events SET id = 25 WHERE id = 15",
  "UPDATE events SET id = 15 WHERE id = 25",
  "MERGE INTO events e USING (VALUES (3)) v (id) ON e.id = v.id WHEN MATCHED THEN DELETE",
])("refuses %s", async (sql) => {
  await expect(run(sql)).rejects.toMatchObject(refused);
});

it("changes stored rows beside external ones", async () => {
  expect(await run("UPDATE events SET name = 'seen' WHERE name = 'stored' AND id % 10 = 1 RETURNING id")).toEqual([
    ["21"],
  ]);
  expect(await run(checksumOf("events"))).toEqual(eachOnce(30));
});

it("takes no leaf whose rows the default partition holds", async () => {
  await run("INSERT INTO events VALUES (35, 'late')");
  const create = `CREATE FOREIGN TABLE later PARTITION OF events FOR VALUES FROM (30) TO (40)
    SERVER gp_exttable_server OPTIONS (location_uris '${write("later.csv", "")}')`;
  await expect(run(create)).rejects.toMatchObject({ code: "23514" });
});

it("leaves a source alone that the conditions rule out", async () => {
  rmSync(join(folder, "old.csv"));
  expect(await run("SELECT count(*) FROM events WHERE id BETWEEN 15 AND 24")).toEqual([["10"]]);
  expect(await explain("SELECT * FROM events WHERE id >= 20")).not.toContain("Foreign Scan");
  await expect(run(checksumOf("events"))).rejects.toThrow("No such file");
  await run("ALTER TABLE events DROP PARTITION old");
  expect(await run("SELECT min(id) FROM events")).toEqual([["10"]]);
});

it("refuses to inherit from an external table, whose scan would miss the child's rows", async () => {
  const location = write("parent.csv", "");
  const create = `CREATE FOREIGN TABLE child () INHERITS (${await external(location)})
    SERVER gp_exttable_server OPTIONS (location_uris '${location}')`;
  await expect(run(create)).rejects.toMatchObject(refused);
});
