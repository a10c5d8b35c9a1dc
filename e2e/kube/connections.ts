import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect as connectTls, type SecureContextOptions } from "node:tls";
import pg from "pg";
import { NAMESPACE, secretData } from "./kubectl.ts";

export type Forward = Readonly<{ port: number; close(): void }>;

/** `kubectl port-forward` from a free port. */
export function forward(target: string, port: number): Promise<Forward> {
  const child = spawn("kubectl", ["--namespace", NAMESPACE, "port-forward", target, `:${port}`]);
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  return new Promise((resolve, reject) => {
    child.stdout.on("data", (text) => {
      const local = /127\.0\.0\.1:(\d+)/.exec(text)?.[1];
      if (local) resolve({ port: Number(local), close: () => child.kill() });
    });
    child.once("close", () => reject(new Error(errors)));
  });
}

/** Resolves once the pod's peer port has accepted the TLS handshake and begun to speak. */
export async function greetPeer(pod: string, identity: SecureContextOptions): Promise<void> {
  const { port, close } = await forward(`pod/${pod}`, 7100);
  const socket = connectTls({ ...identity, host: "127.0.0.1", port, servername: "damson-peer", ALPNProtocols: ["h2"] });
  try {
    await once(socket, "data");
  } finally {
    socket.destroy();
    close();
  }
}

/** A connection that verifies the cluster's certificate. It has a tunnel of its own, which ends with it. */
export async function connect(cluster: string, options: pg.ClientConfig = {}): Promise<pg.Client> {
  const { password, "ca.crt": ca } = await secretData(`${cluster}-superuser`, `${cluster}-server-tls`);
  const { port, close } = await forward(`service/${cluster}`, 5432);
  const address = { host: "127.0.0.1", port, connectionTimeoutMillis: 30_000 };
  const client = new pg.Client({ ...address, user: "damson", database: "damson", password, ssl: { ca }, ...options });
  client.on("error", close).on("end", close);
  await client.connect().catch((error) => {
    close();
    throw error;
  });
  return client;
}

/** The rows of one statement, on a connection of its own. */
export async function query(cluster: string, text: string): Promise<unknown[][]> {
  const client = await connect(cluster);
  try {
    return (await client.query({ text, rowMode: "array" })).rows;
  } finally {
    await client.end();
  }
}
