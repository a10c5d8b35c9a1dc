// Chooses the joins that send a runtime filter, and `route.ts` the scans that get it.
import type { JoinKey } from "../../../base/plan/physical.ts";
import { keyEstimates, matchedFraction } from "../estimate/joins.ts";
import { hashAlike } from "../memo/equivalences.ts";
import type { Group } from "../memo/memo.ts";
import type { JoinOperator } from "../memo/operators.ts";
import type { ImplementationContext } from "../rules/rule.ts";
import type { Candidate, RuntimeFilter } from "../cost/properties.ts";
import type { OptimizerSettings } from "../settings.ts";
import { findRoute } from "./route.ts";

type KeyChoice = Readonly<{ keys: readonly JoinKey[]; passed: number }>;

/** A filter that is expected to pass more than this is not tried. */
const MAX_PASSED = 0.7;
/** Allows for a bloom filter's false positives and for wrong estimates. */
const ALWAYS_PASSED = 0.02;

/** The input whose rows may be dropped for having no partner on the build side. */
function probeOf({ type, buildLeft }: JoinOperator): number | undefined {
  if (buildLeft) return 1;
  return type === "inner" || type === "semi" || type === "right" ? 0 : undefined;
}

const knownChoices = new WeakMap<Group, Map<JoinOperator, Map<Group, readonly KeyChoice[]>>>();

/** All keys together, then each alone: they may come from different scans. */
function keyChoices(
  join: JoinOperator,
  group: Group,
  inputs: readonly Group[],
  settings: OptimizerSettings,
): readonly KeyChoice[] {
  const probe = probeOf(join);
  if (probe === undefined || settings.runtimeFilters === "off") return [];
  const byJoin = knownChoices.get(group) ?? new Map<JoinOperator, Map<Group, readonly KeyChoice[]>>();
  const byBuild = byJoin.get(join) ?? new Map<Group, readonly KeyChoice[]>();
  knownChoices.set(group, byJoin.set(join, byBuild));
  const [probed, build] = [inputs[probe], inputs[1 - probe]];
  const known = byBuild.get(build);
  if (known) return known;

  // A filter drops NULL keys, so it cannot serve a key on which NULLs match.
  const usable = join.keys
    .filter((key) => !key.nullsMatch && hashAlike(key.left, key.right))
    .map((key) => (probe === 0 ? key : { ...key, left: key.right, right: key.left }));
  const subsets = usable.length > 1 ? [usable, ...usable.map((key) => [key])] : usable.map((key) => [key]);
  const choices = subsets
    .map((keys) => {
      const matched = matchedFraction(keyEstimates(keys, probed.estimate, build.estimate), build.estimate.rows);
      return { keys, passed: Math.min(1, matched + ALWAYS_PASSED) };
    })
    .filter(({ passed }) => passed <= MAX_PASSED || settings.runtimeFilters === "forced");
  byBuild.set(build, choices);
  return choices;
}

/** For each input of a join, the least fraction of its cost that a filter could leave. */
export function leastPassed(
  join: JoinOperator,
  group: Group,
  inputs: readonly Group[],
  settings: OptimizerSettings,
): readonly number[] {
  const least = keyChoices(join, group, inputs, settings).reduce((low, { passed }) => Math.min(low, passed), 1);
  return join.buildLeft ? [1, least] : [least, 1];
}

/**
 * The runtime filter that gains most for a join of these plans, if any does. Filters flow only from a build side to
 * its own probe side, so slices cannot come to wait for each other.
 */
export function chooseFilter(
  join: JoinOperator,
  group: Group,
  inputs: readonly Candidate[],
  { settings, costs }: ImplementationContext,
): RuntimeFilter | undefined {
  const probe = probeOf(join);
  if (probe === undefined || inputs.some(({ locus }) => locus.kind === "singleton")) return undefined;
  const forced = settings.runtimeFilters === "forced";
  const build = inputs[1 - probe];
  const buildRows = build.group.estimate.rows;
  let best: RuntimeFilter | undefined;
  for (const { keys, passed } of keyChoices(join, group, [inputs[0].group, inputs[1].group], settings)) {
    const walk = { costs, buildRows, passed, forced, remaining: 1, savedAbove: 0, crossedMotion: false };
    const route = findRoute(
      inputs[probe],
      keys.map((key) => key.left),
      walk,
    );
    if (!route) continue;
    const producer = costs.filterProducer(build);
    const gain = route.saving - producer.fixed - producer.rows;
    // Skipping partitions or outside data saves reading that the cost model only guesses at.
    const isWanted = gain > 0 || forced || (route.prunes && buildRows < inputs[probe].group.estimate.rows);
    if (isWanted && (!best || gain > best.gain)) best = { probe, keys, passed, route, gain: Math.max(gain, 0) };
  }
  return best;
}
