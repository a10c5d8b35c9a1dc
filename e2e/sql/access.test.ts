import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, it } from "vitest";
import { quoteHostLiteral, quoteIdentifier } from "../../proto/quote.ts";
import { psql, rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";

const database = useDatabase();

it.each([
  ["enforces privileges, views and row security", "access.sql"],
  ["keeps a definer's code in its role", "definers.sql"],
])("%s as PostgreSQL does", async (_, file) => {
  // Roles belong to the whole cluster, so theirs start with the database's name.
  const script = readFileSync(new URL(file, import.meta.url), "utf8");
  await expectSame(database, script.replaceAll("@", `${database.name}_`));
});

it.each([
  `'); SELECT error('ran'); --`,
  `"); SELECT error("ran"); /*`,
  String.raw`\' || 1/0 || $$ $1 ? {a} %_\\`,
  "} :securityQuals <> )\t({",
])("keeps %j as text in names, labels, constants and parameters", async (text) => {
  const [name, literal] = [quoteIdentifier(text), quoteHostLiteral(text)];
  const [type, check] = [`t${text}`, `c${text}`].map(quoteIdentifier);
  await expectSame(
    database,
    `CREATE TYPE ${type} AS ENUM (${literal});
    CREATE TABLE ${name} (${name} text PRIMARY KEY, label ${type} DEFAULT ${literal}, CONSTRAINT ${check} CHECK (${name} <> ''));
    INSERT INTO ${name} VALUES (${literal});
    INSERT INTO ${name} VALUES (${literal});
    INSERT INTO ${name} SELECT left(${name}, 0) FROM ${name};
    ALTER TABLE ${name} ADD later text DEFAULT ${literal};
    WITH ${type} AS MATERIALIZED (SELECT * FROM ${name})
    SELECT *, label::text, to_json(${check}), replace(${name}, ${literal}, '!'), ${name} LIKE ${literal}, ARRAY[later, ${literal}],
      jsonb_build_object(${literal}, 1) -> ${name}, to_char(now() - now(), ${literal}), (ROW(${name}, 1)).f1
    FROM ${type} ${check} WHERE ${name} IN (${literal}, '') AND label = ${literal};
    SELECT ${name} ~ ${literal} FROM ${name};
    SELECT now() AT TIME ZONE ${name}, date_trunc(${literal}, now()) FROM ${name};`,
  );
  const found = await rows(database.damson, `SELECT ${name} || $1 FROM ${name} WHERE ${name} = $1`, [text]);
  expect(found).toEqual([[text + text]]);
});

it("refuses a name that the host's query tree would break across lines", async () => {
  await database.damson.query("CREATE TABLE plain (id int)");
  const sql = `SELECT id FROM plain ${quoteIdentifier("}".repeat(60))}`;
  await expect(database.damson.query(sql)).rejects.toMatchObject({
    code: "0A000",
    message: expect.stringContaining("long name"),
  });
});

describe("what only the coordinator knows", () => {
  const role = (name) => `${database.name}_${name}`;
  const as = async (name, sql) => {
    const client = await database.connect(database.url.replace("//damson@", `//${role(name)}@`));
    return rows(client, sql).catch(({ code }) => code);
  };
  const rejecting = (name, table, logging) =>
    psql(
      database.url.replace("//damson@", `//${role(name)}@`),
      `CREATE TABLE ${table} (n int); COPY ${table} FROM STDIN ${logging} SEGMENT REJECT LIMIT 9;\n${name}\n\\.\n`,
    );

  beforeAll(async () => {
    for (const name of ["ann", "bob"]) await database.damson.query(`CREATE ROLE ${role(name)} LOGIN`);
    await database.damson.query("GRANT CREATE ON SCHEMA public TO PUBLIC");
  });

  it("closes an error log to a role that row security applies to", async () => {
    const read = "SELECT rawdata FROM gp_read_error_log('guarded')";
    await rejecting("ann", "guarded", "LOG ERRORS");
    expect(await as("bob", read)).toBe("42501");
    await as("ann", "GRANT SELECT ON guarded TO PUBLIC");
    expect(await as("bob", read)).toEqual([["ann"]]);
    await as("ann", "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY");
    expect([await as("bob", read), await as("ann", read)]).toEqual(["42501", [["ann"]]]);
    await as("ann", "ALTER TABLE guarded FORCE ROW LEVEL SECURITY");
    expect([await as("ann", read), await rows(database.damson, read)]).toEqual(["42501", [["ann"]]]);
  });

  it("keeps a dropped table's log for its owner", async () => {
    const read = "SELECT rawdata FROM gp_read_persistent_error_log('feed')";
    await rejecting("ann", "feed", "LOG ERRORS PERSISTENTLY");
    await as("ann", "DROP TABLE feed");
    expect([await as("ann", read), await as("bob", read)]).toEqual([[["ann"]], "42P01"]);
    await rejecting("bob", "feed", "LOG ERRORS PERSISTENTLY");
    expect([await as("bob", read), await rows(database.damson, read)]).toEqual([[["bob"]], [["ann"], ["bob"]]]);
    expect(await as("bob", "SELECT gp_truncate_persistent_error_log('feed'); DROP TABLE feed")).toEqual([]);
    await rejecting("ann", "feed", "LOG ERRORS PERSISTENTLY");
    await as("ann", "GRANT SELECT ON feed TO PUBLIC");
    expect(await as("bob", read)).toEqual([["ann"], ["ann"]]);
  });

  it("gives a definer's function its owner's rights, and not its caller's", async () => {
    await database.damson.query("CREATE TABLE private (n int); SELECT count(*) FROM private");
    let count = 0;
    const asDefiner = async (expression) => {
      const name = `probe_${count++}()`;
      await as("bob", `CREATE FUNCTION ${name} RETURNS text SECURITY DEFINER RETURN (${expression})::text`);
      return value(database.damson, `SELECT ${name}`).catch(({ code }) => code);
    };
    expect(await asDefiner("SELECT count(*) FROM gp_read_error_log('private')")).toBe("42501");
    expect(await asDefiner("gp_truncate_error_log('*.*')")).toBe("42501");
    expect(await asDefiner("pg_cancel_backend(pg_backend_pid())")).toBe("42501");
    expect(await asDefiner("SELECT count(*) FROM gp_query_history WHERE usename = 'damson'")).toBe("0");
    expect(await asDefiner("SELECT query FROM pg_stat_activity WHERE pid = pg_backend_pid()")).toMatch(/^<insuff/);
    expect(await asDefiner("pg_damson.serve_caller('{damson,sessions,null}')")).toBe("42501");
    expect(await asDefiner("pg_damson.answer_sessions('damson', NULL)")).toBe("42501");
  });
});
