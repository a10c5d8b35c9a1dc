// One node's DuckDB, which runs the tasks that the coordinator sends.
import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import bytes from "bytes";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Answerer } from "../../proto/questions.ts";
import { describeNode, type NodeId, type RunningTask, type Workfiles } from "../../proto/task.ts";
import type { Credentials } from "../../runtime/grpc.ts";
import { AnserClients } from "../anser/clients.ts";
import { createForeignMetrics, type ForeignMetrics } from "../base/foreign-metrics.ts";
import { KeptFiles } from "../base/kept-files.ts";
import type { Evaluator } from "../base/evaluator.ts";
import { createEvaluationMetrics, type EvaluationMetrics } from "../evaluate/metrics.ts";
import { Peers, type QueryRef } from "../interconnect/peers.ts";
import { Database, type DatabaseOptions } from "./database.ts";
import { DeleteSets } from "./delete-sets.ts";
import { Instances } from "./instances.ts";
import { LocalQuery } from "./local-query.ts";
import { databaseMemory } from "./memory.ts";
import { createEngineMetrics, type EngineMetrics } from "./metrics.ts";
import { measureFolder, resetScratch, ScratchFolder } from "./scratch.ts";
import { Store } from "./store.ts";

const QUOTA_INTERVAL_MS = 250;
/** Measuring looks at every file, so a long load would otherwise spend ever more of its time on that. */
const QUOTA_PAUSE_PER_FILE_MS = 3;
/** Most queries end sooner, having written little, and listing their files would cost more than they do. */
const UNMEASURED_MS = 500;
/** Of the scratch limit, and beside it. */
const KEPT_SHARE = 1 / 8;
const REMEMBERED_QUERIES = 50_000;

/** Every query ends with it, so it is made once: taking a stack trace would slow down the shortest. */
export const QUERY_ENDED = new SqlError(SQLSTATE.queryCanceled, "canceling statement because its query has ended");

export type EngineOptions = Credentials &
  Readonly<{
    node: NodeId;
    /** Holds `scratch/`, which is emptied at start, and `stripes/`. */
    dataDirectory: string;
    threads: number;
    /** For the whole process. */
    memoryLimit: number;
    /** Bounds frames and results, and separately what operators spill. By default, half of the free disk. */
    scratchLimit?: number;
    attachedStripes?: number;
    evaluator?: Evaluator;
    log: Logger;
    metrics: Registry;
  }>;

/** What runs tasks on one node. It knows nothing of plans. */
export class Engine {
  readonly options: EngineOptions;
  /** This node, as errors name it. */
  readonly where: string;
  readonly instances: Instances;
  readonly store: Store;
  readonly deleteSets: DeleteSets;
  readonly keptFiles: KeptFiles;
  readonly peers: Peers;
  readonly anser: AnserClients;
  readonly metrics: EngineMetrics;
  readonly evaluationMetrics: EvaluationMetrics;
  readonly foreignMetrics: ForeignMetrics;
  /** On the coordinator, who answers a topic's questions for all queries. */
  readonly answerers = new Map<string, Answerer>();
  readonly #databaseOptions: DatabaseOptions;
  /** By key: the query's part for this node, and for each that it stands in for. */
  readonly #queries = new Map<string, LocalQuery[]>();
  /** A call that its query's cancellation has overtaken must find the query closed. */
  readonly #closed = new LRUCache<string, true>({ max: REMEMBERED_QUERIES });
  readonly #quotaTimer: NodeJS.Timeout;
  #serialDatabase?: Promise<Database>;
  #lease = randomUUID();
  #folders = 0;
  #nextQuotaCheck = 0;

