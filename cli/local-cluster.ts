import { randomBytes } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { AggregatorRegistry } from "prom-client";
import type { Progress } from "../coordinator/operations/backup/copying.ts";
import { createLogger } from "../runtime/log.ts";
import { storeSegments } from "./data-directory.ts";
import { LocalPair, MEMBER_NAMES } from "./local-pair.ts";
import { resources, type Resources } from "./resources.ts";
import { SupervisedProcess, type ProcessDefinition } from "./supervised-process.ts";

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
    tlsClientCa?: string;
    hba?: string;
    mirrors?: boolean;
    standby?: boolean;
    set?: Readonly<Record<string, string>>;
    scratchLimit?: number;
    restoring?: Readonly<{ from: string; backup: string; isPeek?: boolean; onProgress?(progress: Progress): void }>;
  }>;

/**
 * Statements run on any thread of a large pool, and glibc gives those threads up to eight heaps for each core. Each heap
 * keeps the most that it ever held, so together they would grow for hours. The image sets this too.
 */
const FEW_ARENAS = { MALLOC_ARENA_MAX: "4" };

/** The processes of a cluster on one machine. `processes.json` in the data directory lists their ids and ports. */
export class LocalCluster {
  readonly pair?: LocalPair;
  readonly secret = randomBytes(32).toString("hex");
  readonly #options: LocalClusterOptions;
  readonly #log = createLogger("supervisor");
  readonly #coordinators: readonly SupervisedProcess[];
  readonly #segments: SupervisedProcess[];
  readonly #anserWorkers: readonly SupervisedProcess[];

