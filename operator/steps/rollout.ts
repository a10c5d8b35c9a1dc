import type { V1Pod } from "@kubernetes/client-node";
import { PROTOCOL } from "../../proto/services.ts";
import { ordinalOf, ordinals, podName, workloadName } from "../api/names.ts";
import type { StoringRole } from "../manifests/storage.ts";
import type { Action } from "./action.ts";
import { isDeleting, isReady, leaderName, leaderReport, named, withRole, type Observed } from "./observed.ts";

/** The role's pods that run an earlier template, the highest first. Unknown until Kubernetes has seen the last one. */
function stalePods(cluster: string, role: StoringRole, { statefulSets, pods }: Observed): V1Pod[] | undefined {
  const set = named(statefulSets, workloadName(cluster, role));
  if (!set?.status || set.status.observedGeneration !== set.metadata?.generation) return undefined;
  return withRole(pods, role)
    .filter((pod) => pod.metadata?.labels?.["controller-revision-hash"] !== set.status!.updateRevision)
    .sort((left, right) => ordinalOf(right) - ordinalOf(left));
}

function replace(pods: readonly V1Pod[]): Action[] {
  return pods
    .filter((pod) => !isDeleting(pod))
    .map(({ metadata }) => ({
      kind: "delete",
      object: { apiVersion: "v1", kind: "Pod", metadata: { name: metadata!.name!, uid: metadata!.uid } },
      event: `Deleted pod ${metadata!.name} to update it`,
    }));
}

/** A segment of a new image has started, and the old coordinator will never be able to use it. */
function changesProtocol(cluster: string, observed: Observed): boolean {
  const { coordinator, pods } = observed;
  if (!coordinator || coordinator.protocol === PROTOCOL) return false;
  const imageOf = (pod: V1Pod | undefined): string | undefined => pod?.spec?.containers[0].image;
  const before = imageOf(named(pods, leaderName(cluster, observed)));
  return coordinator.downSegments
    .map((segment) => named(pods, podName(cluster, "segment", segment)))
    .some((pod) => isReady(pod) && imageOf(pod) !== before);
}

/** The standby first. It then takes over, which makes the other the standby. */
function replaceCoordinators(stale: readonly V1Pod[], observed: Observed): Action[] {
  const roster = observed.pair?.roster;
  if (!roster) return replace(stale);
  if (stale.length === 0 || leaderReport(observed)?.role !== "leading" || roster.handover) return [];
  const standby = stale.filter((pod) => ordinalOf(pod) !== roster.leader);
  if (standby.length > 0) return replace(standby);
  return roster.isStandbyReady ? [{ kind: "handOver", term: roster.term }] : [];
}

/** `draining` are the segments that the coordinator is to keep new queries from. */
export type Rollout = Readonly<{ actions: Action[]; draining: number[] }>;

/**
 * Replaces the segments one at a time, and the coordinators last, so that a bad image stops at one pod.
 *
 * A StatefulSet would go on as soon as a pod is ready. That can be before the coordinator has found the pod or
 * refilled its mirrors, and the next pod may hold the only other copy.
 */
export function rollOut(cluster: string, segments: number, observed: Observed): Rollout {
  const { coordinator, pods } = observed;
  const staleSegments = stalePods(cluster, "segment", observed);
  const staleCoordinators = stalePods(cluster, "coordinator", observed);
  const leaving = withRole(pods, "segment").filter(isDeleting).map(ordinalOf);
  const only = (actions: Action[]): Rollout => ({ actions, draining: leaving });
  if (!staleSegments || !staleCoordinators) return only([]);

  const serves = (segment: number): boolean =>
    isReady(named(pods, podName(cluster, "segment", segment))) && !coordinator?.downSegments.includes(segment);
  const hasFailed = (pod: V1Pod): boolean => observed.pair?.sightings[ordinalOf(pod)].report?.role === "failed";
  // Replacing a pod that does not serve costs nothing, and is how a bad change is undone.
  const idle = [
    ...staleSegments.filter((pod) => !serves(ordinalOf(pod))),
    ...staleCoordinators.filter((pod) => !isReady(pod) || hasFailed(pod)),
  ];
  if (idle.some((pod) => !isDeleting(pod))) return only(replace(idle));
  if (staleSegments.length === 0) return only(replaceCoordinators(staleCoordinators, observed));
  if (changesProtocol(cluster, observed)) return only(replace([...staleSegments, ...staleCoordinators]));
  if (!ordinals(segments).every(serves)) return only([]);
  const next = ordinalOf(staleSegments[0]);
  const drains = coordinator?.mirrors && coordinator.protocol === PROTOCOL;
  if (coordinator?.unmirroredFiles) return only([]);
  const mayGo = !drains || coordinator.drainedSegments.includes(next);
  return { actions: mayGo ? replace(staleSegments.slice(0, 1)) : [], draining: drains ? [next] : [] };
}
