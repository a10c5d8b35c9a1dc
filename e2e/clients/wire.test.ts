// The same messages go to Damson and to PostgreSQL, and every reply must agree.
import { beforeAll, describe, expect, it } from "vitest";
import { startup } from "../../postgres/wire/requests.ts";
import { frame, int32 } from "../../postgres/wire/frames.ts";
import { useDatabase } from "../testing/database.ts";
import { message, RawClient } from "../testing/raw-client.ts";

const { query, parse, bind, execute, close, sync, flush, run, copyData, copyDone, copyFail } = message;
const database = useDatabase();

beforeAll(async () => {
  const setUp = `CREATE TABLE t (a int, b text); INSERT INTO t SELECT i, 'é' || i FROM generate_series(1, 5) i;
    CREATE VIEW on_host AS SELECT i AS a, 'é' || i AS b FROM generate_series(1, 5) i`;
  await Promise.all([database.damson.query(setUp), database.oracle.query(setUp)]);
});

/** Messages, and the type of the reply that ends them if it is not ReadyForQuery. */
type Step = (Buffer | string)[];

async function transcript(url: string, steps: Step[]) {
  const client = await RawClient.logIn(url, { client_min_messages: "warning" });
  const replies = [];
  for (const step of steps) {
    const last = step.find((item) => typeof item === "string");
    replies.push(await client.exchange(step.filter(Buffer.isBuffer), last));
  }
  client.socket.destroy();
  return replies;
}

function agrees(name: string, ...steps: Step[]) {
  it(name, async () => {
    expect(await transcript(database.url, steps)).toEqual(await transcript(database.oracleUrl, steps));
  });
}

describe.each(["t", "on_host"])("rows of %s", (from) => {
  const all = `SELECT a, b FROM ${from} ORDER BY a`;
  const one = `SELECT a, b FROM ${from} WHERE a = $1`;

  agrees("in a simple query", [query(all)], [query(`${all}; ${all} LIMIT 0`)], [query(one)]);
  agrees(
    "with described parameters, in both formats",
    [parse(one, "s"), message.describe("S", "s"), sync],
    [bind({ statement: "s", values: ["2"] }), message.describe("P"), execute(), sync],
    [bind({ statement: "s", values: [int32(3)], results: [1] }), message.describe("P"), execute(), sync],
    [bind({ statement: "s", values: [null], results: [1, 0] }), execute(), sync],
    [query("EXECUTE s (4)")],
    [query("DEALLOCATE s")],
    [bind({ statement: "s", values: ["2"] }), sync],
  );
  agrees(
    "a few at a time, between other statements",
    [query("BEGIN")],
    [parse(all), bind({ portal: "p" }), execute("p", 2), sync],
    [query(all)],
    [execute("p", 3), flush, "s"],
    [execute("p", 3), execute("p", 3), sync],
    [query("COMMIT")],
    [execute("p"), sync],
  );
  agrees(
    "from a portal that ends early",
    [parse(all), bind({ portal: "p" }), execute("p", 1), sync],
    [execute("p", 1), sync],
    [query("BEGIN")],
    [parse(all), bind({ portal: "p" }), execute("p", 1), close("P", "p"), execute("p", 1), sync],
    [query("ROLLBACK")],
    [query("BEGIN")],
    [parse(all), bind({ portal: "p" }), execute("p", 1), run("SELECT 1 / (random() * 0)::int"), sync],
    [execute("p", 1), sync],
  );
  agrees(
    "from a cursor, in the format that each FETCH asks for",
    [query(`BEGIN; DECLARE c CURSOR FOR ${all}; DECLARE b BINARY CURSOR FOR ${all}`)],
    [message.describe("P", "c"), sync],
    [parse("FETCH 2 FROM c"), bind({ results: [1] }), execute(), bind(), execute(), sync],
    [query("FETCH 2 FROM b")],
  );
  agrees(
    "in the client's encoding",
    [query("SET client_encoding = LATIN1")],
    [query(Buffer.from(`SELECT b AS "é", length(b) FROM ${from} WHERE b = 'é1'`, "latin1"))],
    [
      parse(`SELECT b FROM ${from} WHERE b = $1`),
      bind({ values: [Buffer.from("é2", "latin1")], results: [1] }),
      execute(),
      sync,
    ],
    [query(`SELECT b || chr(8363 + a) FROM ${from} WHERE a = 1`)],
  );
});

