import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { issue } from "../control/issue.ts";
import { changes, cluster, NOW, running, secrets } from "../testing/fixtures.ts";
import { ensureCredentials } from "./credentials.ts";

const daysLater = (days) => new Date(NOW.getTime() + days * 86_400_000);

test.each([
  [200, []],
  [250, ["issue peer", "issue server"]],
  [2500, ["issue authority"]],
])("after %i days it does %j", (days, expected) => {
  expect(changes(ensureCredentials(cluster(), running(3, { now: daysLater(days) })))).toEqual(expected);
});

test("a renewed authority and the one before it trust each other's certificates", async () => {
  const now = daysLater(2500);
  const authority = await issue(cluster(), "authority", { secrets, now });
  const peer = await issue(cluster(), "peer", { secrets: { authority }, now });
  for (const [leaf, signer] of [
    [peer, secrets.authority],
    [secrets.peer, authority],
  ]) {
    const [certificate, issuer] = [leaf, signer].map((data) => new X509Certificate(data["tls.crt"]));
    expect([certificate.checkIssued(issuer), certificate.verify(issuer.publicKey)]).toEqual([true, true]);
  }
  expect(authority["tls.crt"]).not.toBe(secrets.authority["tls.crt"]);
});

test("a new host name or a damaged certificate is issued again", () => {
  const renamed = cluster({ tls: { extraHostNames: ["sql.example.com", "192.0.2.1"] } });
  expect(changes(ensureCredentials(renamed, running(3)))).toEqual(["issue server"]);
  const damaged = { ...secrets, peer: { ...secrets.peer, "tls.crt": "oops" } };
  expect(changes(ensureCredentials(cluster(), running(3, { secrets: damaged })))).toEqual(["issue peer"]);
});

test.each([["*.example.com"], ["2001:db8::1"], ["SQL.example.com"]])(
  "a certificate for %s is issued once",
  async (host) => {
    const owner = cluster({ tls: { extraHostNames: [host] } });
    const server = await issue(owner, "server", { secrets, now: NOW });
    expect(ensureCredentials(owner, running(3, { secrets: { ...secrets, server } }))).toEqual([]);
  },
);

test("a password that the user chose is kept, and quoted in the URI", () => {
  const [{ object }] = ensureCredentials(
    cluster(),
    running(3, { secrets: { ...secrets, superuser: { password: "p@ss/$ word" } } }),
  );
  const uri = new URL(Buffer.from(object.data.uri, "base64").toString());
  expect([uri.hostname, decodeURIComponent(uri.password)]).toEqual(["demo.shop.svc", "p@ss/$ word"]);
  expect(object.metadata.ownerReferences).toBeUndefined();
});

test("supplied certificates are never replaced", () => {
  const owner = cluster({ tls: { peerSecretName: "a", serverSecretName: "b" } });
  const observed = running(3, { now: daysLater(360), secrets: { ...secrets, authority: undefined } });
  expect(ensureCredentials(owner, observed)).toEqual([]);
});

test.each([
  [undefined, 'the Secret "mine" that spec.tls.peerSecretName names does not exist'],
  [{ ...secrets.peer, "ca.crt": undefined }, "has no key ca.crt"],
  [{ ...secrets.peer, "tls.crt": "oops" }, "not a PEM certificate"],
  [secrets.server, "not valid for the name damson-peer"],
])("an unusable supplied Secret is named: case %#", (peer, message) => {
  const observed = running(3, { secrets: { ...secrets, peer } });
  expect(() => ensureCredentials(cluster({ tls: { peerSecretName: "mine" } }), observed)).toThrow(message);
});
