import type * as k8s from "@kubernetes/client-node";
import type { ClusterSpec } from "../api/damson-cluster.ts";

export const RULES_KEY = "pg_hba.conf";
const PATH = "/etc/damson/logins";

type PodParts = Readonly<{ args: string[]; volumes: k8s.V1Volume[]; volumeMounts: k8s.V1VolumeMount[] }>;

/** The kubelet renews these files in a running pod, and the coordinator reads them for each login. */
export function loginFiles({ logins }: ClusterSpec, configMapWithRules: string): PodParts {
  if (!logins) return { args: [], volumes: [], volumeMounts: [] };
  const { secretName, clientCaSecretName } = logins;
  const file = (name: string, key: string): k8s.V1SecretProjection => ({ name, items: [{ key, path: key }] });
  const sources = [
    secretName ? { secret: file(secretName, RULES_KEY) } : { configMap: file(configMapWithRules, RULES_KEY) },
    ...(clientCaSecretName ? [{ secret: file(clientCaSecretName, "ca.crt") }] : []),
  ];
  return {
    args: [`--hba=${PATH}/${RULES_KEY}`, ...(clientCaSecretName ? [`--tls-client-ca=${PATH}/ca.crt`] : [])],
    volumes: [{ name: "logins", projected: { sources, defaultMode: 0o440 } }],
    volumeMounts: [{ name: "logins", mountPath: PATH, readOnly: true }],
  };
}