describe("transactions", () => {
  const count = [query("SELECT count(*) FROM t")];

  agrees("a string of statements is one", [query("INSERT INTO t VALUES (9); SELECT missing")], count);
  agrees("so is a pipeline", [run("INSERT INTO t VALUES (9)"), run("SELECT missing"), run("SELECT 1"), sync], count);
  agrees(
    "also of definitions",
    [run("CREATE VIEW v AS SELECT 1"), run("CREATE TABLE u (a int)"), run("SELECT missing"), sync],
    [query("SELECT to_regclass('v'), to_regclass('u')")],
  );
  agrees(
    "BEGIN adopts what came before",
    [query("INSERT INTO t VALUES (9); BEGIN")],
    count,
    [query("ROLLBACK")],
    count,
  );
  agrees(
    "COMMIT and ROLLBACK divide a string",
    [
      query(
        "INSERT INTO t VALUES (9); COMMIT; INSERT INTO t VALUES (10); ROLLBACK; INSERT INTO t VALUES (11); SELECT missing",
      ),
    ],
    [query("DELETE FROM t WHERE a > 5")],
  );
  agrees(
    "some statements need a block",
    ...["SAVEPOINT a", "SELECT 1; SAVEPOINT a", "COMMIT", "COMMIT AND CHAIN", "LOCK t", "SET LOCAL work_mem = 999"].map(
      (sql) => [query(sql)],
    ),
    [query("DECLARE c CURSOR FOR SELECT a FROM t")],
  );
  agrees(
    "others cannot have one",
    [query("DO $$ BEGIN COMMIT; END $$")],
    [run("DISCARD ALL"), sync],
    [query("SELECT 1; DISCARD ALL")],
  );
  describe.each([
    ["Flush", flush],
    ["Close", close("P")],
  ])("an Execute that %s follows", (_, next) => {
    const fail = run("SELECT 1 / (random() * 0)::int");
    agrees(
      "is in no block",
      [query("CREATE TEMP TABLE w (a int)")],
      [query("CREATE PROCEDURE pg_temp.p() LANGUAGE plpgsql AS 'BEGIN INSERT INTO w VALUES (1); COMMIT; END'")],
      ...["VACUUM w", "CALL pg_temp.p()", "DO $$ BEGIN COMMIT; END $$", "CREATE INDEX CONCURRENTLY ON w (a)"].map(
        (sql) => [run(sql), next, sync],
      ),
      [run("VACUUM w"), next, run("SELECT a FROM w"), run("VACUUM w"), sync],
      [run("VACUUM pg_am"), next, sync],
      [run("LOCK w"), next, sync],
      [run("DECLARE c CURSOR FOR SELECT a FROM w"), next, sync],
      [run("DISCARD ALL"), next, run("DISCARD ALL"), next, sync],
    );
    agrees(
      "is taken back by a later failure, as far as it has not committed",
      [query("CREATE TEMP TABLE w (a int)")],
      [run("INSERT INTO w VALUES (1)"), next, fail, sync],
      [run("DO $$ BEGIN INSERT INTO w VALUES (2); COMMIT; INSERT INTO w VALUES (3); END $$"), next, fail, sync],
      [run("DO $$ BEGIN SET my.a = 1; COMMIT; SET my.a = 2; END $$"), next, fail, sync],
      [run("SELECT set_config('my.a', '3', false)"), next, fail, sync],
      [run("CREATE TEMP VIEW v AS SELECT 1"), next, fail, sync],
      [run("SET my.b = 1"), next, sync],
      [query("SELECT a, current_setting('my.a'), current_setting('my.b'), to_regclass('v') FROM w")],
      [run("SET my.b = 2"), next, run("DISCARD ALL"), sync],
    );
  });
  agrees(
    "a failed one takes only ROLLBACK",
    [parse("SELECT a FROM t WHERE a = 1", "s"), run("BEGIN"), run("SAVEPOINT a"), sync],
    [query("SELEC")],
    count,
    [query("SHOW work_mem")],
    [run("ROLLBACK TO a"), bind({ statement: "s" }), execute(), sync],
    [query("SELECT missing")],
    [query("COMMIT AND CHAIN")],
    [query("COMMIT")],
  );
  agrees(
    "isolation can be set until the first query",
    [run("BEGIN"), run("SET statement_timeout = '1min'"), run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"), sync],
    count,
    [query("SHOW transaction_isolation")],
  );
  agrees(
    "a prepared statement follows its table",
    [query("CREATE TEMP TABLE w (a int); INSERT INTO w VALUES (1)")],
    [parse("SELECT * FROM w", "all"), parse("SELECT a FROM w", "one"), sync],
    [query("ALTER TABLE w ADD b int")],
    [bind({ statement: "one" }), execute(), sync],
    [query('EXECUTE "all"')],
  );
});

describe("COPY", () => {
  const start = [query("BEGIN; COPY t FROM STDIN"), "G"];

  agrees(
    "in pieces that cut rows",
    start,
    [copyData("6\tx\n7"), flush, copyData("\ty\n"), copyDone],
    [query("COPY (SELECT a FROM t WHERE a = 7) TO STDOUT")],
  );
  agrees("given up", start, [copyData("6\tx\n"), copyFail], [copyData("late"), copyDone, query("ROLLBACK")]);
  agrees(
    "in the extended protocol",
    [run("BEGIN"), run("COPY t FROM STDIN"), sync, "G"],
    [copyData("6\tx\n"), copyDone, sync],
  );
  agrees(
    "in the binary format, message by message",
    [query("COPY (SELECT * FROM t ORDER BY a) TO STDOUT (FORMAT binary)")],
    [run("COPY (SELECT * FROM t WHERE a < 0) TO STDOUT (FORMAT binary)"), flush, sync],
  );
  agrees("from the host", [run("COPY (SELECT * FROM on_host) TO STDOUT"), sync]);
});

describe("mistakes", () => {
  agrees(
    "no statement",
    [query("")],
    [query(" ; -- nothing")],
    [parse(""), bind(), message.describe("P"), execute(), sync],
  );
  agrees(
    "positions count characters of the whole string",
    [query("SELECT '😀'; SELECT é FROM t")],
    [query("SELECT '😀'; SELEC")],
  );
  agrees("two statements in one Parse", [parse("SELECT 1; SELECT 2"), sync]);
  agrees("a name used twice", [parse("SELECT 1", "s"), parse("SELECT 2", "s"), sync]);
  agrees("the wrong number of parameters", [parse("SELECT $1::int"), bind(), execute(), sync]);
  agrees(
    "unknown names",
    [message.describe("S", "x"), sync],
    [message.describe("P", "x"), sync],
    [close("S", "x"), sync],
  );
  agrees("bytes that are not UTF-8", [query(Buffer.from("SELECT '\xff'", "latin1"))]);
  agrees("a NUL in a parameter", [parse("SELECT a FROM t WHERE b = $1"), bind({ values: ["a\0"] }), execute(), sync]);
  agrees("a message that is cut short", [frame("B", Buffer.from("p")), sync]);
  agrees("an unknown message", [frame("?")]);

  it("offers protocol 3.0 to a client that asks for more", async () => {
    const client = new RawClient(database.url);
    const hello = startup(
      new Map([
        ["user", "damson"],
        ["_pq_.extra", "1"],
      ]),
    );
    hello.writeUInt16BE(2, 6);
    const replies = await client.exchange([hello]);
    client.socket.destroy();
    expect([replies[0], replies.at(-1)]).toEqual(["v \0\x03\0\0\0\0\0\x01_pq_.extra\0", "Z I"]);
  });
});
