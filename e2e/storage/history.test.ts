// Time travel, clones and UNDROP. writers.test.ts reads the past across kills and resizes.
import { expect, test } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();
const run = (sql: string) => db.damson.query(sql);
const all = async (from: string) => (await rows(db.damson, `SELECT * FROM ${from}`)).map((row) => row.join()).sort();
const now = async () => `FOR SYSTEM_TIME AS OF '${await value(db.damson, "SELECT clock_timestamp()")}'`;
const codeOf = (sql: string) =>
  run(sql).then(
    () => "done",
    ({ code }) => code,
  );

test.each([
  ["hashed", "DISTRIBUTED BY (id)"],
  ["replicated", "DISTRIBUTED REPLICATED"],
  ["parted", "PARTITION BY RANGE (id) (START (0) END (9000) EVERY (3000))"],
])("a %s table reads, and clones, as it was at each moment", async (table, clauses) => {
  await run(`CREATE TABLE ${table} (id int, gone int, n int) ${clauses}; ALTER TABLE ${table} DROP gone`);
  const moments: [string, string[]][] = [];
  for (const sql of [
    `INSERT INTO ${table} SELECT n, n FROM generate_series(1, 5000) n`,
    `UPDATE ${table} SET n = -n WHERE id < 5`,
    `DELETE FROM ${table} WHERE id % 2 = 0 AND id > 9`,
    `VACUUM ${table}`,
    `UPDATE ${table} SET id = id + 6000 WHERE id < 3`,
    `ALTER TABLE ${table} SET DISTRIBUTED BY (n)`,
    `TRUNCATE ${table}; INSERT INTO ${table} VALUES (1, 1)`,
  ]) {
    await run(sql);
    moments.push([await now(), await all(table)]);
  }
  await run(`VACUUM ${table}`);
  for (const [asOf, expected] of moments) expect(await all(`${table} ${asOf}`), asOf).toEqual(expected);
  const [asOf, expected] = moments[4];
  expect(
    await rows(db.damson, `SELECT then_.n, t.n FROM ${table} ${asOf} then_ JOIN ${table} t ON t.id + 2 = then_.id`),
  ).toEqual([["-3", "1"]]);
  await run(`CREATE TABLE ${table}_then CLONE ${table} ${asOf}`);
  expect(await all(`${table}_then`)).toEqual(expected);
  expect(await all(`${table}_then WHERE n = -3`)).toEqual(["3,-3"]);
  const versions = await rows(db.damson, "SELECT rows FROM gp_table_history WHERE tablename = $1 ORDER BY valid_from", [
    table,
  ]);
  expect([...new Set(versions.flat())]).toEqual(["0", "5000", "2504", "1"]);
});

test("a key that came later decides no column of the past", async () => {
  await run("CREATE TABLE keyed (id int, n int); INSERT INTO keyed VALUES (1, 1), (1, 2)");
  const asOf = await now();
  await run("DELETE FROM keyed WHERE n = 2");
  await run("ALTER TABLE keyed ADD PRIMARY KEY (id)");
  expect(await codeOf(`SELECT id, n FROM keyed ${asOf} GROUP BY id`)).toBe("0A000");
  expect(await all(`(SELECT id, n, count(*) FROM keyed ${asOf} GROUP BY id, n) t`)).toEqual(["1,1,1", "1,2,1"]);
  const joined = `SELECT k.n, sum(p.n) FROM keyed ${asOf} p JOIN keyed k ON k.id = p.id GROUP BY k.id`;
  expect(await rows(db.damson, joined)).toEqual([["1", "3"]]);
});

