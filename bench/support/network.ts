// Network namespaces on one bridge, which is itself in a namespace of its own: the machine's network is not touched.
import { execFileSync, spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { removeFolder, temporaryFolder } from "../../e2e/testing/cluster.ts";

const INSIDE = "DAMSON_BENCH_IN_NAMESPACE";
const SUBNET = "10.77.0";

/** A machine's wire: Mbit/s, and milliseconds of delay, in each direction. */
export type Link = Readonly<{ link?: number; delay?: number }>;
/** Where a process runs. `wrapper` runs a program there. */
export type Machine = Readonly<{ host: string; wrapper?: readonly string[]; setCutOff?(isCutOff: boolean): void }>;
export type Network = Readonly<{ host: string; addMachine(link?: Link): Promise<Machine>; close(): void }>;

export const LOOPBACK: Network = { host: "127.0.0.1", addMachine: async () => ({ host: "127.0.0.1" }), close() {} };

export const isShaped = ({ link, delay }: Link): boolean => Boolean(link || delay);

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
  const folder = temporaryFolder();
  /** Each ends with its input, so none outlives this process. */
  const helpers: ChildProcess[] = [];
  let machines = 1;
  return {
    host: `${SUBNET}.1`,
    async addMachine({ link, delay } = {}) {
      const number = ++machines;
      // It speaks once it is in its namespace.
      const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { stdio: ["pipe", "pipe", "inherit"] });
      helpers.push(holder);
      await once(holder.stdout, "data");
      const [host, wire] = [`${SUBNET}.${number}`, `wire${number}`];
      const wrapper = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
      const bridge = delay ? `side${number}` : "hub";
      if (delay) helpers.push(...(await delayedBridge(bridge, delay, folder)));
      ip([], `link add ${wire} type veth peer name own netns ${holder.pid}`, `link set ${wire} master ${bridge} up`);
      ip(wrapper, "link set lo up", `addr add ${host}/24 dev own`, "link set own up");
      if (link) {
        const limit = (device: string): string =>
          `qdisc add dev ${device} root tbf rate ${link}mbit burst 256kb limit 4mb`;
        batch(["tc"], [limit(wire)]);
        batch([...wrapper, "tc"], [limit("own")]);
      }
      // Off the bridge, packets vanish with no error at either end.
      return {
        host,
        wrapper,
        setCutOff: (isCutOff) => ip([], `link set ${wire} ${isCutOff ? "nomaster" : `master ${bridge}`}`),
      };
    },
    close() {
      for (const helper of helpers) helper.stdin!.end();
      removeFolder(folder);
    },
  };
}

/** Not every kernel has netem, so packets reach the hub through VDE's `wirefilter`, which takes about a core for 1 Gbit/s. */
async function delayedBridge(name: string, delay: number, folder: string): Promise<ChildProcess[]> {
  const [near, far, socket] = [`${name}near`, `${name}far`, join(folder, name)];
  ip([], `link add ${name} type bridge`, `link set ${name} up`);
  for (const [tap, bridge] of Object.entries({ [near]: name, [far]: "hub" }))
    ip([], `tuntap add ${tap} mode tap`, `link set ${tap} txqueuelen 10000 master ${bridge} up`);
  const start = async (program: string, ...flags: string[]): Promise<ChildProcess> => {
    const child = spawn(program, flags, { stdio: ["pipe", "ignore", "ignore"] });
    await once(child, "spawn");
    return child;
  };
  const plug = await start("vde_switch", "--hub", "--tap", near, "--sock", socket);
  while (!existsSync(join(socket, "ctl"))) {
    if (plug.exitCode !== null) throw new Error(`vde_switch ended with ${plug.exitCode}`);
    await sleep(10);
  }
  return [plug, await start("wirefilter", "-v", `${socket}:tap://${far}`, "-d", String(delay))];
}

function ip(wrapper: readonly string[], ...commands: readonly string[]): void {
  batch([...wrapper, "ip"], commands);
}

function batch([program, ...args]: readonly string[], commands: readonly string[]): void {
  execFileSync(program, [...args, "-batch", "-"], { input: `${commands.join("\n")}\n` });
}
