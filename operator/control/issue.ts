import { randomBytes } from "node:crypto";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { issueAuthority, issueLeaf, type Identity } from "../certificates.ts";
import { certificateHosts, superuserData, type SecretData, type SecretPurpose } from "../manifests/secrets.ts";
import type { Observed } from "../steps/observed.ts";

function toIdentity(data: SecretData | undefined): Identity | undefined {
  const { "tls.crt": certificate, "tls.key": key } = data ?? {};
  return certificate && key ? { certificate, key } : undefined;
}

/** New contents for one of a cluster's Secrets. */
export async function issue(
  cluster: DamsonCluster,
  purpose: SecretPurpose,
  { secrets, now }: Pick<Observed, "secrets" | "now">,
): Promise<SecretData> {
  const authority = toIdentity(secrets.authority);
  switch (purpose) {
    case "superuser":
      return superuserData(cluster, randomBytes(16).toString("hex"));
    case "token":
      return { token: randomBytes(32).toString("hex") };
    case "authority": {
      const { certificate, key } = await issueAuthority(`Damson ${cluster.metadata.name}`, now, authority);
      return { "tls.crt": certificate, "tls.key": key };
    }
    case "peer":
    case "server": {
      const { certificate, key } = await issueLeaf(authority!, certificateHosts(cluster, purpose), now);
      return { "ca.crt": authority!.certificate, "tls.crt": certificate, "tls.key": key };
    }
  }
}
