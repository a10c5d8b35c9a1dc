import { writeFileSync } from "node:fs";
import { unlink, writeFile } from "node:fs/promises";
import { extname } from "node:path";
import type { Logger } from "pino";
import type { SqlError } from "../../proto/errors.ts";
import type { Answerer } from "../../proto/questions.ts";
import type { NodeId, RunningTask, Task, TaskResult } from "../../proto/task.ts";
import { abortable, deferred, sharedController, type Deferred } from "../../runtime/abort.ts";
import type { Frame, WholeFrame } from "../interconnect/frame.ts";
import type { Peer, QueryRef } from "../interconnect/peers.ts";
import type { Engine } from "./engine.ts";
import { translateError } from "./errors.ts";
import { followFile } from "../base/follow-file.ts";
import type { ScratchFolder } from "./scratch.ts";
import { readIfSmall } from "../base/small-files.ts";
import { TaskRun } from "./task-run.ts";

/** `output` is a `bytes` sink's whole file, and `frames` are those for the coordinator, where they are small. */
export type TaskOutcome = Readonly<{ result: TaskResult; output?: Buffer; frames: readonly WholeFrame[] }>;

/** A task's result is read once, and then goes. */
type NamedFile = Readonly<{ path: string; writing: Promise<unknown>; isResult?: boolean }>;

/** One query's tasks, spools and files on this node. */
export class LocalQuery {
  readonly engine: Engine;
  readonly key: string;
  readonly id: string;
  /** Whose work this is, which need not be this process's own. */
  readonly node: NodeId;
  readonly scratch: ScratchFolder;
  readonly opened = performance.now();
  /** On the coordinator, who answers a topic's questions. */
  readonly answerers = new Map<string, Answerer>();
  readonly #controller = sharedController();
  readonly #spools = new Map<string, Frame[]>();
  readonly #files = new Map<string, Deferred<NamedFile>>();
  readonly #tasks = new Set<TaskRun>();
  readonly #work = new Set<Promise<unknown>>();
  #stopping?: Promise<void>;
  #log?: Logger;

  constructor(engine: Engine, { key, id, node }: QueryRef, scratch: ScratchFolder) {
    this.engine = engine;
    this.key = key;
    this.id = id;
    this.node = node;
    this.scratch = scratch;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get log(): Logger {
    return (this.#log ??= this.engine.options.log.child({ queryId: this.id }));
  }

  /** Runs something that writes scratch space, which `stop` must wait for before it frees that. */
  async track<T>(start: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const work = start();
    this.#work.add(work);
    try {
      return await work;
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : translateError(error, this.engine.where);
    } finally {
      this.#work.delete(work);
    }
  }

  /** `peers` says where the task's targets and the coordinator are. */
  run(task: Task, peers: readonly Peer[]): Promise<TaskOutcome> {
    return this.track(async () => {
      if (task.discard) this.#discard(task.discard);
      const run = new TaskRun(this, task, peers);
      const { sink } = task;
      this.#tasks.add(run);
      const writing = run.start().finally(() => this.#tasks.delete(run));
      if (sink.kind === "bytes" && sink.isFew) await writing;
      const hasFile = sink.kind === "bytes" && !run.output;
      if (hasFile) this.#file(sink.file).resolve({ path: run.outputPath, writing, isResult: true });
      const result = await writing;
      return { result, output: hasFile ? readIfSmall([run.outputPath])?.[0] : run.output, frames: run.returnedFrames };
    });
  }

  /** Waits for the file's writer to arrive, since a call to read can overtake it. */
  async *readFile(name: string): AsyncIterable<Buffer> {
    try {
      const { path, writing, isResult } = await abortable(this.#file(name).promise, this.signal);
      for await (const chunk of followFile(path, writing, "result")) {
        this.signal.throwIfAborted();
        yield chunk;
      }
      if (isResult) await unlink(path);
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : translateError(error, this.engine.where);
    }
  }

  writeFile(name: string, content: Buffer): Promise<string> {
    return this.track(async () => {
      const path = this.scratch.newPath(/^\.\w+$/.test(extname(name)) ? extname(name) : "file");
      const writing = writeFile(path, content);
      this.#file(name).resolve({ path, writing });
      await writing;
      return path;
    });
  }

  frames(spool: string): readonly Frame[] {
    // A stopped query's spools are gone, which must not look like no rows.
    this.signal.throwIfAborted();
    return this.#spools.get(spool) ?? [];
  }

  addFrame(spool: string, frame: Frame): void {
    const frames = this.#spools.get(spool);
    if (frames) frames.push(frame);
    else this.#spools.set(spool, [frame]);
  }

  async receiveFrames(frames: readonly WholeFrame[]): Promise<void> {
    await this.track(async () => {
      for (const { spool, content, rows } of frames) {
        const path = this.scratch.newPath("frame");
        writeFileSync(path, content);
        this.addFrame(spool, { path, rows });
      }
    });
  }

  runningTasks(): RunningTask[] {
    return [...this.#tasks].map((run) => run.describe());
  }

  /** Fails this and every later call with `reason`. Resolves when the work has stopped and its files are gone. */
  stop(reason: SqlError): Promise<void> {
    this.#controller.abort(reason);
    return (this.#stopping ??= Promise.allSettled(this.#work)
      .then(() => this.scratch.remove())
      .catch((error) => this.log.error({ err: error }, "could not free a query's scratch space")));
  }

  #discard(prefix: string): void {
    for (const [name, frames] of this.#spools) {
      if (!name.startsWith(prefix)) continue;
      this.#spools.delete(name);
      for (const { path } of frames) unlink(path).catch(() => undefined);
    }
  }

  #file(name: string): Deferred<NamedFile> {
    if (!this.#files.has(name)) this.#files.set(name, deferred());
    return this.#files.get(name)!;
  }
}
