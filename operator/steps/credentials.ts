import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { certificateHosts, secret, secretNames, superuserData, type SecretData } from "../manifests/secrets.ts";
import { apply, type Action } from "./action.ts";
import type { Observed } from "./observed.ts";

const RENEW_AFTER_SHARE_OF_LIFE = 2 / 3;

function parseCertificate(data: SecretData | undefined): X509Certificate | undefined {
  try {
    return data?.["tls.key"] ? new X509Certificate(data["tls.crt"] ?? "") : undefined;
  } catch {
    return undefined;
  }
}

function isFresh(certificate: X509Certificate | undefined, now: Date): certificate is X509Certificate {
  if (!certificate) return false;
  const [from, to] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  return now.getTime() < from + (to - from) * RENEW_AFTER_SHARE_OF_LIFE;
}

function covers(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;
}

function ensureCertificates(cluster: DamsonCluster, { secrets, now }: Observed): Action[] {
  const issued = (["peer", "server"] as const).filter((purpose) => !cluster.spec.tls[`${purpose}SecretName`]);
  if (issued.length === 0) return [];
  if (!isFresh(parseCertificate(secrets.authority), now)) return [{ kind: "issue", purpose: "authority" }];
  const isCurrent = (purpose: "peer" | "server"): boolean => {
    const certificate = parseCertificate(secrets[purpose]);
    return (
      isFresh(certificate, now) &&
      secrets[purpose]?.["ca.crt"] === secrets.authority?.["tls.crt"] &&
      certificateHosts(cluster, purpose).every((host) => covers(certificate, host))
    );
  };
  return issued.filter((purpose) => !isCurrent(purpose)).map((purpose) => ({ kind: "issue", purpose }));
}

function ensureSuperuser(cluster: DamsonCluster, current: SecretData | undefined): Action[] {
  if (!current?.password) return [{ kind: "issue", purpose: "superuser" }];
  // A user may supply or change the password alone.
  const { username, uri } = superuserData(cluster, current.password);
  if (current.username === username && current.uri === uri) return [];
  return [apply(secret(cluster, "superuser", { username, password: current.password, uri }))];
}

function requireSupplied(cluster: DamsonCluster, { secrets }: Observed): void {
  const needed = { peer: ["ca.crt", "tls.crt", "tls.key"], server: ["tls.crt", "tls.key"] };
  for (const purpose of ["peer", "server"] as const) {
    if (!cluster.spec.tls[`${purpose}SecretName`]) continue;
    const where = `the Secret "${secretNames(cluster)[purpose]}" that spec.tls.${purpose}SecretName names`;
    const data = secrets[purpose];
    if (!data) throw new Error(`${where} does not exist`);
    const missing = needed[purpose].find((key) => !data[key]);
    if (missing) throw new Error(`${where} has no key ${missing}`);
    const certificate = parseCertificate(data);
    if (!certificate) throw new Error(`${where} has a tls.crt that is not a PEM certificate`);
    const [peerName] = certificateHosts(cluster, "peer");
    if (purpose === "peer" && !covers(certificate, peerName)) {
      throw new Error(`${where} has a certificate that is not valid for the name ${peerName}`);
    }
  }
}

/** Makes the Secrets that pods need, and renews certificates. Throws if one that the user supplies is unusable. */
export function ensureCredentials(cluster: DamsonCluster, observed: Observed): Action[] {
  requireSupplied(cluster, observed);
  return [
    ...ensureSuperuser(cluster, observed.secrets.superuser),
    ...(observed.secrets.token?.token ? [] : [{ kind: "issue", purpose: "token" } as const]),
    ...ensureCertificates(cluster, observed),
  ];
}
