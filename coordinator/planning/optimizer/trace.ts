// What the optimizer_print_* settings show.
import type { Plan } from "../../base/plan/physical.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Expression, Group } from "./memo/memo.ts";
import { childrenOf } from "./normalize/traverse.ts";
import type { Attempt } from "./optimize.ts";
import { ANY, type Candidate } from "./cost/properties.ts";
import type { OptimizerSettings } from "./settings.ts";
import { stepLines } from "./inspect/formats.ts";
import { headingOf, type Heading, type HeadingContext } from "./inspect/operator-step.ts";
import { ScalarText } from "./inspect/scalar-text.ts";
import { defineColumns, planSteps, type Step } from "./inspect/steps.ts";

type Optimized = Readonly<{ query: Query; attempt: Attempt; winner: Candidate; plan: Plan }>;

/** One text for each setting that is on. */
export function traceOf({ query, attempt, winner, plan }: Optimized, settings: OptimizerSettings): string[] {
  const { search } = attempt;
  const { groups } = search.memo;
  const context = { text: new ScalarText(), segments: plan.segments, verbose: false };
  const memoLines = (linesOf: (group: Group) => string[]): string[] =>
    groups.flatMap((group) => [
      `Group ${group.id} (rows=${Math.round(group.estimate.rows)})`,
      ...[...new Set(linesOf(group))].map((line) => `  ${line}`),
    ]);
  const line = (
    operator: Expression["operator"] | Candidate["operator"],
    inputs: readonly Group[],
    rule?: string,
  ): string => {
    const heading = operator.kind === "multiJoin" ? { type: "Joins in any order" } : headingOf(operator, context);
    return `${"title" in heading ? heading.title : heading.type} [${inputs.map(({ id }) => id).join(" ")}]${rule ? ` by ${rule}` : ""}`;
  };
  const sections: [Parameters<OptimizerSettings["prints"]>[0], string, () => string[]][] = [
    ["query", "Query", () => queryLines(query.root)],
    ["query", "Normalized query", () => queryLines(attempt.query.root)],
    ["xform", "Rules behind the plan", () => [...rulesBehind(winner, new Set(attempt.rewrites))]],
    [
      "memo_after_exploration",
      "Memo after exploration",
      () =>
        memoLines(({ expressions }) => expressions.map(({ operator, inputs, rule }) => line(operator, inputs, rule))),
    ],
    [
      "memo_after_implementation",
      "Memo after implementation",
      () =>
        memoLines((group) =>
          search.options(group, ANY).map((option) => line(option.alternative.operator, option.inputs, option.rule)),
        ),
    ],
    [
      "memo_after_optimization",
      "Memo after optimization",
      () =>
        memoLines((group) =>
          [...(search.winners.get(group) ?? [])].map(([requirement, best]) => {
            const inputs = best?.inputs.map((input) => input.group) ?? [];
            return `${requirement}: ${best ? `${line(best.operator, inputs)} cost=${best.cost.toFixed(2)}` : "no plan"}`;
          }),
        ),
    ],
    [
      "optimization_stats",
      "Search",
      () => [
        `Groups: ${groups.length}`,
        `Expressions: ${groups.reduce((sum, group) => sum + group.expressions.length, 0)}`,
        `Exploration work: ${attempt.work}`,
        `Alternatives costed: ${search.counts.costed}`,
        `Alternatives pruned: ${search.counts.pruned}`,
      ],
    ],
    ["plan", "Plan", () => stepLines(planSteps(plan), { costs: true, timing: false })],
  ];
  return sections.flatMap(([subject, title, lines]) =>
    settings.prints(subject) ? [`${title}:\n${lines().join("\n")}`] : [],
  );
}

function rulesBehind({ expression, implementation, inputs }: Candidate, found: Set<string>): Set<string> {
  for (const input of inputs) rulesBehind(input, found);
  for (let step = expression; step?.rule; step = step.source) found.add(step.rule);
  return found.add(implementation);
}

/** A relation's operators one by one. A subquery's relation follows its operator's inputs. */
function queryLines(root: Relation): string[] {
  const context: HeadingContext = { text: new ScalarText(), segments: 0, verbose: false };
  const { text } = context;
  const describe = (relation: Relation): Step => {
    const children = childrenOf(relation).map(describe);
    defineColumns(relation, text, true);
    return { ...logicalHeading(relation, context), children };
  };
  return stepLines(describe(root), { costs: false, timing: false });
}

function logicalHeading(relation: Relation, context: HeadingContext): Heading {
  const { text } = context;
  switch (relation.kind) {
    case "join":
      return {
        type: `Join ${relation.type}${relation.lateral ? " lateral" : ""}`,
        lines: { On: text.conditions(relation.on) },
      };
    case "filter":
      return { type: `Filter ${text.conditions(relation.conditions)}` };
    case "project":
      return { type: `Project ${relation.computed.map(({ value }) => text.scalar(value)).join(", ")}`.trimEnd() };
    case "scan": {
      const heading = headingOf(relation, context);
      return { ...heading, lines: { Columns: relation.columns.map(({ column }) => column.name), ...heading.lines } };
    }
    default:
      return headingOf(relation, context);
  }
}
