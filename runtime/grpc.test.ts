import { connect } from "node:http2";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { anserService } from "../engine/anser/service.ts";
import { issueAuthority, issueLeaf } from "../operator/certificates.ts";
import { Anser } from "../proto/services.ts";
import {
  dial,
  formatAddress,
  listen,
  parseAddress,
  PEER_NAME,
  request,
  WINDOW_BYTES,
  type Credentials,
} from "./grpc.ts";

async function issue(name = PEER_NAME, given?: Awaited<ReturnType<typeof issueAuthority>>) {
  const authority = given ?? (await issueAuthority("test", new Date()));
  const leaf = await issueLeaf(authority, [name], new Date());
  return { authority, tls: { ca: authority.certificate, cert: leaf.certificate, key: leaf.key } };
}

/** Says whether a call got as far as the service, which then finds no such channel. */
async function reaches(server: Credentials, client: Credentials) {
  const listener = await listen({ ...server, host: "127.0.0.1", port: 0 }, [anserService(new Registry())]);
  const anser = dial(Anser, formatAddress("127.0.0.1", listener.port), client);
  onTestFinished(() => (anser.close(), listener.stop()));
  const error = await request((done) => anser.subscribe({ channel: "none" }, done)).catch((thrown) => thrown);
  return error.code === "42704";
}

test("with mutual TLS both sides need a certificate of the one authority, and the secret as well", async () => {
  const [own, foreign] = [await issue(), await issue()];
  const member = { secret: "s", peerTls: own.tls };
  expect(await reaches(member, member)).toBe(true);
  expect(await reaches(member, { ...member, secret: "other" })).toBe(false);
  expect(await reaches(member, { secret: "s" })).toBe(false);
  expect(await reaches(member, { secret: "s", peerTls: { ...foreign.tls, ca: own.tls.ca } })).toBe(false);
  expect(await reaches({ secret: "s", peerTls: { ...foreign.tls, ca: own.tls.ca } }, member)).toBe(false);
  expect(await reaches({ secret: "s", peerTls: (await issue("elsewhere", own.authority)).tls }, member)).toBe(false);
});

test.for(["http", "https"])("over %s a caller may send megabytes before it hears back", async (scheme) => {
  const peerTls = scheme === "https" ? (await issue()).tls : undefined;
  const listener = await listen({ secret: "s", peerTls, host: "127.0.0.1", port: 0 }, []);
  const session = connect(`${scheme}://127.0.0.1:${listener.port}`, { ...peerTls, servername: PEER_NAME });
  onTestFinished(() => (session.destroy(), listener.stop()));
  await expect.poll(() => session.remoteSettings.initialWindowSize).toBe(WINDOW_BYTES);
  await expect.poll(() => session.state.remoteWindowSize).toBe(WINDOW_BYTES);
});

test("an address is read back as it was written, and anything else is refused", () => {
  for (const host of ["10.0.0.1", "::1", "demo-segment-0.demo-segment"]) {
    expect(parseAddress(formatAddress(host, 7000))).toEqual({ host, port: 7000 });
  }
  for (const text of ["host", "host:0", "host:70000", "unix:/tmp/socket:1", ""]) {
    expect(() => parseAddress(text)).toThrow("is not an address");
  }
});
