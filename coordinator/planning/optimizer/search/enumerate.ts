// Lists plans other than the cheapest, so that tests and the curious can run them.
import type { Group } from "../memo/memo.ts";
import { requirementKey, type Candidate, type Requirement } from "../cost/properties.ts";
import type { Option, Search } from "./search.ts";

/** There are astronomically many. Each group keeps this many, taken in turn from its options so that they differ widely. */
const MAX_ENUMERATED_PLANS = 40;

export function enumeratePlans(search: Search, root: Group, rootRequirement: Requirement): readonly Candidate[] {
  const known = new Map<string, readonly Candidate[]>();

  const plansOf = (group: Group, required: Requirement): readonly Candidate[] => {
    const key = `${group.id} ${requirementKey(required, group)}`;
    const plans =
      known.get(key) ?? inTurn(search.options(group, required).map((option) => plansFrom(option, group, required)));
    known.set(key, plans);
    return plans;
  };

  const plansFrom = (option: Option, group: Group, required: Requirement): Candidate[] => {
    const { operator, requests } = option.alternative;
    const choices = option.inputs.map((input, index) => {
      // Readers look for a shared definition where its cheapest plan leaves it.
      if (operator.kind === "with" && index === 0) return [search.best(input, requests[index]) ?? []].flat();
      const plans = plansOf(input, requests[index]);
      return option.expression ? plans : plans.filter((plan) => !search.meets(plan, group, required));
    });
    if (choices.some((plans) => plans.length === 0)) return [];
    const count = choices.reduce((most, plans) => Math.max(most, plans.length), 1);
    return Array.from({ length: count }, (_, at) => choices.map((plans) => plans[at % plans.length])).flatMap(
      (inputs) => search.assemble(option, inputs, group, required) ?? [],
    );
  };

  return plansOf(root, rootRequirement);
}

function inTurn(lists: readonly (readonly Candidate[])[]): Candidate[] {
  const rounds = Array.from({ length: MAX_ENUMERATED_PLANS }, (_, round) => lists.flatMap((list) => list[round] ?? []));
  return rounds.flat().slice(0, MAX_ENUMERATED_PLANS);
}
