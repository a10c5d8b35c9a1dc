// The sources of the chart's generated files.
import { stringify } from "yaml";
import { customResourceDefinitions } from "../../operator/api/definitions.ts";
import { DASHBOARDS } from "./dashboards/all.ts";
import { valuesSchema } from "./values.ts";

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** The text of each generated file, by its path in the chart. */
export function generatedFiles(): Record<string, string> {
  const definitions = Object.entries(customResourceDefinitions()).map(([plural, definition]) => [
    `crds/${plural}.yaml`,
    `# Generated from operator/api by \`npm run generate:chart\`.\n${stringify(definition, { aliasDuplicateObjects: false, lineWidth: 120 })}`,
  ]);
  const dashboards = DASHBOARDS.map((dashboard) => [`dashboards/${dashboard.uid}.json`, json(dashboard)]);
  return { ...Object.fromEntries([...definitions, ...dashboards]), "values.schema.json": json(valuesSchema()) };
}
