// Starts `damson start` as a user does, on free ports.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const DAMSON = fileURLToPath(new URL("../../dist/cli/damson.cjs", import.meta.url));

export type ClusterAddress = Readonly<{ port: number; metricsUrl: string; dataDirectory: string }>;

export type TestCluster = ClusterAddress &
  Readonly<{
    supervisor: ChildProcess;
    url(database?: string): string;
    /** What all processes have logged. */
    logs(): string;
    /** Sends SIGKILL to every process, the host's too, and keeps the data. */
    kill(): Promise<void>;
    /** Stops the cluster, and removes its data unless the caller chose the directory. */
    stop(): Promise<void>;
  }>;

export type StartOptions = Readonly<{
  segments?: number;
  dataDirectory?: string;
  flags?: readonly string[];
  env?: NodeJS.ProcessEnv;
  /** The program to run in place of this checkout's. */
  program?: string;
}>;

/** Anyone may enter it, since as root PostgreSQL runs as another user. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "damson-"));
  chmodSync(folder, 0o755);
  return folder;
}

/** In the background, since a data directory's thousands of flushed files take seconds of waiting for the disk. */
export function removeFolder(folder: string): void {
  spawn("rm", ["-rf", "--", folder], { stdio: "ignore", detached: true }).unref();
}

/** In place, as a disk would. By default in the file's middle. */
export function flipBit(path: string, position = Math.floor(statSync(path).size / 2)): void {
  const content = readFileSync(path);
  content[position] ^= 1;
  writeFileSync(path, content, { flag: "r+" });
}

/** Rejects with what the command printed if it ends before it is ready. */
export async function startCluster(options: StartOptions = {}): Promise<TestCluster> {
  const dataDirectory = options.dataDirectory ?? temporaryFolder();
  const flags = ["--port", "0", "--metrics-port", "0", "--data-dir", dataDirectory, ...(options.flags ?? [])];
  if (options.segments) flags.push("--segments", String(options.segments));
  const supervisor = spawn(process.execPath, [options.program ?? DAMSON, "start", ...flags], {
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = once(supervisor, "exit");
  const stopWithTests = () => supervisor.kill();
  process.once("exit", stopWithTests);
  void exited.then(() => process.off("exit", stopWithTests));
  let logs = "";
  supervisor.stderr.on("data", (text) => (logs += text));
  const [, port, metricsUrl] = await new Promise<RegExpExecArray>((resolve, reject) => {
    let printed = "";
    supervisor.stdout.on("data", (text) => {
      const ready = /:(\d+)\/damson\n.*(http:\S+)\n/s.exec((printed += text));
      if (ready) resolve(ready);
    });
    supervisor.once("close", () => {
      if (!options.dataDirectory && !printed) removeFolder(dataDirectory);
      reject(new Error(logs));
    });
  });
  const address = { port: Number(port), metricsUrl, dataDirectory };
  return {
    ...address,
    supervisor,
    url: (database = "damson") => `postgresql://damson@127.0.0.1:${port}/${database}`,
    logs: () => logs,
    async kill() {
      for (const pid of [...Object.values(processIds(address)), hostProcessId(address)]) killIfAlive(pid);
      await exited;
    },
    async stop() {
      supervisor.kill("SIGTERM");
      await exited;
      if (!options.dataDirectory) removeFolder(dataDirectory);
    },
  };
}

/** By name: `supervisor`, `coordinator`, `segment-0` and so on. */
export function processIds({ dataDirectory }: ClusterAddress): Record<string, number> {
  const listed: Record<string, { pid: number }> = JSON.parse(
    readFileSync(join(dataDirectory, "processes.json"), "utf8"),
  );
  return Object.fromEntries(Object.entries(listed).map(([name, { pid }]) => [name, pid]));
}

export function hostProcessId({ dataDirectory }: Pick<ClusterAddress, "dataDirectory">): number {
  return parseInt(readFileSync(join(dataDirectory, "coordinator", "host", "postmaster.pid"), "utf8"));
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function killIfAlive(pid: number): void {
  if (isAlive(pid)) process.kill(pid, "SIGKILL");
}

/** The sum of a metric over all processes, and over the series that have the labels. */
export async function metric(
  cluster: ClusterAddress,
  name: string,
  labels: Record<string, string> = {},
): Promise<number> {
  const lines = (await (await fetch(cluster.metricsUrl)).text()).split("\n");
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return lines
    .filter((line) => line.startsWith(`${name}{`) && wanted.every((label) => line.includes(label)))
    .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
}