  private constructor(options: EngineOptions, databaseOptions: DatabaseOptions, database: Database) {
    this.options = options;
    this.where = databaseOptions.where;
    this.#databaseOptions = databaseOptions;
    this.store = new Store(join(options.dataDirectory, "stripes"), this.where);
    this.instances = new Instances(database, databaseOptions, this.store, options.attachedStripes ?? 1000, options.log);
    this.deleteSets = new DeleteSets(this.store);
    this.keptFiles = new KeptFiles(join(options.dataDirectory, "scratch"), databaseOptions.spillLimit * KEPT_SHARE);
    this.peers = new Peers(options);
    this.anser = new AnserClients(options);
    this.metrics = createEngineMetrics(options.metrics, async () => (await this.#scratchUse()).total);
    this.evaluationMetrics = createEvaluationMetrics(options.metrics);
    this.foreignMetrics = createForeignMetrics(options.metrics);
    this.#quotaTimer = setInterval(() => void this.#enforceQuota(), QUOTA_INTERVAL_MS).unref();
  }

  static async open(given: EngineOptions): Promise<Engine> {
    const options = { ...given, dataDirectory: resolve(given.dataDirectory) };
    if (/[*?[]/.test(options.dataDirectory)) {
      const message = `the data directory "${options.dataDirectory}" has *, ? or [ in its path, which DuckDB reads as a pattern`;
      throw new SqlError(SQLSTATE.invalidName, message, { hint: "Choose another directory." });
    }
    const [scratch, stripes] = ["scratch", "stripes"].map((name) => join(options.dataDirectory, name));
    const defaultLimit = await resetScratch(scratch);
    await mkdir(stripes, { recursive: true, mode: 0o700 });
    const databaseOptions = {
      where: describeNode(options.node),
      threads: options.threads,
      memoryLimit: databaseMemory(options.memoryLimit),
      spillDirectory: join(scratch, "spill"),
      spillLimit: options.scratchLimit ?? defaultLimit,
      directories: [scratch, stripes],
    };
    return new Engine(options, databaseOptions, await Database.open(databaseOptions));
  }

  get lease(): string {
    return this.#lease;
  }

  requireLease(lease: string): void {
    if (lease === this.#lease) return;
    throw new SqlError(SQLSTATE.connectionFailure, `${this.where} restarted or lost the coordinator during the query`);
  }

  /** Refuses all further calls under the present lease, and closes its queries. */
  endLease(): Promise<void>[] {
    const closing = [...this.#queries.keys()].map((key) => this.close(key));
    this.#lease = randomUUID();
    return closing;
  }

  /** The query's state on this node, made by whichever call comes first. */
  query(ref: QueryRef): LocalQuery {
    const { lease, key, node } = ref;
    this.requireLease(lease);
    if (this.#closed.has(key)) throw QUERY_ENDED;
    const parts = this.#queries.get(key) ?? [];
    let query = parts.find((part) => part.node === node);
    if (!query) {
      const folder = new ScratchFolder(join(this.options.dataDirectory, "scratch", String(this.#folders++)));
      query = new LocalQuery(this, ref, folder);
      this.#queries.set(key, [...parts, query]);
      this.metrics.openQueries.set(this.#queries.size);
    }
    return query;
  }

  /** Resolves when the query's tasks have stopped and its scratch space is free. */
  async close(key: string): Promise<void> {
    this.#closed.set(key, true);
    await Promise.all((this.#queries.get(key) ?? []).map((query) => query.stop(QUERY_ENDED)));
    this.#queries.delete(key);
    this.metrics.openQueries.set(this.#queries.size);
  }

  runningTasks(): RunningTask[] {
    return [...this.#queries.values()].flat().flatMap((query) => query.runningTasks());
  }

  async workfiles(): Promise<Workfiles[]> {
    const queries = [...this.#queries.values()].flat();
    const held = await Promise.all(
      queries.map(async ({ id, node, scratch }) => ({ query: id, node, ...(await scratch.usage()) })),
    );
    const spilled = await Promise.all(
      (await this.instances.all()).map(async (one) => ({
        node: this.options.node,
        ...(await measureFolder(one.spillDirectory)),
      })),
    );
    return [...held, ...spilled].filter(({ files }) => files > 0);
  }

  async removeFiles(files: readonly string[]): Promise<number> {
    for (const { stripes } of await this.instances.all()) for (const file of files) await stripes.detach(file);
    return this.store.remove(files);
  }

  /** An instance where each statement has only its caller's thread. Few nodes ever need it. */
  serialDatabase(): Promise<Database> {
    const options = this.#databaseOptions;
    const spillDirectory = `${options.spillDirectory}-serial`;
    return (this.#serialDatabase ??= Database.open({ ...options, threads: 1, spillDirectory }));
  }

  async stop(): Promise<void> {
    clearInterval(this.#quotaTimer);
    await Promise.all(this.endLease());
    this.peers.close();
    this.anser.close();
    (await this.#serialDatabase)?.close();
    await this.instances.close();
  }

  async #scratchUse(leastAge = 0): Promise<Readonly<{ total: number; files: number; largest?: LocalQuery }>> {
    const queries = [...this.#queries.values()].flat().filter(({ opened }) => performance.now() - opened >= leastAge);
    const usages = await Promise.all(queries.map((query) => query.scratch.usage()));
    const sizes = usages.map((usage) => usage.bytes);
    const files = usages.reduce((sum, usage) => sum + usage.files, 0);
    return {
      total: sizes.reduce((sum, size) => sum + size, 0),
      files,
      largest: queries[sizes.indexOf(Math.max(...sizes))],
    };
  }

  /** Nothing slows DuckDB's writer, so the quota is kept by watching, and by failing the query that holds most. */
  async #enforceQuota(): Promise<void> {
    if (performance.now() < this.#nextQuotaCheck) return;
    const limit = this.#databaseOptions.spillLimit;
    const { total, files, largest } = await this.#scratchUse(UNMEASURED_MS);
    this.#nextQuotaCheck = performance.now() + files * QUOTA_PAUSE_PER_FILE_MS;
    if (total <= limit) return;
    const detail = `Queries on ${this.where} may hold ${bytes(limit)}, and this one held the most.`;
    await largest?.stop(new SqlError(SQLSTATE.diskFull, "out of scratch space", { detail }));
  }
}