test("a moment that cannot be read is an error, and only the owner may read any", async () => {
  const before = await now();
  await run(
    "CREATE TABLE t AS SELECT 1 AS id, 'a' AS note; CREATE UNLOGGED TABLE fleeting (id int); GRANT ALL ON t TO PUBLIC",
  );
  const first = await now();
  await run("ALTER TABLE t ADD more int DEFAULT 7, DROP note");
  expect(await all(`t ${first}`)).toEqual(["1,7"]);
  expect(await codeOf(`SELECT FROM t ${before}`)).toBe("55000");
  expect(await codeOf("SELECT FROM t FOR SYSTEM_TIME AS OF now() + '1 hour'")).toBe("22023");
  expect(await codeOf(`SELECT FROM fleeting ${first}`)).toBe("0A000");
  await run(`CREATE ROLE ${db.name}; GRANT CREATE ON SCHEMA public TO ${db.name}; SET ROLE ${db.name}`);
  expect([await codeOf(`SELECT FROM t ${first}`), await codeOf("CREATE TABLE mine CLONE t")]).toEqual([
    "42501",
    "42501",
  ]);
  expect(await all("gp_table_history")).toEqual([]);
  await run("RESET ROLE");

  for (const ends of ["ALTER TABLE t ALTER id TYPE text", "VACUUM FULL t"]) {
    const asOf = await now();
    expect(await all(`t ${asOf}`)).toEqual(["1,7"]);
    await run(ends);
    expect(await codeOf(`SELECT FROM t ${asOf}`), ends).toBe("55000");
  }
  const last = await now();
  await run("ALTER TABLE t SET (damson.history_retention = '0'); TRUNCATE t");
  await run("VACUUM t");
  expect(await codeOf(`SELECT FROM t ${last}`)).toBe("55000");
});

test("a clone shares its files, and then the two change apart", async () => {
  await run(`CREATE SCHEMA a; CREATE TABLE a.t (id serial PRIMARY KEY, n int CHECK (n >= 0));
    INSERT INTO a.t (n) SELECT generate_series(1, 3000); UPDATE a.t SET n = 0 WHERE id < 3; DELETE FROM a.t WHERE id = 3`);
  const original = await all("a.t");
  await run("CREATE SCHEMA b CLONE a");
  expect(
    await value(
      db.damson,
      "SELECT count(*) > count(DISTINCT file) FROM pg_damson.stripes WHERE relation IN ('a.t'::regclass, 'b.t'::regclass)",
    ),
  ).toBe("t");
  await run("UPDATE b.t SET n = 5 WHERE id IN (1, 4); DELETE FROM a.t WHERE id > 1");
  await run("VACUUM FULL a.t, b.t");
  expect(await all("a.t")).toEqual(["1,0"]);
  expect(await all("b.t")).toEqual(original.map((row) => ({ "1,0": "1,5", "4,4": "4,5" })[row] ?? row).sort());
  expect(await value(db.damson, "INSERT INTO b.t (n) VALUES (1) RETURNING id")).toBe("3001");
  expect([await codeOf("INSERT INTO b.t VALUES (9, 1)"), await codeOf("INSERT INTO b.t VALUES (-1, -1)")]).toEqual([
    "23505",
    "23514",
  ]);
});

test("UNDROP brings back rows, partitions, constraints, grants and policies", async () => {
  const role = `${db.name}_reader`;
  await run(`CREATE ROLE ${role}; CREATE SCHEMA s; GRANT USAGE ON SCHEMA s TO ${role};
    CREATE TABLE s.kind (id int PRIMARY KEY); INSERT INTO s.kind VALUES (1);
    CREATE TABLE s.sale (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, kind int NOT NULL REFERENCES s.kind, twice int GENERATED ALWAYS AS (id * 2) STORED)
      PARTITION BY RANGE (id);
    CREATE TABLE s.sale_low PARTITION OF s.sale FOR VALUES FROM (0) TO (1500); CREATE TABLE s.sale_rest PARTITION OF s.sale DEFAULT;
    CREATE INDEX ON s.sale (kind); COMMENT ON COLUMN s.sale.kind IS 'it''s';
    INSERT INTO s.sale (kind) SELECT 1 FROM generate_series(1, 3000); DELETE FROM s.sale WHERE id = 1;
    GRANT SELECT (id) ON s.sale TO ${role}; ALTER TABLE s.sale ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON s.sale USING (id < 4)`);
  const original = await all("s.sale");
  await run("DROP TABLE s.sale");
  await run("CREATE TABLE s.sale (id int PRIMARY KEY)");
  expect(await rows(db.damson, "SELECT rows FROM gp_table_history WHERE is_dropped AND tablename = 'sale'")).toEqual([
    ["2999"],
  ]);
  expect(await codeOf("UNDROP TABLE s.sale")).toBe("42P07");
  await run("UNDROP TABLE s.sale AS back");
  expect(await codeOf("UNDROP TABLE s.sale AS again")).toBe("42P01");
  await run("DROP SCHEMA s CASCADE");
  await run("VACUUM");
  await run("UNDROP SCHEMA s");

  expect(await all("s.back")).toEqual(original);
  expect(await value(db.damson, "SELECT count(*) FROM s.back_low")).toBe("1498");
  expect(await rows(db.damson, "INSERT INTO s.back (kind) VALUES (1) RETURNING id, twice")).toEqual([["3001", "6002"]]);
  expect([
    await codeOf("INSERT INTO s.back (kind) VALUES (2)"),
    await codeOf("INSERT INTO s.back (kind) VALUES (NULL)"),
  ]).toEqual(["23503", "23502"]);
  await run(`SET ROLE ${role}`);
  expect(await rows(db.damson, "SELECT id FROM s.back ORDER BY 1")).toEqual([["2"], ["3"]]);
  expect(await codeOf("SELECT kind FROM s.back")).toBe("42501");
  await run("RESET ROLE");
});

