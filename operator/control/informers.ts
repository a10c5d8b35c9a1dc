import * as k8s from "@kubernetes/client-node";
import type { Logger } from "pino";
import type { AnserPool } from "../api/anser-pool.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { API_VERSION, LABELS, OPERATOR } from "../api/names.ts";
import { messageOf } from "./api-errors.ts";

const RESTART_AFTER_MS = 2_000;

type Watched = {
  DamsonCluster: DamsonCluster;
  AnserPool: AnserPool;
  StatefulSet: k8s.V1StatefulSet;
  Pod: k8s.V1Pod;
  PersistentVolumeClaim: k8s.V1PersistentVolumeClaim;
  Service: k8s.V1Service;
  ServiceAccount: k8s.V1ServiceAccount;
  ConfigMap: k8s.V1ConfigMap;
  CronJob: k8s.V1CronJob;
  NetworkPolicy: k8s.V1NetworkPolicy;
  PodDisruptionBudget: k8s.V1PodDisruptionBudget;
};

// Secrets are read by name, so that the operator needs no right to list them.
const WATCHED: Record<keyof Watched, readonly [apiVersion: string, plural: string]> = {
  DamsonCluster: [API_VERSION, "damsonclusters"],
  AnserPool: [API_VERSION, "anserpools"],
  StatefulSet: ["apps/v1", "statefulsets"],
  Pod: ["v1", "pods"],
  PersistentVolumeClaim: ["v1", "persistentvolumeclaims"],
  Service: ["v1", "services"],
  ServiceAccount: ["v1", "serviceaccounts"],
  ConfigMap: ["v1", "configmaps"],
  CronJob: ["batch/v1", "cronjobs"],
  NetworkPolicy: ["networking.k8s.io/v1", "networkpolicies"],
  PodDisruptionBudget: ["policy/v1", "poddisruptionbudgets"],
};

/** The name of the cluster that an object belongs to. */
function clusterOf(kind: string, object: k8s.KubernetesObject): string | undefined {
  if (kind === "DamsonCluster") return object.metadata?.name;
  if (kind === "AnserPool") return (object as AnserPool).spec.cluster;
  return object.metadata?.labels?.[LABELS.cluster];
}

/** Caches of the namespace's clusters and of what the operator has made for them. */
export class Informers {
  readonly #caches = new Map<string, k8s.ObjectCache<k8s.KubernetesObject>>();

  /** Resolves once every cache is full, and then reports each cluster that it finds or that changes. */
  async start(
    config: k8s.KubeConfig,
    namespace: string,
    log: Logger,
    onChange: (cluster: string) => void,
  ): Promise<void> {
    const objects = k8s.KubernetesObjectApi.makeApiClient(config);
    const informers = await Promise.all(
      Object.entries(WATCHED).map(async ([kind, [apiVersion, plural]]) => {
        const path = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${namespace}/${plural}`;
        const selector = apiVersion === API_VERSION ? undefined : `${LABELS.managedBy}=${OPERATOR}`;
        const list = (): Promise<k8s.KubernetesListObject<k8s.KubernetesObject>> =>
          objects.list(apiVersion, kind, namespace, undefined, undefined, undefined, undefined, selector);
        const informer = k8s.makeInformer(config, path, list, selector);
        let failure: unknown;
        informer.on("error", (error) => {
          failure = error;
          log.warn({ kind, reason: messageOf(error) }, "a watch has ended");
          setTimeout(() => void informer.start(), RESTART_AFTER_MS);
        });
        await informer.start();
        // Acting on an empty cache would take every object for missing.
        if (failure) throw new Error(`cannot watch ${plural} in namespace ${namespace}: ${messageOf(failure)}`);
        this.#caches.set(kind, informer);
        return { kind, informer };
      }),
    );
    for (const { kind, informer } of informers) {
      const report = (object: k8s.KubernetesObject): void => {
        const cluster = clusterOf(kind, object);
        if (cluster) onChange(cluster);
      };
      informer.on("change", report);
      informer.list().forEach(report);
    }
  }

  list<Kind extends keyof Watched>(kind: Kind, cluster: string): Watched[Kind][] {
    const all = this.#caches.get(kind)!.list();
    return all.filter((object) => clusterOf(kind, object) === cluster) as Watched[Kind][];
  }

  versionOf(kind: string, name: string, namespace: string): string | undefined {
    return this.#caches.get(kind)?.get(name, namespace)?.metadata?.resourceVersion;
  }
}
