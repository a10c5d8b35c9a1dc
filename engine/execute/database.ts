import { createRequire } from "node:module";
import type * as duckdb from "@duckdb/node-api";
import { duck, type DuckSql, type Template } from "../../proto/sql.ts";
import { onAbort } from "../../runtime/abort.ts";
import type { Connection } from "../base/context.ts";
import { CappedThreads, runOnCaller, type Runnable } from "./capped-threads.ts";
import { translateError } from "./errors.ts";
import { ParsedStatements } from "./parsed-statements.ts";

// An import would first scan the package's many files for their exports, which takes twice as long as loading them.
const { DuckDBInstance, JsonDuckDBValueConverter } = createRequire(import.meta.url)(
  "@duckdb/node-api",
) as typeof duckdb;

/** DuckDB loses an interrupt that comes before its statement has started, so it is repeated. */
const INTERRUPT_INTERVAL_MS = 5;
const IDLE_CONNECTIONS = 8;

const CAPPED_SETTINGS = {
  external_threads: "0",
  // Statements take turns on the threads, so that an endless one shuts no other out.
  scheduler_process_partial: "true",
  // A read that is a task of its own would get a turn only when the threads have nothing else to do.
  debug_physical_table_scan_execution_strategy: "SYNCHRONOUS",
};

export type DatabaseOptions = Readonly<{
  /** The node, as errors name it. */
  where: string;
  threads: number;
  /** Whether `threads` do all the work. Else each statement's caller works too, which spares short ones a hand-over. */
  capsThreads?: boolean;
  memoryLimit: number;
  spillDirectory: string;
  spillLimit: number;
  /** The only places that SQL can read or write. */
  directories: readonly string[];
}>;

/** An in-memory DuckDB instance, confined to a few directories. */
export class Database {
  readonly parsed: ParsedStatements<DatabaseConnection>;
  readonly #instance: duckdb.DuckDBInstance;
  readonly #options: DatabaseOptions;
  readonly #capped?: CappedThreads;
  readonly #idle: DatabaseConnection[] = [];
  #aliases = 0;

