// Seeing and stopping what sessions do.
import type pg from "pg";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { message, RawClient } from "../testing/raw-client.ts";

const ENDLESS = "SELECT max(md5(a.n::text || b.n || c.n)) FROM numbers a, numbers b, numbers c";
const HUGE_RESULT = "SELECT a.n, repeat('x', 200) FROM numbers a, numbers b WHERE b.n <= 10";
const PATIENCE = { timeout: 30_000 };

const database = useDatabase();
const role = (name: string) => `${database.name}_${name}`;
const urlOf = (name: string) => database.url.replace("damson@", `${role(name)}@`);

beforeAll(async () => {
  await database.damson.query(`
    CREATE TABLE numbers AS SELECT n FROM generate_series(1, 20000) n DISTRIBUTED BY (n); ANALYZE numbers;
    CREATE EXTERNAL WEB TABLE stalled (n int) EXECUTE 'sleep 600' FORMAT 'TEXT';
    CREATE TABLE locked (n int); GRANT ALL ON numbers, locked TO PUBLIC;
    CREATE ROLE ${role("ann")} LOGIN; CREATE ROLE ${role("bob")} LOGIN;
    CREATE ROLE ${role("one")} LOGIN; ALTER ROLE ${role("one")} SET damson.max_role_queries = 1`);
});

afterAll(() => database.damson.query(`DROP ROLE ${["ann", "bob", "one"].map(role).join()}`));

const pidOf = (client: pg.Client) => value(client, "SELECT pg_backend_pid()");
const outcomeOf = (client: pg.Client, sql: string) =>
  client.query(sql).then(
    () => "done",
    ({ code }) => code,
  );
const slicesOf = (pid: unknown) =>
  value(database.damson, "SELECT count(*) FROM gp_running_slices WHERE pid = $1", [pid]);

async function untilWaiting(pid: unknown, event: string) {
  const wait = () => value(database.damson, "SELECT max(wait_event) FROM pg_stat_activity WHERE pid = $1", [pid]);
  await expect.poll(wait, PATIENCE).toBe(event);
}

async function untilWorking(pid: unknown) {
  await expect.poll(() => slicesOf(pid), PATIENCE).not.toBe("0");
}

async function untilStopped(pid: unknown) {
  await expect.poll(() => slicesOf(pid), PATIENCE).toBe("0");
}

/** A client that has sent a statement, and reads nothing. */
async function started(sql: string) {
  const client = await RawClient.logIn(database.url);
  client.socket.write(message.query(sql));
  return { client, pid: client.key.readInt32BE() };
}

describe.each([
  ["on the segments", ENDLESS, "Segments"],
  ["on the host", "SELECT pg_sleep(600)", "PgSleep"],
  ["sending the segments' rows", HUGE_RESULT, "ClientWrite"],
  ["sending the host's rows", "SELECT generate_series(1, 1e9::int), repeat('x', 200)", "ClientWrite"],
  ["in COPY", "COPY numbers FROM STDIN", "ClientRead"],
  ["on a stalled foreign source", "SELECT * FROM stalled", "Segments"],
  ["behind a lock", "SELECT * FROM locked", "relation"],
])("a statement %s", (_state, sql, event) => {
  let holder: pg.Client;
  beforeAll(async () => void (await (holder = await database.connect()).query("BEGIN; LOCK locked")));
  afterAll(() => holder.query("ROLLBACK"));

  async function waiting() {
    const session = await started(sql);
    const state = () => value(database.damson, "SELECT query FROM pg_stat_activity WHERE pid = $1", [session.pid]);
    await expect.poll(state, PATIENCE).toBe(sql);
    await untilWaiting(session.pid, event);
    return session;
  }

  async function expectCancelled(client: RawClient, pid: number) {
    await untilStopped(pid);
    expect((await client.exchange([])).slice(-2)).toEqual(["E ERROR 57014", "Z I"]);
    expect(await client.exchange([message.query("SELECT count(*) FROM numbers")])).toContain("D 20000");
    client.socket.destroy();
  }

  it("ends at a CancelRequest", async () => {
    const { client, pid } = await waiting();
    await client.cancel(database.url);
    await expectCancelled(client, pid);
  });

  it("ends at pg_cancel_backend", async () => {
    const { client, pid } = await waiting();
    expect(await value(database.damson, "SELECT pg_cancel_backend($1)", [pid])).toBe("t");
    await expectCancelled(client, pid);
  });

  it("ends at statement_timeout", async () => {
    const client = await RawClient.logIn(database.url, { statement_timeout: "150" });
    client.socket.write(message.query(sql));
    const state = "SELECT state, query FROM pg_stat_activity WHERE pid = $1";
    await expect
      .poll(() => rows(database.damson, state, [client.key.readInt32BE()]), PATIENCE)
      .toEqual([["idle", sql]]);
    const replies = await client.exchange([]);
    client.socket.destroy();
    expect(replies.slice(-2)).toEqual(["E ERROR 57014", "Z I"]);
  });

  it.each(["pg_terminate_backend", "a disconnect"])("ends with its session at %s", async (cause) => {
    const { client, pid } = await waiting();
    if (cause === "a disconnect") client.socket.destroy();
    else await database.damson.query("SELECT pg_terminate_backend($1)", [pid]);
    await expect
      .poll(() => rows(database.damson, "SELECT FROM pg_stat_activity WHERE pid = $1", [pid]), PATIENCE)
      .toEqual([]);
    await untilStopped(pid);
    expect((await client.exchange([])).at(-1)).toBe("closed");
  });
});

