// What a differential script cannot show: other roles, cancellation and limits.
import { beforeAll, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { withNotices } from "../testing/notices.ts";

const database = useDatabase();

beforeAll(() => database.damson.query("CREATE TABLE numbers (n int); INSERT INTO numbers VALUES (1), (2)"));

describe("SECURITY DEFINER", () => {
  let owner: string;
  let caller: string;
  const connectAsCaller = () => database.connect(database.url.replace("//damson@", `//${caller}@`));

  beforeAll(async () => {
    [owner, caller] = [`${database.name}_owner`, `${database.name}_caller`];
    await database.damson.query(`
      CREATE ROLE ${owner}; CREATE ROLE ${caller} LOGIN;
      CREATE TABLE secrets (n int); INSERT INTO secrets VALUES (7); ALTER TABLE secrets OWNER TO ${owner};
      CREATE FUNCTION reveal(divisor int) RETURNS text SECURITY DEFINER LANGUAGE plpgsql AS $$
      BEGIN RETURN (SELECT current_user || ' ' || sum(n) / divisor FROM secrets); END $$;
      CREATE FUNCTION relay() RETURNS text SECURITY DEFINER LANGUAGE sql AS $$
        SELECT reveal(1); SELECT current_user || ' ' || count(*) FROM numbers $$;
      CREATE FUNCTION overreach() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM numbers';
      CREATE PROCEDURE shed() SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN RESET ROLE; END $$;
      CREATE FUNCTION private() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM secrets';
      REVOKE ALL ON FUNCTION private FROM PUBLIC;
      ALTER FUNCTION reveal OWNER TO ${owner}; ALTER FUNCTION overreach OWNER TO ${owner}`);
  });

  it("runs with the owner's rights, and no others", async () => {
    const client = await connectAsCaller();
    expect(await rows(client, "SELECT reveal(1), relay(), current_user")).toEqual([[`${owner} 7`, "damson 2", caller]]);
    for (const sql of ["SELECT overreach()", "SELECT private()", "CALL shed()"]) {
      await expect(client.query(sql), sql).rejects.toMatchObject({ code: "42501" });
    }
  });

  it.each([
    "SELECT reveal(1)",
    "SAVEPOINT s; SELECT reveal(1); SAVEPOINT t; ROLLBACK TO t",
    "DO $$ BEGIN PERFORM reveal(0); EXCEPTION WHEN division_by_zero THEN NULL; END $$",
  ])("leaves the caller none of them after %s", async (sql) => {
    const client = await connectAsCaller();
    await client.query(`BEGIN; ${sql}; SAVEPOINT probe`);
    expect(await value(client, "SELECT current_user")).toBe(caller);
    for (const attempt of ["SELECT * FROM secrets", `SET ROLE ${owner}`]) {
      await expect(client.query(attempt), attempt).rejects.toMatchObject({ code: "42501" });
      await client.query("ROLLBACK TO probe");
    }
    await client.query("COMMIT");
  });

  it("does not make callers wait for each other", async () => {
    const clients = [await connectAsCaller(), await connectAsCaller()];
    for (const client of clients) expect(await value(client, "BEGIN; SELECT reveal(7)")).toBe(`${owner} 1`);
    for (const client of clients) await client.query("COMMIT");
  });

  it("is refused in a read-only transaction", async () => {
    const client = await connectAsCaller();
    await expect(client.query("BEGIN READ ONLY; SELECT reveal(1)")).rejects.toMatchObject({ code: "0A000" });
    await client.query("ROLLBACK");
  });
});

it.each([
  ["on the host", "NULL"],
  ["in the coordinator", "BEGIN PERFORM FROM numbers; EXCEPTION WHEN OTHERS THEN NULL; END"],
])("cancels a loop that runs %s, and undoes its writes", async (_where, body) => {
  const client = await database.connect();
  const pid = await value(client, "SELECT pg_backend_pid()");
  client.once("notice", () => void database.damson.query(`SELECT pg_cancel_backend(${pid})`));
  const loop = client.query(`DO $$ BEGIN DELETE FROM numbers; RAISE NOTICE 'looping'; LOOP ${body}; END LOOP; END $$`);
  await expect(loop).rejects.toMatchObject({ code: "57014" });
  expect(await value(client, "SELECT count(*) FROM numbers")).toBe("2");
});

it("limits the depth of calls", async () => {
  await database.damson.query(`CREATE PROCEDURE descend(levels int) LANGUAGE plpgsql AS $$
    BEGIN IF levels = 1 THEN PERFORM FROM numbers; ELSE CALL descend(levels - 1); END IF; END $$`);
  await expect(database.damson.query("CALL descend(101)")).rejects.toMatchObject({ code: "54001" });
  expect((await database.damson.query("CALL descend(100)")).command).toBe("CALL");
});

it("takes a client's parameters", async () => {
  await database.damson.query(
    "CREATE FUNCTION plus(int) RETURNS int LANGUAGE sql AS 'SELECT sum(n) + $1 FROM numbers'",
  );
  expect(await rows(database.damson, "SELECT plus($1), $2::text", [Buffer.from([0, 0, 0, 4]), "x"])).toEqual([
    ["7", "x"],
  ]);
});

it("refuses writing calls for too many rows before it makes any", async () => {
  await database.damson.query(
    "CREATE FUNCTION broken(int) RETURNS void LANGUAGE sql AS 'UPDATE numbers SET n = n / 0'",
  );
  await expect(database.damson.query("SELECT broken(g) FROM generate_series(0, 10000) g")).rejects.toMatchObject({
    code: "54000",
  });
});

it("refuses a result that is too large to hold", async () => {
  await database.damson.query(`CREATE FUNCTION flood() RETURNS SETOF text LANGUAGE plpgsql AS $$
    BEGIN PERFORM FROM numbers; RETURN QUERY SELECT repeat('x', 1000000) FROM generate_series(1, 70); END $$`);
  await expect(database.damson.query("SELECT count(*) FROM flood()")).rejects.toMatchObject({ code: "54000" });
});

describe("a function that is called for each row", () => {
  beforeAll(() =>
    database.damson.query(`
      CREATE TABLE clicks AS SELECT i AS id, i % 3 AS n FROM generate_series(1, 3000) i;
      CREATE FUNCTION doubled(n int) RETURNS int LANGUAGE sql RETURN n * 2;
      CREATE FUNCTION is_known(k int) RETURNS bool LANGUAGE sql AS 'SELECT count(*) > 0 FROM numbers WHERE n = k';
      CREATE FUNCTION told(k int) RETURNS bigint LANGUAGE plpgsql STABLE AS
        $$ BEGIN RAISE NOTICE '%', k; RETURN (SELECT count(*) FROM numbers WHERE n = k); END $$`),
  );

  it("leaves no call in the plan if it is one SELECT", async () => {
    const plan = await rows(database.damson, "EXPLAIN VERBOSE SELECT doubled(id) FROM clicks WHERE is_known(n)");
    expect(plan.join("\n")).toContain("Scan on public.numbers");
    expect(plan.join("\n")).not.toMatch(/On (Coordinator|Evaluator)/);
  });

  it("is otherwise called once for each distinct argument", async () => {
    const notices = await withNotices(database.damson, async () => {
      expect(await value(database.damson, "SELECT sum(told(n)) FROM clicks")).toBe("2000");
    });
    expect(notices.toSorted()).toEqual(["0", "1", "2"]);
  });
});
