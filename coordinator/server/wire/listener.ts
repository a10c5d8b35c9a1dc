// PostgreSQL's wire protocol: accepts clients, logs them in, and turns their messages into calls on a session.
import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../../../runtime/abort.ts";
import type { Door } from "../../../runtime/door.ts";
import { LIMITS } from "../../base/limits.ts";
import type { LiveSession } from "../session/live-session.ts";
import { shutdown, type Sessions } from "../session/sessions.ts";
import { Connection } from "./connection.ts";
import type { Doorkeeper } from "./login.ts";

const STOP_WAIT_MS = 2_000;
const POLL_MS = 10;

export type Clients = Readonly<{
  /** Resolves when the transactions that are open now have ended, or the time is up. */
  outlastTransactions(milliseconds: number): Promise<void>;
  /** Lets nobody in, and ends each session as soon as it is between transactions, until the time is up. */
  dismissClients(milliseconds: number): Promise<void>;
  stop(): Promise<void>;
}>;

export function serveClients(doorkeeper: Doorkeeper, sessions: Sessions, door: Door): Clients {
  const connections = new Map<Connection, Promise<unknown>>();
  door.open((socket) => {
    if (connections.size >= LIMITS.connections + LIMITS.pendingConnections) return void socket.destroy();
    sessions.port = socket.localPort;
    const connection = new Connection(socket.resume(), sessions, doorkeeper);
    const served = connection.serve().catch((err) => sessions.log.error({ err }, "a session did not end cleanly"));
    connections.set(connection, served);
    void served.then(() => connections.delete(connection));
  });
  return {
    async outlastTransactions(milliseconds) {
      const open = sessions.clients().map((session) => ({ session, number: session.transaction.number }));
      await waitWhile(milliseconds, () =>
        open.some(({ session, number }) => isBusy(session) && session.transaction.number === number),
      );
    },
    async dismissClients(milliseconds) {
      door.close();
      await waitWhile(milliseconds, () => {
        for (const connection of connections.keys()) {
          if (connection.session && !isBusy(connection.session)) connection.end(shutdown());
        }
        return connections.size > 0;
      });
    },
    async stop() {
      door.close();
      for (const connection of connections.keys()) connection.end(shutdown());
      await within(STOP_WAIT_MS, Promise.all(connections.values()));
    },
  };
}

function isBusy({ isRunning, transaction }: LiveSession): boolean {
  return isRunning || transaction.isOpen;
}

async function waitWhile(milliseconds: number, condition: () => boolean): Promise<void> {
  const deadline = performance.now() + milliseconds;
  while (condition() && performance.now() < deadline) await sleep(POLL_MS);
}