it("ignores a cancel with the wrong key, and one between statements", async () => {
  const { client, pid } = await started("SELECT pg_sleep(0.3)");
  await client.cancel(
    database.url,
    Buffer.concat([client.key.subarray(0, 4), client.key.subarray(4).map((byte) => ~byte)]),
  );
  expect(await client.exchange([])).toContain("C SELECT 1");
  await client.cancel(database.url);
  await database.damson.query("SELECT pg_cancel_backend($1)", [pid]);
  expect(await client.exchange([message.query("SELECT count(*) FROM numbers")])).toContain("D 20000");
  client.socket.destroy();
});

it("does not take a session whose segments work for an idle one", async () => {
  const client = await database.connect();
  await client.query(
    "SET statement_timeout = 900; SET idle_in_transaction_session_timeout = 400; SET lock_timeout = 50",
  );
  expect(await outcomeOf(client, ENDLESS)).toBe("57014");
  const ended = new Promise((resolve) => client.once("error", resolve));
  await client.query("RESET statement_timeout; BEGIN; SELECT count(*) FROM numbers");
  expect(await ended).toMatchObject({ code: "25P03" });
});

it("shows and cancels a role's work only to those whom PostgreSQL allows", async () => {
  const [ann, annToo, bob] = await Promise.all(["ann", "ann", "bob"].map((name) => database.connect(urlOf(name))));
  const pid = await pidOf(ann);
  const outcome = outcomeOf(ann, ENDLESS);
  await untilWorking(pid);
  const seenBy = (client: pg.Client) =>
    rows(
      client,
      `SELECT state, query, host(client_addr), EXISTS (SELECT FROM gp_running_slices WHERE pid = $1)
       FROM pg_stat_activity WHERE pid = $1`,
      [pid],
    );
  expect(await seenBy(annToo)).toEqual([["active", ENDLESS, "127.0.0.1", "t"]]);
  expect(await seenBy(bob)).toEqual([[null, "<insufficient privilege>", null, "f"]]);
  expect(await outcomeOf(bob, `SELECT pg_cancel_backend(${pid})`)).toBe("42501");
  expect(await outcomeOf(bob, `SELECT pg_cancel_backend(${await pidOf(database.damson)})`)).toBe("42501");
  expect(await outcomeOf(annToo, `SELECT pg_cancel_backend(${pid})`)).toBe("done");
  expect(await outcome).toBe("57014");

  const history = "SELECT usename, query, sqlstate, plan LIKE '%Motion%' FROM gp_query_history WHERE pid = $1";
  expect(await rows(annToo, history, [pid])).toEqual([[role("ann"), ENDLESS, "57014", "t"]]);
  expect(await rows(bob, history, [pid])).toEqual([]);
});

it("records in the history what a query moved", async () => {
  const sql = "SELECT count(*) FROM numbers a JOIN numbers b ON a.n = b.n + 1";
  expect(await value(database.damson, sql)).toBe("19999");
  const history = "SELECT motion_bytes > 10000, sqlstate FROM gp_query_history WHERE query = $1 AND datname = $2";
  expect(await rows(database.damson, history, [sql, database.name])).toEqual([["t", null]]);
});

