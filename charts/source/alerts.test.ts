import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { describeIf } from "../../e2e/testing/shared.ts";

const cases = fileURLToPath(new URL("alerts.promtool.yaml", import.meta.url));

test("every alert has a case", () => {
  const rules = readFileSync(new URL("../damson/alerts.yaml", import.meta.url), "utf8");
  expect(readFileSync(cases, "utf8").match(/(?<=alertname: )\w+/g)).toEqual(rules.match(/(?<=alert: )\w+/g));
});

test("every alert names its section of the manual", () => {
  const rules = readFileSync(new URL("../damson/alerts.yaml", import.meta.url), "utf8");
  const sections = readFileSync(new URL("../../docs/alerts.md", import.meta.url), "utf8").match(/(?<=^## )\w+/gm)!;
  expect(rules.match(/(?<=alert: )\w+/g)).toEqual(sections);
  expect(rules.match(/(?<=runbook: docs\/alerts.md#)\w+/g)).toEqual(sections.map((name) => name.toLowerCase()));
});

describeIf(spawnSync("promtool", ["--version"]).status === 0, "promtool", "alert rules", () => {
  test("fire when they should, and only then", () => {
    const { status, stdout, stderr } = spawnSync("promtool", ["test", "rules", cases], { encoding: "utf8" });
    expect(status, stdout + stderr).toBe(0);
  });
});
