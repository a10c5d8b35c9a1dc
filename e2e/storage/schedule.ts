// Runs the steps of several sessions in a fixed order, and writes down each one's waits, rows and errors.
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { value } from "../testing/client.ts";

export type Sessions = Readonly<{
  watcher: pg.Client;
  clients: readonly pg.Client[];
  pids: readonly (string | null)[];
}>;

export async function openSessions(connect: () => Promise<pg.Client>, count: number): Promise<Sessions> {
  const [watcher, ...clients] = await Promise.all(Array.from({ length: count + 1 }, () => connect()));
  return {
    watcher,
    clients,
    pids: await Promise.all(clients.map((client) => value(client, "SELECT pg_backend_pid()"))),
  };
}

/** A step is a session's number, from 1, and its SQL. A session that waits must be freed before its next step. */
export async function runSchedule(
  { watcher, clients, pids }: Sessions,
  steps: readonly (readonly [number, string])[],
): Promise<string[]> {
  const transcript: string[] = [];
  const running = new Set<number>();
  // NOWAIT and SKIP LOCKED wait for an instant.
  const waiting = `SELECT pg_blocking_pids($1) <> '{}' AND EXISTS (
    SELECT FROM pg_locks WHERE pid = $1 AND waitstart < clock_timestamp() - interval '40ms')`;
  const isWaiting = async (session: number) => (await value(watcher, waiting, [pids[session]])) === "t";
  for (const [index, [number, text]] of steps.entries()) {
    const session = number - 1;
    while (running.has(session)) await sleep(2);
    running.add(session);
    transcript.push(`${number}: ${text} ->`);
    void clients[session]
      .query({ text, rowMode: "array" })
      .then((results) =>
        [results]
          .flat()
          .map(({ command, rowCount, rows }) => `${command} ${rowCount} ${JSON.stringify(rows)}`)
          .at(-1),
      )
      .catch(({ code }) => `error ${code}`)
      .then((outcome) => (running.delete(session), (transcript[index] += ` ${outcome}`)));
    // Twice, since one session's end may free another that was seen waiting.
    for (const each of [...running, ...running]) while (running.has(each) && !(await isWaiting(each))) await sleep(10);
    if (running.has(session)) transcript[index] += " waits,";
  }
  while (running.size > 0) await sleep(2);
  for (const client of clients) await client.query("ROLLBACK");
  return transcript.map((line) => line.replace("waits, error 40P01", "error 40P01"));
}
