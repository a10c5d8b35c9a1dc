// A plan as the steps that EXPLAIN shows. As in PostgreSQL, a filter or a projection is part of the step below it.
import type { NodeMeasurement, Plan, PlanNode } from "../../../base/plan/physical.ts";
import type { LogicalOperator } from "../../../base/plan/relation.ts";
import { coordinatorNote } from "./coordinator-note.ts";
import { headingOf, senderCount, type Heading, type HeadingContext, type Properties } from "./operator-step.ts";
import { ScalarText } from "./scalar-text.ts";

export type Step = Heading &
  Readonly<{
    /** On a motion: the slice below it. Slice 0 is the coordinator's. */
    slice?: Readonly<{ number: number; segments?: number }>;
    estimate?: PlanNode["estimate"];
    actual?: NodeMeasurement;
    children: readonly Step[];
  }>;

export type StepOptions = Readonly<{
  verbose?: boolean;
  measurements?: ReadonlyMap<number, NodeMeasurement>;
  /** More lines, by the operator's id. */
  details?: ReadonlyMap<number, Properties | undefined>;
}>;

export function planSteps(plan: Plan, { verbose = false, measurements, details }: StepOptions = {}): Step {
  const text = new ScalarText();
  const context: HeadingContext = { text, segments: plan.segments, verbose };
  const qualify = verbose || sourceCount(plan.root) > 1;
  let slices = 0;

  const describe = (node: PlanNode): Step => {
    const slice = node.kind === "motion" ? ++slices : undefined;
    const isSwapped = node.kind === "join" && node.buildLeft;
    const children = (isSwapped ? node.inputs.toReversed() : node.inputs).map(describe);
    defineColumns(node, text, qualify);
    const heading = headingOf(node, context);
    const actual = measurements?.get(node.id);
    const output: Properties = { Output: verbose ? text.columns(node.output) : undefined };
    const [input] = children;
    if (node.kind === "project" && !input.slice) {
      return { ...input, lines: { ...input.lines, ...output }, estimate: node.estimate };
    }
    if (node.kind === "filter" && !input.slice && !input.lines?.Filter && input.type !== "Limit") {
      const removed = actual && input.actual && Math.max(0, input.actual.rows - actual.rows);
      const lines = { ...input.lines, ...output, ...heading.lines, "Rows Removed by Filter": removed || undefined };
      const merged = actual && { ...actual, details: { ...input.actual?.details, ...actual.details } };
      return { ...input, lines, estimate: node.estimate, actual: merged ?? input.actual };
    }
    if (node.kind === "join" && node.keys.length > 0) {
      const { estimate, actual: built } = children[1];
      const passed = built && { rows: built.rows, milliseconds: built.milliseconds };
      children[1] = { type: "Hash", estimate, actual: passed, children: [children[1]] };
    }
    const isOnSegments = node.kind === "motion" && node.senders.kind !== "coordinator";
    return {
      ...heading,
      lines: { ...output, ...heading.lines, "Runs On": coordinatorNote(node), ...details?.get(node.id) },
      ...(slice && {
        slice: { number: slice, segments: isOnSegments ? senderCount(node.senders, plan.segments) : undefined },
      }),
      estimate: node.estimate,
      actual,
      children,
    };
  };
  return describe(plan.root);
}

function sourceCount({ kind, inputs }: PlanNode): number {
  return inputs.reduce((count, input) => count + sourceCount(input), Number(kind === "scan" || kind === "cteScan"));
}

/** Teaches `text` the columns that an operator brings in. */
export function defineColumns(operator: PlanNode | LogicalOperator, text: ScalarText, qualify: boolean): void {
  switch (operator.kind) {
    case "scan":
    case "cteScan": {
      const source = operator.kind === "scan" ? operator.alias : operator.name;
      for (const { column } of qualify ? operator.columns : []) text.define(column, `${source}.${column.name}`);
      return;
    }
    case "project":
    case "expand":
      for (const { column, value } of operator.kind === "project" ? operator.computed : operator.calls) {
        text.define(column, text.scalar(value));
      }
      return;
    case "aggregate":
    case "window":
      for (const call of operator.calls) text.define(call.column, text.call(call));
      return;
    case "unionAll":
      operator.columns.forEach((column, at) => text.define(column, text.column(operator.inputColumns[0][at])));
      return;
    default:
  }
}
