// Steps laid out as PostgreSQL lays out a plan.
import type { Properties } from "./operator-step.ts";
import type { Step } from "./steps.ts";

export type Shown = Readonly<{ costs: boolean; timing: boolean }>;

function present(properties: Properties = {}): [string, NonNullable<Properties[string]>][] {
  return Object.entries(properties).flatMap(([name, value]) =>
    value === undefined || (Array.isArray(value) && value.length === 0) ? [] : [[name, value]],
  );
}

const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));
const whole = (value: number): string => BigInt(Math.round(value)).toString();

export function stepLines(step: Step, shown: Shown, depth = 0): string[] {
  const { slice, estimate, actual } = step;
  const notes = [];
  if (slice) notes.push(`(slice${slice.number}${slice.segments ? `; segments: ${slice.segments}` : ""})`);
  const figures = [];
  if (estimate && shown.costs) {
    const cost = Math.min(estimate.cost, 1e20).toFixed(2);
    figures.push(`(cost=0.00..${cost} rows=${whole(estimate.rows)} width=${whole(estimate.width)})`);
  }
  if (actual) {
    const time = shown.timing ? `time=0.000..${actual.milliseconds.toFixed(3)} ` : "";
    figures.push(`(actual ${time}rows=${actual.rows} loops=1)`);
  }
  if (figures.length > 0) notes.push(figures.join(" "));
  const arrow = depth === 0 ? "" : `${" ".repeat(6 * depth - 4)}->  `;
  const indent = " ".repeat(6 * depth + 2);
  return [
    [arrow + (step.title ?? step.type), ...notes].join("  "),
    ...present({ ...step.lines, ...actual?.details }).map(
      ([name, value]) => `${indent}${name}: ${Array.isArray(value) ? value.join(", ") : value}`,
    ),
    ...step.children.flatMap((child) => stepLines(child, shown, depth + 1)),
  ];
}

export function stepObject(step: Step, shown: Shown, relationship?: string): Record<string, unknown> {
  const { slice, actual, children } = step;
  const estimate = shown.costs ? step.estimate : undefined;
  const properties: Properties = {
    "Node Type": step.type,
    "Parent Relationship": relationship,
    ...step.fields,
    Slice: slice?.number,
    Segments: slice?.segments,
    ...(estimate && {
      "Startup Cost": 0,
      "Total Cost": rounded(estimate.cost, 2),
      "Plan Rows": Math.round(estimate.rows),
      "Plan Width": Math.round(estimate.width),
    }),
    ...(actual && shown.timing && { "Actual Startup Time": 0, "Actual Total Time": rounded(actual.milliseconds, 3) }),
    ...(actual && { "Actual Rows": actual.rows, "Actual Loops": 1 }),
    ...step.lines,
    ...actual?.details,
  };
  const roleOf = (index: number): string => (step.type === "Append" ? "Member" : index === 0 ? "Outer" : "Inner");
  return {
    ...Object.fromEntries(present(properties)),
    ...(children.length > 0 && { Plans: children.map((child, index) => stepObject(child, shown, roleOf(index))) }),
  };
}
