// Anser's workers, which merge the parts of runtime filters and hand them to scans.
import type { Registry } from "prom-client";
import { listen, type Credentials, type Endpoint } from "../../runtime/grpc.ts";
import { anserService } from "./service.ts";

export async function startAnserWorker(
  options: Endpoint & Credentials & Readonly<{ metrics: Registry }>,
): Promise<Readonly<{ port: number; stop(): Promise<void> }>> {
  const listener = await listen(options, [anserService(options.metrics)]);
  return { port: listener.port, stop: async () => listener.stop() };
}
