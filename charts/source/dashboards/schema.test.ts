import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import { createGenerator } from "ts-json-schema-generator";
import { expect, test } from "vitest";
import { DASHBOARDS } from "./all.ts";

/** Grafana publishes its schemas to npm as the SDK's types, so those are turned back into JSON Schema. */
function problemsWith(module: string, type: string) {
  const path = fileURLToPath(new URL("types.gen.d.ts", import.meta.resolve(`@grafana/grafana-foundation-sdk/${module}`)));
  // Without it, every installed @types package is read too, and one of theirs may have the same name.
  const tsconfig = "tsconfig.json";
  const schema = createGenerator({ path, tsconfig, skipTypeCheck: true, functions: "hide" }).createSchema(type);
  const validate = new Ajv({ strict: false, logger: false }).compile(schema);
  return (value: unknown) => (validate(value) ? [] : validate.errors);
}

const shipped = DASHBOARDS.map((dashboard) => JSON.parse(JSON.stringify(dashboard)));
const panels = shipped.flatMap((dashboard) => dashboard.panels);

test("each dashboard fits Grafana's schema, which would notice a wrong one", () => {
  const problems = problemsWith("dashboard", "Dashboard");
  const withoutQueries = (dashboard) => ({ ...dashboard, panels: dashboard.panels.map(({ targets, ...panel }) => panel) });
  expect(shipped.map(withoutQueries).flatMap(problems)).toEqual([]);
  expect(problems({ ...withoutQueries(shipped[0]), graphTooltip: "yes" })).not.toEqual([]);
});

test("each query fits the Prometheus data source's schema", () => {
  expect(panels.flatMap((panel) => panel.targets).flatMap(problemsWith("prometheus", "Dataquery"))).toEqual([]);
});

test.each(["stat", "timeseries"])("the options of each %s panel fit its schema", (type) => {
  const options = panels.filter((panel) => panel.type === type).map((panel) => panel.options);
  expect(options.flatMap(problemsWith(type, "Options"))).toEqual([]);
});
