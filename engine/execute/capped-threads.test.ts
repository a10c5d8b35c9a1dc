import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBConnection, DuckDBPendingResult } from "@duckdb/node-api";
import { expect, onTestFinished, test, vi } from "vitest";
import { duck } from "../../proto/sql.ts";
import { Database, type DatabaseConnection } from "./database.ts";

test("statements take turns on a capped instance's one thread, and only one short one's caller works beside it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "damson-capped-"));
  const limits = { threads: 1, capsThreads: true, memoryLimit: 2 ** 28, spillLimit: 0, spillDirectory: folder };
  const database = await Database.open({ ...limits, where: "test", directories: [folder] });
  onTestFinished(() => (database.close(), rmSync(folder, { recursive: true })));
  const frame = duck.literal(`${folder}/frame.parquet`);
  await database.run(duck`COPY (SELECT range AS n FROM range(10000)) TO ${frame}`);
  const connections = await Promise.all([1, 2, 3, 4].map(() => database.borrow()));
  const [first, second, short, mistaken] = connections;
  // The caller works on whatever is left of a statement when it asks for the result.
  const asked = vi.spyOn(DuckDBPendingResult.prototype, "getResult");
  const stop = new AbortController();
  const endlessSql = duck`SELECT sum(a.n + b.n + c.n) FROM ${frame} a, ${frame} b, ${frame} c`;
  const startEndless = (connection: DatabaseConnection) => {
    connection.signal = stop.signal;
    return connection.run(endlessSql).catch((why) => why);
  };
  const endless = [first, second].map(startEndless);

  for (let turn = 0; turn < 2; turn++)
    expect(await short.run(duck`SELECT sum(n) FROM ${frame}`)).toEqual([["49995000"]]);
  const askedBeforeStop = asked.mock.calls.length;
  const direct = vi.spyOn(DuckDBConnection.prototype, "run");
  short.isShort = mistaken.isShort = true;
  endless.push(startEndless(mistaken));
  expect(await short.run(duck`SELECT count(*) FROM ${frame}`)).toEqual([["10000"]]);
  stop.abort("stopped");
  expect(await Promise.all(endless)).toEqual(["stopped", "stopped", "stopped"]);
  expect(askedBeforeStop).toBe(2);
  expect(direct.mock.calls).toEqual([[endlessSql.text]]);
  for (const connection of connections) connection.close();
});
