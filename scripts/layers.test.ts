import { ESLint } from "eslint";
import { expect, test } from "vitest";

const eslint = new ESLint();

async function complaints(filePath: string, code: string) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.filter(({ ruleId }) => ruleId === "damson/layers").map(({ message }) => message);
}

test.each([
  ["coordinator/data/new.ts", 'import "../server/main.ts";', /server is not a layer below coordinator\/data/],
  ["coordinator/base/new.ts", 'import type { Session } from "../context/session.ts";', /not a layer below/],
  ["coordinator/base/new.ts", 'type S = import("../context/session.ts").Session;', /not a layer below/],
  ["coordinator/unlisted/new.ts", 'import "../base/limits.ts";', /not a layer below/],
  ["segment/new.ts", 'export * from "../coordinator/base/limits.ts";', /not a layer below/],
  ["engine/new.ts", 'await import("../segment/main.ts");', /not a layer below/],
  ["engine/new.ts", "await import(`../segment/main.ts`);", /not a layer below/],
  ["engine/new.ts", "await import(`../${process.title}/main.ts`);", /cannot be checked/],
  ["engine/new.ts", 'await import("../segment" + "/main.ts");', /cannot be checked/],
  ["coordinator/operations/new.ts", "session.host.trusted(sql);", /superuser/],
  ["coordinator/statements/new.ts", "host[`trusted`](sql);", /superuser/],
  ["coordinator/server/new.ts", "const { trusted: run } = host;", /superuser/],
  ["engine/interconnect/new.ts", 'import "../execute/engine.ts";', /closes a circle/],
  ["coordinator/planning/optimizer/memo/new.ts", 'import "../search/search.ts";', /closes a circle/],
  ["coordinator/planning/optimizer/memo/new.ts", 'import "../optimize.ts";', /closes a circle/],
  ["coordinator/planning/optimizer/new.ts", 'import "node:fs";', /is pure/],
  ["coordinator/planning/optimizer/new.ts", 'import "../../context/session.ts";', /is pure/],
  ["coordinator/planning/optimizer/new.ts", 'import "pg";', /is pure/],
  ["coordinator/execution/new.ts", 'import "../data/cluster/testing/test-cluster.ts";', /Only tests/],
])("%s may not %s", async (file, code, complaint) => {
  expect(await complaints(file, code)).toEqual([expect.stringMatching(complaint)]);
});

test("an import that points down passes", async () => {
  const code = 'import "../../base/limits.ts"; import "../session/sessions.ts"; import "../../../proto/errors.ts";';
  expect(await complaints("coordinator/server/wire/new.ts", code)).toEqual([]);
});

test("data may run SQL as the superuser", async () => {
  expect(await complaints("coordinator/data/catalog/new.ts", "host.trusted(sql);")).toEqual([]);
});
