import { foreignScanDetails } from "../../execution/dispatch/scans.ts";
import { stepLines, stepObject } from "../../planning/optimizer/inspect/formats.ts";
import { planSteps } from "../../planning/optimizer/inspect/steps.ts";
import type { NodeMeasurement, Plan } from "../../base/plan/physical.ts";
import type { ExplainOptions } from "./options.ts";

export type Explained = Readonly<{
  plan: Plan;
  optimizer: string;
  planningMilliseconds: number;
  run?: Readonly<{ milliseconds: number; measurements: ReadonlyMap<number, NodeMeasurement> }>;
}>;

/** The rows of EXPLAIN's one column. */
export function report({ plan, optimizer, planningMilliseconds, run }: Explained, options: ExplainOptions): string[] {
  const root = planSteps(plan, {
    verbose: options.verbose,
    measurements: run?.measurements,
    details: foreignScanDetails(plan.root),
  });
  const times: [string, number][] = options.summary ? [["Planning Time", planningMilliseconds]] : [];
  if (options.summary && run) times.push(["Execution Time", run.milliseconds]);
  if (options.format === "text") {
    const summary = times.map(([name, time]) => `${name}: ${time.toFixed(3)} ms`);
    return [...stepLines(root, options), `Optimizer: ${optimizer}`, ...summary];
  }
  const summary = Object.fromEntries(times.map(([name, time]) => [name, Number(time.toFixed(3))]));
  return [JSON.stringify([{ Plan: stepObject(root, options), Optimizer: optimizer, ...summary }], null, 2)];
}
