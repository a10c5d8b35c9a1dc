// How other commands reach a running `damson start`: JSON over the socket that locks its data directory.
import { once } from "node:events";
import { request, type IncomingMessage, type Server } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import type { BackupOrder, BackupSummary, Health, Status } from "./admin-client.ts";
import { CONTROL_SOCKET } from "./data-directory.ts";
import type { LocalAdmin } from "./local-admin.ts";

type Order = Readonly<
  | { kind: "status" }
  | { kind: "health" }
  | { kind: "switchover" }
  | { kind: "scale"; segments: number }
  | ({ kind: "backup" } & BackupOrder)
>;
type Replies = {
  status: Status;
  health: Health;
  scale: Status;
  backup: BackupSummary;
  switchover: Readonly<{ leader: string }>;
};
type ReplyTo<Given extends Order> = Replies[Given["kind"]];

/** Orders wait until `ready` resolves. */
export function serveControl(server: Server, ready: Promise<LocalAdmin>): void {
  server.on("request", async (incoming, response) => {
    const caller = new AbortController();
    response.on("close", () => caller.abort());
    try {
      const [order, admin] = await Promise.all([json(incoming) as Promise<Order>, ready]);
      response.end(JSON.stringify(await carryOut(order, admin, caller.signal)));
    } catch (error) {
      response.end(JSON.stringify({ error: (error as Error).message }));
    }
  });
}

function carryOut(order: Order, admin: LocalAdmin, signal: AbortSignal): Promise<ReplyTo<Order>> {
  switch (order.kind) {
    case "status":
      return admin.status();
    case "health":
      return admin.health();
    case "scale":
      return admin.scale(order.segments);
    case "switchover":
      return admin.switchOver();
    case "backup":
      return admin.backUp(order, signal);
  }
}

export type Control = <Given extends Order>(order: Given) => Promise<ReplyTo<Given>>;

/** Makes the data directory the current one. */
export function controlOf(dataDirectory: string): Control {
  const directory = resolve(dataDirectory);
  const notRunning = (cause: unknown): Error =>
    new Error(`no Damson is running in "${directory}": start it, or give its --data-dir`, { cause });
  try {
    process.chdir(directory);
  } catch (error) {
    throw notRunning(error);
  }
  return async <Given extends Order>(order: Given) => {
    const call = request({ socketPath: CONTROL_SOCKET, method: "POST", agent: false }).end(JSON.stringify(order));
    const [response] = (await once(call, "response").catch((error) => {
      throw error.code === "EACCES" ? error : notRunning(error);
    })) as [IncomingMessage];
    const reply = (await json(response)) as ReplyTo<Given> | Readonly<{ error: string }>;
    if ("error" in reply && typeof reply.error === "string") throw new Error(reply.error);
    return reply as ReplyTo<Given>;
  };
}
