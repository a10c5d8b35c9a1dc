import { readdirSync, readFileSync } from "node:fs";
import { it, onTestFinished } from "vitest";
import { openDatabase } from "../testing/database.ts";
import { expectSame } from "../testing/differential.ts";

const folder = new URL("differential/", import.meta.url);

it.each(readdirSync(folder))("%s agrees with PostgreSQL", async (name) => {
  const database = await openDatabase();
  onTestFinished(database.close);
  await expectSame(database, readFileSync(new URL(name, folder), "utf8"));
});