test("a clone keeps the columns of a partition that has them in another order", async () => {
  await run(`CREATE TABLE whole (id int, day int) DISTRIBUTED BY (id) PARTITION BY RANGE (day);
    CREATE TABLE piece (day int, id int) DISTRIBUTED BY (id); ALTER TABLE whole ATTACH PARTITION piece FOR VALUES FROM (0) TO (10);
    INSERT INTO whole VALUES (99, 1); CREATE TABLE twin CLONE whole`);
  expect(await all("twin")).toEqual(["99,1"]);
});

test("UNDROP runs a table's code as its owner", async () => {
  const owner = `${db.name}_owner`;
  await run(`CREATE ROLE ${owner}; CREATE SCHEMA closed;
    CREATE FUNCTION who() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', current_user; RETURN 1; END $$;
    CREATE TABLE closed.t (id int CHECK (id >= who())); CREATE INDEX ON closed.t ((id + who())); ALTER TABLE closed.t OWNER TO ${owner}`);
  await run("DROP TABLE closed.t");
  const callers = new Set<string>();
  db.damson.on("notice", ({ message }) => callers.add(message!));
  await run("UNDROP TABLE closed.t");
  expect([...callers]).toEqual([owner]);
  expect(await value(db.damson, "SELECT has_schema_privilege($1, 'closed', 'CREATE, USAGE')", [owner])).toBe("f");
});

test("UNDROP takes no other table or type for the one that had its name, and no constraint on trust", async () => {
  const parent = "CREATE SCHEMA k; CREATE TABLE k.p (id int PRIMARY KEY); INSERT INTO k.p VALUES (1)";
  await run(`${parent}; CREATE TABLE k.c (p int REFERENCES k.p ON DELETE CASCADE); INSERT INTO k.c VALUES (1);
    CREATE DOMAIN price AS numeric(6, 2); CREATE TABLE priced AS SELECT 1 AS id, 1.75::price;
    CREATE TABLE loose AS SELECT 1 AS id, NULL::int AS n`);
  await run(`DROP SCHEMA k CASCADE; ${parent}; DROP TABLE priced; DROP DOMAIN price; CREATE DOMAIN price AS int;
    DELETE FROM loose; ALTER TABLE loose ALTER n SET NOT NULL; DROP TABLE loose`);
  await run("UNDROP SCHEMA k AS k2; DELETE FROM k.p");
  expect([await all("k2.c"), await codeOf("INSERT INTO k2.c VALUES (2)")]).toEqual([["1"], "23503"]);
  expect([await codeOf("UNDROP TABLE priced"), await codeOf("UNDROP TABLE loose")]).toEqual(["42804", "23502"]);
  await run("DROP DOMAIN price; CREATE DOMAIN price AS numeric(6, 2); UNDROP TABLE priced");
  expect(await all("priced")).toEqual(["1,1.75"]);
});

test("a new partition ends the history only if the default one may have had its rows", async () => {
  await run(`CREATE TABLE days (id int, day int) PARTITION BY LIST (day); CREATE TABLE days_rest PARTITION OF days DEFAULT;
    CREATE TABLE days_1 PARTITION OF days FOR VALUES IN (1); INSERT INTO days VALUES (1, 1)`);
  const first = await now();
  await run("CREATE TABLE days_2 PARTITION OF days FOR VALUES IN (2)");
  expect(await all(`days ${first}`)).toEqual(["1,1"]);
  await run("INSERT INTO days SELECT n, 3 FROM generate_series(1, 3000) n");
  const second = await now();
  await run("DELETE FROM days WHERE day = 3");
  await run("CREATE TABLE days_3 PARTITION OF days FOR VALUES IN (3)");
  expect(await codeOf(`SELECT FROM days ${second} WHERE day = 3`)).toBe("55000");
  expect(await codeOf(`CREATE TABLE days_then CLONE days ${second}`)).toBe("55000");
});

