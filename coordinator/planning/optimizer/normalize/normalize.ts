// The rewrites that always pay, which need no search. `rules.ts` names them.
import type { Query, Relation } from "../../../base/plan/relation.ts";
import { idsOf } from "../memo/operators.ts";
import { boundRecursion } from "./bound-recursion.ts";
import { BoundedIds } from "./bounded-ids.ts";
import { inlineCtes, pushIntoCtes } from "./ctes.ts";
import { decorrelate } from "./decorrelate/decorrelate.ts";
import { deferFailing, deferFailingSubqueries } from "./defer-failing.ts";
import { eliminateExternalPartitions, eliminatePartitions } from "./partitions.ts";
import { rankPercentiles } from "./percentiles.ts";
import { prune } from "./prune.ts";
import { pushFilters } from "./push-filters.ts";
import { removeRenames } from "./renames.ts";
import type { Context, NormalizationRule } from "./rules.ts";
import { shareRepeats } from "./share-repeats.ts";
import { shortCircuit } from "./short-circuit.ts";
import { simplify } from "./simplify.ts";
import { spreadRecursions } from "./spread-recursions.ts";
import { spreadWindows } from "./spread-windows.ts";
import { suspectExtremes } from "./wary.ts";

export type NormalizeOptions = Readonly<{
  settings: Context["settings"];
  disabledRules: ReadonlySet<string>;
  /** The costed rewrites to make, as an earlier attempt offered them. */
  chosen?: ReadonlySet<string>;
  onOffer?(choice: string): void;
  onRule?(rule: NormalizationRule): void;
}>;

/** Rewrites a query into the form that the search starts from: no subqueries, no lateral joins, filters at the bottom. */
export function normalize(
  original: Query,
  { settings, disabledRules, chosen, onOffer, onRule }: NormalizeOptions,
): Query {
  const context: Context = {
    ids: new BoundedIds(original.nextId),
    settings,
    fire(rule) {
      if (!disabledRules.has(rule)) onRule?.(rule);
      return !disabledRules.has(rule);
    },
    choose(rule, subject) {
      if (!disabledRules.has(rule)) onOffer?.(`${rule} ${subject}`);
      return chosen?.has(`${rule} ${subject}`) === true && context.fire(rule);
    },
  };
  const onRoot =
    (pass: (root: Relation, context: Context) => Relation) =>
    (query: Query): Query => ({ ...query, root: pass(query.root, context) });
  const pruneUnused = (query: Query): Query => ({
    ...query,
    root: prune(query.root, idsOf([...query.output, ...query.order.map(({ column }) => column)]), context),
  });
  const inline = onRoot(inlineCtes);
  const passes: readonly ((query: Query) => Query)[] = [
    onRoot(suspectExtremes),
    onRoot(shareRepeats),
    inline,
    onRoot(simplify),
    onRoot(deferFailingSubqueries),
    onRoot(decorrelate),
    inline,
    (query) => removeRenames(query, context),
    pruneUnused,
    onRoot(simplify),
    onRoot((root) => pushFilters(root, context, false)),
    onRoot((root) => pushFilters(root, context, true)),
    onRoot(pushIntoCtes),
    onRoot(eliminateExternalPartitions),
    onRoot(simplify),
    // Pruning and emptiness may have removed readers.
    pruneUnused,
    onRoot(rankPercentiles),
    onRoot(spreadWindows),
    inline,
    (query) => removeRenames(query, context),
    onRoot(deferFailing),
    pruneUnused,
    onRoot(eliminatePartitions),
    onRoot(boundRecursion),
    onRoot(spreadRecursions),
    onRoot(shortCircuit),
  ];
  return { ...passes.reduce((query, pass) => pass(query), original), nextId: context.ids.next };
}
