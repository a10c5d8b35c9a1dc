import { beforeAll, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();

beforeAll(async () => {
  await db.damson.query(`
    SET gp_autostats_mode = none;
    CREATE TABLE lopsided AS SELECT 1 AS same, g FROM generate_series(1, 900) g DISTRIBUTED BY (same);
    CREATE TABLE parts (id int) DISTRIBUTED BY (id) PARTITION BY RANGE (id) (START (0) END (20) EVERY (10));
    INSERT INTO parts VALUES (1);
    ANALYZE ROOTPARTITION parts`);
  await db.damson.query("VACUUM parts");
});

it("gives the sizes of the stored files", async () => {
  const [lopsided, part] = (
    await rows(db.damson, "SELECT sum(bytes) FROM pg_damson.stripes GROUP BY relation ORDER BY relation")
  ).flat();
  const toolkit = (sql: string) => rows(db.damson, sql.replace("FROM ", "FROM gp_toolkit."));
  expect(await toolkit("SELECT sotdsize FROM gp_size_of_table_disk WHERE sotdtablename = 'lopsided'")).toEqual([
    [lopsided],
  ]);
  expect(
    await toolkit(
      "SELECT sopaidpartitiontablename, sopaidpartitiontablesize FROM gp_size_of_partition_and_indexes_disk ORDER BY 1",
    ),
  ).toEqual([
    ["parts_1_prt_1", part],
    ["parts_1_prt_2", "0"],
  ]);
  const total = String(Number(lopsided) + Number(part));
  expect(await toolkit("SELECT sosdnsp, sosdschematablesize FROM gp_size_of_schema_disk")).toEqual([["public", total]]);
  expect(await value(db.damson, "SELECT pg_database_size(current_database()) > $1", [total])).toBe("t");
});

it("shows skew, and the tables without statistics", async () => {
  const idle = "SELECT round(siffraction, 2) FROM gp_toolkit.gp_skew_idle_fractions WHERE sifrelname = 'lopsided'";
  expect(await value(db.damson, idle)).toBe("0.67");
  expect(await rows(db.damson, "SELECT smitable FROM gp_toolkit.gp_stats_missing")).toEqual([["lopsided"]]);
  await db.damson.query("ANALYZE lopsided");
  expect(await rows(db.damson, "SELECT smitable FROM gp_toolkit.gp_stats_missing")).toEqual([]);
});

it("shows the scratch space that a query holds", async () => {
  const holder = await db.connect();
  const pid = await value(holder, "SELECT pg_backend_pid()");
  const held = () =>
    value(db.damson, "SELECT sum(size) FROM gp_toolkit.gp_workfile_usage_per_query WHERE pid = $1", [pid]);
  await holder.query(
    "BEGIN; DECLARE c CURSOR FOR SELECT repeat(md5(a.g::text), 4), b.g FROM lopsided a, lopsided b; FETCH c",
  );
  expect(Number(await held())).toBeGreaterThan(0);
  const segments = await rows(db.damson, "SELECT segid FROM gp_toolkit.gp_workfile_usage_per_segment ORDER BY 1");
  expect(segments.flat()).toEqual(["-1", "0", "1", "2"]);
  await holder.query("COMMIT");
  await expect.poll(held, { timeout: 30_000 }).toBeNull();
});

it("refuses gp_dist_random on what the segments do not hold", async () => {
  await expect(db.damson.query("SELECT * FROM gp_dist_random('pg_class')")).rejects.toMatchObject({ code: "0A000" });
});
