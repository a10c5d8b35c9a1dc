import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, it } from "vitest";
import { findEncoding } from "../../coordinator/base/syntax/encodings.ts";
import { checkDump } from "../../coordinator/operations/dump-check/check-dump.ts";
import { rows } from "../testing/client.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../testing/cluster.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();
const folder = temporaryFolder();
afterAll(() => removeFolder(folder));

function check(content: string | Buffer) {
  writeFileSync(join(folder, "dump.sql"), content);
  return spawnSync(process.execPath, [DAMSON, "check", join(folder, "dump.sql")], { encoding: "utf8" });
}

it("refuses exactly the statements that a cluster refuses", async () => {
  const lines = [
    "CREATE TABLE t (a int, b int) WITH (appendonly=true) DISTRIBUTED BY (a);",
    "CREATE TABLE heir (c int) INHERITS (t) DISTRIBUTED BY (a);",
    "CREATE TABLE dated (at abstime) DISTRIBUTED RANDOMLY;",
    "CREATE TABLE numbered (a int) WITH (oids=true) DISTRIBUTED RANDOMLY;",
    "CREATE TABLE late (a int UNIQUE DEFERRABLE INITIALLY DEFERRED) DISTRIBUTED BY (a);",
    "CREATE TABLE pairs (a int, b int) DISTRIBUTED BY (a) PARTITION BY LIST (a, b) (VALUES ((1, 2)));",
    "CREATE TABLE reals (a numeric) DISTRIBUTED BY (a) PARTITION BY RANGE (a) (START (1) END (2) INCLUSIVE);",
    "CREATE TABLE whole (a int) DISTRIBUTED BY (a) PARTITION BY RANGE (a) (START (1) END (2) INCLUSIVE);",
    "ALTER TABLE ONLY t ADD PRIMARY KEY (b);",
    "ALTER TABLE ONLY t ADD UNIQUE (a, b);",
    "CREATE INDEX ON t USING bitmap (b);",
    "CREATE UNIQUE INDEX ON t (a) WHERE b > 0;",
    "CREATE RULE quiet AS ON INSERT TO t DO INSTEAD NOTHING;",
    "CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE PROCEDURE suppress_redundant_updates_trigger();",
    "CREATE FUNCTION py() RETURNS int LANGUAGE plpythonu NO SQL AS 'return 1';",
    "CREATE FUNCTION read_from_s3() RETURNS int LANGUAGE c STABLE NO SQL AS '$libdir/gps3ext.so', 's3_import';",
    "CREATE AGGREGATE collect(anyelement) (SFUNC = array_append, STYPE = anyarray, INITCOND = '{}');",
    "CREATE PROTOCOL own (readfunc = 'read_from_s3');",
    "ALTER ROLE damson DENY BETWEEN DAY 0 TIME '00:00:00' AND DAY 0 TIME '24:00:00';",
    "CREATE VIEW compressed AS SELECT relid FROM pg_appendonly;",
    "CREATE VIEW bloated AS SELECT * FROM gp_toolkit.gp_bloat_expected_pages;",
    "CREATE VIEW gp_mine AS SELECT gp_opt_version() FROM pg_partitions, gp_toolkit.gp_stats_missing;",
    "SELECT FROM gp_mine, gp_dist_random('t');",
    "SELECT gp_execution_segment();",
    "DO 'BEGIN DELETE FROM t WHERE xmin = ''1''; END';",
    "SET gp_recursive_cte = on;",
    "SET client_encoding = 'utf-9';",
    "COPY t TO '/dev/null' ENCODING 'utf-9';",
    "SET gp_never_heard_of = on;",
    "SET default_with_oids = false;",
    "SET default_with_oids = true;",
    "CREATE TABLE by_row (a int) WITH (appendonly=true, orientation=row) DISTRIBUTED BY (a);",
    "CREATE TABLE copied WITH (orientation=row) AS SELECT 1 AS a DISTRIBUTED BY (a);",
    "ALTER TABLE by_row SET (orientation=row);",
    "CREATE TABLE slanted (a int) WITH (orientation=diagonal) DISTRIBUTED BY (a);",
    "ALTER TABLE by_row SET (compresstype=gzip);",
    ...[
      "location_uris 'pxf://a?PROFILE=hive', format 'custom', format_type 'b', formatter 'pxfwritable_import'",
      "location_uris 'pxf://a?PROFILE=hdfs:csv', format 'csv', header 'true'",
      "command 'true', format 'csv', force_not_null 'Order,user', reject_limit '5', reject_limit_type 'percentage'",
      "location_uris 'file://localhost/a', format 'custom', formatter 'fixedwidth_in'",
      "location_uris 'gphdfs://a/b', format 'text'",
      "command 'true', format 'csv', delimiter 'off'",
      "command 'true', format 'text', delimiter '||'",
      "command 'true', format 'csv', force_not_null 'missing'",
      "command 'true', colour 'blue'",
      "command 'true', format 'csv', encoding 'cp1252'",
      "command 'true', format 'csv', encoding 'Windows-1252'",
      "command 'true', format 'csv', encoding '99'",
    ].map(
      (options, at) =>
        `CREATE FOREIGN TABLE outer_${at} ("Order" text, "user" text) SERVER gp_exttable_server OPTIONS (${options});`,
    ),
  ];
  const failed: number[] = [];
  for (const [index, line] of lines.entries()) await db.damson.query(line).catch(() => failed.push(index + 1));
  const { findings } = await checkDump(lines);
  const refused = findings.filter(({ verdict }) => verdict === "refused").flatMap((finding) => finding.lines);
  expect(refused.sort((a, b) => a - b)).toEqual(failed);
  expect(failed).toHaveLength(31);
});

