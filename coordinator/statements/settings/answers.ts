// What settings.sql asks the coordinator.
import type { Services } from "../../context/session.ts";
import { VERSION } from "../../base/version.ts";
import { SETTINGS } from "../../context/settings/definitions.ts";
import { canonicalValue, ownSetting } from "../../context/settings/values.ts";

export function answerAboutSettings(services: Services): void {
  services.answer("version", () => VERSION);
  services.answer("settings", () => Object.entries(SETTINGS).map(([name, setting]) => ({ name, ...setting })));
  services.answer("checked setting", (argument) => {
    const [name, value] = JSON.parse(argument) as string[];
    const own = ownSetting(name);
    return own ? canonicalValue(own, value) : value;
  });
}
