import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { Registry } from "prom-client";

/** Serves `/metrics` in Prometheus's text format. */
export async function serveMetrics(host: string, port: number, collect: () => Promise<string>): Promise<Server> {
  const server = createServer((request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end("See /metrics\n");
    collect().then(
      (text) => response.writeHead(200, { "content-type": Registry.PROMETHEUS_CONTENT_TYPE }).end(text),
      (error: Error) => response.writeHead(500).end(`${error.message}\n`),
    );
  });
  await once(server.listen(port, host), "listening");
  return server;
}
