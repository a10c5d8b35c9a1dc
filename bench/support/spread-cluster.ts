// A cluster that has a machine for each process.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { pino } from "pino";
import { LocalPair, MEMBER_NAMES } from "../../cli/local-pair.ts";
import { SupervisedProcess, type ProcessDefinition } from "../../cli/supervised-process.ts";
import { DAMSON, removeFolder, temporaryFolder } from "../../e2e/testing/cluster.ts";
import type { Link, Machine, Network } from "./network.ts";

type SpreadOptions = Readonly<{
  segments: number;
  mirrors?: boolean;
  standby?: boolean;
  /** That of each segment. */
  wire?: Link;
  /** Where the other processes are to dial a segment, if not at its own address. */
  addressFor?(segment: Node, at: number): Promise<string> | string;
}>;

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

export type SpreadCluster = Readonly<{
  url: string;
  dataDirectory: string;
  mirrors: boolean;
  pair?: LocalPair;
  coordinators: readonly Node[];
  leader(): Node;
  worker: Node;
  segments: readonly Node[];
  stop(): Promise<void>;
}>;

export async function startSpreadCluster(options: SpreadOptions, network: Network): Promise<SpreadCluster> {
  const { mirrors = false, standby, wire, addressFor = addressOf } = options;
  // The processes run compiled code, and must not inherit this one's TypeScript loader.
  process.execArgv = [];
  const dataDirectory = temporaryFolder();
  const secret = randomBytes(32).toString("hex");
  const env = { DAMSON_LOG_LEVEL: "fatal", ...process.env, DAMSON_SECRET: secret };
  const log = pino({ level: process.env.DAMSON_LOG_LEVEL ?? "error" });
  const role = async (
    name: string,
    command: (host: string) => string[],
    { portFlag, link }: Readonly<{ portFlag?: string; link?: Link }> = {},
  ): Promise<Node> => {
    const machine = await network.addMachine(link);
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
    Array.from({ length: options.segments }, (_, at) =>
      role(`segment-${at}`, () => ["segment", `--segment=${at}`, ...engine(`segment-${at}`)], { link: wire }),
    ),
  );
  await Promise.all([worker, ...segments].map((child) => child.start()));
  const addresses = await Promise.all(segments.map(addressFor));
  const command = (name: string, host: string): string[] => [
    ...["coordinator", "--trust", "--internal-host", host, "--segments", addresses.join()],
    ...(wire?.link ? ["--set", `gp_interconnect_mbit=${wire.link}`] : []),
    ...["--anser-workers", addressOf(worker), ...(mirrors ? ["--mirrors"] : []), ...engine(name)],
  ];
  const member = (name: string, at: number): Promise<Node> =>
    role(name, (host) => [...command(name, host), `--member=${at}`, "--port=0"], { portFlag: "--succession-port" });
  const coordinators = await Promise.all(
    standby ? MEMBER_NAMES.map(member) : [role(MEMBER_NAMES[0], (host) => command(MEMBER_NAMES[0], host))],
  );
  const hostOf = (at: number): string => coordinators[at].machine.host;
  const pair = standby
    ? new LocalPair(coordinators, { dataDirectory, listen: "127.0.0.1", port: 0, secret, hostOf, log })
    : undefined;
  await (pair ?? coordinators[0]).start();
  return {
    url: `postgresql://damson@${pair ? `127.0.0.1:${pair.port}` : addressOf(coordinators[0])}/damson`,
    dataDirectory,
    mirrors,
    pair,
    coordinators,
    leader: () => coordinators[pair?.roster?.leader ?? 0],
    worker,
    segments,
    async stop() {
      await (pair ?? coordinators[0]).stop();
      await Promise.all([worker, ...segments].map((child) => child.stop()));
      removeFolder(dataDirectory);
    },
  };
}

function addressOf({ machine, port }: Node): string {
  return `${machine.host}:${port}`;
}
