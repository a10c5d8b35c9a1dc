import fc from "fast-check";
import { beforeAll, expect, it } from "vitest";
import { startup } from "../../postgres/wire/requests.ts";
import { LIMITS } from "../../coordinator/base/limits.ts";
import { frame, HEADER_BYTES, int32 } from "../../postgres/wire/frames.ts";
import { rows, value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { message, RawClient } from "../testing/raw-client.ts";

const SEED = Number(process.env.DAMSON_SEED ?? 1);
const RUNS = Number(process.env.DAMSON_RUNS ?? 120);

const database = useDatabase();

beforeAll(() => database.damson.query("CREATE TABLE t AS SELECT generate_series(1, 5) AS a"));

it.each([
  ["a statement that is too long", `SELECT '${"x".repeat(LIMITS.statementBytes)}'`, "54000"],
  ["parentheses nested too deeply", `SELECT ${"(".repeat(20_000)}1${")".repeat(20_000)}`, "54001"],
  ["a chain of operators that is too long", `SELECT 1${"+a".repeat(100_000)} FROM t`, "54001"],
  ["too many columns", `SELECT a${",a".repeat(1_664)} FROM t`, "54011"],
])("refuses %s, and goes on", async (_what, sql, code) => {
  await expect(database.damson.query(sql)).rejects.toMatchObject({ code });
  expect(await value(database.damson, "SELECT count(*) FROM t")).toBe("5");
});

it("takes as many parameters as the protocol can carry", async () => {
  const values = Array.from({ length: 65_535 }, (_, index) => index);
  const sql = `SELECT cardinality(ARRAY[${values.map((index) => `$${index + 1}`).join()}])`;
  expect(await value(database.damson, sql, values)).toBe("65535");
});

it("stores and returns a row of 1,600 columns, and one of 8 MB", async () => {
  const columns = Array.from({ length: 1_600 }, (_, index) => `c${index} int`);
  await database.damson.query(`CREATE TABLE wide (${columns.join()}); INSERT INTO wide (c0, c1599) VALUES (1, 2)`);
  expect(await rows(database.damson, "TABLE wide")).toEqual([["1", ...Array(1_598).fill(null), "2"]]);
  await expect(database.damson.query("ALTER TABLE wide ADD more int")).rejects.toMatchObject({ code: "54011" });

  const long = "0123456789".repeat(800_000);
  await database.damson.query("CREATE TABLE long (id int, body text)");
  await database.damson.query("INSERT INTO long VALUES (1, $1)", [long]);
  expect((await value(database.damson, "SELECT body FROM long")) === long).toBe(true);
});

it("refuses a message by its announced length, without waiting for it", async () => {
  const client = await RawClient.logIn(database.url);
  expect(await client.exchange([Buffer.from("B"), int32(LIMITS.messageBytes)])).toEqual(["E FATAL 54000", "closed"]);
  expect(await new RawClient(database.url).exchange([int32(LIMITS.startupBytes + 1)])).toEqual([
    "E FATAL 08P01",
    "closed",
  ]);
});

/** Changes some bytes and cuts some off. */
function damaged(bytes: Buffer, from: number) {
  const change = fc.tuple(fc.nat(), fc.constantFrom(0, 1, 2, 0x50, 0x7f, 0x80, 0xff));
  return fc.tuple(fc.array(change, { maxLength: 2 }), fc.nat(2)).map(([changes, cut]) => {
    const body = Buffer.from(bytes.subarray(from));
    for (const [place, byte] of changes) body[place % body.length] = byte;
    return body.subarray(0, Math.max(0, body.length - cut));
  });
}

it("answers messages in any order, whole or damaged, with no internal error and no hang", async () => {
  const name = fc.constantFrom("", "n");
  const sql = fc.constantFrom(
    ...["", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s", "SELECT 1 / 0", "SELECT $1::int"],
    ...["SELECT a FROM t", "SELECT a FROM t WHERE a > $1", "COPY t FROM STDIN", "COPY t TO STDOUT", "DISCARD ALL"],
    ...["DECLARE n CURSOR WITH HOLD FOR SELECT a FROM t", "FETCH n", "EXECUTE n", "SET optimizer = off"],
  );
  const values = fc.array(fc.constantFrom("1", "x", null, int32(1)), { maxLength: 1 });
  const target = fc.tuple(fc.constantFrom("S" as const, "P" as const), name);
  const whole = fc.oneof(
    sql.map(message.query),
    sql.map(message.run),
    fc.tuple(sql, name).map(([text, statement]) => message.parse(text, statement)),
    fc
      .record({ portal: name, statement: name, values, results: fc.array(fc.nat(1), { maxLength: 1 }) })
      .map(message.bind),
    fc.tuple(name, fc.nat(2)).map((args) => message.execute(...args)),
    target.map((args) => message.describe(...args)),
    target.map((args) => message.close(...args)),
    fc.constantFrom(message.sync, message.sync, message.flush, message.copyData("6\n"), message.copyDone),
  );
  const broken = whole.chain((bytes) =>
    damaged(bytes, HEADER_BYTES).map((body) => frame(String.fromCharCode(bytes[0]), body)),
  );
  const conversation = fc.array(fc.oneof({ arbitrary: whole, weight: 6 }, broken), { minLength: 4, maxLength: 16 });
  const ending = [
    message.copyFail,
    message.sync,
    message.query("ROLLBACK"),
    message.query("SELECT 'alive'"),
    frame("X"),
  ];
  const property = fc.asyncProperty(conversation, async (messages) => {
    const client = await RawClient.logIn(database.url);
    const replies = await client.exchange([...messages, ...ending], "none");
    expect(replies.filter((reply) => /XX000|FATAL/.test(reply))).toEqual([]);
    expect(replies.slice(-4)).toEqual(["D alive", "C SELECT 1", "Z I", "closed"]);
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS });
});

it("answers a damaged start-up packet with a login or a clear refusal", async () => {
  const hello = startup(
    new Map(Object.entries({ user: "damson", database: database.name, options: "-c optimizer=on" })),
  );
  const property = fc.asyncProperty(damaged(hello, 4), async (body) => {
    const client = new RawClient(database.url);
    const replies = await client.exchange([int32(body.length + 4), body]);
    client.socket.destroy();
    expect(replies.join()).toMatch(/Z I$|E FATAL (?!XX000)\w{5},closed$/);
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS });
});
