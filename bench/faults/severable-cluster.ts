// A cluster whose processes reach each segment through a relay, so that their connections can be cut.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pino } from "pino";
import { LocalPair, MEMBER_NAMES } from "../../cli/local-pair.ts";
import { SupervisedProcess, type ProcessDefinition } from "../../cli/supervised-process.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../../e2e/testing/cluster.ts";
import type { Machine, Network } from "./network.ts";

const SEGMENTS = 3;

type Cable = Readonly<{ address: string; cut(): void; close(): void }>;

export class Node extends SupervisedProcess {
  readonly machine: Machine;
  #isCutOff = false;

  constructor(definition: ProcessDefinition, machine: Machine) {
    super({ ...definition, wrapper: machine.wrapper });
    this.machine = machine;
  }

  setCutOff(isCutOff: boolean): void {
    this.#isCutOff = isCutOff;
    this.machine.setCutOff!(isCutOff);
  }

  /** Nobody could end a process on a machine that is cut off, so a deposed leader runs on, with its clients. */
  override kill(): void {
    if (!this.#isCutOff) super.kill();
  }
}

export type SeverableCluster = Readonly<{
  url: string;
  dataDirectory: string;
  mirrors: boolean;
  pair?: LocalPair;
  coordinators: readonly Node[];
  leader(): Node;
  worker: Node;
  segments: readonly Node[];
  cables: readonly Cable[];
  stop(): Promise<void>;
}>;

export async function startSeverableCluster(
  { mirrors, standby }: Readonly<{ mirrors: boolean; standby: boolean }>,
  network: Network,
): Promise<SeverableCluster> {
  // The processes run compiled code, and must not inherit this one's TypeScript loader.
  process.execArgv = [];
  const dataDirectory = temporaryFolder();
  const secret = randomBytes(32).toString("hex");
  const env = { DAMSON_LOG_LEVEL: "fatal", ...process.env, DAMSON_SECRET: secret };
  const log = pino({ level: process.env.DAMSON_LOG_LEVEL ?? "error" });
  const role = async (name: string, command: (host: string) => string[], portFlag?: string): Promise<Node> => {
    const machine = await network.addMachine();
    const shared = { program: DAMSON, port: 0, cwd: dataDirectory, env, log, onReady() {} };
    return new Node(
      { ...shared, name, portFlag, command: () => [...command(machine.host), "--listen", machine.host] },
      machine,
    );
  };
  const engine = (name: string): string[] => [
    "--data-dir",
    join(dataDirectory, name),
    "--threads=1",
    "--memory-limit=1GB",
  ];

  const worker = await role("the Anser worker", () => ["anser"]);
  const segments = await Promise.all(
    Array.from({ length: SEGMENTS }, (_, at) =>
      role(`segment-${at}`, () => ["segment", `--segment=${at}`, ...engine(`segment-${at}`)]),
    ),
  );
  await Promise.all([worker, ...segments].map((child) => child.start()));
  const cables = await Promise.all(segments.map((segment) => layCable(network.host, segment)));
  const command = (name: string, host: string): string[] => [
    ...["coordinator", "--trust", "--internal-host", host, "--segments", cables.map(({ address }) => address).join()],
    ...["--anser-workers", `${worker.machine.host}:${worker.port}`, ...(mirrors ? ["--mirrors"] : []), ...engine(name)],
  ];
  const member = (name: string, at: number): Promise<Node> =>
    role(name, (host) => [...command(name, host), `--member=${at}`, "--port=0"], "--succession-port");
  const coordinators = await Promise.all(
    standby ? MEMBER_NAMES.map(member) : [role(MEMBER_NAMES[0], (host) => command(MEMBER_NAMES[0], host))],
  );
  const hostOf = (at: number): string => coordinators[at].machine.host;
  const pair = standby
    ? new LocalPair(coordinators, { dataDirectory, listen: "127.0.0.1", port: 0, secret, hostOf, log })
    : undefined;
  await (pair ?? coordinators[0]).start();
  return {
    url: `postgresql://damson@${pair ? `127.0.0.1:${pair.port}` : `${hostOf(0)}:${coordinators[0].port}`}/damson`,
    dataDirectory,
    mirrors,
    pair,
    coordinators,
    leader: () => coordinators[pair?.roster?.leader ?? 0],
    worker,
    segments,
    cables,
    async stop() {
      await (pair ?? coordinators[0]).stop();
      await Promise.all([worker, ...segments].map((child) => child.stop()));
      for (const cable of cables) cable.close();
      removeFolder(dataDirectory);
    },
  };
}

async function layCable(host: string, { machine, port }: Node): Promise<Cable> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (caller) => {
    sockets.add(caller);
    void pipeline(caller, connect({ host: machine.host, port, noDelay: true }), caller)
      .catch(() => undefined)
      .then(() => sockets.delete(caller));
  });
  await once(server.listen(0, host), "listening");
  return {
    address: `${host}:${(server.address() as AddressInfo).port}`,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => void server.close(),
  };
}
