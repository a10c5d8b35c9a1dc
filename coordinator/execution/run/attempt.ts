import { onAbort, sharedController } from "../../../runtime/abort.ts";
import { mayRunTwice } from "../../base/plan/relation.ts";
import { Dispatcher, type DispatchContext } from "../dispatch/dispatcher.ts";
import { allNodes, bodyOf, isWrite } from "../dispatch/plan-walk.ts";
import { startResult, type Result, type RowEncoder } from "../dispatch/result.ts";
import { Scheduler } from "./scheduler.ts";

/** One run of a plan on the cluster. */
export class Attempt {
  readonly dispatcher: Dispatcher;
  readonly #controller = sharedController();
  readonly #stopListening: () => void;

  constructor(context: Omit<DispatchContext, "query" | "signal">) {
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
