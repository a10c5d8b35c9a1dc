import { randomUUID } from "node:crypto";
import { QUERY_ENDED, type Engine } from "../../../engine/execute/engine.ts";
import type { LocalQuery } from "../../../engine/execute/local-query.ts";
import type { Peer } from "../../../engine/interconnect/peers.ts";
import type { FailOpenReason, FilterChannel } from "../../../proto/anser.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Chunk__Output } from "../../../proto/generated/damson/v1/Chunk.ts";
import type { ScratchPath__Output } from "../../../proto/generated/damson/v1/ScratchPath.ts";
import { TASK, TASK_RESULT } from "../../../proto/messages.ts";
import type { Answerer } from "../../../proto/questions.ts";
import {
  COORDINATOR,
  describeNode,
  type NodeId,
  type QueryNode,
  type Task,
  type TaskResult,
} from "../../../proto/task.ts";
import { abortable, onAbort, sharedController, within } from "../../../runtime/abort.ts";
import { blame, checked, request } from "../../../runtime/grpc.ts";
import type { AnserWorkers } from "./anser-workers.ts";
import type { ChannelRequest, ClusterQuery } from "../../context/cluster.ts";
import type { Canceller } from "./cancellation.ts";
import type { Membership } from "./membership.ts";
import { rethrowFrom, type Lease } from "./segment-link.ts";

/** A task that ends this soon brings a small output with its reply. */
const INLINE_OUTPUT_WAIT_MS = 25;

export type QueryEnvironment = Readonly<{
  engine: Engine;
  /** Where segments reach the coordinator's engine. */
  address: string;
  canceller: Canceller;
  membership: Membership;
  anserWorkers: AnserWorkers;
  openQueries: Set<DistributedQuery>;
}>;

export class DistributedQuery implements ClusterQuery {
  readonly #environment: QueryEnvironment;
  readonly #name: Readonly<{ key: string; id: string }>;
  readonly #controller = sharedController();
  readonly #pendingLeases = new Map<NodeId, Promise<Lease>>();
  /** One for each process, however many segments it stands in for. */
  readonly #leases: Lease[] = [];
  /** The scratch files by node and name, each with its whole content if that came back with its task. */
  readonly #files = new Map<string, Readonly<{ content: Promise<Buffer | undefined>; isFew?: boolean }>>();
  readonly #stopListening: (() => void)[] = [];
  #runningTasks = 0;
  #ending?: Promise<unknown>;

  constructor(environment: QueryEnvironment, id: string, signal: AbortSignal) {
    this.#environment = environment;
    // The session's next statement may have the same id, and must not be hit by this one's cancellation.
    this.#name = { key: randomUUID(), id };
    environment.openQueries.add(this);
    this.#stopListening.push(onAbort(signal, () => void this.#end(signal.reason, true)));
  }

  on(node: NodeId): QueryNode {
    return {
      run: (task) => this.#run(node, task),
      readFile: (file) => this.#readFile(node, file),
      writeFile: (file, content) => {
        this.#files.set(`${node}/${file}`, { content: Promise.resolve(undefined) });
        return this.#guard(this.#writeFile(node, file, content));
      },
    };
  }

