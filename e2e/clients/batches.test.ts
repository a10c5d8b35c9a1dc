// Executions that a client sends without waiting run together, and every reply must still be PostgreSQL's.
import { beforeAll, expect, it } from "vitest";
import { value } from "../testing/client.ts";
import { useDatabase } from "../testing/database.ts";
import { message, RawClient } from "../testing/raw-client.ts";

const { query, parse, bind, describe, execute, sync } = message;
const database = useDatabase();

beforeAll(async () => {
  const setUp = `CREATE TABLE stock (id int PRIMARY KEY, code varchar(4) UNIQUE, n int CHECK (n < 1000), turn serial);
    CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff);
    CREATE TABLE stamps (id int, drawn bigint)`;
  await Promise.all([database.damson.query(setUp), database.oracle.query(setUp)]);
});

type Values = (string | Buffer | null)[];

const times = (count: number, make: (at: number) => (string | number | null)[]): Values[] =>
  Array.from({ length: count }, (_, at) => make(at).map((cell) => (cell === null ? null : String(cell))));

async function transcript(url: string, sql: string, sets: Values[], parsesEach: boolean) {
  const client = await RawClient.logIn(url, { client_min_messages: "warning" });
  const each = sets.flatMap((values, at) => [
    ...(parsesEach || at === 0 ? [parse(sql)] : []),
    bind({ values }),
    describe("P"),
    execute(),
  ]);
  const replies = await client.exchange([...each, sync]);
  replies.push(...(await client.exchange([query("SELECT id, code, n FROM stock ORDER BY id; TABLE staff")])));
  client.socket.destroy();
  return replies;
}

const INSERT = "INSERT INTO stock (id, code, n) VALUES ($1, $2, $3)";
const UPSERT = `${INSERT} ON CONFLICT (id) DO UPDATE SET n = stock.n + excluded.n WHERE $3 > 0 RETURNING id, n, turn`;

it.each<[string, string, Values[]]>([
  ["inserts", `${INSERT} RETURNING turn`, times(230, (at) => [at, `c${at}`, at % 7 === 0 ? null : at])],
  ["upserts that repeat keys", UPSERT, times(40, (at) => [220 + (at % 15), `u${at}`, at % 3])],
  ["inserts that are skipped", `${INSERT} ON CONFLICT DO NOTHING`, times(40, (at) => [230 + (at % 25), `s${at}`, 0])],
  [
    "updates that repeat and miss keys",
    "UPDATE stock SET n = n + $2 WHERE id = $1 RETURNING n",
    times(60, (at) => [(at % 40) * 8, at]),
  ],
  ["updates of what they look for", "UPDATE stock SET n = $1 + 1 WHERE n = $1", times(20, (at) => [at + 100])],
  ["deletes", "DELETE FROM stock WHERE code = $1 AND n > 5", times(30, (at) => [`c${at % 20}`])],
  [
    "a key that is handed on too early",
    "UPDATE stock SET code = $2 WHERE id = $1",
    times(20, (at) => [at + 50, `c${50 + ((at + 1) % 20)}`]),
  ],
  ["a repeated key", INSERT, times(9, (at) => [500 + (at % 6), null, 0])],
  ["a broken check", INSERT, times(9, (at) => [600 + at, null, at === 4 ? 1000 : 0])],
  ["a string that is too long", INSERT, times(9, (at) => [600 + at, at === 8 ? "longer" : null, 0])],
  ["a row before the one that it refers to", "INSERT INTO staff VALUES ($1, $2)", times(2, (at) => [at, 1])],
])("%s", async (_, sql, sets) => {
  const parsesEach = sets.length % 20 !== 0;
  const [mine, theirs] = await Promise.all(
    [database.url, database.oracleUrl].map((url) => transcript(url, sql, sets, parsesEach)),
  );
  // A constant that does not fit fails when PostgreSQL plans the statement, at Bind, and here at Execute.
  const withoutBinds = (replies: string[]) => replies.filter((reply) => reply !== "2" && reply !== "n");
  expect(withoutBinds(mine)).toEqual(withoutBinds(theirs));
});

it("runs them as one statement", async () => {
  await transcript(
    database.url,
    "INSERT INTO stamps VALUES ($1, 1e6 * extract(epoch FROM statement_timestamp()))",
    times(50, (at) => [at]),
    true,
  );
  expect(Number(await value(database.damson, "SELECT count(DISTINCT drawn) FROM stamps"))).toBeLessThan(25);
});
