import { randomBytes } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AggregatorRegistry } from "prom-client";
import { createLogger } from "../runtime/log.ts";
import { resources, type Resources } from "./resources.ts";
import { SupervisedProcess } from "./supervised-process.ts";

export type LocalClusterOptions = Partial<Resources> &
  Readonly<{
    dataDirectory: string;
    /** Where the user ran the command. */
    cwd: string;
    segments: number;
    anserWorkers: number;
    listen: string;
    port: number;
    /** Absent when clients need none. */
    password?: string;
    tlsCert?: string;
    tlsKey?: string;
  }>;

/** The processes of a cluster on one machine. `processes.json` in the data directory lists their ids and ports. */
export class LocalCluster {
  readonly coordinator: SupervisedProcess;
  readonly #options: LocalClusterOptions;
  readonly #secret = randomBytes(32).toString("hex");
  readonly #log = createLogger("supervisor");
  readonly #segments: SupervisedProcess[];

  constructor(options: LocalClusterOptions) {
    this.#options = options;
    this.#segments = Array.from({ length: options.segments }, (_, segment) => this.#segment(segment));
    this.coordinator = this.#process("coordinator", () => this.#coordinatorCommand(), options.port, {
      DAMSON_PASSWORD: options.password,
    });
  }

  async start(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.start()));
    await this.coordinator.start();
  }

  async metrics(): Promise<string> {
    const each = await Promise.all([this.coordinator, ...this.#workers].map((child) => child.metrics()));
    return AggregatorRegistry.aggregate(each).metrics();
  }

  /** The coordinator goes first, so that clients are told of a shutdown and not of a lost segment. */
  async stop(): Promise<void> {
    await this.coordinator.stop();
    await Promise.all(this.#workers.map((worker) => worker.stop()));
  }

  get #workers(): readonly SupervisedProcess[] {
    return this.#segments;
  }

  #segment(segment: number): SupervisedProcess {
    const name = `segment-${segment}`;
    const share = resources(this.#options, this.#options.segments);
    return this.#process(name, () => ["segment", "--segment", String(segment), ...this.#engineFlags(name, share)]);
  }

  #coordinatorCommand(): string[] {
    const { listen, password, segments, tlsCert, tlsKey } = this.#options;
    // The top slice runs when the segments have finished, so it may use every core.
    const share = { ...resources(this.#options, segments), threads: resources(this.#options).threads };
    return [
      ...["coordinator", "--listen", listen, "--segments", addresses(this.#segments)],
      ...this.#engineFlags("coordinator", share),
      ...(password === undefined ? ["--trust"] : []),
      ...(tlsCert ? ["--tls-cert", tlsCert] : []),
      ...(tlsKey ? ["--tls-key", tlsKey] : []),
    ];
  }

  #engineFlags(name: string, { threads, memoryLimit }: Resources): string[] {
    const megabytes = Math.max(128, Math.floor(memoryLimit / 2 ** 20));
    const folder = join(this.#options.dataDirectory, name);
    return ["--data-dir", folder, "--threads", String(threads), "--memory-limit", `${megabytes}MB`];
  }

  #process(name: string, command: () => string[], port = 0, env: NodeJS.ProcessEnv = {}): SupervisedProcess {
    return new SupervisedProcess({
      name,
      command,
      port,
      cwd: this.#options.cwd,
      env: { ...process.env, DAMSON_PASSWORD: undefined, DAMSON_SECRET: this.#secret, ...env },
      log: this.#log,
      onReady: () => this.#listProcesses(),
    });
  }

  #listProcesses(): void {
    const entries = [this.coordinator, ...this.#workers].map(({ name, pid, port }) => [name, { pid, port }]);
    const path = join(this.#options.dataDirectory, "processes.json");
    try {
      writeFileSync(
        `${path}.new`,
        JSON.stringify({ supervisor: { pid: process.pid }, ...Object.fromEntries(entries) }),
      );
      renameSync(`${path}.new`, path);
    } catch (err) {
      // A full disk must not keep a process from restarting.
      this.#log.warn({ err }, "could not list the processes");
    }
  }
}

function addresses(processes: readonly SupervisedProcess[]): string {
  return processes.map(({ port }) => `127.0.0.1:${port}`).join();
}
