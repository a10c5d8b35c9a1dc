import { startGpfdist } from "../engine/foreign/gpfdist/server.ts";
import { createLogger } from "../runtime/log.ts";

type GpfdistFlags = Readonly<{ directory: string; port: number; listen: string; ssl?: string }>;

export async function serveFiles({ directory, port, listen, ssl }: GpfdistFlags): Promise<void> {
  const server = await startGpfdist({ directory, host: listen, port, certificates: ssl, log: createLogger("gpfdist") });
  const stop = (): void => void server.stop().finally(() => process.exit(0));
  process.once("SIGINT", stop).once("SIGTERM", stop);
  console.log(`Serving ${directory} at gpfdist${ssl ? "s" : ""}://${listen}:${server.port}/`);
}
