import { expect, it } from "vitest";
import { parseStatements } from "../../base/syntax/parse.ts";
import { StatementStatistics } from "./statement-statistics.ts";

it("counts a statement that is too deep to be normalized, by its text", async () => {
  const [shallow] = await parseStatements("SELECT 1");
  const text = `SELECT ${"1+".repeat(9_000)}1`;
  const statistics = new StatementStatistics("unused");
  statistics.add(1, 1, { ...shallow, text, hostText: text }, 1, 1);
  expect(statistics.list()).toMatchObject([{ calls: 1, query: expect.stringMatching(/^SELECT 1\+1\+/) }]);
});
