import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { within } from "../runtime/abort.ts";
import type { ChildMessage } from "./role-process.ts";

const ENTRY_POINT = new URL("damson.cjs", import.meta.url);
const FIRST_RESTART_DELAY_MS = 50;
const LONGEST_RESTART_DELAY_MS = 5_000;
const STOP_WAIT_MS = 20_000;
const METRICS_WAIT_MS = 2_000;

export type ProcessDefinition = Readonly<{
  /** Such as `segment-0`. */
  name: string;
  /** By default the `damson` command beside this file. */
  program?: string;
  /** The command and its flags, asked for again at each restart. */
  command(): readonly string[];
  /** With 0 the process picks a port, which it keeps when it restarts. */
  port: number;
  /** By default `--port`. */
  portFlag?: string;
  /** A program that is to run Node.js, and its arguments. */
  wrapper?: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  log: Logger;
  onReady(): void;
  onProgress?(progress: NonNullable<ChildMessage["progress"]>): void;
}>;

/** One role's process, restarted whenever it dies. */
export class SupervisedProcess {
  readonly name: string;
  port: number;
  /** From the time that it serves to its end. */
  isUp = false;
  onExit?: () => void;
  readonly #definition: ProcessDefinition;
  #child?: ChildProcess;
  #isStopping = false;
  /** By number, the clients that the process has not yet said it has. Node.js would leave them open if it died. */
  readonly #clientsUnderWay = new Map<number, Socket>();
  #clients = 0;
  #metricsRequests: ((metrics: object[]) => void)[] = [];

  constructor(definition: ProcessDefinition) {
    this.#definition = definition;
    this.name = definition.name;
    this.port = definition.port;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves when the process serves, and rejects with its own reason if it ends first. */
  start(): Promise<void> {
    const {
      program = ENTRY_POINT,
      command,
      portFlag = "--port",
      wrapper,
      cwd,
      env,
      onReady,
      onProgress,
    } = this.#definition;
    const through = wrapper && { execPath: wrapper[0], execArgv: [...wrapper.slice(1), process.execPath] };
    // A group of its own keeps a terminal's Ctrl-C from it, so that the processes stop in order.
    const child = fork(program, [...command(), portFlag, String(this.port)], { cwd, env, detached: true, ...through });
    this.#child = child;
    return new Promise((resolve, reject) => {
      child.on("message", ({ ready, failed, metrics, progress, hasClient }: ChildMessage) => {
        if (hasClient) this.#closeOwnCopies(hasClient);
        if (metrics) for (const answer of this.#metricsRequests.splice(0)) answer(metrics);
        if (progress) onProgress?.(progress);
        if (failed) reject(new Error(failed));
        if (ready === undefined) return;
        this.port = ready;
        this.isUp = true;
        child.once("exit", (code, signal) => {
          this.isUp = false;
          this.#closeOwnCopies(Infinity);
          this.onExit?.();
          void this.#restart(signal ?? code);
        });
        onReady();
        resolve();
      });
      child.on("error", reject);
      child.once("close", (code, signal) => reject(new Error(`${this.name} ended at start (${signal ?? code})`)));
    });
  }

  /** Gives the process a client's connection. */
  handOver(socket: Socket): void {
    const client = ++this.#clients;
    this.#clientsUnderWay.set(client, socket);
    this.#child!.send({ client }, socket, { keepOpen: true }, (error) => error && socket.destroy());
  }

  /** Ends the process as it runs now, so that it is started again. */
  kill(): void {
    if (this.isUp) this.#child!.kill("SIGKILL");
  }

  /** A process that is down or frozen has none. */
  async metrics(): Promise<object[]> {
    if (!this.#child?.connected) return [];
    const answer = new Promise<object[]>((resolve) => this.#metricsRequests.push(resolve));
    this.#child.send("metrics");
    return (await within(METRICS_WAIT_MS, answer)) ?? [];
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    const child = this.#child;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    const exited = once(child, "exit");
    child.kill("SIGTERM");
    child.kill("SIGCONT");
    if (!(await within(STOP_WAIT_MS, exited))) child.kill("SIGKILL");
    await exited;
  }

  #closeOwnCopies(lastClient: number): void {
    for (const [client, socket] of this.#clientsUnderWay) {
      if (client > lastClient) break;
      socket.destroy();
      this.#clientsUnderWay.delete(client);
    }
  }

  async #restart(cause: string | number | null): Promise<void> {
    const { log } = this.#definition;
    if (!this.#isStopping) log.warn({ process: this.name, cause }, "a process ended; restarting it");
    for (let delay = FIRST_RESTART_DELAY_MS; !this.#isStopping; delay = Math.min(delay * 2, LONGEST_RESTART_DELAY_MS)) {
      try {
        return await this.start();
      } catch (error) {
        log.error({ process: this.name, cause: (error as Error).message }, "a process did not restart");
        await sleep(delay);
      }
    }
  }
}
