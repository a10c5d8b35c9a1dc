import type pg from "pg";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";

const db = useDatabase();

/** Sends a statement straight to the host's executor: `query_to_xml` and internal languages are never stepped through. */
const onHost = (sql: string) => `SELECT query_to_xml($sql$${sql}$sql$, true, false, '')`;

beforeAll(async () => {
  await db.damson.query(`
    CREATE TABLE kept (id int, day int) PARTITION BY RANGE (day) DISTRIBUTED BY (id);
    CREATE TABLE kept_1 PARTITION OF kept FOR VALUES FROM (0) TO (9);
    INSERT INTO kept VALUES (1, 1), (2, 2);
    CREATE MATERIALIZED VIEW summary AS SELECT count(*) FROM kept;
    CREATE TABLE alike (LIKE kept_1 INCLUDING ALL);
    CREATE FUNCTION attempt(statement text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE statement; RETURN 1; END $$`);
});

describe("code on the host", () => {
  it.each([
    "SELECT count(*) FROM kept",
    "SELECT count(*) FROM kept_1",
    "SELECT * FROM summary",
    "SELECT * FROM alike",
    "INSERT INTO kept VALUES (3, 3)",
    "INSERT INTO kept_1 VALUES (3, 3)",
    "DELETE FROM kept",
    "CREATE TABLE silent AS SELECT 1",
    "CREATE MATERIALIZED VIEW silent AS SELECT 1",
    "REFRESH MATERIALIZED VIEW summary WITH NO DATA",
    "ALTER TABLE kept ADD CHECK (id > 5)",
    "ALTER TABLE kept ADD extra int DEFAULT 1",
    "CREATE UNIQUE INDEX ON kept_1 (id)",
  ])("is refused when it would %s", async (sql) => {
    await expect(db.damson.query(onHost(`SELECT attempt('${sql}')`))).rejects.toMatchObject({ code: "0A000" });
  });

  it("makes a distributed table when it makes an empty one", async () => {
    await db.damson.query(onHost("SELECT attempt('CREATE TABLE inside (a int)')"));
    expect(await value(db.damson, "SELECT pg_get_table_distributedby('inside'::regclass)")).toBe("DISTRIBUTED BY (a)");
  });
});

describe("an ordinary role", () => {
  let owner: pg.Client;
  const role = () => `${db.name}_owner`;

  beforeAll(async () => {
    await db.damson.query(`
      CREATE ROLE ${role()} LOGIN IN ROLE pg_read_all_data, pg_write_all_data;
      GRANT CREATE ON SCHEMA public TO ${role()}`);
    owner = await db.connect(db.url.replace("damson@", `${role()}@`));
    await owner.query("CREATE TABLE own (a int PRIMARY KEY); INSERT INTO own VALUES (1)");
  });
  afterAll(() => db.damson.query(`DROP OWNED BY ${role()}; DROP ROLE ${role()}`));

  it("sees nothing of the manifest, and changes nothing in it", async () => {
    expect(await rows(owner, "SELECT file FROM pg_damson.stripes")).toEqual([]);
    expect(await rows(owner, "SELECT cells FROM pg_damson.buffer")).toEqual([]);
    expect((await owner.query("DELETE FROM pg_damson.stripes")).rowCount).toBe(0);
    const forgetting = owner.query("SELECT pg_damson.forget_rows(ARRAY['kept_1'::regclass::oid])");
    await expect(forgetting).rejects.toMatchObject({ code: "42501" });
    expect(await value(db.damson, "SELECT count(*) FROM kept")).toBe("2");
  });

  it.each([
    "TRUNCATE pg_damson.stripes",
    "INSERT INTO pg_damson.delete_sets VALUES (1, 'f', 1, 'c', '{}', 1)",
    "ALTER TABLE own DISABLE TRIGGER ALL",
    "ALTER TABLE kept SET DISTRIBUTED RANDOMLY",
    "ALTER TABLE kept SET (fillfactor = 50)",
    "ALTER TABLE kept DROP PARTITION FOR (1)",
    "REFRESH MATERIALIZED VIEW CONCURRENTLY summary",
    "CREATE RESOURCE QUEUE mine ACTIVE THRESHOLD 1",
    "SET event_triggers = off",
  ])("may not %s", async (sql) => {
    await expect(owner.query(sql)).rejects.toMatchObject({ code: "42501" });
  });

  it("cannot drop the guards of its own table", async () => {
    await expect(owner.query("DROP TRIGGER pg_damson_guard ON own")).rejects.toMatchObject({ code: "2BP01" });
    const guard = `pg_damson.guard_${await value(owner, "SELECT 'own'::regclass::oid")}`;
    await expect(owner.query(`DROP STATISTICS ${guard}`)).rejects.toMatchObject({ code: "42501" });
  });

  it("gains nothing when a superuser refreshes its materialized view", async () => {
    await owner.query(`
      CREATE FUNCTION who() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN current_user; END $$;
      CREATE VIEW asking AS SELECT who();
      CREATE MATERIALIZED VIEW asked AS TABLE asking;
      CREATE MATERIALIZED VIEW plain AS SELECT current_user::text;
      REFRESH MATERIALIZED VIEW asked`);
    await expect(db.damson.query("REFRESH MATERIALIZED VIEW asked")).rejects.toMatchObject({ code: "0A000" });
    await db.damson.query("REFRESH MATERIALIZED VIEW plain");
    expect(await rows(owner, "SELECT * FROM asked, plain")).toEqual([[role(), role()]]);
  });

  it("alters, vacuums and truncates its own table", async () => {
    await owner.query("ALTER TABLE own ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    await expect(owner.query("ALTER TABLE own ADD CHECK (a > 1)")).rejects.toMatchObject({ code: "23514" });
    await owner.query("ALTER TABLE own ALTER a TYPE bigint, ADD b int DEFAULT 2");
    expect(await rows(owner, "SELECT * FROM own")).toEqual([]);
    await owner.query("ALTER TABLE own DISABLE ROW LEVEL SECURITY");
    await owner.query("VACUUM own");
    expect(await rows(owner, "SELECT * FROM own")).toEqual([["1", "2"]]);
    await owner.query("TRUNCATE own");
    expect(await value(owner, "SELECT pg_table_size('own')")).toBe("0");
  });
});

it.each(["DROP DATABASE postgres", "ALTER DATABASE template1 RENAME TO other"])("refuses to %s", async (sql) => {
  await expect(db.damson.query(sql)).rejects.toMatchObject({ code: "0A000" });
});
