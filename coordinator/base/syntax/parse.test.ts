import { describe, expect, it } from "vitest";
import { parseStatements } from "./parse.ts";

const one = async (sql: string) => (await parseStatements(sql))[0];

describe("parseStatements", () => {
  it("finds nothing in blanks and comments", async () => {
    for (const text of ["", " \n", ";;", "-- note"]) expect(await parseStatements(text)).toEqual([]);
  });

  it("splits around Greenplum statements, bodies and strings", async () => {
    const body = "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END";
    const texts = ["SELECT 'é;'", "CREATE TABLE t (a int) DISTRIBUTED RANDOMLY", body];
    const statements = await parseStatements(`${texts.join("; ")};`);
    expect(statements.map(({ text }) => text)).toEqual(texts);
    expect(statements.map(({ offset }) => offset)).toEqual([0, 13, 58]);
  });

  it("blanks a distribution and keeps positions", async () => {
    const { text, hostText, greenplum } = await one('CREATE TABLE t ("É" int, b int) DISTRIBUTED BY ("É", B int4_ops)');
    expect(greenplum.distribution).toEqual({ kind: "hashed", columns: ["É", "b"] });
    expect(hostText).toBe('CREATE TABLE t ("É" int, b int)'.padEnd(text.length));
  });

  it("leaves the word alone where it is a name", async () => {
    const { hostText, greenplum } = await one("CREATE TABLE t AS SELECT 1 AS distributed DISTRIBUTED REPLICATED");
    expect(hostText.trim()).toBe("CREATE TABLE t AS SELECT 1 AS distributed");
    expect(greenplum.distribution).toEqual({ kind: "replicated" });
  });

  it("reads classic partitions and drops column encodings", async () => {
    const { hostText, greenplum } = await one(`
      CREATE TABLE t (COLUMN d ENCODING (compresstype=zlib), d date ENCODING (blocksize=8192), encoding text)
      DISTRIBUTED RANDOMLY PARTITION BY RANGE (d)
      SUBPARTITION BY LIST (encoding) SUBPARTITION TEMPLATE (SUBPARTITION u VALUES ('a', 'b'))
      (START (date '2024-01-01') END ('2025-01-01') INCLUSIVE EVERY (interval '1 month'), DEFAULT PARTITION other)`);
    expect(hostText.replace(/\s+/g, " ").trim()).toBe(
      'CREATE TABLE t ( d date , encoding text) PARTITION BY range ("d")',
    );
    expect(greenplum.partitions).toMatchObject({
      levels: [{ columns: ["d"] }, { template: [{ name: "u", bound: { values: ["'a'", "'b'"] } }] }],
      items: [{ bound: { end: { inclusive: true }, every: "interval '1 month'" } }, { bound: { kind: "default" } }],
    });
  });

  it.each([
    ["SELECT 1 'not supported'", "42601"],
    ["SELECT sum(1) OVER (ROWS UNBOUNDED FOLLOWING)", "42P20"],
    ["CREATE ROLE none", "42939"],
    ["SELECT 1::float(0)", "22023"],
    ["CREATE TABLE p PARTITION OF t FOR VALUES WITH (MODULUS 2, MODULUS 3)", "42710"],
    ["ALTER TABLE t ADD CHECK (a > 0) DEFERRABLE", "0A000"],
  ])("gives PostgreSQL's code for %s", async (sql, code) => {
    await expect(parseStatements(sql)).rejects.toMatchObject({ code });
  });

  it.each([
    ["SELECT '😀'; SELECT 1 frm x", "42601", 26],
    ["SELECT 1; CREATE TABLE t (a int) DISTRIBUTED BY ()", "42601", 50],
    ["CREATE TABLE t (a int) PARTITION BY LIST (a) (VALUES (1)) oops", "42601", 59],
    ["CREATE TABLE t (a int) DISTRIBUTED BY (a, a)", "42701", 43],
    ["CREATE TABLE t (a int) DISTRIBUTED RANDOMLY; SELECT 'open", "42601", 53],
  ])("points at the fault in %s", async (sql, code, position) => {
    await expect(parseStatements(sql)).rejects.toMatchObject({ code, fields: { position } });
  });
});
