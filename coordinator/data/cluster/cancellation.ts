import { setTimeout as sleep } from "node:timers/promises";
import type { ClientUnaryCall, requestCallback } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { Counter, Histogram, type Registry } from "prom-client";
import type { Done__Output } from "../../../proto/generated/damson/v1/Done.ts";
import { describeNode } from "../../../proto/task.ts";
import { request } from "../../../runtime/grpc.ts";
import type { Lease } from "./segment-link.ts";

export type CancelTiming = Readonly<{
  /** How long a client waits for segments to confirm. */
  graceMilliseconds: number;
  attemptMilliseconds: number;
  attempts: number;
}>;

export const CANCEL_TIMING: CancelTiming = { graceMilliseconds: 500, attemptMilliseconds: 2_000, attempts: 3 };

const RELEASE_DELAY_MS = 100;

/** Ends queries on segments: one request to each, all at once. */
export class Canceller {
  readonly timing: CancelTiming;
  readonly #log: Logger;
  readonly #requests: Counter;
  readonly #failures: Counter<"target">;
  readonly #latency: Histogram;
  /** The keys of queries that are about to be freed. */
  readonly #finished = new Map<Lease, string[]>();

  constructor(timing: CancelTiming, log: Logger, registry: Registry) {
    this.timing = timing;
    this.#log = log;
    const registers = [registry];
    this.#requests = new Counter({
      name: "damson_cancel_requests_total",
      help: "Cancel requests sent to segments, not counting retries.",
      registers,
    });
    this.#failures = new Counter({
      name: "damson_cancel_failures_total",
      help: "Cancel requests that a segment never confirmed.",
      labelNames: ["target"],
      registers,
    });
    this.#latency = new Histogram({
      name: "damson_cancel_latency_seconds",
      help: "Time from a cancellation until the last segment has stopped, or has been given up on.",
      buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    });
  }

  /** Stops a query that is still at work. `locally` is its stopping on the coordinator. */
  async cancel(leases: readonly Lease[], query: QueryName, locally: Promise<void>): Promise<void> {
    const observe = this.#latency.startTimer();
    const reachable = leases.filter(({ lost }) => !lost.aborted);
    this.#requests.inc(reachable.length);
    const stopping = reachable.map(async (lease) => {
      const call: Call = (deadline, done) =>
        lease.client.endQuery({ lease: lease.lease, ...query }, { deadline }, done);
      if (await this.#insist(lease, this.timing.attempts, call)) return;
      this.release([lease], query);
      this.#failures.inc({ target: lease.node });
      this.#log.error({ queryId: query.id }, `${describeNode(lease.node)} did not confirm the cancellation`);
    });
    await Promise.all([locally, ...stopping]);
    observe();
  }

  /** Frees what a finished query holds. Short queries share a call, which would cost as much as one of their tasks. */
  release(leases: readonly Lease[], { key }: QueryName): void {
    for (const lease of leases) {
      const waiting = this.#finished.get(lease);
      if (waiting) waiting.push(key);
      else void this.#freeSoon(lease, [key]);
    }
  }

  async #freeSoon(lease: Lease, keys: string[]): Promise<void> {
    this.#finished.set(lease, keys);
    await sleep(RELEASE_DELAY_MS, undefined, { ref: false });
    this.#finished.delete(lease);
    // Nobody waits, and a query that is never freed keeps its scratch space.
    await this.#insist(lease, Infinity, (deadline, done) => lease.client.freeQueries({ keys }, { deadline }, done));
  }

  /** Gives up with the lease, whose end makes the segment drop the query by itself. */
  async #insist({ lost }: Lease, attempts: number, call: Call): Promise<boolean> {
    for (let attempt = 0; attempt < attempts && !lost.aborted; attempt++) {
      const deadline = Date.now() + this.timing.attemptMilliseconds;
      try {
        await request((done) => call(deadline, done), lost);
        return true;
      } catch {
        await sleep(Math.min(100, Math.max(0, deadline - Date.now())), undefined, { ref: false });
      }
    }
    return false;
  }
}

type Call = (deadline: number, done: requestCallback<Done__Output>) => ClientUnaryCall;
type QueryName = Readonly<{ key: string; id: string }>;
