import { readFile } from "node:fs/promises";
import { stepLines } from "../coordinator/planning/optimizer/inspect/formats.ts";
import { replayMinidump } from "../coordinator/planning/optimizer/minidump.ts";
import { planSteps } from "../coordinator/planning/optimizer/inspect/steps.ts";
import { canonicalValue, ownSetting } from "../coordinator/context/settings/values.ts";

export async function replay(file: string, { set = {} }: Readonly<{ set?: Record<string, string> }>): Promise<void> {
  const changed = Object.entries(set).map(([given, value]) => {
    const name = ownSetting(given);
    if (!name) throw new Error(`"${given}" is not one of Damson's settings`);
    return [name, canonicalValue(name, value)];
  });
  const plan = replayMinidump(await readFile(file, "utf8"), Object.fromEntries(changed), console.log);
  console.log(stepLines(planSteps(plan), { costs: true, timing: false }).join("\n"));
}