describe("a role that may run one query at a time", () => {
  it("queues the next, visibly and cancellably", async () => {
    const [first, second] = await Promise.all([database.connect(urlOf("one")), database.connect(urlOf("one"))]);
    const [firstPid, secondPid] = [await pidOf(first), await pidOf(second)];
    const running = outcomeOf(first, ENDLESS);
    await untilWorking(firstPid);
    await second.query("SET damson.max_role_queries = 5");
    for (const [cancelled, outcome] of [
      [secondPid, "57014"],
      [firstPid, "done"],
    ]) {
      const queued = outcomeOf(second, "SELECT count(*) FROM numbers");
      await untilWaiting(secondPid, "Admission");
      expect(await value(database.damson, "SELECT count(*) FROM numbers")).toBe("20000");
      await database.damson.query("SELECT pg_cancel_backend($1)", [cancelled]);
      expect(await queued).toBe(outcome);
    }
    expect(await running).toBe("57014");
    expect(await outcomeOf(second, "ALTER ROLE CURRENT_USER SET damson.max_role_queries = 5")).toBe("42501");
  });

  it("does not deadlock when the running query waits for the queued one's lock", async () => {
    const [first, second] = await Promise.all([database.connect(urlOf("one")), database.connect(urlOf("one"))]);
    const secondPid = await pidOf(second);
    await first.query("INSERT INTO locked VALUES (1)");
    await first.query("BEGIN; UPDATE locked SET n = n + 1");
    const waiting = second.query("UPDATE locked SET n = n * 10");
    const isBlocked = () => value(database.damson, "SELECT pg_blocking_pids($1) <> '{}'", [secondPid]);
    await expect.poll(isBlocked, PATIENCE).toBe("t");
    await first.query("UPDATE locked SET n = n + 1; COMMIT");
    await waiting;
    expect(await rows(first, "SELECT n FROM locked")).toEqual([["30"]]);
  });

  it("lends the place of a query that waits for a lock to the lock's holder, ahead of the queue", async () => {
    const clients = await Promise.all(Array.from({ length: 4 }, () => database.connect(urlOf("one"))));
    const [occupant, waiter, bystander, holder] = clients;
    const pids = await Promise.all(clients.map(pidOf));
    await holder.query("INSERT INTO locked VALUES (1)");
    await holder.query("BEGIN; UPDATE locked SET n = 1");
    const outcomes = [outcomeOf(occupant, ENDLESS)];
    await untilWorking(pids[0]);
    for (const [client, sql] of [
      [waiter, "UPDATE locked SET n = 2"],
      [bystander, ENDLESS],
      [holder, "UPDATE locked SET n = 3; COMMIT"],
    ] as const) {
      outcomes.push(outcomeOf(client, sql));
      await untilWaiting(pids[clients.indexOf(client)], "Admission");
    }
    await database.damson.query("SELECT pg_cancel_backend($1)", [pids[0]]);
    await untilWorking(pids[2]);
    const stored = await rows(database.damson, "SELECT DISTINCT n FROM locked");
    await database.damson.query("SELECT pg_cancel_backend($1)", [pids[2]]);
    expect(await Promise.all(outcomes)).toEqual(["57014", "done", "57014", "done"]);
    expect(stored).toEqual([["2"]]);
  });
});

it("tells any role the ends of its connection, also for a row that it stores", async () => {
  const client = await database.connect(urlOf("ann"));
  await client.query(`CREATE TEMP TABLE visits (n int, address inet DEFAULT inet_client_addr());
    CREATE FUNCTION pg_temp.port(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN inet_client_port() + n; END';
    INSERT INTO visits (n) VALUES (0)`);
  const { localPort } = (client as unknown as { connection: { stream: { localPort: number } } }).connection.stream;
  expect(
    await rows(client, "SELECT address, pg_temp.port(n), inet_server_addr(), inet_server_port() FROM visits"),
  ).toEqual([["127.0.0.1", String(localPort), "127.0.0.1", String(database.cluster.port)]]);
  await client.query("DISCARD TEMP");
});
