import type { V1Secret } from "@kubernetes/client-node";
import { PEER_NAME } from "../../runtime/grpc.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { PORTS } from "../api/names.ts";
import { keptMetadata, ownedMetadata, type Manifest } from "./metadata.ts";

export type SecretPurpose = "superuser" | "token" | "authority" | "peer" | "server";
/** Decoded. */
export type SecretData = Readonly<Record<string, string | undefined>>;
export type Secrets = Readonly<Partial<Record<SecretPurpose, SecretData>>>;

const SUPERUSER = "damson";
const DATABASE = "damson";

export function secretNames({ metadata: { name }, spec: { tls } }: DamsonCluster): Record<SecretPurpose, string> {
  return {
    superuser: `${name}-superuser`,
    token: `${name}-peer-token`,
    authority: `${name}-ca`,
    peer: tls.peerSecretName ?? `${name}-peer-tls`,
    server: tls.serverSecretName ?? `${name}-server-tls`,
  };
}

export function secret(cluster: DamsonCluster, purpose: SecretPurpose, data: SecretData): Manifest<V1Secret> {
  // Clients hold copies of the password and the authority, so a reinstall must find the same ones.
  const describe = purpose === "superuser" || purpose === "authority" ? keptMetadata : ownedMetadata;
  const encoded = Object.entries(data).map(([key, value]) => [key, Buffer.from(value ?? "").toString("base64")]);
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: describe(cluster, secretNames(cluster)[purpose]),
    data: Object.fromEntries(encoded),
  };
}

export function superuserData({ metadata: { name, namespace } }: DamsonCluster, password: string): SecretData {
  const host = `${name}.${namespace}.svc:${PORTS.sql}`;
  const uri = `postgresql://${SUPERUSER}:${encodeURIComponent(password)}@${host}/${DATABASE}?sslmode=require`;
  return { username: SUPERUSER, password, uri };
}

export function certificateHosts({ metadata, spec }: DamsonCluster, purpose: "peer" | "server"): string[] {
  if (purpose === "peer") return [PEER_NAME];
  const service = `${metadata.name}.${metadata.namespace}`;
  const forwarded = ["localhost", "127.0.0.1"];
  const standard = [metadata.name, service, `${service}.svc`, `${service}.svc.cluster.local`, ...forwarded];
  return [...standard, ...(spec.tls.extraHostNames ?? [])];
}
