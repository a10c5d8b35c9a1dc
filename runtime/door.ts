import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import type { Logger } from "pino";

const KEEP_ALIVE_MS = 60_000;
/** Longer than any failover. */
const LONGEST_WAIT_MS = 30_000;
const MOST_WAITING = 1_000;

/** Where clients come in. While nobody serves it they wait, unread, so that a takeover is a pause to them. */
export class Door {
  readonly #waiting = new Map<Socket, NodeJS.Timeout>();
  #serve?: (socket: Socket) => void;

  admit(socket: Socket): void {
    if (this.#serve) return this.#serve(socket);
    if (this.#waiting.size >= MOST_WAITING) return void socket.destroy();
    const turnAway = (): void => void (this.#waiting.delete(socket) && socket.destroy());
    socket.on("error", turnAway);
    this.#waiting.set(socket, setTimeout(turnAway, LONGEST_WAIT_MS).unref());
  }

  /** The sockets come paused. */
  open(serve: (socket: Socket) => void): void {
    this.#serve = serve;
    for (const [socket, timer] of [...this.#waiting]) {
      clearTimeout(timer);
      this.#waiting.delete(socket);
      serve(socket);
    }
  }

  close(): void {
    this.#serve = undefined;
  }

  /** Admits those who connect to the port. */
  async listen(
    { listen: host, port }: Readonly<{ listen: string; port: number }>,
    log: Logger,
  ): Promise<{ port: number; stop(): Promise<void> }> {
    const options = { pauseOnConnect: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
    const server = createServer(options, (socket) => this.admit(socket));
    await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
      const cause = error.code === "EADDRINUSE" ? "it is in use; choose another with --port" : error.message;
      throw new Error(`cannot listen on ${host} port ${port}: ${cause}`);
    });
    server.on("error", (err) => log.error({ err }, "a connection could not be accepted"));
    return { port: (server.address() as AddressInfo).port, stop: async () => void server.close() };
  }
}
