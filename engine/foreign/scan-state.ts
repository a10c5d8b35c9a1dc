import pLimit from "p-limit";
import type { Answer, BadRow, Question } from "../../proto/questions.ts";
import { taskSql, type DuckSql } from "../../proto/sql.ts";
import type { EngineColumn } from "../../proto/task.ts";
import { abortable, onAbort, sharedController } from "../../runtime/abort.ts";
import type { Connection, TaskContext } from "../base/context.ts";
import type { ForeignMetrics } from "../base/foreign-metrics.ts";
import { castTo, selectList } from "../base/select-list.ts";
import type { Frame } from "../interconnect/frame.ts";
import { CheckedChunks } from "./checked-chunks.ts";
import type { ScanSpec } from "./spec.ts";

const REJECTS_PER_QUESTION = 500;

/** What the workers of one scan share on one node. */
export class ScanState {
  readonly spec: ScanSpec;
  readonly columns: readonly EngineColumn[];
  readonly context: TaskContext;
  readonly metrics: ForeignMetrics;
  readonly frames: Frame[] = [];
  /** SELECTs over files that need no checking, which the task's own statement reads. */
  readonly selects: DuckSql[] = [];
  readonly checkedChunks: CheckedChunks = new CheckedChunks(this);
  /** A SELECT of each delete file, by its name. One serves many data files, and is fetched once. */
  readonly deleteFiles = new Map<string, Promise<DuckSql>>();
  rowsRead = 0;
  bytesRead = 0;
  /** Whether the last chunk had values for the host, in which case the next probably has too. */
  expectsOddValues: boolean;
  readonly #controller = sharedController();
  readonly #oneAtATime = pLimit(1);
  readonly #foundElsewhere = new Map<number, Promise<boolean>>();
  #inspector?: Connection;
  #rowsKept = 0;

  constructor(spec: ScanSpec, columns: readonly EngineColumn[], context: TaskContext) {
    this.spec = spec;
    this.columns = columns;
    this.context = context;
    this.metrics = context.foreignMetrics;
    this.expectsOddValues = spec.fields.some((field) => !field.fast && !field.shape);
    context.defer(onAbort(context.signal, () => this.stop(context.signal.reason)));
  }

  /** Aborts when the scan ends for any reason, which closes its connections and child processes. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get hasEnough(): boolean {
    return this.#rowsKept >= (this.spec.limit ?? Infinity);
  }

  /** The source's columns, given SQL for each field's value. */
  selectList(valueOf: (field: number) => DuckSql): DuckSql {
    return selectList(this.columns, (column, index) => {
      const value = this.spec.values[index];
      return castTo(typeof value === "number" ? valueOf(value) : taskSql(value), column);
    });
  }

  stop(reason?: unknown): void {
    this.#controller.abort(reason);
  }

  keep(frame: Frame): void {
    if (frame.rows > 0) this.frames.push(frame);
    this.#rowsKept += frame.rows;
  }

  /** Runs a short statement outside any worker. */
  inspect(sql: DuckSql): Promise<unknown[][]> {
    return this.#oneAtATime(async () => {
      this.signal.throwIfAborted();
      return (this.#inspector ??= await this.context.connectSerial()).run(sql);
    });
  }

  /** Resolves once `inspect` has nothing running, after which its connection may be closed. */
  async settle(): Promise<void> {
    await this.#oneAtATime(() => undefined);
  }

  /** Returns how many rows had been read before. */
  countRows(rows: number): number {
    this.metrics.rows.inc({ wrapper: this.spec.wrapper, direction: "read" }, rows);
    return (this.rowsRead += rows) - rows;
  }

  countBytes(bytes: number): void {
    this.metrics.bytes.inc({ wrapper: this.spec.wrapper, direction: "read" }, bytes);
    this.bytesRead += bytes;
  }

  ask(question: Question): Promise<Answer> {
    return abortable(this.context.ask(this.spec.topic, question), this.signal);
  }

  hasColumnElsewhere(field: number): Promise<boolean> {
    const found = this.#foundElsewhere.get(field) ?? this.ask({ ask: "find", field }).then(({ isFound }) => isFound!);
    this.#foundElsewhere.set(field, found);
    return found;
  }

  /** Fails unless the statement tolerates these rows. They are described only as far as it does. */
  async reject<Key>(keys: readonly Key[], describe: (key: Key) => BadRow): Promise<void> {
    for (let start = 0; start < keys.length; start += REJECTS_PER_QUESTION) {
      const rows = keys.slice(start, start + REJECTS_PER_QUESTION).map(describe);
      await this.ask({ ask: "reject", rows });
      this.metrics.rejects.inc({ wrapper: this.spec.wrapper }, rows.length);
    }
  }
}
