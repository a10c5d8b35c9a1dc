import { spawn } from "node:child_process";
import pg from "pg";
import { NAMESPACE, secretValue } from "./kubectl.ts";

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

/** A connection that verifies the cluster's certificate. It has a tunnel of its own, which ends with it. */
export async function connect(cluster: string, options: pg.ClientConfig = {}): Promise<pg.Client> {
  const [password, ca] = await Promise.all([
    secretValue(`${cluster}-superuser`, "password"),
    secretValue(`${cluster}-server-tls`, "ca.crt"),
  ]);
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
