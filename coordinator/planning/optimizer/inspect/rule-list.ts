import { COSTED_REWRITES, NORMALIZATION_RULES } from "../normalize/rules.ts";
import { EXPLORATION_RULES, IMPLEMENTATION_RULES } from "../rules/rules.ts";

export type ListedRule = Readonly<{ name: string; stage: string; required: boolean; description: string }>;

/** Every rule, as `gp_optimizer_rules` shows it. */
export const RULE_LIST: readonly ListedRule[] = [
  ...Object.entries({ normalization: NORMALIZATION_RULES, "costed rewrite": COSTED_REWRITES }).flatMap(
    ([stage, rules]) =>
      Object.entries(rules).map(([name, description]) => ({ name, stage, required: false, description })),
  ),
  ...Object.entries({ exploration: EXPLORATION_RULES, implementation: IMPLEMENTATION_RULES }).flatMap(
    ([stage, rules]) =>
      rules.map(({ name, level, description }) => ({ name, stage, required: level === "required", description })),
  ),
];
