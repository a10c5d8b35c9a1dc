import { DEFAULT_WORKERS, type AnserPool, type PoolStatus } from "../api/anser-pool.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { LABELS, ordinals, podName, workloadName } from "../api/names.ts";
import { formatSelector, selectorOf } from "../manifests/metadata.ts";
import { headlessService } from "../manifests/network.ts";
import { anserSet, disruptionBudget } from "../manifests/workloads.ts";
import { apply, type Action } from "./action.ts";
import { condition, type Failure, type Obstacle } from "./conditions.ts";
import { explainPod, isReady, isRolledOut, named, type Observed } from "./observed.ts";
import { adoptReplicas } from "./replicas.ts";

export function reconcilePool(pool: AnserPool, cluster: DamsonCluster | undefined, { secrets }: Observed): Action[] {
  const { replicas } = pool.spec;
  const adoption = adoptReplicas(pool, { name: "replicas", current: replicas, fallback: DEFAULT_WORKERS });
  if (adoption.length > 0 || replicas === undefined || !cluster || !secrets.token || !secrets.peer) return adoption;
  return [
    apply(headlessService(pool, "anser")),
    apply(anserSet(pool, cluster, replicas, secrets)),
    apply(disruptionBudget(pool, "anser")),
  ];
}

function obstacle(pool: AnserPool, cluster: DamsonCluster | undefined, observed: Observed): Obstacle | undefined {
  if (!cluster) return { reason: "ClusterNotFound", message: `there is no DamsonCluster "${pool.spec.cluster}"` };
  const unready = ordinals(pool.spec.replicas ?? 0)
    .map((worker) => podName(pool.metadata.name, "anser", worker))
    .find((name) => !isReady(named(observed.pods, name)));
  if (unready) return { reason: "WaitingForWorkers", message: explainPod(unready, named(observed.pods, unready)) };
  const name = workloadName(pool.metadata.name, "anser");
  if (isRolledOut(named(observed.statefulSets, name))) return undefined;
  return { reason: "RollingOut", message: `the pods of ${name} are being updated` };
}

export function poolStatus(
  pool: AnserPool,
  cluster: DamsonCluster | undefined,
  observed: Observed,
  failure?: Failure,
): PoolStatus {
  const pods = observed.pods.filter(({ metadata }) => metadata?.labels?.[LABELS.pool] === pool.metadata.name);
  const whenReady = { reason: "Settled", message: `${pool.spec.replicas} workers are ready` };
  return {
    observedGeneration: pool.metadata.generation,
    selector: formatSelector(selectorOf(pool, "anser")),
    replicas: pods.length,
    readyReplicas: pods.filter(isReady).length,
    conditions: [condition(pool, "Ready", observed.now, failure ?? obstacle(pool, cluster, observed), whenReady)],
  };
}
