// The search for the cheapest plan, with the motions and sorts that it needs.
import { chooseFilter, leastPassed } from "../filters/choose.ts";
import type { Expression, Group, Memo } from "../memo/memo.ts";
import type { Alternative, ImplementationContext, ImplementationRule } from "../rules/rule.ts";
import { IMPLEMENTATION_RULES } from "../rules/rules.ts";
import type { OptimizerSettings } from "../settings.ts";
import { CostModel } from "../cost/cost.ts";
import { enforcers } from "./enforcers.ts";
import { isEnabled } from "./explore.ts";
import {
  ANY,
  isOrdered,
  isPlaced,
  requirementKey,
  type Candidate,
  type Locus,
  type Requirement,
} from "../cost/properties.ts";

/** An alternative with the groups that it reads. An enforcer has no expression. */
export type Option = Readonly<{
  alternative: Alternative;
  inputs: readonly Group[];
  expression?: Expression;
  rule: string;
}>;

/** Finds the cheapest plan of a group under a requirement, top down, remembering each answer. */
export class Search implements ImplementationContext {
  readonly memo: Memo;
  readonly settings: OptimizerSettings;
  readonly costs: CostModel;
  readonly winners = new Map<Group, Map<string, Candidate | undefined>>();
  readonly counts = { costed: 0, pruned: 0 };
  private readonly rules = new Map<string, ImplementationRule[]>();

  constructor(memo: Memo, settings: OptimizerSettings) {
    this.memo = memo;
    this.settings = settings;
    this.costs = new CostModel(settings, memo.segments);
    for (const rule of IMPLEMENTATION_RULES.filter((candidate) => isEnabled(candidate, settings))) {
      for (const kind of rule.matches) this.rules.set(kind, [...(this.rules.get(kind) ?? []), rule]);
    }
  }

  /** A partial aggregate of rows that cannot leave the coordinator has no plan; its parents then have none either. */
  readonly naturalLocus = (group: Group): Locus => this.best(group, ANY)?.locus ?? { kind: "singleton" };

  best(group: Group, requirement: Requirement): Candidate | undefined {
    const required = requirement.order?.length === 0 ? { ...requirement, order: undefined } : requirement;
    const winners = this.winners.get(group) ?? new Map<string, Candidate | undefined>();
    this.winners.set(group, winners);
    const key = requirementKey(required, group);
    if (!winners.has(key)) winners.set(key, this.optimize(group, required));
    return winners.get(key);
  }

  options(group: Group, required: Requirement): Option[] {
    const options: Option[] = [];
    for (const expression of group.expressions) {
      for (const rule of this.rules.get(expression.operator.kind) ?? []) {
        for (const alternative of rule.apply(expression, group, required, this)) {
          options.push({ alternative, inputs: expression.inputs, expression, rule: rule.name });
        }
      }
    }
    const enforced = enforcers(group, required.order?.length ? required : { ...required, order: undefined }, this);
    return [...enforced.map((alternative) => ({ alternative, inputs: [group], rule: "Enforce" })), ...options];
  }

  /** The plan that an option makes of these plans for its inputs, if it meets the requirement. */
  assemble(option: Option, inputs: readonly Candidate[], group: Group, required: Requirement): Candidate | undefined {
    const { alternative, expression, rule } = option;
    const { operator } = alternative;
    const locus = alternative.locate(inputs.map((input) => input.locus));
    const order = alternative.order === "ofLastInput" ? inputs[inputs.length - 1].order : alternative.order;
    if (expression && !this.meets({ locus, order }, group, required)) return undefined;
    this.counts.costed++;
    const own = this.costs.operator(operator, group, locus, inputs);
    const filter = expression && operator.kind === "join" ? chooseFilter(operator, group, inputs, this) : undefined;
    const ownCost = own.fixed + own.rows + (alternative.penalty ?? 0) - (filter?.gain ?? 0);
    const cost = inputs.reduce((sum, input) => sum + input.cost, ownCost);
    return {
      operator,
      group,
      inputs,
      locus,
      order,
      cost,
      rowCost: own.rows,
      filter,
      expression,
      implementation: rule,
    };
  }

  meets(plan: Pick<Candidate, "locus" | "order">, group: Group, required: Requirement): boolean {
    return isPlaced(plan.locus, required, group, this.memo.segments) && isOrdered(plan.order, required.order);
  }

  private optimize(group: Group, required: Requirement): Candidate | undefined {
    if (required.kind !== "any") {
      const cheapest = this.best(group, ANY);
      if (!cheapest || this.meets(cheapest, group, required)) return cheapest;
    }
    let best: Candidate | undefined;
    for (const option of this.options(group, required)) {
      const inputs = this.planInputs(option, group, best?.cost ?? Infinity);
      const candidate = inputs && this.assemble(option, inputs, group, required);
      if (candidate && (!best || candidate.cost < best.cost)) best = candidate;
    }
    return best;
  }

  /**
   * Branch and bound. No requirement makes an input cheaper than its cheapest plan, so the sum of those is a lower
   * bound, which tightens as each input is planned for what the option needs.
   */
  private planInputs({ alternative, inputs }: Option, group: Group, bound: number): Candidate[] | undefined {
    const { operator, requests, penalty = 0 } = alternative;
    const kept = operator.kind === "join" ? leastPassed(operator, group, inputs, this.settings) : undefined;
    const floors = inputs.map((input, index) => (this.best(input, ANY)?.cost ?? Infinity) * (kept?.[index] ?? 1));
    let lowerBound = floors.reduce((sum, floor) => sum + floor, penalty);
    const plans: Candidate[] = [];
    for (const [index, input] of inputs.entries()) {
      if (lowerBound >= bound) {
        this.counts.pruned++;
        return undefined;
      }
      const plan = this.best(input, requests[index]);
      if (!plan) return undefined;
      lowerBound += plan.cost * (kept?.[index] ?? 1) - floors[index];
      plans.push(plan);
    }
    return plans;
  }
}
