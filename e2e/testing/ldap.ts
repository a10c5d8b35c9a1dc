// A real OpenLDAP on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { vi } from "vitest";
import { freePort } from "./oracle.ts";

export const SLAPD = "/usr/sbin/slapd";

export type Directory = Readonly<{ port: number; tlsPort: number; stop(): Promise<void> }>;

/** Holds `cn=NAME,dc=example`, with `sn` for a search, for each name and password. Only those may search. */
export async function startLdap(
  folder: string,
  tls: Readonly<{ certificate: string; key: string }>,
  people: Readonly<Record<string, string>>,
): Promise<Directory> {
  const [data, configuration] = [join(folder, "ldap"), join(folder, "slapd.conf")];
  mkdirSync(data);
  const lines = [
    ...["include /etc/ldap/schema/core.schema", "modulepath /usr/lib/ldap", "moduleload back_mdb"],
    ...[`TLSCertificateFile ${tls.certificate}`, `TLSCertificateKeyFile ${tls.key}`],
    // As Active Directory does.
    "allow bind_anon_dn",
    ...["database mdb", "suffix dc=example", `directory ${data}`, "access to * by users read by anonymous auth"],
  ];
  writeFileSync(configuration, lines.join("\n"));
  const entries = Object.entries(people).map(
    ([name, password]) =>
      `dn: cn=${name},dc=example\nobjectClass: person\ncn: ${name}\nsn: ${name}\nuserPassword:: ${Buffer.from(password).toString("base64")}\n`,
  );
  const root = "dn: dc=example\nobjectClass: dcObject\nobjectClass: organization\ndc: example\no: example\n";
  execFileSync(SLAPD, ["-T", "add", "-f", configuration], { input: [root, ...entries].join("\n") });
  const [port, tlsPort] = [await freePort(), await freePort()];
  const urls = `ldap://127.0.0.1:${port} ldaps://127.0.0.1:${tlsPort}`;
  const server = spawn(SLAPD, ["-d", "0", "-f", configuration, "-h", urls], { stdio: "ignore" });
  const exited = once(server, "exit");
  await vi.waitFor(async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
  }, 60_000);
  return { port, tlsPort, stop: async () => void (server.kill(), await exited) };
}
