import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { within } from "../runtime/abort.ts";
import { launchOptions } from "./directory.ts";
import { handOver } from "./user.ts";

export const SOCKET_NAME = ".s.PGSQL.5432";
const POLL_MS = 10;
const RETRY_MS = 250;
const ORPHAN_WAIT_MS = 30_000;
const SHUTDOWN_WAIT_MS = 5_000;

type LockFile = Readonly<{ pid: number; socketFolder: string; status: string }>;

export type PostmasterOptions = Readonly<{
  /** These win over the directory's configuration files. */
  settings?: Readonly<Record<string, string>>;
  /** Given this, a PostgreSQL that ends by itself is not started again. */
  onEnd?(): void;
}>;

/** Runs a PostgreSQL, and starts it again when it dies. */
export class Postmaster {
  readonly #binaries: string;
  readonly #directory: string;
  readonly #log: Logger;
  readonly #options: PostmasterOptions;
  #socketFolder = "";
  #child?: ChildProcess;
  #isStopping = false;

  constructor(binaries: string, directory: string, log: Logger, options: PostmasterOptions = {}) {
    this.#options = options;
    this.#binaries = binaries;
    this.#directory = directory;
    this.#log = log;
  }

  get socketPath(): string {
    return join(this.#socketFolder, SOCKET_NAME);
  }

  /** Resolves once connections are accepted or, without `hot_standby`, once a copy has begun to replay. */
  async start(): Promise<void> {
    await this.endOrphan();
    this.#socketFolder = await mkdtemp(await this.#socketPrefix());
    await handOver(this.#socketFolder);
    const deadline = Date.now() + ORPHAN_WAIT_MS;
    for (let failure = await this.#launch(); failure; failure = await this.#launch()) {
      const oldBackendsRemain = failure.includes("pre-existing shared memory block");
      if (!oldBackendsRemain || Date.now() > deadline) throw new Error(`PostgreSQL did not start: ${failure}`);
      await sleep(RETRY_MS);
    }
    void this.#supervise();
  }

  /** Has a copy without `hot_standby` replay all the WAL that it has, and then take writes on a new timeline. */
  async promote(): Promise<void> {
    const child = this.#child;
    const request = join(this.#directory, "promote");
    await writeFile(request, "");
    await handOver(request);
    while (child && isRunning(child)) {
      if ((await this.#readLockFile())?.status === "ready") return;
      child.kill("SIGUSR1");
      await sleep(POLL_MS);
    }
    throw new Error(`PostgreSQL ended while "${this.#directory}" was being promoted`);
  }

  /** `isAbrupt` is for one whose state no longer matters. */
  async stop(isAbrupt = false): Promise<void> {
    this.#isStopping = true;
    const exited = this.#exit();
    this.#child?.kill(isAbrupt ? "SIGQUIT" : "SIGINT");
    if (!(await within(SHUTDOWN_WAIT_MS, exited))) this.#child?.kill("SIGQUIT");
    await exited;
    if (this.#socketFolder) await rm(this.#socketFolder, { recursive: true, force: true });
  }

  async #exit(): Promise<true> {
    if (this.#child && isRunning(this.#child)) await once(this.#child, "exit");
    return true;
  }

  async #supervise(): Promise<void> {
    while ((await this.#exit()) && !this.#isStopping) {
      if (this.#options.onEnd) return this.#options.onEnd();
      this.#log.error("the host's PostgreSQL has ended; starting it again");
      await sleep(RETRY_MS);
      const failure = await this.#launch().catch(String);
      if (failure) this.#log.error(`PostgreSQL did not start: ${failure}`);
    }
  }

  /** Gives the reason if the process ends before it is ready. */
  async #launch(): Promise<string | undefined> {
    if (this.#isStopping) return undefined;
    const flags = ["-k", this.#socketFolder, "-p", "5432", "-c", "listen_addresses="];
    for (const [name, value] of Object.entries(this.#options.settings ?? {})) flags.push("-c", `${name}=${value}`);
    const child = spawn(join(this.#binaries, "postgres"), flags, {
      ...launchOptions(this.#directory),
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#child = child;
    let failure = "it ended without a message";
    const output = createInterface(child.stderr).on("line", (line) => {
      // The line that names a bad setting is only a LOG, and the FATAL after it says less.
      const isCause = /^(FATAL|PANIC|postgres):|parameter "/.test(line) && !line.includes("contains errors");
      if (isCause) failure = line.replace(/^.*?:\s+/, "");
      this.#log[/^PANIC|terminated by signal/.test(line) ? "error" : "debug"]({ host: true }, line);
    });
    const outputEnded = once(output, "close");
    await once(child, "spawn");
    while (isRunning(child)) {
      const lock = await this.#readLockFile();
      if (lock?.pid === child.pid && ["ready", "standby"].includes(lock!.status)) return undefined;
      await sleep(POLL_MS);
    }
    await within(RETRY_MS, outputEnded);
    return failure;
  }

  /** A socket's path must be short, which the data directory's need not be. The inode tells a directory from its copy. */
  async #socketPrefix(): Promise<string> {
    return `/tmp/damson-host-${(await stat(this.#directory)).ino}-`;
  }

  /** A process id alone proves nothing after a reboot or in a new container. A socket that answers does. */
  async endOrphan(): Promise<void> {
    let lock = await this.#readLockFile();
    if (lock && !lock.socketFolder) lock = await sleep(RETRY_MS).then(() => this.#readLockFile());
    if (lock?.socketFolder.startsWith(await this.#socketPrefix())) {
      const socket = join(lock.socketFolder, SOCKET_NAME);
      if (await answers(socket)) {
        this.#log.warn(`stopping the PostgreSQL (process ${lock.pid}) that an earlier process left running`);
        signalProcess(lock.pid, "SIGQUIT");
      }
      const deadline = Date.now() + ORPHAN_WAIT_MS;
      while (existsSync(this.#lockPath) && (await answers(socket))) {
        if (Date.now() > deadline) throw new Error(`PostgreSQL (process ${lock.pid}) still uses "${this.#directory}"`);
        await sleep(POLL_MS);
      }
      await rm(lock.socketFolder, { recursive: true, force: true });
    }
    // Backends that outlive their postmaster are still found, through their shared memory.
    await rm(this.#lockPath, { force: true });
  }

  get #lockPath(): string {
    return join(this.#directory, "postmaster.pid");
  }

  async #readLockFile(): Promise<LockFile | undefined> {
    const text = await readFile(this.#lockPath, "utf8").catch(() => undefined);
    if (text === undefined) return undefined;
    const [pid, , , , socketFolder = "", , , status = ""] = text.split("\n");
    return { pid: Number(pid), socketFolder, status: status.trim() };
  }
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

function answers(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(Boolean(socket.destroy()))).on("error", () => resolve(false));
  });
}

/** Does nothing if the process has just ended. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    if (pid > 0) process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}
