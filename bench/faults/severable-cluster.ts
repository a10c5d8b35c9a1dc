// A cluster whose processes reach each segment through a relay, so that their connections can be cut.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pino } from "pino";
import { SupervisedProcess } from "../../cli/supervised-process.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../../e2e/testing/cluster.ts";

const SEGMENTS = 3;

type Cable = Readonly<{ address: string; cut(): void; close(): void }>;

export type SeverableCluster = Readonly<{
  url: string;
  dataDirectory: string;
  coordinator: SupervisedProcess;
  worker: SupervisedProcess;
  segments: readonly SupervisedProcess[];
  cables: readonly Cable[];
  stop(): Promise<void>;
}>;

export async function startSeverableCluster(mirrors: boolean): Promise<SeverableCluster> {
  // The processes run compiled code, and must not inherit this one's TypeScript loader.
  process.execArgv = [];
  const dataDirectory = temporaryFolder();
  const env = { DAMSON_LOG_LEVEL: "fatal", ...process.env, DAMSON_SECRET: randomBytes(32).toString("hex") };
  const shared = { program: DAMSON, port: 0, cwd: dataDirectory, env, log: pino({ level: "error" }), onReady() {} };
  const role = (name: string, ...command: string[]): SupervisedProcess =>
    new SupervisedProcess({ ...shared, name, command: () => command });
  const engine = (name: string, ...command: string[]): SupervisedProcess =>
    role(name, ...command, "--data-dir", join(dataDirectory, name), "--threads", "1", "--memory-limit", "1GB");

  const worker = role("the Anser worker", "anser");
  const segments = Array.from({ length: SEGMENTS }, (_, at) => engine(`segment-${at}`, "segment", `--segment=${at}`));
  await Promise.all([worker, ...segments].map((child) => child.start()));
  const cables = await Promise.all(segments.map(({ port }) => layCable(port)));
  const coordinator = engine(
    "coordinator",
    ...["coordinator", "--trust", "--segments", cables.map(({ address }) => address).join()],
    ...["--anser-workers", `127.0.0.1:${worker.port}`, ...(mirrors ? ["--mirrors"] : [])],
  );
  await coordinator.start();
  return {
    url: `postgresql://damson@127.0.0.1:${coordinator.port}/damson`,
    dataDirectory,
    coordinator,
    worker,
    segments,
    cables,
    async stop() {
      await coordinator.stop();
      await Promise.all([worker, ...segments].map((child) => child.stop()));
      for (const cable of cables) cable.close();
      removeFolder(dataDirectory);
    },
  };
}

async function layCable(port: number): Promise<Cable> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (caller) => {
    sockets.add(caller);
    void pipeline(caller, connect({ host: "127.0.0.1", port, noDelay: true }), caller)
      .catch(() => undefined)
      .then(() => sockets.delete(caller));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => void server.close(),
  };
}
