import type { V1NetworkPolicy, V1Service } from "@kubernetes/client-node";
import { otherMember, type Roster } from "../../proto/succession.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { OPERATOR, podName, PORTS, workloadName, type StatefulRole } from "../api/names.ts";
import { ownedMetadata, selectorOf, type Manifest, type Owner } from "./metadata.ts";

/** Leads to the leader's pod or, at the end of a planned switch, to its successor's, where clients wait. */
export function clientService(cluster: DamsonCluster, roster: Roster | undefined): Manifest<V1Service> {
  const leader = roster?.leader ?? 0;
  const pod = podName(
    cluster.metadata.name,
    "coordinator",
    roster?.handover === "diverted" ? otherMember(leader) : leader,
  );
  const selector = { ...selectorOf(cluster, "coordinator"), "statefulset.kubernetes.io/pod-name": pod };
  const { type, annotations } = cluster.spec.service;
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...ownedMetadata(cluster, cluster.metadata.name), annotations },
    spec: { type, selector, ports: [{ name: "sql", port: PORTS.sql }] },
  };
}

/** Gives each pod a host name from the moment it has an address. */
export function headlessService(owner: Owner, role: StatefulRole): Manifest<V1Service> {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: ownedMetadata(owner, workloadName(owner.metadata.name, role), role),
    spec: {
      clusterIP: "None",
      publishNotReadyAddresses: true,
      selector: selectorOf(owner, role),
      ports: [
        { name: "peer", port: PORTS.peer },
        { name: "metrics", port: PORTS.metrics },
      ],
    },
  };
}

export function networkPolicy(cluster: DamsonCluster): Manifest<V1NetworkPolicy> {
  const members = { matchLabels: selectorOf(cluster) };
  const operators = { matchLabels: { "app.kubernetes.io/name": OPERATOR } };
  const chartsClients = ["damson-wait", "damson-test"].map((name) => ({
    podSelector: {
      matchLabels: { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": cluster.metadata.name },
    },
  }));
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: ownedMetadata(cluster, cluster.metadata.name),
    spec: {
      podSelector: members,
      policyTypes: ["Ingress"],
      // The client library calls the field `from` `_from`.
      ingress: [
        { _from: [{ podSelector: members }] },
        { _from: [{ podSelector: operators }], ports: [{ port: PORTS.peer }, { port: PORTS.succession }] },
        { _from: cluster.spec.networkPolicy.clients, ports: [{ port: PORTS.sql }] },
        { _from: chartsClients, ports: [{ port: PORTS.sql }] },
        { ports: [{ port: PORTS.metrics }] },
      ],
    },
  };
}
