import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { Group, Memo } from "../memo/memo.ts";
import type { ExplorationContext, ExplorationRule, ImplementationRule } from "../rules/rule.ts";
import { EXPLORATION_RULES } from "../rules/rules.ts";
import type { OptimizerSettings } from "../settings.ts";

/** Past this much work, counted in join pairs, only the basic rules run. Work, unlike time, is the same on every run. */
const WORK_BUDGET = 60_000;
const WORK_PER_GROUP = 20;
const MAX_GROUPS = 50_000;

export function isEnabled({ name, level }: ExplorationRule | ImplementationRule, settings: OptimizerSettings): boolean {
  return level === "required" || (!settings.disabledRules.has(name) && (level === "basic" || settings.fullSearch));
}

/** Applies each exploration rule once to every expression below `root`, inputs first. Returns the work spent. */
export function explore(memo: Memo, root: Group, settings: OptimizerSettings): number {
  const rules = EXPLORATION_RULES.filter((rule) => isEnabled(rule, settings));
  const explored = new Set<Group>();
  let pairs = 0;
  const work = (): number => pairs + memo.groups.length * WORK_PER_GROUP;
  const context: ExplorationContext = { memo, settings, spend: (spent) => (pairs += spent) };
  const visit = (group: Group): void => {
    if (explored.has(group)) return;
    explored.add(group);
    if (memo.groups.length > MAX_GROUPS) {
      throw new SqlError(SQLSTATE.statementTooComplex, "query is too large to plan", {
        detail: `Its plan needs more than ${MAX_GROUPS} intermediate results.`,
        hint: "Compute parts of it into temporary tables.",
      });
    }
    // The list grows while it is walked. A multi-join comes first, so its subsets are complete before they are visited.
    for (const expression of group.expressions) {
      expression.inputs.forEach(visit);
      for (const rule of rules) {
        if (!rule.matches.includes(expression.operator.kind) || (rule.level === "full" && work() > WORK_BUDGET))
          continue;
        for (const offered of rule.apply(expression, group, context))
          group.expressions.push({ ...offered, rule: rule.name, source: expression });
      }
    }
  };
  visit(root);
  return work();
}
