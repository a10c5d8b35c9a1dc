import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export type TestServer = Readonly<{ port: number; openRequests(): number; stop(): void }>;

/** A handler that throws answers 400, with its message as JSON. */
export async function serve(
  handle: (request: IncomingMessage, response: ServerResponse) => unknown,
): Promise<TestServer> {
  let open = 0;
  const server = createServer(async (request, response) => {
    open++;
    response.once("close", () => open--);
    try {
      await handle(request, response);
    } catch (error) {
      response
        .writeHead(400, { "Content-Type": "application/json" })
        .end(JSON.stringify({ message: (error as Error).message }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    openRequests: () => open,
    stop: () => server.close().closeAllConnections(),
  };
}
