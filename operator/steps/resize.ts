import { LABELS, ordinalOf, ordinals, peerAddress, podName, segmentAddresses, workloadName } from "../api/names.ts";
import type { Action, Configuration } from "./action.ts";
import { isDeleting, isReady, named, withRole, type Observed } from "./observed.ts";

/**
 * How many segment pods must exist. Only the coordinator knows when a segment's rows are safe elsewhere,
 * so while it is silent every pod and volume stays.
 */
export function segmentPodCount(cluster: string, desired: number, observed: Observed): number {
  const { coordinator } = observed;
  if (coordinator) return Math.max(desired, coordinator.targetSegments, coordinator.segmentsInUse);
  const claims = withRole(observed.claims, "segment").filter((claim) => !isDeleting(claim));
  const running = named(observed.statefulSets, workloadName(cluster, "segment"))?.spec?.replicas ?? 0;
  return Math.max(desired, running, ...claims.map((claim) => ordinalOf(claim) + 1));
}

/** Tells the coordinator its segments and Anser workers. It hears of new segments only once they all answer. */
export function configureCoordinator(
  cluster: string,
  desired: number,
  more: Pick<Configuration, "draining" | "settings">,
  observed: Observed,
): Action[] {
  const { coordinator, pods } = observed;
  if (!coordinator) return [];
  const added = ordinals(desired).slice(coordinator.targetSegments);
  const canResize = added.every((segment) => isReady(named(pods, podName(cluster, "segment", segment))));
  const anserWorkers = withRole(pods, "anser")
    .filter(isReady)
    .map((pod) => peerAddress(pod.metadata!.labels![LABELS.pool], "anser", ordinalOf(pod)))
    .sort();
  const segments = segmentAddresses(cluster, canResize ? desired : coordinator.targetSegments);
  return [{ kind: "configure", segments, anserWorkers, ...more }];
}
