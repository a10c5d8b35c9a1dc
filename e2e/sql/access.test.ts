import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { quoteHostLiteral, quoteIdentifier } from "../../proto/quote.ts";
import { rows } from "../testing/client.ts";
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