  private constructor(instance: duckdb.DuckDBInstance, options: DatabaseOptions) {
    this.#instance = instance;
    this.#options = options;
    this.parsed = new ParsedStatements(options.memoryLimit, () => this.#connectTracking());
    if (options.capsThreads) this.#capped = new CappedThreads(options.threads);
  }

  get threads(): number {
    return this.#options.threads;
  }

  static async open(options: DatabaseOptions): Promise<Database> {
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(options.threads),
      memory_limit: `${Math.floor(options.memoryLimit)}B`,
      temp_directory: options.spillDirectory,
      max_temp_directory_size: `${Math.floor(options.spillLimit)}B`,
      // With asynchronous I/O threads, an interrupted COPY can deadlock for good.
      async_threads: "0",
      // Our optimizer placed the joins and aggregates. type_pushdown skips the checks of casts from CSV.
      // late_materialization fails on a top-N over a stripe with deleted rows.
      // top_n_window_elimination turns -0 into 0 in the rows that it keeps.
      disabled_optimizers:
        "late_materialization,join_order,build_side_probe_side,partial_aggregate_pushdown,type_pushdown,top_n_window_elimination",
      preserve_insertion_order: "false",
      // Rows that are split among frames stay in the processor's cache, which halves the cost of splitting them.
      partitioned_write_flush_threshold: "65536",
      // A frame is read once, so caching it would only evict stripes.
      enable_external_file_cache: "false",
      // Stripes are immutable, so one statement's fatal error leaves nothing half changed for the others.
      disable_database_invalidation: "true",
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      // Several processes share the machine, and would all pin to the same cores.
      pin_threads: "off",
      ...(options.capsThreads && CAPPED_SETTINGS),
    });
    const database = new Database(instance, options);
    await database.run(duck`
      SET GLOBAL TimeZone = 'UTC';
      SET GLOBAL Calendar = 'gregorian';
      SET allowed_directories = [${options.directories.map(duck.literal)}];
      SET allowed_configs = ['TimeZone', 'memory_limit', 'enable_profiling', 'profiling_output', 'tracked_metrics',
        'enable_progress_bar', 'enable_progress_bar_print'];
      SET enable_external_access = false;
      SET lock_configuration = true`);
    return database;
  }

  /** A name under which no file has been attached. */
  newAlias(): DuckSql {
    return duck`attached${this.#aliases++}`;
  }

  async connect(): Promise<DatabaseConnection> {
    return new DatabaseConnection(await this.#instance.connect(), this.#options.where, this.#capped);
  }

  /** A connection that tracks its progress. Setting one up costs as much as a small task, so they are kept. */
  async borrow(): Promise<DatabaseConnection> {
    return this.#idle.pop() ?? this.#connectTracking();
  }

  /** Takes back a borrowed connection that holds no temporary tables, variables or settings but its time zone. */
  giveBack(connection: DatabaseConnection): void {
    connection.signal = undefined;
    if (this.#idle.length < IDLE_CONNECTIONS) this.#idle.push(connection);
    else connection.close();
  }

  /** Runs housekeeping, which no query's cancellation may interrupt and which waits for no turn on the threads. */
  async run(sql: DuckSql): Promise<unknown[][]> {
    const connection = new DatabaseConnection(await this.#instance.connect(), this.#options.where);
    try {
      return await connection.run(sql);
    } finally {
      connection.close();
    }
  }

  close(): void {
    for (const connection of this.#idle.splice(0)) connection.close();
    this.parsed.clear();
    this.#instance.closeSync();
  }

  async #connectTracking(): Promise<DatabaseConnection> {
    const connection = await this.connect();
    await connection.run(duck`SET enable_progress_bar = true; SET enable_progress_bar_print = false`);
    return connection;
  }
}

export class DatabaseConnection implements Connection {
  /** Interrupts the running statement, and refuses later ones. */
  signal?: AbortSignal;
  /** Its statements are expected to end at once. */
  isShort = false;
  #timeZone = "UTC";
  #prepared?: duckdb.DuckDBPreparedStatement;
  readonly #connection: duckdb.DuckDBConnection;
  readonly #where: string;
  readonly #capped?: CappedThreads;

  constructor(connection: duckdb.DuckDBConnection, where: string, capped?: CappedThreads) {
    this.#connection = connection;
    this.#where = where;
    this.#capped = capped;
  }

  async run(sql: DuckSql): Promise<unknown[][]> {
    return [...(await this.runLazily(sql))];
  }

  /** The statement has ended, but each row becomes JavaScript's only when it is asked for. */
  runLazily({ text }: DuckSql): Promise<Iterable<unknown[]>> {
    return this.#execute(() => text);
  }

  /** Parses the template only the first time, so a connection must always be given the same one. */
  runTemplate({ text, values }: Template): Promise<Iterable<unknown[]>> {
    return this.#execute(async () => {
      const prepared = (this.#prepared ??= await this.#connection.prepare(text));
      values.forEach((value, at) => prepared.bindVarchar(at + 1, value));
      return prepared;
    });
  }

  async #execute(statement: () => Runnable | Promise<Runnable>): Promise<Iterable<unknown[]>> {
    const { signal } = this;
    signal?.throwIfAborted();
    let interrupter: NodeJS.Timeout | undefined;
    const stopListening =
      signal &&
      onAbort(signal, () => {
        this.#connection.interrupt();
        interrupter = setInterval(() => this.#connection.interrupt(), INTERRUPT_INTERVAL_MS);
      });
    try {
      const sql = await statement();
      const result = await (this.#capped?.run(this.#connection, sql, this.isShort) ??
        runOnCaller(this.#connection, sql));
      return rowsOf(result);
    } catch (error) {
      throw signal?.aborted ? signal.reason : translateError(error, this.#where);
    } finally {
      stopListening?.();
      clearInterval(interrupter);
    }
  }

  async useTimeZone(timeZone: string): Promise<void> {
    if (timeZone === this.#timeZone) return;
    await this.run(duck`SET TimeZone = ${duck.literal(timeZone)}`);
    this.#timeZone = timeZone;
  }

  /** How much of its input the running statement has read, from 0 to 1. */
  get progress(): number {
    return Math.max(0, this.#connection.progress.percentage) / 100;
  }

  close(): void {
    this.#prepared?.destroySync();
    this.#connection.closeSync();
  }
}

/** The result is complete, so reading its chunks needs no further trips through the thread pool. */
function* rowsOf(result: duckdb.DuckDBMaterializedResult): Iterable<unknown[]> {
  for (let index = 0; index < result.chunkCount; index++) {
    const chunk = result.getChunk(index);
    for (let row = 0; row < chunk.rowCount; row++) yield chunk.convertRowValues(row, JsonDuckDBValueConverter);
  }
}
