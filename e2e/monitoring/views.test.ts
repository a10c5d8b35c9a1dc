// The views that tools read about tables, copies and disks.
import { statfsSync } from "node:fs";
import { finished } from "node:stream/promises";
import copyStreams from "pg-copy-streams";
import { expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const PATIENCE = { timeout: 60_000, interval: 200 };
const db = useDatabase();

it("counts each table's rows and writes as PostgreSQL does", async () => {
  const script = [
    "CREATE TABLE plain WITH (autovacuum_enabled = false) AS SELECT n, 0 AS v FROM generate_series(1, 9000) n",
    "UPDATE plain SET v = 1 WHERE n <= 4000",
    "DELETE FROM plain WHERE n > 7000",
    "INSERT INTO plain VALUES (0, 0), (-1, 0)",
    "UPDATE plain SET v = 2 WHERE n = 0",
    "DELETE FROM plain WHERE n = 5",
    "CREATE TABLE parts (n int) PARTITION BY LIST (n)",
    "CREATE TABLE ones PARTITION OF parts FOR VALUES IN (1)",
    "CREATE TABLE others PARTITION OF parts DEFAULT",
    "DO 'BEGIN INSERT INTO parts VALUES (1), (1), (2); UPDATE parts SET n = 1 WHERE n = 2; END'",
    "SELECT pg_stat_force_next_flush()",
  ];
  for (const sql of script) await Promise.all([db.damson.query(sql), db.oracle.query(sql)]);
  const counts = "SELECT relname, n_live_tup, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_user_tables ORDER BY 1";
  expect(await rows(db.damson, counts)).toEqual(await rows(db.oracle, counts));

  const scans = async () =>
    Number(await value(db.damson, "SELECT seq_scan FROM pg_stat_user_tables WHERE relname = 'plain'"));
  const before = await scans();
  await db.damson.query("SELECT max(v) FROM plain");
  expect(await scans()).toBe(before + 1);
});

it("shows bloat until it is gone, and each table's last operations", async () => {
  const bloat = `SELECT bdidiag, bdiexppages < bdirelpages, n_dead_tup FROM gp_toolkit.gp_bloat_diag
    JOIN pg_stat_user_tables ON relid = bdirelid WHERE bdirelname = 'sparse'`;
  await db.damson.query("CREATE TABLE sparse AS SELECT n, md5(n::text) FROM generate_series(1, 20000) n");
  expect(await rows(db.damson, bloat)).toEqual([]);
  await db.damson.query("BEGIN; DELETE FROM sparse WHERE n % 4 > 0");
  expect(await rows(db.damson, bloat)).toEqual([["moderate amount of bloat suspected", "t", "15000"]]);
  for (const sql of [
    ...["COMMIT", "VACUUM ANALYZE sparse", "VACUUM sparse", "GRANT SELECT ON sparse TO PUBLIC"],
    ...["BEGIN; TRUNCATE sparse; ROLLBACK", "ALTER TABLE sparse OWNER TO pg_monitor"],
  ]) {
    await db.damson.query(sql);
  }
  expect(await rows(db.damson, bloat)).toEqual([]);
  const upkeep =
    "SELECT vacuum_count, analyze_count, last_vacuum > last_analyze FROM pg_stat_user_tables WHERE relname = 'sparse'";
  expect(await rows(db.damson, upkeep)).toEqual([["2", "1", "t"]]);
  await db.damson.query("SET ROLE pg_monitor; TRUNCATE sparse; RESET ROLE");
  const operations = `SELECT staactionname, stasubtype, stausename FROM pg_stat_last_operation
    WHERE classid = 'pg_class'::regclass AND objid = 'sparse'::regclass AND staactionname <> 'ANALYZE' ORDER BY statime`;
  expect(await rows(db.damson, operations)).toEqual([
    ["CREATE", "TABLE", "damson"],
    ["VACUUM", "", "damson"],
    ["PRIVILEGE", "GRANT", "damson"],
    ["ALTER", "", "damson"],
    ["TRUNCATE", "", "pg_monitor"],
  ]);
});

it("shows a COPY's progress while it runs", async () => {
  await db.damson.query("CREATE TABLE loaded (n int)");
  const progress = () =>
    rows(
      db.damson,
      `SELECT relid::regclass, command, type, bytes_processed, tuples_processed BETWEEN 1 AND 600000
       FROM pg_stat_progress_copy WHERE datname = current_database()`,
    );
  const stream = (await db.connect()).query(copyStreams.from("COPY loaded FROM STDIN"));
  stream.write("1234567\n".repeat(600_000));
  await expect.poll(progress, PATIENCE).toEqual([["loaded", "COPY FROM", "PIPE", "4800000", "t"]]);
  await finished(stream.end());
  expect(await progress()).toEqual([]);
});

it("gives each segment's free space in kilobytes", async () => {
  const found = await rows(db.damson, "SELECT dfsegment, dfspace FROM gp_toolkit.gp_disk_free ORDER BY 1");
  const { bavail, bsize } = statfsSync(db.cluster.dataDirectory);
  expect(found.map(([segment]) => segment)).toEqual(["0", "1", "2"]);
  expect((Number(found[0][1]) * 1024) / (bavail * bsize)).toBeCloseTo(1, 0);
});
