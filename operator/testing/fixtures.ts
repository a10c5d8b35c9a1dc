// Literals for the tests of the reconcile steps.
import type * as k8s from "@kubernetes/client-node";
import type { z } from "zod";
import { PROTOCOL } from "../../proto/services.ts";
import type { Roster } from "../../proto/succession.ts";
import { PoolSpec, type AnserPool } from "../api/anser-pool.ts";
import { ClusterSpec, type DamsonCluster } from "../api/damson-cluster.ts";
import { API_VERSION, ordinals, podName, type StatefulRole } from "../api/names.ts";
import { issue } from "../control/issue.ts";
import { labelsOf, type Owner } from "../manifests/metadata.ts";
import type { SecretData, SecretPurpose, Secrets } from "../manifests/secrets.ts";
import { claim } from "../manifests/storage.ts";
import type { Action } from "../steps/action.ts";
import type { CoordinatorState, Observed, PairState } from "../steps/observed.ts";

export const NOW = new Date("2030-01-01T00:00:00Z");

const metadata = { name: "demo", namespace: "shop", uid: "1", generation: 7 };

export function cluster(spec: Partial<z.input<typeof ClusterSpec>> = {}, annotations = {}): DamsonCluster {
  const parsed = ClusterSpec.parse({ image: "damson:1", segments: 3, ...spec });
  return { apiVersion: API_VERSION, kind: "DamsonCluster", metadata: { ...metadata, annotations }, spec: parsed };
}

export function pool(replicas?: number): AnserPool {
  return { apiVersion: API_VERSION, kind: "AnserPool", metadata, spec: PoolSpec.parse({ cluster: "demo", replicas }) };
}

export function pod(role: StatefulRole, ordinal: number, isReady = true): k8s.V1Pod {
  const owner: Owner = role === "anser" ? pool() : cluster();
  return {
    metadata: { name: podName("demo", role, ordinal), labels: labelsOf(owner, role) },
    status: { conditions: [{ type: "Ready", status: isReady ? "True" : "False" }] },
  };
}

export function statefulSet(role: StatefulRole, replicas: number, updatedReplicas = replicas): k8s.V1StatefulSet {
  return {
    metadata: { name: `demo-${role}`, generation: 1 },
    spec: { replicas, selector: {}, template: {} },
    status: { observedGeneration: 1, replicas, updatedReplicas },
  };
}

export function coordinator(segments: number, more: Partial<CoordinatorState> = {}): CoordinatorState {
  const idle = {
    error: null,
    protocol: PROTOCOL,
    resizing: false,
    tablesDone: 0,
    tablesTotal: 0,
    movedRows: 0,
    blockedBy: "",
    lastError: "",
  };
  const healthy = {
    downSegments: [],
    mirrors: false,
    unmirroredFiles: 0,
    anserWorkersUp: 0,
    drainedSegments: [],
    settingsError: "",
  };
  return { ...idle, ...healthy, segments, targetSegments: segments, segmentsInUse: segments, ...more };
}

/** Both coordinators answer, and the one that does not lead is ready to. */
export function pair(more: Partial<Roster> = {}, role = "leading"): PairState {
  const roster = {
    version: 1,
    term: 4,
    leader: 0,
    hasServed: true,
    standby: "a",
    isStandbyReady: true,
    handover: "",
    ...more,
  };
  const flags = { hasCatalog: true, isSynchronous: true, isStalled: false, isQuiet: false };
  const report = { roster, failure: "", copy: "", follower: "a", lagBytes: 7, ...flags };
  const roles = [0, 1].map((member) => (member === roster.leader ? role : "following"));
  return { roster, sightings: roles.map((each) => ({ isLost: false, report: { ...report, role: each } })) };
}

export async function issueAll(owner = cluster(), now = NOW): Promise<Secrets> {
  const secrets: Partial<Record<SecretPurpose, SecretData>> = {};
  for (const purpose of ["superuser", "token", "authority", "peer", "server"] as const) {
    secrets[purpose] = await issue(owner, purpose, { secrets, now });
  }
  return secrets;
}

export const secrets = await issueAll();

/** A healthy cluster with this many segment pods and volumes. */
export function running(segments: number, more: Partial<Observed> = {}): Observed {
  const bound = (each: k8s.V1PersistentVolumeClaim) => ({ ...each, status: { phase: "Bound" } });
  const own = bound(claim(cluster(), "coordinator", 0));
  own.metadata!.annotations = { "damsondb.io/segments": String(more.coordinator?.targetSegments ?? segments) };
  return {
    now: NOW,
    secrets,
    statefulSets: [statefulSet("coordinator", 1), statefulSet("segment", segments)],
    pods: [pod("coordinator", 0), ...ordinals(segments).map((each) => pod("segment", each))],
    claims: [own, ...ordinals(segments).map((each) => bound(claim(cluster(), "segment", each)))],
    cronJobs: [],
    networkPolicies: [],
    coordinator: coordinator(segments),
    ...more,
  };
}

/** One line for each action but the applies, which every pass repeats. */
export function changes(actions: readonly Action[]): string[] {
  return actions.flatMap((action) => {
    if (action.kind === "apply") return [];
    if (action.kind === "issue") return `issue ${action.purpose}`;
    if (action.kind === "configure") return `configure ${action.segments.length}`;
    if (action.kind === "handOver" || action.kind === "dissolve") return action.kind;
    return `${action.kind} ${action.object.metadata.name}`;
  });
}

export function applied<T = k8s.V1StatefulSet>(actions: readonly Action[], name: string, kind = "StatefulSet"): T {
  const objects = actions.flatMap((action) => (action.kind === "apply" ? [action.object] : []));
  return objects.find((object) => object.kind === kind && object.metadata.name === name) as T;
}