it("knows encodings by PostgreSQL's names and numbers", async () => {
  const numbered = await rows(db.oracle, "SELECT n, pg_encoding_to_char(n) FROM generate_series(0, 50) n");
  const names = [
    ...numbered.flatMap(([, name]) => [
      name,
      name!.toLowerCase().replaceAll("_", "-"),
      name!.replace("WIN", "Windows-"),
    ]),
    ...Array.from({ length: 18 }, (_, part) => `ISO-8859-${part}`),
    ..."abc alt koi8 mskanji Shift_JIS tcvn tcvn5712 unicode vscii win windows ascii utf16 cp1252".split(" "),
    ...[932, 936, 949, 950, 951].flatMap((page) => [`win${page}`, `windows${page}`]),
  ];
  const named = await rows(
    db.oracle,
    "SELECT n, pg_encoding_to_char(pg_char_to_encoding(n)) FROM unnest($1::name[]) n",
    [names],
  );
  const expected = [...numbered, ...named];
  expect(expected.map(([name]) => [name, findEncoding(name!) ?? ""])).toEqual(expected);
});

it("prints lines past comments, bodies and data, in a file saved on Windows", () => {
  const dump = [
    "\ufeff-- it's a dump;",
    "\\connect sales",
    "CREATE FUNCTION f() RETURNS int LANGUAGE sql EXECUTE ON MASTER AS $é$",
    "  SELECT 1; -- it's one",
    "$é$;",
    "COPY t (a) FROM stdin;",
    "CREATE TABLE no (thing) INHERITS (t); it's data",
    "\\.",
    "CREATE TABLE heir (a int) INHERITS (t);",
  ];
  expect(check(dump.join("\r\n"))).toMatchObject({
    status: 1,
    stdout: `refused: table inheritance is not supported
  line 9
differs: EXECUTE ON has no effect: Damson decides where a function runs
  line 3
3 statements, 1 refused
`,
  });
});

it("finds the lines of what a function's body will be refused", async () => {
  const { findings } = await checkDump([
    "CREATE FUNCTION nightly() RETURNS void LANGUAGE plpgsql",
    "AS $$ DECLARE r record; BEGIN",
    "  FOR r IN SELECT * FROM pg_stat_last_shoperation LOOP",
    "    SET gp_never_heard_of = on;",
    "  END LOOP;",
    "END $$;",
  ]);
  expect(findings).toEqual([
    { verdict: "refused", message: 'when a function runs: there is no catalog "pg_stat_last_shoperation"', lines: [3] },
    { verdict: "refused", message: 'when a function runs: there is no setting "gp_never_heard_of"', lines: [4] },
  ]);
});

it("says what to do with a compressed dump", () => {
  expect(check(gzipSync("SELECT 1;"))).toMatchObject({ status: 1, stderr: expect.stringContaining("gunzip") });
});
