import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";
import { duck, pg, templateOf, varying } from "./sql.ts";

test("SQL for PostgreSQL quotes names and text, and joins lists", () => {
  const values = [pg.literal("it's"), pg.literal("a\\b"), pg`${-1}`];
  expect(pg`SELECT ${values} FROM ${pg.identifier('a"b')} WHERE x ~ '\d'`).toBe(
    String.raw`SELECT 'it''s', E'a\\b', -1 FROM "a""b" WHERE x ~ '\d'`,
  );
  expect([pg.join(values.slice(2), " OR ", pg`false`), pg.join([], " OR ", pg`false`)]).toEqual(["-1", "false"]);
});

test("text that is not quoted does not compile, nor does the other dialect", () => {
  const accepted = ["run(pg`SELECT ${pg.literal(text)}, ${1}, ${!text}, ${[pg`a`]} ${text ? 'ASC' : 'DESC'}`)"];
  const refused = [
    "run(text)",
    "run('SELECT 1')",
    "run(`SELECT ${pg.literal(text)}`)",
    "run(pg`SELECT ` + text)",
    "run(duck`SELECT 1`)",
    "pg`SELECT ${text}`",
    "pg`SELECT ${[text]}`",
    "pg`SELECT ${JSON.parse(text)}`",
    "duck`SELECT ${JSON.parse(text)}`",
    "pg`SELECT 1 ${text === '' && pg`LIMIT 1`}`",
    "pg`SELECT ${duck`1`}`",
    "pg.join([pg`a`], text)",
    "duck`SELECT ${pg`1`}`",
  ];
  const head = 'import { duck, pg, type PgSql } from "./sql.ts"; declare const text: string, run: (sql: PgSql) => void';
  const lines = [head, ...accepted, ...refused];
  const file = fileURLToPath(new URL("example.ts", import.meta.url));
  const options = { strict: true, noEmit: true, allowImportingTsExtensions: true, lib: ["lib.es2023.d.ts"], types: [] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => (path === file ? lines.join(";\n") : ts.sys.readFile(path));
  const program = ts.createProgram([file], options, host);
  const source = program.getSourceFile(file)!;
  const faults = program.getSemanticDiagnostics(source);
  const faulty = faults.map(({ start }) => lines[source.getLineAndCharacterOfPosition(start!).line]);
  expect([...new Set(faulty)]).toEqual(refused);
});

test("a varying literal is quoted in a statement's text, and is a parameter of its template", () => {
  const sql = duck`f(${[varying("it's"), duck.literal("$1"), duck`g(${varying("b")})`]})`;
  expect(sql.text).toBe("f('it''s', '$1', g('b'))");
  expect(templateOf(sql)).toEqual({ text: "f($1, '$1', g($2))", values: ["it's", "b"] });
});
