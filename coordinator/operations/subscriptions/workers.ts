// Subscriptions keep tables in step with a PostgreSQL's publication. This runs a worker for each one that is enabled.
import pLimit from "p-limit";
import { Gauge } from "prom-client";
import type { Services } from "../../context/session.ts";
import type { SubscriptionWorkers } from "../../statements/subscriptions/handler.ts";
import { listEnabled } from "../../data/subscriptions/catalog.ts";
import { printLsn } from "../../data/subscriptions/lsn.ts";
import { Worker } from "./worker.ts";

const RETRY_MS = 2_000;

type Needs = Pick<Services, "withSession" | "log" | "metrics" | "answer">;

export class Workers implements SubscriptionWorkers {
  readonly #running = new Map<number, Worker>();
  readonly #pauses = new Set<Readonly<{ oid: number }>>();
  readonly #oneAtATime = pLimit(1);
  #services?: Needs;

  start(services: Needs): void {
    this.#services = services;
    services.answer("subscriptions", () => [...this.#running.values()].map(describe));
    const gauge = (name: string, help: string, value: (worker: Worker) => number): void => {
      const metric: Gauge = new Gauge({
        name,
        help,
        labelNames: ["database", "subscription"],
        registers: [services.metrics],
        collect: () => {
          metric.reset();
          for (const worker of this.#running.values()) {
            metric.set({ database: worker.followed.database, subscription: worker.followed.name }, value(worker));
          }
        },
      });
    };
    gauge(
      "damson_subscription_lag_seconds",
      "Age of the oldest change that is not applied.",
      (worker) => worker.lagSeconds,
    );
    gauge("damson_subscription_stopped", "1 while an error stops a subscription.", ({ state }) =>
      Number(state === "stopped"),
    );
    this.#startMissing();
  }

  pause(oid: number): ReturnType<SubscriptionWorkers["pause"]> {
    const pause = { oid };
    this.#pauses.add(pause);
    const stopped = this.#oneAtATime(() => ({ ending: this.#running.get(oid)?.stop() })).then(async ({ ending }) => {
      await ending;
      this.#running.delete(oid);
    });
    const resume = (): void =>
      void stopped.then(() => {
        this.#pauses.delete(pause);
        this.#startMissing();
      });
    return { stopped, resume };
  }

  async stop(): Promise<void> {
    this.#services = undefined;
    await this.#oneAtATime(() => Promise.all([...this.#running.values()].map((worker) => worker.stop())));
  }

  #startMissing(): void {
    this.#oneAtATime(async () => {
      const services = this.#services;
      for (const followed of (await services?.withSession("postgres", listEnabled)) ?? []) {
        if (this.#running.has(followed.oid) || [...this.#pauses].some(({ oid }) => oid === followed.oid)) continue;
        this.#running.set(followed.oid, new Worker(services!, followed));
      }
    }).catch(() => setTimeout(() => this.#startMissing(), RETRY_MS).unref());
  }
}

function describe({ followed, state, error, stream, applied, lagSeconds }: Worker): object {
  return {
    oid: followed.oid,
    state,
    error,
    lagSeconds,
    received: stream?.received && printLsn(stream.received),
    sentAt: stream?.sentAt,
    heardAt: stream?.heardAt,
    applied: applied && printLsn(applied.position),
    appliedAt: applied?.at,
  };
}
