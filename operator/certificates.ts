import "reflect-metadata";
import { createPrivateKey, createPublicKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const AUTHORITY_DAYS = 3650;
const LEAF_DAYS = 365;
/** Certificates are backdated, since a node's clock may lag the operator's. */
const CLOCK_SKEW_MS = 3_600_000;

/** Both in PEM. */
export type Identity = Readonly<{ certificate: string; key: string }>;

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

async function importKeys(pem: string): Promise<webcrypto.CryptoKeyPair> {
  const secret = createPrivateKey(pem).export({ type: "pkcs8", format: "der" });
  const shared = createPublicKey(pem).export({ type: "spki", format: "der" });
  return {
    privateKey: await webcrypto.subtle.importKey("pkcs8", secret, ALGORITHM, true, ["sign"]),
    publicKey: await webcrypto.subtle.importKey("spki", shared, ALGORITHM, true, ["verify"]),
  };
}

function toIdentity(certificate: x509.X509Certificate, keys: webcrypto.CryptoKeyPair): Identity {
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { certificate: `${certificate.toString("pem")}\n`, key };
}

function validity(now: Date, days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now.getTime() - CLOCK_SKEW_MS), notAfter: new Date(now.getTime() + days * DAY_MS) };
}

/** A renewal keeps the key and the name, so that old and new certificates trust each other while pods restart. */
export async function issueAuthority(name: string, now: Date, previous?: Identity): Promise<Identity> {
  const keys = await (previous ? importKeys(previous.key) : generateKeys());
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [name] }],
    ...validity(now, AUTHORITY_DAYS),
    signingAlgorithm: ALGORITHM,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return toIdentity(certificate, keys);
}

function toGeneralName(value: string): x509.JsonGeneralName {
  return { type: isIP(value) ? "ip" : "dns", value };
}

/** A certificate for both ends of a connection. */
export async function issueLeaf(authority: Identity, hosts: readonly string[], now: Date): Promise<Identity> {
  const [keys, signer] = await Promise.all([generateKeys(), importKeys(authority.key)]);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ CN: [hosts[0]] }],
    issuer: new x509.X509Certificate(authority.certificate).subjectName,
    ...validity(now, LEAF_DAYS),
    signingAlgorithm: ALGORITHM,
    publicKey: keys.publicKey,
    signingKey: signer.privateKey,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map(toGeneralName)),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  return toIdentity(certificate, keys);
}
