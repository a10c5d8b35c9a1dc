import { stringify } from "yaml";
import { customResourceDefinitions } from "../../operator/api/definitions.ts";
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
  return { ...Object.fromEntries(definitions), "values.schema.json": json(valuesSchema()) };
}
