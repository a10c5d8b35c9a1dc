import { setTimeout as sleep } from "node:timers/promises";
import { SQLSTATE, toSqlError } from "../../../proto/errors.ts";
import { onAbort, sharedController } from "../../../runtime/abort.ts";
import { mayRunTwice } from "../../base/plan/relation.ts";
import { Dispatcher, type DispatchContext } from "../dispatch/dispatcher.ts";
import { allNodes, bodyOf, isWrite } from "../dispatch/plan-walk.ts";
import { startResult, type Result, type RowEncoder } from "../dispatch/result.ts";
import { Scheduler } from "./scheduler.ts";

export type RunContext = Omit<DispatchContext, "query" | "signal">;

/** One run of a plan on the cluster. */
class Run {
  readonly dispatcher: Dispatcher;
  readonly #controller = sharedController();
  readonly #stopListening: () => void;

  constructor(context: RunContext) {
    const { current: statement, services } = context.session;
    const { signal } = this.#controller;
    this.#stopListening = onAbort(statement.signal, () => this.#controller.abort(statement.signal.reason));
    const query = services.cluster.open(statement.queryId, signal);
    this.dispatcher = new Dispatcher({ ...context, query, signal }, (dispatcher) => new Scheduler(dispatcher));
  }

  /** Resolves when rows may be passed on: at once, unless the plan writes or may still have to run again. */
  async start(encode: RowEncoder): Promise<Result | undefined> {
    const { dispatcher } = this;
    const { root } = dispatcher.context.plan;
    // One node's failure stops the others, and is what every reader of the query sees.
    const fail = (error: unknown): void => this.#controller.abort(error);
    try {
      if (isWrite(bodyOf(root))) return void (await dispatcher.schedule.runToEnd(root));
      const result = await startResult(dispatcher, encode, fail);
      const nodes = allNodes(root);
      const mayRunAgain = dispatcher.isTentative || (dispatcher.mayDecline && nodes.every(mayRunTwice));
      if (mayRunAgain || nodes.some(isWrite)) await result.writeAll();
      return result;
    } catch (error) {
      fail(error);
      throw this.#controller.signal.reason;
    }
  }

  close(): Promise<void> {
    this.#stopListening();
    return this.dispatcher.context.query.close();
  }
}

const MOST_RUNS = 3;
/** A peer may find a segment lost just before the coordinator does. */
const RERUN_PAUSE_MS = 100;

/** A run of a plan. A read that loses a mirrored segment before its first row is run again, under the same snapshot. */
export class Attempt {
  readonly #context: RunContext;
  #run: Run;
  #runs = 1;
  #isClosed = false;

  constructor(context: RunContext) {
    this.#context = context;
    this.#run = new Run(context);
  }

  get dispatcher(): Dispatcher {
    return this.#run.dispatcher;
  }

  start(encode: RowEncoder): Promise<Result | undefined> {
    return startingAgain(
      () => this.#run.start(encode),
      (error) => this.#replaceRun(error),
    );
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#run.close();
  }

  /** Throws the error unless another run may get past it. */
  async #replaceRun(error: unknown): Promise<void> {
    const { session, plan, isProfiled } = this.#context;
    const isMirrored = session.services.cluster.describe().some(({ mirror }) => mirror !== undefined);
    const isPlainRead = allNodes(plan.root).every(
      (node) => !isWrite(node) && mayRunTwice(node) && node.kind !== "foreignScan",
    );
    const isLoss = toSqlError(error).code === SQLSTATE.connectionFailure;
    if (!isLoss || !isMirrored || !isPlainRead || isProfiled || this.#runs++ === MOST_RUNS) throw error;
    await this.#run.close();
    await sleep(RERUN_PAUSE_MS);
    if (this.#isClosed || session.current.signal.aborted) throw error;
    this.#run = new Run(this.#context);
  }
}

/** Starts again after each failure that comes before the first row, unless `mend` throws. */
export async function startingAgain(
  start: () => Promise<Result | undefined>,
  mend: (error: unknown) => Promise<void>,
): Promise<Result | undefined> {
  const again = async (error: unknown): Promise<Result | undefined> => {
    await mend(error);
    return start().catch(again);
  };
  const first = await start().catch(again);
  if (!first) return undefined;
  let result = first;
  async function* rows(): AsyncIterable<Buffer> {
    for (let hasRows = false; ;) {
      try {
        for await (const messages of result.rows) {
          hasRows ||= messages.length > 0;
          yield messages;
        }
        return;
      } catch (error) {
        if (hasRows) throw error;
        result = (await again(error))!;
      }
    }
  }
  return { writeAll: () => result.writeAll(), rows: rows(), count: () => result.count() };
}
