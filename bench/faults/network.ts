// Network namespaces on one bridge, which is itself in a namespace of its own: the machine's network is not touched.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

const INSIDE = "DAMSON_BENCH_IN_NAMESPACE";
const SUBNET = "10.77.0";

/** Where a process runs. `wrapper` runs a program there. */
export type Machine = Readonly<{ host: string; wrapper?: readonly string[]; setCutOff?(isCutOff: boolean): void }>;
export type Network = Readonly<{ host: string; addMachine(): Promise<Machine>; close(): void }>;

export const LOOPBACK: Network = { host: "127.0.0.1", addMachine: async () => ({ host: "127.0.0.1" }), close() {} };

/** Runs this command again in a new namespace, and returns only there. Needs Linux and root. */
export function enterOwnNetwork(): Network {
  if (!process.env[INSIDE]) {
    const command = ["--net", process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    const { status, error } = spawnSync("unshare", command, {
      stdio: "inherit",
      env: { ...process.env, [INSIDE]: "1" },
    });
    if (error) throw error;
    process.exit(status ?? 1);
  }
  ip([], "link set lo up", "link add hub type bridge", `addr add ${SUBNET}.1/24 dev hub`, "link set hub up");
  const holders: ReturnType<typeof spawn>[] = [];
  return {
    host: `${SUBNET}.1`,
    async addMachine() {
      // It speaks once it is in its namespace, and ends with its input.
      const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { stdio: ["pipe", "pipe", "inherit"] });
      const number = holders.push(holder) + 1;
      await once(holder.stdout, "data");
      const [host, wire] = [`${SUBNET}.${number}`, `wire${number}`];
      const wrapper = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
      ip([], `link add ${wire} type veth peer name own netns ${holder.pid}`, `link set ${wire} master hub up`);
      ip(wrapper, "link set lo up", `addr add ${host}/24 dev own`, "link set own up");
      // Off the bridge, packets vanish with no error at either end.
      return {
        host,
        wrapper,
        setCutOff: (isCutOff) => ip([], `link set ${wire} ${isCutOff ? "nomaster" : "master hub"}`),
      };
    },
    close: () => holders.forEach((holder) => holder.stdin!.end()),
  };
}

function ip(wrapper: readonly string[], ...commands: readonly string[]): void {
  const [program, ...args] = [...wrapper, "ip", "-batch", "-"];
  execFileSync(program, args, { input: `${commands.join("\n")}\n` });
}