  constructor(options: LocalClusterOptions) {
    this.#options = options;
    this.#segments = Array.from({ length: options.segments }, (_, segment) => this.#segment(segment));
    this.#anserWorkers = Array.from({ length: options.anserWorkers }, (_, worker) =>
      this.#process(`anser-${worker}`, () => ["anser", "--worker", String(worker)]),
    );
    this.#coordinators = options.standby
      ? MEMBER_NAMES.map((name, member) =>
          this.#coordinator(name, ["--member", String(member), "--port", "0"], { portFlag: "--succession-port" }),
        )
      : [this.#coordinator(MEMBER_NAMES[0], [], { port: options.port })];
    const pairOptions = { ...options, secret: this.secret, hostOf: () => "127.0.0.1", log: this.#log };
    this.pair = options.standby ? new LocalPair(this.#coordinators, pairOptions) : undefined;
  }

  /** Where clients connect. */
  get port(): number {
    return (this.pair ?? this.#coordinators[0]).port;
  }

  /** That of the one that leads. */
  get coordinatorDirectory(): string {
    return join(this.#options.dataDirectory, (this.pair?.leader ?? this.#coordinators[0]).name);
  }

  get addresses(): Readonly<{ segments: string[]; anserWorkers: string[] }> {
    return { segments: this.#segments.map(addressOf), anserWorkers: this.#anserWorkers.map(addressOf) };
  }

  async start(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.start()));
    await (this.pair ?? this.#coordinators[0]).start();
  }

  /** The count is stored first, so that after a crash every segment that may hold rows is started. */
  async growTo(count: number): Promise<void> {
    if (count <= this.#segments.length) return;
    await storeSegments(this.#options.dataDirectory, count);
    const first = this.#segments.length;
    const added = Array.from({ length: count - first }, (_, at) => this.#segment(first + at));
    this.#segments.push(...added);
    await Promise.all(added.map((segment) => segment.start()));
  }

  /** Ends the segments from `count` up, and removes their data. */
  async shrinkTo(count: number): Promise<void> {
    if (count >= this.#segments.length) return;
    const { dataDirectory } = this.#options;
    await storeSegments(dataDirectory, count);
    for (const segment of this.#segments.splice(count)) {
      await segment.stop();
      await rm(join(dataDirectory, segment.name), { recursive: true, force: true });
    }
    this.#listProcesses();
  }

  async metrics(): Promise<string> {
    const each = await Promise.all([...this.#coordinators, ...this.#workers].map((child) => child.metrics()));
    // Each process has labels of its own, and the library would leave out those metrics that it cannot add up.
    const apart = each.map((metrics) => metrics.map((metric) => ({ ...metric, aggregator: "first" })));
    return AggregatorRegistry.aggregate(apart).metrics();
  }

  /** The coordinator goes first, so that clients are told of a shutdown and not of a lost segment. */
  async stop(): Promise<void> {
    await (this.pair ?? this.#coordinators[0]).stop();
    await Promise.all(this.#workers.map((worker) => worker.stop()));
  }

  get #workers(): readonly SupervisedProcess[] {
    return [...this.#segments, ...this.#anserWorkers];
  }

  #segment(segment: number): SupervisedProcess {
    const name = `segment-${segment}`;
    const share = (): Resources => resources(this.#options, this.#segments.length);
    return this.#process(name, () => ["segment", "--segment", String(segment), ...this.#engineFlags(name, share())]);
  }

  #coordinator(name: string, flags: readonly string[], more: Partial<ProcessDefinition>): SupervisedProcess {
    const env = { DAMSON_PASSWORD: this.#options.password };
    return this.#process(name, () => [...this.#coordinatorCommand(name), ...flags], { ...more, env });
  }

  #coordinatorCommand(name: string): string[] {
    const { listen, password, tlsCert, tlsKey, tlsClientCa, hba, mirrors, restoring, set = {} } = this.#options;
    const { segments, anserWorkers } = this.addresses;
    // The top slice runs when the segments have finished, so it may use every core.
    const share = { ...resources(this.#options, segments.length), threads: resources(this.#options).threads };
    return [
      ...["coordinator", "--listen", listen, "--segments", segments.join()],
      ...(anserWorkers.length > 0 ? ["--anser-workers", anserWorkers.join()] : []),
      ...(mirrors ? ["--mirrors"] : []),
      ...(restoring ? ["--restore-from", restoring.from, "--restore-backup", restoring.backup] : []),
      ...(restoring?.isPeek ? ["--restore-peek", "--reset-password"] : []),
      ...this.#engineFlags(name, share),
      ...(password === undefined ? ["--trust"] : []),
      ...Object.entries(set).flatMap(([name, value]) => ["--set", `${name}=${value}`]),
      ...(tlsCert ? ["--tls-cert", tlsCert] : []),
      ...(tlsKey ? ["--tls-key", tlsKey] : []),
      ...(tlsClientCa ? ["--tls-client-ca", tlsClientCa] : []),
      ...(hba ? ["--hba", hba] : []),
    ];
  }

  #engineFlags(name: string, { threads, memoryLimit }: Resources): string[] {
    const megabytes = Math.max(128, Math.floor(memoryLimit / 2 ** 20));
    const folder = join(this.#options.dataDirectory, name);
    const { scratchLimit } = this.#options;
    return [
      ...["--data-dir", folder, "--threads", String(threads), "--memory-limit", `${megabytes}MB`],
      ...(scratchLimit ? ["--scratch-limit", `${scratchLimit / 2 ** 20}MB`] : []),
    ];
  }

  #process(
    name: string,
    command: () => string[],
    { env, ...more }: Partial<ProcessDefinition> = {},
  ): SupervisedProcess {
    return new SupervisedProcess({
      name,
      command,
      port: 0,
      ...more,
      cwd: this.#options.cwd,
      env: { ...FEW_ARENAS, ...process.env, DAMSON_PASSWORD: undefined, DAMSON_SECRET: this.secret, ...env },
      log: this.#log,
      onProgress: this.#options.restoring?.onProgress,
      onReady: () => this.#listProcesses(),
    });
  }

  #listProcesses(): void {
    const entries = [
      ...this.#coordinators.map(({ name, pid }) => [name, { pid, port: this.port }]),
      ...this.#workers.map(({ name, pid, port }) => [name, { pid, port }]),
    ];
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

function addressOf({ port }: SupervisedProcess): string {
  return `127.0.0.1:${port}`;
}
