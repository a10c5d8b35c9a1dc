import { otherMember } from "../../proto/succession.ts";
import type { ClusterStatus, DamsonCluster } from "../api/damson-cluster.ts";
import { claimName, podName } from "../api/names.ts";
import type { Action } from "./action.ts";
import type { Obstacle } from "./conditions.ts";
import { explainPod, isDeleting, isReady, leaderReport, named, type Observed } from "./observed.ts";

/** The second pod stays for as long as it leads. */
export function coordinatorPodCount({ spec }: DamsonCluster, { pair }: Observed): number {
  return spec.coordinator.standby || pair?.roster?.leader === 1 ? 2 : 1;
}

/**
 * Takes a standby away: the first coordinator is made the leader, the second pod goes, the leader stops waiting for it,
 * the roster is forgotten, and only then do the first pod's flags change and the second volume go.
 */
export function removeStandby({ metadata: { name }, spec }: DamsonCluster, observed: Observed): Action[] {
  if (spec.coordinator.standby) return [];
  const roster = observed.pair?.roster;
  if (roster?.leader === 1) return [{ kind: "handOver", term: roster.term }];
  if (!observed.coordinator || named(observed.pods, podName(name, "coordinator", 1))) return [];
  if (roster) return leaderReport(observed)?.roster?.standby === "" && !roster.standby ? [{ kind: "dissolve" }] : [];
  const claim = named(observed.claims, claimName(name, "coordinator", 1));
  if (!claim || isDeleting(claim)) return [];
  const metadata = { name: claim.metadata!.name!, uid: claim.metadata!.uid };
  const object = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata };
  return [{ kind: "delete", object, event: "Deleted the standby's volume" }];
}

export function unreadyStandby({ metadata, spec }: DamsonCluster, { pair, pods }: Observed): Obstacle | undefined {
  if (!spec.coordinator.standby)
    return pair?.roster && { reason: "RemovingStandby", message: "the standby is being removed" };
  if (pair?.roster?.isStandbyReady) return undefined;
  const member = otherMember(pair?.roster?.leader ?? 0);
  const name = podName(metadata.name, "coordinator", member);
  const failure = pair?.sightings[member].report?.failure;
  const catchingUp = `pod ${name} is catching up with the leader${failure ? `: ${failure}` : ""}`;
  const pod = named(pods, name);
  return { reason: "WaitingForStandby", message: isReady(pod) ? catchingUp : explainPod(name, pod) };
}

export function pairStatus({ metadata }: DamsonCluster, observed: Observed): ClusterStatus["coordinators"] {
  const roster = observed.pair?.roster;
  if (!roster) return undefined;
  const report = leaderReport(observed);
  return {
    leader: podName(metadata.name, "coordinator", roster.leader),
    term: roster.term,
    standbyReady: roster.isStandbyReady,
    standbyLagBytes: report?.follower ? report.lagBytes : undefined,
  };
}
