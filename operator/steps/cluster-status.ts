import type { ClusterStatus, DamsonCluster } from "../api/damson-cluster.ts";
import { ordinals, podName, workloadName } from "../api/names.ts";
import { formatSelector, selectorOf } from "../manifests/metadata.ts";
import { condition, type Failure, type Obstacle } from "./conditions.ts";
import {
  explainPod,
  isReady,
  isRolledOut,
  leaderName,
  leaderReport,
  named,
  withRole,
  type CoordinatorState,
  type Observed,
} from "./observed.ts";
import { pairStatus, unreadyStandby } from "./standby.ts";

function unreadySegment({ metadata }: DamsonCluster, count: number, { pods }: Observed): Obstacle | undefined {
  const name = ordinals(count)
    .map((segment) => podName(metadata.name, "segment", segment))
    .find((each) => !isReady(named(pods, each)));
  return name ? { reason: "WaitingForSegments", message: explainPod(name, named(pods, name)) } : undefined;
}

function downSegments({ downSegments: down }: CoordinatorState): Obstacle | undefined {
  if (down.length === 0) return undefined;
  return { reason: "SegmentsDown", message: `the coordinator cannot use segment ${down.join(", ")}` };
}

function silentCoordinator(cluster: DamsonCluster, observed: Observed): Obstacle {
  const name = leaderName(cluster.metadata.name, observed);
  const pod = named(observed.pods, name);
  const report = leaderReport(observed);
  if (report?.failure)
    return { reason: "WaitingForCoordinator", message: `pod ${name} cannot lead: ${report.failure}` };
  const isStarting = observed.pair !== undefined && report?.role !== "leading";
  if (isReady(pod) && !isStarting)
    return { reason: "WaitingForCoordinator", message: `pod ${name} does not answer the operator` };
  // A coordinator cannot start without its segments, so they are the likelier cause.
  const segment = unreadySegment(cluster, cluster.status?.segments ?? cluster.spec.segments ?? 0, observed);
  return (
    segment ?? {
      reason: "WaitingForCoordinator",
      message: isReady(pod) ? `pod ${name} is starting` : explainPod(name, pod),
    }
  );
}

function obstacleToServing(cluster: DamsonCluster, observed: Observed): Obstacle | undefined {
  const { coordinator } = observed;
  if (!coordinator) return silentCoordinator(cluster, observed);
  const mirrorsStandIn = coordinator.mirrors && coordinator.downSegments.length === 1;
  return mirrorsStandIn ? undefined : downSegments(coordinator);
}

function resizing(desired: number | undefined, state: CoordinatorState): Obstacle | undefined {
  if (!state.resizing && state.segments === desired) return undefined;
  const goal = `moving rows from ${state.segments} to ${desired} segments`;
  if (state.blockedBy) return { reason: "ResizeBlocked", message: `${goal}: waiting for ${state.blockedBy}` };
  if (state.lastError) return { reason: "ResizeRetrying", message: `${goal}: ${state.lastError}` };
  return { reason: "Resizing", message: goal };
}

function rollingOut({ metadata }: DamsonCluster, { statefulSets }: Observed): Obstacle | undefined {
  const name = (["segment", "coordinator"] as const)
    .map((role) => workloadName(metadata.name, role))
    .find((each) => !isRolledOut(named(statefulSets, each)));
  return name ? { reason: "RollingOut", message: `the pods of ${name} are being updated` } : undefined;
}

function refillingMirrors({ mirrors, unmirroredFiles }: CoordinatorState): Obstacle | undefined {
  if (!mirrors || unmirroredFiles === 0) return undefined;
  return { reason: "RefillingMirrors", message: `${unmirroredFiles} files lack their second copy` };
}

function refusedSettings({ settingsError }: CoordinatorState): Obstacle | undefined {
  return settingsError ? { reason: "SettingsRefused", message: settingsError } : undefined;
}

function obstacleToReadiness(cluster: DamsonCluster, observed: Observed): Obstacle | undefined {
  const { coordinator } = observed;
  if (!coordinator) return silentCoordinator(cluster, observed);
  return (
    unreadySegment(cluster, cluster.spec.segments ?? 0, observed) ??
    downSegments(coordinator) ??
    resizing(cluster.spec.segments, coordinator) ??
    rollingOut(cluster, observed) ??
    refillingMirrors(coordinator) ??
    unreadyStandby(cluster, observed) ??
    refusedSettings(coordinator)
  );
}

function rebalance(state: CoordinatorState): ClusterStatus["rebalance"] {
  if (!state.resizing) return undefined;
  const { targetSegments, tablesDone, tablesTotal } = state;
  const progress = `${tablesDone}/${tablesTotal} tables`;
  return { targetSegments, tablesDone, tablesTotal, progress, blockedBy: state.blockedBy || undefined };
}

/** `Available` means that SQL works, and `Ready` that the cluster is also all that its spec asks for. */
export function clusterStatus(cluster: DamsonCluster, observed: Observed, failure?: Failure): ClusterStatus {
  const { coordinator, now } = observed;
  return {
    observedGeneration: cluster.metadata.generation,
    selector: formatSelector(selectorOf(cluster, "segment")),
    segments: coordinator?.segments ?? cluster.status?.segments,
    readySegments: withRole(observed.pods, "segment").filter(isReady).length,
    coordinators: pairStatus(cluster, observed),
    rebalance: coordinator ? rebalance(coordinator) : cluster.status?.rebalance,
    conditions: [
      condition(cluster, "Available", now, obstacleToServing(cluster, observed), {
        reason: "Serving",
        message: "the cluster answers SQL",
      }),
      condition(cluster, "Ready", now, failure ?? obstacleToReadiness(cluster, observed), {
        reason: "Settled",
        message: `the data is on ${cluster.spec.segments} segments`,
      }),
    ],
  };
}
