import { readFile } from "node:fs/promises";
import { stepLines } from "../coordinator/optimizer/inspect/formats.ts";
import { replayMinidump } from "../coordinator/optimizer/inspect/minidump.ts";
import { planSteps } from "../coordinator/optimizer/inspect/steps.ts";

export async function replay(file: string, { set = {} }: Readonly<{ set?: Record<string, string> }>): Promise<void> {
  const plan = replayMinidump(await readFile(file, "utf8"), set, console.log);
  console.log(stepLines(planSteps(plan), { costs: true, timing: false }).join("\n"));
}
