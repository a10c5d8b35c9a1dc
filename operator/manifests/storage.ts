import type { V1PersistentVolumeClaim, V1PersistentVolumeClaimSpec } from "@kubernetes/client-node";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { claimName } from "../api/names.ts";
import { keptMetadata, type Manifest } from "./metadata.ts";

export type StoringRole = "coordinator" | "segment";

export function claimSpec(cluster: DamsonCluster, role: StoringRole): V1PersistentVolumeClaimSpec {
  const { size, storageClassName } = cluster.spec[role].storage;
  return { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage: size } } };
}

export function claim(cluster: DamsonCluster, role: StoringRole, ordinal: number): Manifest<V1PersistentVolumeClaim> {
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: keptMetadata(cluster, claimName(cluster.metadata.name, role, ordinal), role),
    spec: claimSpec(cluster, role),
  };
}
