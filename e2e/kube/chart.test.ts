// What the chart renders and refuses. These need Helm and no cluster.
import { readFileSync } from "node:fs";
import { parse, parseAllDocuments } from "yaml";
import { expect, test } from "vitest";
import { helm } from "./kubectl.ts";

async function render(...flags: string[]) {
  const documents = parseAllDocuments(await helm("template", "demo", "charts/damson", ...flags));
  const objects = documents.map((document) => document.toJS());
  return (kind: string) => objects.find((object) => object?.kind === kind);
}

test("the chart's default image is the one that `npm run image` builds", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(parse(readFileSync("charts/damson/Chart.yaml", "utf8"))).toMatchObject({ version, appVersion: version });
  expect((await render())("DamsonCluster").spec.image).toBe(`damson:${version}`);
});

test("the production values turn mirrors and backups on", async () => {
  const { spec } = (await render("--values=charts/damson/values-production.yaml"))("DamsonCluster");
  expect(spec).toMatchObject({ mirrors: true, backup: { schedule: expect.any(String) } });
});

test("settings of any type arrive as the text that was written", async () => {
  const settings = { big: 10000000, on: true, quoted: `a: "b" #c\n{{ d }}` };
  const { spec } = (await render(`--set-json=cluster.settings=${JSON.stringify(settings)}`))("DamsonCluster");
  expect(spec.settings).toEqual({ big: "10000000", on: "true", quoted: settings.quoted });
});

test("the Prometheus operator's objects cover this release's cluster alone", async () => {
  const find = await render("--set=monitoring.podMonitor.enabled=true,monitoring.prometheusRule.enabled=true");
  expect(find("PodMonitor").spec.selector.matchLabels).toEqual({ "damsondb.io/cluster": "demo" });
  const [{ rules }] = find("PrometheusRule").spec.groups;
  for (const { expr } of rules) expect(expr).toContain('namespace="warehouse", damson_cluster="demo"');
  expect(find("ConfigMap").metadata.labels.grafana_dashboard).toBe("1");
});

test.each([
  ["cluster.segmnts=4", "segmnts"],
  ["cluster.segments=0", "/cluster/segments"],
  ["cluster.segment.storage.size=10GB", "/cluster/segment/storage/size"],
  ["cluster.backup.schedule=@daily", "destination"],
  ["cluster.mirrors=true,cluster.segments=1", "at least 2"],
])("--set %s is refused", async (value, cause) => {
  // The message starts with the command, which must not count.
  const message = await render(`--set=${value}`).catch((error) => error.message.replace(/^.*\n/, ""));
  expect(message).toContain(cause);
});
