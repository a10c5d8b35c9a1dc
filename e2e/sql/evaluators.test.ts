// Where steps run, and each way in which a standby differs from the session's own backend.
import { beforeAll, describe, expect, it } from "vitest";
import { portabilityOf, relianceOf } from "../../coordinator/base/host-sql/portability.ts";
import { builtInFunction, type Scalar } from "../../coordinator/base/plan/scalar.ts";
import { TYPES } from "../../coordinator/base/plan/type.ts";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const plpgsql = (name: string, body: string, returns = "text") =>
  `CREATE OR REPLACE FUNCTION ${name}(n int) RETURNS ${returns} LANGUAGE plpgsql AS $$ ${body} $$;`;
const NUMBERS = "CREATE TABLE numbers AS SELECT n FROM generate_series(1, 300) n DISTRIBUTED BY (n);";
const TWICE = plpgsql("twice", "BEGIN RETURN 2 * n; END", "int");

describe("evaluators", () => {
  const database = useDatabase();
  const run = (sql: string) => rows(database.damson, sql);
  const plan = async (sql: string) => (await run(`EXPLAIN ${sql}`)).join("\n");
  beforeAll(async () => {
    await run(`${NUMBERS} ${TWICE} CREATE SEQUENCE counter; CREATE TABLE other (n int); SET evaluators = always`);
  });

  it.each([
    ["reads other", "BEGIN RETURN (SELECT count(*) FROM other); END"],
    ["reads pg_class", "BEGIN RETURN (SELECT count(*) FROM pg_class); END"],
    ["nextval() has effects", "BEGIN RETURN nextval('counter'); EXCEPTION WHEN OTHERS THEN RETURN 0; END"],
    ["now() reads the session", "DECLARE t timestamptz := now(); BEGIN RETURN t; END"],
    ["pg_backend_pid() reads the session", "BEGIN RETURN pg_backend_pid(); END"],
    ["reads the session", "BEGIN RETURN current_user; END"],
    ["reads the session", "BEGIN RETURN current_setting('app.tenant'); END"],
    ["age() reads the session", "BEGIN RETURN age(date '2000-01-01' + n); END"],
    ["may name the current time", "BEGIN RETURN 'now'::timestamp; END"],
    ["has effects", "BEGIN RETURN pg_set_config('role', 'none', false); END"],
    ["has effects", "BEGIN RETURN ('counter'::text).nextval; END"],
    ["sends notices", "BEGIN RAISE NOTICE 'hello'; RETURN ''; END"],
    ["looks up the names of objects", "BEGIN RETURN n::regclass; END"],
  ])("keeps on the coordinator a function that %s", async (reason, body) => {
    await run(plpgsql("inner_one", body) + plpgsql("outer_one", "BEGIN RETURN inner_one(n); END"));
    const shown = await plan("SELECT outer_one(n) FROM numbers").catch((error) => error.message);
    // One that reads a distributed table is stepped through by the coordinator, and has no such step.
    if (reason === "reads other") expect(shown).not.toContain("On Evaluator: function outer_one");
    else expect(shown).toMatch(new RegExp(`Not on Evaluators: .*${reason.replace("()", "\\(\\)")}`));
  });

  it("finds the clock in a domain's check, an operator, a default and an aggregate's parts", async () => {
    await run(`
      CREATE DOMAIN past AS date CHECK (VALUE < current_date);
      ${plpgsql("by_domain", "DECLARE d past; BEGIN RETURN n; END")}
      CREATE FUNCTION stamp(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN pg_backend_pid(); END';
      CREATE OPERATOR ### (FUNCTION = stamp, LEFTARG = int, RIGHTARG = int);
      ${plpgsql("by_operator", "BEGIN RETURN n ### n; END")}
      CREATE FUNCTION by_default(n int, t timestamptz = now()) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN t; END';
      CREATE AGGREGATE by_part(int) (SFUNC = stamp, STYPE = int)`);
    for (const name of ["by_domain", "by_operator", "by_default", "by_part"]) {
      expect(await plan(`SELECT ${name}(n) FROM numbers GROUP BY n`), name).toContain("Not on Evaluators");
    }
  });

  it("knows a function as soon as it is committed, even asynchronously", async () => {
    await run("SET synchronous_commit = off");
    for (let version = 1; version <= 5; version++) {
      await run(plpgsql("versioned", `BEGIN RETURN ${version}; END`));
      expect(await run("SELECT DISTINCT versioned(n) FROM numbers")).toEqual([[String(version)]]);
    }
    await run("RESET synchronous_commit");
    expect(await plan("ANALYZE SELECT versioned(n) FROM numbers")).toMatch(/Rows from Evaluators: 300\n(?!.*Stood In)/);
  });

  it("stands in while the transaction has its own definitions, and no longer", async () => {
    await run(`BEGIN; SAVEPOINT s; ${plpgsql("twice", "BEGIN RETURN 0; END", "int")}`);
    expect(await run("SELECT max(twice(n)) FROM numbers")).toEqual([["0"]]);
    expect(await plan("ANALYZE SELECT twice(n) FROM numbers")).toContain("this transaction has changed definitions");
    expect(await plan("ANALYZE SELECT md5(n::text) FROM numbers")).not.toContain("Stood In");
    await run("ROLLBACK TO s");
    expect(await run("SELECT max(twice(n)) FROM numbers")).toEqual([["600"]]);
    expect(await plan("ANALYZE SELECT twice(n) FROM numbers")).not.toContain("Stood In");
    await run("ROLLBACK");
  });

  it("minds a transaction's changes to tables only for their row types", async () => {
    await run("CREATE TABLE shaped AS SELECT n AS a FROM numbers");
    await run("BEGIN; ALTER TABLE shaped RENAME a TO b; CREATE TABLE made AS TABLE numbers; DROP TABLE made");
    expect(await plan("ANALYZE SELECT twice(n) FROM numbers")).not.toContain("Stood In");
    expect(await run("SELECT row_to_json(shaped) FROM shaped WHERE b = 1")).toEqual([['{"b":1}']]);
    await run("ROLLBACK");
  });

  it("reads `now` in a value as the start of the session's transaction", async () => {
    await run("CREATE TABLE words AS SELECT 'now' AS word FROM numbers");
    expect(await run("SELECT bool_and(word::timestamptz = now()) FROM words")).toEqual([["t"]]);
    const orNow = "(CASE WHEN n > 0 THEN 'now' ELSE n::text END)::timestamptz";
    expect(await run(`SELECT bool_and(${orNow} = now()) FROM numbers`)).toEqual([["t"]]);
  });

  it("does not wait for a lock that its own session holds", async () => {
    await run("CREATE TABLE pairs (a int, b int)");
    await run(
      plpgsql("paired", "DECLARE p pairs; BEGIN p.a := n; RETURN p.a; EXCEPTION WHEN OTHERS THEN RETURN 0; END", "int"),
    );
    await run("BEGIN; TRUNCATE pairs; LOCK pairs");
    const shown = await plan("ANALYZE SELECT paired(n) FROM numbers");
    expect(await run("SELECT sum(paired(n)) FROM numbers")).toEqual([["45150"]]);
    await run("ROLLBACK");
    expect(shown).toMatch(/Stood In: (an evaluator waited for a lock|this transaction has changed)/);
  });

  it("computes as the session's role", async () => {
    const role = `${database.name}_reader`;
    await run(`
      CREATE ROLE ${role} LOGIN; GRANT SELECT ON numbers TO ${role};
      ${plpgsql("private", "BEGIN RETURN n; END")} REVOKE ALL ON FUNCTION private FROM PUBLIC;
      ${plpgsql("tries", "BEGIN RETURN private(n); EXCEPTION WHEN insufficient_privilege THEN RETURN 'denied'; END")}`);
    const sql = "SELECT DISTINCT tries(n) = 'denied' FROM numbers";
    const reader = await database.connect(database.url.replace("damson@", `${role}@`));
    await reader.query("SET evaluators = always");
    expect([await run(sql), await rows(reader, sql)]).toEqual([[["f"]], [["t"]]]);
    await run(`SET ROLE ${role}`);
    expect(await run(sql)).toEqual([["t"]]);
    expect(await plan(`ANALYZE ${sql}`)).not.toContain("Stood In");
    await run("RESET ROLE");
    expect(await run(sql)).toEqual([["f"]]);
  });

  it("passes on an evaluator's notices and errors whole", async () => {
    const notices: unknown[] = [];
    database.damson.once("notice", ({ message }) => notices.push(message));
    await run("SELECT to_tsquery('english', 'the' || left(n::text, 0)) FROM numbers WHERE n = 1");
    expect(notices).toEqual([expect.stringContaining("only stop words")]);
    await run(plpgsql("fails", "BEGIN RAISE 'no %', n USING ERRCODE = 'U0001', HINT = 'try less'; END"));
    await expect(run("SELECT fails(n) FROM numbers WHERE n = 7")).rejects.toMatchObject({
      code: "U0001",
      message: "no 7",
      hint: "try less",
      where: "PL/pgSQL function fails(integer) line 1 at RAISE",
    });
  });

  it.each(["always", "off"])("takes input and output of many batches with evaluators %s", async (setting) => {
    await run(`SET evaluators = ${setting}; SET client_encoding = ${setting === "off" ? "LATIN1" : "UTF8"}`);
    const wide = `(SELECT n, repeat(chr(1000 + n) || '"', 10000) COLLATE "en-US-x-icu" AS s FROM numbers OFFSET 0) wide`;
    const found = await run(`
      SELECT sum(length(previous)), count(DISTINCT previous) FROM (SELECT lag(s) OVER (PARTITION BY n % 2 ORDER BY s) FROM ${wide}) w (previous)`);
    await run("SET evaluators = always; RESET client_encoding");
    expect(found).toEqual([[String(298 * 20000), "298"]]);
  });

  it("plans no immutable function of pg_catalog on the coordinator", async () => {
    const listed = await run(`
      SELECT DISTINCT ON (proname) proname, proargtypes::regtype[]::text[], prokind FROM pg_proc p
      WHERE provolatile = 'i' AND oid < 16384 AND pronamespace = 'pg_catalog'::regnamespace AND pronargs > 0`);
    expect(listed.length).toBeGreaterThan(1500);
    const call = (name: string): Scalar => ({ kind: "call", fn: builtInFunction(name), type: TYPES.text, args: [] });
    expect(listed.filter(([name]) => portabilityOf(relianceOf([call(name!)]), {}).bound)).toEqual([]);

    const calls = await run(`
      SELECT format('pg_catalog.%I(%s) IS NULL', proname, string_agg(format('t%s', type), ', ' ORDER BY n)), array_agg(type)
      FROM pg_proc p, unnest(proargtypes::oid[]) WITH ORDINALITY a (type, n) JOIN pg_type t ON t.oid = type
      WHERE provolatile = 'i' AND p.oid < 16384 AND prokind = 'f' AND NOT proretset AND provariadic = 0
        AND pronamespace = 'pg_catalog'::regnamespace AND prorettype <> 'internal'::regtype AND NOT EXISTS (
          SELECT FROM pg_proc o WHERE o.proname = p.proname AND o.oid <> p.oid AND o.pronargdefaults > 0 AND o.pronargs > p.pronargs)
      GROUP BY p.oid HAVING bool_and(typtype <> 'p' AND typname !~ '^(pg_node_tree|_?aclitem|gtsvector|_cstring)$')`);
    const types = [...new Set(calls.flatMap(([, oids]) => oids!.match(/\d+/g)!))];
    const columns = await value(
      database.damson,
      "SELECT string_agg(format('t%s %s', t, t::regtype), ', ') FROM unnest($1::oid[]) t",
      [types],
    );
    await run(`RESET evaluators; CREATE TABLE every_type (${columns}) DISTRIBUTED RANDOMLY`);
    expect(calls.length).toBeGreaterThan(1400);
    for (let at = 0; at < calls.length; at += 400) {
      const shown = await plan(`SELECT ${calls.slice(at, at + 400).map(([sql]) => sql)} FROM every_type`);
      expect(shown).toContain("On Evaluator");
      expect(shown.match(/(On Coordinator|Not on Evaluators).*/g)).toBeNull();
    }
  });
});
