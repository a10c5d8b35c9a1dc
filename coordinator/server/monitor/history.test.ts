import { mkdtempSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { History, HISTORY_FOLDER } from "./history.ts";

const DAY = 86_400_000;
const retention = { milliseconds: 7 * DAY, bytes: 2 ** 21 };
const entry = (query, daysAgo = 0) => ({ query, query_start: new Date(Date.now() - daysAgo * DAY).toISOString() });

function useFolder() {
  const folder = mkdtempSync(join(tmpdir(), "damson-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function queriesOf(history, request = {}) {
  const { entries, next } = await history.page({ since: 0, ...request });
  const rest = next === undefined ? [] : await queriesOf(history, { ...request, after: next });
  return [...entries.map(({ query }) => query), ...rest];
}

test("keeps the latest entries that fit its size, in order, across a restart", async () => {
  const folder = useFolder();
  const first = await History.open(folder, retention, pino());
  const queries = Array.from({ length: 9_000 }, (_, at) => String(at).padEnd(400));
  for (const query of queries) first.add(entry(query));
  await first.stop();
  const kept = await queriesOf(await History.open(folder, retention, pino()));
  expect(kept.length).toBeGreaterThan(3_500);
  expect(kept).toEqual(queries.slice(-kept.length));
  const sizes = readdirSync(join(folder, HISTORY_FOLDER)).map(
    (name) => statSync(join(folder, HISTORY_FOLDER, name)).size,
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(retention.bytes);
});

test("takes over format 1's files, and forgets what is too old or torn", async () => {
  const folder = useFolder();
  const lines = (...entries) => entries.map((each) => `\n${JSON.stringify({ ...each, usename: "ann" })}`).join("");
  writeFileSync(join(folder, "query-history.jsonl.1"), lines(entry("ancient", 9)));
  utimesSync(join(folder, "query-history.jsonl.1"), 0, (Date.now() - 9 * DAY) / 1000);
  writeFileSync(join(folder, "query-history.jsonl"), `${lines(entry("old", 8), entry("recent", 6))}\n{"query": "to`);
  const history = await History.open(folder, retention, pino());
  expect(readdirSync(join(folder, HISTORY_FOLDER))).toHaveLength(1);
  history.add({ ...entry("by an earlier ann"), usename: "ann", usesysid: 20 });
  expect(await queriesOf(history)).toEqual(["recent", "by an earlier ann"]);
  expect(await queriesOf(history, { since: Date.now() - DAY })).toEqual(["by an earlier ann"]);
  expect(await queriesOf(history, { roles: { 21: "ann" } })).toEqual(["recent"]);
});
