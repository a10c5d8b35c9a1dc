// PostgreSQL's wire protocol: accepts clients, logs them in, and turns their messages into calls on a session.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import { within } from "../../../runtime/abort.ts";
import { LIMITS } from "../../base/limits.ts";
import { shutdown, type Sessions } from "../session/sessions.ts";
import { Connection } from "./connection.ts";

export type ListenOptions = Readonly<{
  listen: string;
  port: number;
  tls?: Readonly<{ certFile: string; keyFile: string }>;
}>;

const KEEP_ALIVE_MS = 60_000;
const STOP_WAIT_MS = 2_000;

export async function listenForClients(
  { listen, port, tls }: ListenOptions,
  sessions: Sessions,
): Promise<{ port: number; stop(): Promise<void> }> {
  const secureContext = tls && (() => readCertificate(tls));
  await secureContext?.();
  const connections = new Map<Connection, Promise<unknown>>();
  const server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }, (socket) => {
    const connection = new Connection(socket, sessions, secureContext);
    const served = connection.serve().catch((err) => sessions.log.error({ err }, "a session did not end cleanly"));
    connections.set(connection, served);
    void served.then(() => connections.delete(connection));
  });
  server.maxConnections = LIMITS.connections + LIMITS.pendingConnections;
  await once(server.listen(port, listen), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "it is in use; choose another with --port" : error.message;
    throw new Error(`cannot listen on ${listen} port ${port}: ${cause}`);
  });
  server.on("error", (err) => sessions.log.error({ err }, "a connection could not be accepted"));
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      server.close();
      for (const connection of connections.keys()) connection.end(shutdown());
      await within(STOP_WAIT_MS, Promise.all(connections.values()));
    },
  };
}

/** Read for each connection, so that a renewed certificate needs no restart. */
async function readCertificate({ certFile, keyFile }: NonNullable<ListenOptions["tls"]>): Promise<SecureContext> {
  try {
    return createSecureContext({ cert: await readFile(certFile), key: await readFile(keyFile) });
  } catch (cause) {
    throw new Error(
      `cannot use the TLS certificate "${certFile}" with the key "${keyFile}": ${(cause as Error).message}`,
      { cause },
    );
  }
}