test.each([
  ["mood", "ENUM ('a')", "'{a}'", "RENAME VALUE 'a' TO 'z'"],
  ["pair", "(a int, b int)", `'{"(1,2)"}'`, "DROP ATTRIBUTE a"],
])("values of the type %s are not read once they would mean something else", async (type, shape, values, change) => {
  await run(`CREATE TYPE ${type} AS ${shape}; CREATE TABLE ${type}s AS SELECT 1 AS id, ${values}::${type}[] AS held;
    CREATE TABLE ${type}s_gone AS TABLE ${type}s`);
  const [asOf, expected] = [await now(), await all(`${type}s`)];
  await run(`TRUNCATE ${type}s; DROP TABLE ${type}s_gone`);
  if (type === "mood") await run("ALTER TYPE mood ADD VALUE 'b'");
  expect(await all(`${type}s ${asOf}`)).toEqual(expected);
  await run(`ALTER TYPE ${type} ${change}`);
  expect(await codeOf(`UNDROP TABLE ${type}s_gone`)).toBe("42804");
  expect(await codeOf(`SELECT FROM ${type}s ${asOf}`)).toBe("55000");
});

test("a clone's sequences give no value twice, and its generated columns are computed", async () => {
  await run("CREATE TABLE drawn (id serial, n int); INSERT INTO drawn (n) VALUES (1), (2), (3)");
  const asOf = await now();
  await run(`SELECT setval('drawn_id_seq', 9, false); CREATE TABLE drawn_now CLONE drawn; TRUNCATE drawn RESTART IDENTITY;
    ALTER TABLE drawn ADD twice int NOT NULL GENERATED ALWAYS AS (n * 2) STORED, ADD word text GENERATED ALWAYS AS (n::text || '!')`);
  await run(`CREATE TABLE drawn_then CLONE drawn ${asOf}; INSERT INTO drawn_then (n) VALUES (7)`);
  expect(await all("drawn_then")).toEqual(["1,1,2,1!", "2,2,4,2!", "3,3,6,3!", "4,7,14,7!"]);
  expect(await value(db.damson, "INSERT INTO drawn_now (n) VALUES (7) RETURNING id")).toBe("9");
});

test("a policy that names its table holds on a clone", async () => {
  const role = `${db.name}_member`;
  await run(`CREATE ROLE ${role}; CREATE TABLE teams AS SELECT 1 AS team; CREATE TABLE "Déjà" AS SELECT generate_series(1, 2) AS team;
    ALTER TABLE "Déjà" ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON "Déjà" USING ("Déjà".team::text <> 'é' AND EXISTS (SELECT FROM teams papers WHERE papers.team = "Déjà".team));
    CREATE TABLE papers CLONE "Déjà"; GRANT SELECT ON teams, papers TO ${role}; SET ROLE ${role}`);
  const seen = await all("papers");
  await run("RESET ROLE");
  expect(seen).toEqual(["1"]);
});

test("UNDROP fills a schema that was made again for its types, and brings back a partition of the classic kind", async () => {
  const again = "CREATE SCHEMA shop; CREATE TYPE shop.state AS ENUM ('new', 'paid')";
  await run(`${again}; CREATE TABLE shop.sale (id int, day int, state shop.state DEFAULT 'new')
      PARTITION BY LIST (day) (PARTITION one VALUES (1), PARTITION two VALUES (2));
    ALTER TABLE shop.sale_1_prt_two ALTER state SET DEFAULT 'paid'; INSERT INTO shop.sale VALUES (1, 1), (2, 2)`);
  await run("DROP SCHEMA shop CASCADE");
  expect(await codeOf("UNDROP SCHEMA shop")).toBe("42704");
  await run(`${again}; CREATE TABLE shop.other (id int)`);
  expect(await codeOf("UNDROP SCHEMA shop")).toBe("42P06");
  await run("DROP TABLE shop.other; UNDROP SCHEMA shop; INSERT INTO shop.sale_1_prt_two VALUES (3, 2)");
  await run("ALTER TABLE shop.sale DROP PARTITION two");
  await run("UNDROP TABLE shop.sale_1_prt_two AS two");
  expect([await all("shop.sale"), await all("shop.two")]).toEqual([["1,1,new"], ["2,2,new", "3,2,paid"]]);
});

