import { readFileSync } from "node:fs";
import { expect, inject, test } from "vitest";

test("the manual lists every metric that a cluster serves", async () => {
  const served = await (await fetch(inject("cluster").metricsUrl)).text();
  const names = [...served.matchAll(/^# TYPE (damson_\w+)/gm)].map(([, name]) => name);
  const listed: string[] = readFileSync("docs/metrics.md", "utf8").match(/damson_\w+/g) ?? [];
  expect(names).toContain("damson_slices_running");
  expect(names.filter((name) => !listed.includes(name))).toEqual([]);
});