  answer(topic: string, answerer: Answerer): void {
    if (!this.#controller.signal.aborted) this.#local().answerers.set(topic, answerer);
  }

  openChannel(wanted: ChannelRequest): Promise<FilterChannel | FailOpenReason> {
    return this.#guard(this.#environment.anserWorkers.open(wanted, this.#controller.signal));
  }

  /** Whether the query has had any work for the segment. */
  uses(segment: NodeId): boolean {
    return this.#pendingLeases.has(segment);
  }

  /** Whether it has had any work for the segment's own process, as itself or as a stand-in. */
  runsOn(segment: NodeId): boolean {
    return this.#leases.some(({ node }) => node === segment);
  }

  async close(): Promise<void> {
    await this.#end(QUERY_ENDED, this.#runningTasks > 0);
  }

  #end(reason: unknown, isCancellation: boolean): Promise<unknown> {
    if (this.#ending) return this.#ending;
    const { engine, canceller, openQueries } = this.#environment;
    openQueries.delete(this);
    const locally = engine.close(this.#name.key);
    if (isCancellation) {
      this.#ending = within(canceller.timing.graceMilliseconds, canceller.cancel(this.#leases, this.#name, locally));
    } else {
      // Nothing runs, so the client need not wait.
      this.#ending = Promise.resolve();
      canceller.release(this.#leases, this.#name);
    }
    this.#controller.abort(reason);
    for (const stop of this.#stopListening) stop();
    return this.#ending;
  }

  #guard<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.#controller;
    return abortable(work, signal).catch((error) => {
      throw signal.aborted ? signal.reason : error;
    });
  }

  #local(): LocalQuery {
    const { engine } = this.#environment;
    return engine.query({ ...this.#name, lease: engine.lease, node: COORDINATOR });
  }

  async #lease(segment: NodeId): Promise<Lease> {
    if (!this.#pendingLeases.has(segment)) this.#pendingLeases.set(segment, this.#takeLease(segment));
    const lease = await this.#pendingLeases.get(segment)!;
    this.#controller.signal.throwIfAborted();
    lease.lost.throwIfAborted();
    return lease;
  }

  async #takeLease(segment: NodeId): Promise<Lease> {
    const lease = await this.#environment.membership.route(segment);
    this.#controller.signal.throwIfAborted();
    if (this.#leases.includes(lease)) return lease;
    this.#leases.push(lease);
    // Another node's task may be waiting on the lost segment. With none running, its part may well be done.
    const onLoss = (): void => void (this.#runningTasks > 0 && this.#end(lease.lost.reason, true));
    this.#stopListening.push(onAbort(lease.lost, onLoss));
    return lease;
  }

  #run(node: NodeId, task: Task): Promise<TaskResult> {
    this.#runningTasks++;
    const running = this.#guard(this.#start(node, task)).finally(() => this.#runningTasks--);
    if (task.sink.kind === "bytes") {
      const output = running.then(({ output }) => output);
      // Whoever reads the file is told of the failure, but nobody has to read it.
      output.catch(() => undefined);
      this.#files.set(`${node}/${task.sink.file}`, { content: output, isFew: task.sink.isFew });
    }
    return running.then(({ result }) => result);
  }

  /** Has the files that the task stores copied to the mirror of the process that runs it. */
  async #mirrored(node: NodeId, task: Task): Promise<Task> {
    if (node === COORDINATOR || !("copyTo" in task.sink)) return task;
    const mirror = this.#environment.membership.liveMirrorOf((await this.#lease(node)).node);
    return mirror ? { ...task, sink: { ...task.sink, copyTo: [...task.sink.copyTo, mirror.node] } } : task;
  }

  async #start(node: NodeId, given: Task): Promise<Readonly<{ result: TaskResult; output?: Buffer }>> {
    const { engine, address } = this.#environment;
    const task = await this.#mirrored(node, given);
    const segments = segmentsOf(node, task);
    const leases = await Promise.all(segments.map((segment) => this.#lease(segment)));
    const others = leases.map(({ address, lease }, index) => ({ node: segments[index], address, lease }));
    const peers: Peer[] = [...others, { node: COORDINATOR, address, lease: engine.lease }];
    if (node === COORDINATOR) return this.#local().run(task, peers);
    const { tasks, lease, node: runner } = leases[0];
    const call = { query: { ...this.#name, lease, node }, task: TASK.encode(task), peers };
    const reply = await tasks.run(call).catch(rethrowFrom(runner));
    if (reply.frames.length > 0) await this.#local().receiveFrames(reply.frames);
    return { result: TASK_RESULT.decode(reply.result), output: reply.output };
  }

  async *#readFile(node: NodeId, file: string): AsyncIterable<Buffer> {
    const { signal } = this.#controller;
    try {
      signal.throwIfAborted();
      const written = this.#files.get(`${node}/${file}`);
      if (!written) throw new SqlError(SQLSTATE.internalError, `nothing writes "${file}" on ${describeNode(node)}`);
      const output = await (written.isFew ? written.content : within(INLINE_OUTPUT_WAIT_MS, written.content));
      if (output?.length === 0) return;
      const chunks = output ? [output] : node === COORDINATOR ? this.#readLocal(file) : this.#readRemote(node, file);
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        yield chunk;
      }
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    }
  }

  #readLocal(file: string): AsyncIterable<Buffer> {
    return this.#local().readFile(file);
  }

  async *#readRemote(segment: NodeId, file: string): AsyncIterable<Buffer> {
    const { client, lease, lost } = await this.#guard(this.#lease(segment));
    const call = client.readFile({ query: { ...this.#name, lease, node: segment }, file });
    // Cancelling makes the stream emit an error, which may come after the loop has stopped listening.
    call.on("error", () => undefined);
    const stops = [this.#controller.signal, lost].map((signal) => onAbort(signal, () => call.cancel()));
    try {
      for await (const chunk of call as AsyncIterable<Chunk__Output>) yield checked(chunk).content;
    } catch (error) {
      throw blame(describeNode(segment), error);
    } finally {
      for (const stop of stops) stop();
      call.cancel();
    }
  }

  async #writeFile(node: NodeId, file: string, content: Buffer): Promise<string> {
    if (node === COORDINATOR) return this.#local().writeFile(file, content);
    const { client, lease, lost } = await this.#lease(node);
    const call = { query: { ...this.#name, lease, node }, file, content };
    const reply = await request<ScratchPath__Output>((done) => client.writeFile(call, done), lost).catch(
      rethrowFrom(node),
    );
    return reply.path;
  }
}

/** The segment that runs the task, first, and those that it sends to. */
function segmentsOf(node: NodeId, { sink }: Task): NodeId[] {
  const targets = "targets" in sink ? sink.targets : "copyTo" in sink ? sink.copyTo : [];
  return [...new Set([node, ...targets])].filter((target) => target !== COORDINATOR);
}
