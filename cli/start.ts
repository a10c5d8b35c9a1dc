import { once } from "node:events";
import { createServer, isIPv6, type AddressInfo } from "node:net";
import { resolve } from "node:path";
import { deferred } from "../runtime/abort.ts";
import { serveControl } from "./control.ts";
import { lockDataDirectory, storedMirrors, storedPassword, storedSegments } from "./data-directory.ts";
import { LocalAdmin } from "./local-admin.ts";
import { LocalCluster, type LocalClusterOptions } from "./local-cluster.ts";
import { storedStandby } from "./local-pair.ts";
import { serveMetrics } from "./metrics-endpoint.ts";

type StartFlags = Omit<LocalClusterOptions, "dataDirectory" | "cwd" | "segments" | "password"> &
  Readonly<{ dataDir: string; segments?: number; metricsPort: number }>;

const LOOPBACK = /^(127\.\d+\.\d+\.\d+|::1|localhost)$/;

export async function start(flags: StartFlags): Promise<void> {
  const { listen } = flags;
  const cwd = process.cwd();
  const dataDirectory = resolve(flags.dataDir);
  const control = await lockDataDirectory(dataDirectory);
  const ready = deferred<LocalAdmin>();
  serveControl(control, ready.promise);
  await requireFreePort(listen, flags.port, "--port");
  await requireFreePort(listen, flags.metricsPort, "--metrics-port");
  const segments = await storedSegments(dataDirectory, flags.segments);
  if (flags.mirrors && segments < 2) throw new Error("mirrors need at least 2 segments");
  const mirrors = await storedMirrors(dataDirectory, flags.mirrors);
  const standby = await storedStandby(dataDirectory, flags.standby);
  const given = process.env.DAMSON_PASSWORD;
  const trustsAll = LOOPBACK.test(listen) && !flags.hba;
  const stored = trustsAll || given ? undefined : await storedPassword(dataDirectory);
  const password = trustsAll ? undefined : given || stored?.password;

  const cluster = new LocalCluster({ ...flags, dataDirectory, cwd, segments, mirrors, standby, password });
  let isStopping = false;
  const stop = async (): Promise<void> => {
    isStopping = true;
    await cluster.stop();
    control.close();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop().then(() => process.exit(0)));
  const metrics = await serveMetrics(listen, flags.metricsPort, () => cluster.metrics());
  try {
    await cluster.start();
  } catch (error) {
    if (isStopping) return;
    await stop();
    throw error;
  }

  const admin = new LocalAdmin(cluster);
  ready.resolve(admin);
  void admin.watch();

  const host = isIPv6(listen) ? `[${listen}]` : listen;
  console.log(`Damson is ready with ${segments} ${segments === 1 ? "segment" : "segments"}. Ctrl-C stops it.`);
  console.log(`  connect   psql postgresql://damson@${host}:${cluster.port}/damson`);
  if (stored) console.log(`  password  the first one is in ${stored.path}`);
  console.log(`  metrics   http://${host}:${(metrics.address() as AddressInfo).port}/metrics`);
}

/** Says so before anything is started. */
async function requireFreePort(host: string, port: number, flag: string): Promise<void> {
  const server = createServer();
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE")
      throw new Error(`port ${port} is taken: stop what uses it, or choose another ${flag}`, { cause: error });
    throw new Error(`cannot listen on ${host}:${port} (${message}): check --listen and ${flag}`, { cause: error });
  }
  await once(server.close(), "close");
}
