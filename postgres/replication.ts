// Carries PostgreSQL's replication protocol between processes, over the cluster's authenticated link.
import { once, type EventEmitter } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { ReplicationHandlers } from "../proto/generated/damson/v1/Replication.ts";
import type { ReplicationBytes__Output } from "../proto/generated/damson/v1/ReplicationBytes.ts";
import { Replication } from "../proto/replication.ts";
import { cancelUnlessConnected, dial, type Credentials, type Service } from "../runtime/grpc.ts";
import { handOver } from "./user.ts";
import { SOCKET_NAME } from "./postmaster.ts";
import { startup } from "./wire/requests.ts";

/** Lets other processes copy and follow the PostgreSQL at the socket, as the role `user`, whenever there is one. */
export function replicationService(socketPath: () => string | undefined, user: string): Service {
  const handlers: ReplicationHandlers = {
    Connect(call) {
      const path = socketPath();
      if (!path) return void call.end();
      const socket = connect(path);
      // The startup message is made here, so that no caller can ask for an ordinary session.
      call.once("data", ({ follower }: ReplicationBytes__Output) => socket.write(replicationStartup(user, follower)));
      call.on("cancelled", () => socket.destroy());
      relay(call, socket);
    },
  };
  return [Replication.service, handlers];
}

function replicationStartup(user: string, follower: string): Buffer {
  const parameters = { user, replication: "true", application_name: follower.replaceAll("\0", "") };
  return startup(new Map(Object.entries(parameters)));
}

/** Either end of the call. */
type Call = EventEmitter &
  Readonly<{ write(bytes: { content: Buffer }): boolean; pause(): void; resume(): void; end(): void }>;

/** Copies both ways, with backpressure, until either side ends. */
function relay(call: Call, socket: Socket): void {
  call.on("data", ({ content }: ReplicationBytes__Output) => socket.write(content) || call.pause());
  socket.on("data", (content) => call.write({ content }) || socket.pause());
  socket.on("drain", () => call.resume());
  call.on("drain", () => socket.resume());
  call.on("end", () => socket.end()).on("error", () => socket.destroy());
  socket.on("close", () => call.end()).on("error", () => undefined);
}

/** A local socket at which PostgreSQL's programs find the host. */
export type HostLink = Readonly<{ socketFolder: string; close(): Promise<void> }>;

/** `address` serves `replicationService`, and `follower` names this end in the host's `pg_stat_replication`. */
export async function openHostLink(address: string, credentials: Credentials, follower: string): Promise<HostLink> {
  const client = dial(Replication, address, credentials);
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => undefined);
    // The startup message comes in one piece, and nothing follows until it is answered.
    socket.once("data", () => {
      const call = client.connect();
      cancelUnlessConnected(client, call);
      call.write({ follower });
      relay(call, socket);
      socket.on("close", () => call.cancel());
    });
  });
  const socketFolder = await mkdtemp("/tmp/damson-link-");
  const path = join(socketFolder, SOCKET_NAME);
  await once(server.listen(path), "listening");
  await Promise.all([handOver(socketFolder), handOver(path)]);
  return {
    socketFolder,
    async close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      client.close();
      await rm(socketFolder, { recursive: true, force: true });
    },
  };
}
