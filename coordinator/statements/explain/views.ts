import { RULE_LIST } from "../../planning/optimizer/inspect/rule-list.ts";
import type { Services } from "../../context/session.ts";
import { OPTIMIZER_VERSION } from "./version.ts";

/** The coordinator's half of optimizer.sql. */
export function answerAboutOptimizer(services: Services): void {
  services.answer("optimizer", () => ({ version: OPTIMIZER_VERSION, rules: RULE_LIST }));
}
