import type { PhysicalOperator } from "../../../base/plan/physical.ts";
import type { SortKey } from "../../../base/plan/scalar.ts";
import type { Expression, Group, Memo } from "../memo/memo.ts";
import type { MemoOperator, OperatorOf } from "../memo/operators.ts";
import type { CostModel } from "../cost/cost.ts";
import type { Locus, Requirement } from "../cost/properties.ts";
import type { OptimizerSettings } from "../settings.ts";

type Kind = MemoOperator["kind"];

type RuleHeader<Matched extends Kind> = Readonly<{
  name: string;
  description: string;
  matches: readonly Matched[];
  /**
   * Every plan needs the `required` rules, so they cannot be switched off. The `basic` ones run even under
   * `optimizer = off` and in a query that has spent its budget.
   */
  level: "required" | "basic" | "full";
}>;

export type ExplorationContext = Readonly<{
  memo: Memo;
  settings: OptimizerSettings;
  /** Counts work, in join pairs weighed, against the query's budget. */
  spend(work: number): void;
}>;

/** Offers other expressions that return the group's rows. */
export interface ExplorationRule<Matched extends Kind = Kind> extends RuleHeader<Matched> {
  apply(expression: Expression<OperatorOf<Matched>>, group: Group, context: ExplorationContext): Expression[];
}

/** A physical operator, and where it needs its inputs. */
export type Alternative = Readonly<{
  operator: PhysicalOperator;
  requests: readonly Requirement[];
  /** Where its rows are, given where its inputs' rows turned out to be. */
  locate(inputs: readonly Locus[]): Locus;
  order?: readonly SortKey[] | "ofLastInput";
  penalty?: number;
}>;

export type ImplementationContext = Readonly<{
  memo: Memo;
  settings: OptimizerSettings;
  costs: CostModel;
  /** Where a group's rows are in its cheapest plan. */
  naturalLocus(group: Group): Locus;
}>;

/** Offers physical operators. `required` is a hint: the search drops any alternative that fails to meet it. */
export interface ImplementationRule<Matched extends Kind = Kind> extends RuleHeader<Matched> {
  apply(
    expression: Expression<OperatorOf<Matched>>,
    group: Group,
    required: Requirement,
    context: ImplementationContext,
  ): Alternative[];
}
