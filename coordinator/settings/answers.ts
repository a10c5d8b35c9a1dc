// What settings.sql asks the coordinator.
import { createRequire } from "node:module";
import type { Services } from "../session/session.ts";
import { SETTINGS } from "./definitions.ts";
import { canonicalValue, ownSetting } from "./values.ts";

const { version } = createRequire(import.meta.url)("damsondb/package.json") as { version: string };

export function answerAboutSettings(services: Services): void {
  services.answer("version", () => version);
  services.answer("settings", () => Object.entries(SETTINGS).map(([name, setting]) => ({ name, ...setting })));
  services.answer("checked setting", (argument) => {
    const [name, value] = JSON.parse(argument) as string[];
    const own = ownSetting(name);
    return own ? canonicalValue(own, value) : value;
  });
}