test("a retention that would not be kept is refused", async () => {
  await run("CREATE TABLE brief (id int)");
  for (const sql of [
    `ALTER DATABASE ${db.name} SET damson.history_retention = '30 dayz'`,
    "ALTER TABLE brief SET (damson.history_retention = 7)",
    "ALTER TABLE brief SET (damson.history_retention = '-1 day')",
  ]) {
    expect(await codeOf(sql), sql).toBe("22023");
  }
});

test("the past can be read in routines, and beside their calls", async () => {
  await run("CREATE TABLE marks AS SELECT generate_series(1, 3) AS n");
  const moment = await value(db.damson, "SELECT clock_timestamp()");
  await run(`DELETE FROM marks WHERE n = 3;
    CREATE FUNCTION sum_then(at timestamptz, low int) RETURNS bigint STABLE LANGUAGE sql
      AS 'SELECT sum(n) FROM marks FOR SYSTEM_TIME AS OF at WHERE n >= low';
    CREATE FUNCTION top_then(moment timestamptz) RETURNS int STABLE LANGUAGE plpgsql AS $$ DECLARE top int; BEGIN
      SELECT max(n) INTO top FROM marks FOR SYSTEM_TIME AS OF moment; RETURN top; END $$`);
  expect(await all(`sum_then('${moment}', 2)`)).toEqual(["5"]);
  expect(
    await all(`marks FOR SYSTEM_TIME AS OF '${moment}' WHERE n = top_then('${moment}') AND decode(n, 3, true, false)`),
  ).toEqual(["3"]);
});

test("generated columns of the past are computed by today's expressions", async () => {
  await run(`CREATE TABLE grown (id int, n int) PARTITION BY RANGE (id);
    CREATE TABLE grown_low PARTITION OF grown FOR VALUES FROM (0) TO (2); CREATE TABLE grown_rest PARTITION OF grown DEFAULT;
    INSERT INTO grown VALUES (1, 10), (2, 20), (3, NULL)`);
  const asOf = await now();
  await run(`UPDATE grown SET n = 0; ALTER TABLE grown ADD twice int GENERATED ALWAYS AS (n * 2) STORED;
    ALTER TABLE grown ADD half numeric(5,1) GENERATED ALWAYS AS (n / 4.0) VIRTUAL`);
  expect(await all(`grown ${asOf}`)).toEqual(["1,10,20,2.5", "2,20,40,5.0", "3,,,"]);
  await run("ALTER TABLE grown_rest ALTER twice SET EXPRESSION AS (n * 3)");
  expect(await all(`(SELECT old FROM grown JOIN grown ${asOf} old USING (id) WHERE old.twice > 30) s`)).toEqual([
    "(2,20,60,5.0)",
  ]);
});

test("UNDROP gives nobody a privilege that they did not have, not even the owner", async () => {
  const role = `${db.name}_modest`;
  const privileges = `(SELECT relname, relacl FROM pg_class WHERE relnamespace = 'modest'::regnamespace AND relkind <> 'i'
    UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = 'modest.log'::regclass AND attnum > 0
    UNION ALL SELECT nspname, nspacl FROM pg_namespace WHERE nspname = 'modest') s`;
  await run(`CREATE ROLE ${role}; GRANT CREATE ON DATABASE ${db.name} TO ${role}; SET ROLE ${role}; CREATE SCHEMA modest;
    CREATE TABLE modest.sealed (id int PRIMARY KEY); CREATE TABLE modest.log (id serial, note int REFERENCES modest.sealed);
    REVOKE ALL ON modest.sealed FROM ${role}; REVOKE UPDATE, DELETE ON modest.log, modest.log_id_seq FROM ${role};
    GRANT UPDATE (note) ON modest.log TO ${role}; REVOKE CREATE ON SCHEMA modest FROM ${role}`);
  const original = await all(privileges);
  await run(`DROP SCHEMA modest CASCADE; ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC; UNDROP SCHEMA modest`);
  expect([await all(privileges), await codeOf("DELETE FROM modest.log")]).toEqual([original, "42501"]);
  await run("RESET ROLE");
});
