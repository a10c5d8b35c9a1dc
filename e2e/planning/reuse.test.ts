// A statement that is run again reuses descriptions and plans. Whatever changes meanwhile must still show at once.
import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const database = useDatabase();
beforeAll(() =>
  database.damson.query(`
    CREATE TABLE accounts (id int PRIMARY KEY, owner text, region text);
    INSERT INTO accounts SELECT n, 'owner ' || n, 'r' || n % 3 FROM generate_series(1, 2000) n;
    CREATE TABLE codes (code text, price numeric) DISTRIBUTED BY (code, price);
    INSERT INTO codes SELECT 'c' || n, n / 2.0 FROM generate_series(1, 20) n`),
);

it("finds each key with one plan", async () => {
  for (const id of [1, 2, 3, 4, 5, 6, 1999, 2001]) {
    const expected = id > 2000 ? [] : [[`owner ${id}`]];
    expect(await rows(database.damson, "SELECT owner FROM accounts WHERE id = $1", [id])).toEqual(expected);
    expect(await rows(database.damson, `SELECT owner FROM accounts WHERE id = ${id} AND id > 2`)).toEqual(
      id > 2 ? expected : [],
    );
    expect(await value(database.damson, `SELECT count(*) FROM codes WHERE code = 'c${id}' AND price = ${id / 2}`)).toBe(
      id > 20 ? "0" : "1",
    );
  }
  expect(await rows(database.damson, "SELECT owner FROM accounts WHERE id = $1", [null])).toEqual([]);
  for (const id of [7, 8]) await database.damson.query("UPDATE accounts SET owner = 'new' WHERE id = $1", [id]);
  expect(await value(database.damson, "SELECT sum(id) FROM accounts WHERE owner = 'new'")).toBe("15");
});

it("sees another session's changes to defaults, constraints, types, partitions and placement", async () => {
  const [user, admin] = [database.damson, await database.connect()];
  await admin.query(`
    CREATE TYPE size AS ENUM ('s', 'l');
    CREATE DOMAIN amount AS int;
    CREATE TABLE sales (day int, n amount DEFAULT 1, size size DEFAULT 's') DISTRIBUTED BY (day) PARTITION BY LIST (day);
    CREATE TABLE first PARTITION OF sales FOR VALUES IN (1)`);
  const insert = (day: number) =>
    value(user, "INSERT INTO sales (day) VALUES ($1) RETURNING n || size::text", [day]).catch((error) => error.code);
  const steps = [
    ["SELECT", 1, "1s"],
    ["SELECT", 2, "23514"],
    ["CREATE TABLE second PARTITION OF sales FOR VALUES IN (2)", 2, "1s"],
    ["DO $$ BEGIN ALTER TABLE sales ALTER n SET DEFAULT 5; END $$", 2, "5s"],
    ["ALTER TYPE size ADD VALUE 'm' BEFORE 'l'", 2, "5s"],
    ["ALTER TABLE sales ALTER size SET DEFAULT 'm'", 2, "5m"],
    ["ALTER TABLE sales SET DISTRIBUTED RANDOMLY", 2, "5m"],
    ["ALTER TABLE sales ADD CONSTRAINT early CHECK (day < 2) NOT VALID", 2, "23514"],
    ["BEGIN ISOLATION LEVEL REPEATABLE READ; ALTER TABLE sales DROP CONSTRAINT early; COMMIT", 2, "5m"],
  ] as const;
  for (const [change, day, expected] of steps) {
    await admin.query(change);
    expect([change, await insert(day), await insert(day)]).toEqual([change, expected, expected]);
  }
  await user.query("BEGIN; ALTER TABLE sales ALTER n SET DEFAULT 6; SAVEPOINT s");
  expect(await insert(1)).toBe("6m");
  await user.query("ALTER TABLE sales ALTER n SET DEFAULT 7");
  expect(await insert(1)).toBe("7m");
  await user.query("ROLLBACK TO s");
  expect(await insert(1)).toBe("6m");
  await user.query("ROLLBACK");
  expect(await insert(1)).toBe("5m");
});

it("checks privileges and row security on every execution", async () => {
  const [reader, admin] = [await database.connect(), database.damson];
  const name = `reader_${await value(admin, "SELECT current_database()")}`;
  await admin.query(`CREATE ROLE "${name}"; CREATE ROLE "${name}_team"; GRANT SELECT ON accounts TO "${name}"`);
  await reader.query(`SET ROLE "${name}"`);
  const count = () => value(reader, "SELECT count(*) FROM accounts").catch((error) => error.code);
  const steps = [
    ["SELECT", "2000"],
    [
      `ALTER TABLE accounts ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON accounts TO "${name}_team" USING (id < 4)`,
      "0",
    ],
    [`GRANT "${name}_team" TO "${name}"`, "3"],
    [`ALTER ROLE "${name}" BYPASSRLS`, "2000"],
    [`REVOKE SELECT ON accounts FROM "${name}"`, "42501"],
  ];
  for (const [change, expected] of steps) {
    await admin.query(change);
    expect([change, await count(), await count()]).toEqual([change, expected, expected]);
  }
});
