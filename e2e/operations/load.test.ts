import { expect, it } from "vitest";
import { useDatabase } from "../testing/database.ts";
import { MixedWork } from "../testing/mixed-work.ts";

/** More than there are places for short queries. */
const SESSIONS = 20;

const database = useDatabase();

it("answers many sessions of mixed queries and loads rightly, and loses no row", async () => {
  const work = new MixedWork(10_000);
  await work.createTables(database.damson);
  const clients = await Promise.all(Array.from({ length: SESSIONS }, () => database.connect()));
  await Promise.all(clients.map((client) => work.runRound(client)));
  await expect(work.checkLoaded(database.damson)).resolves.toBeUndefined();
});
