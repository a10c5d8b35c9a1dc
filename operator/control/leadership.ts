import { setTimeout as sleep } from "node:timers/promises";
import { V1MicroTime, type CoordinationV1Api, type V1Lease } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { OPERATOR } from "../api/names.ts";
import { unless } from "./api-errors.ts";

export type LeaseApi = Pick<
  CoordinationV1Api,
  "readNamespacedLease" | "createNamespacedLease" | "replaceNamespacedLease"
>;

export type LeaseTiming = Readonly<{ durationMs: number; renewWithinMs: number; retryMs: number }>;

const TIMING: LeaseTiming = { durationMs: 15_000, renewWithinMs: 10_000, retryMs: 1_000 };

/** Elects one operator in a namespace, whichever releases they come from. */
export class Leadership {
  readonly #api: LeaseApi;
  readonly #namespace: string;
  readonly #identity: string;
  readonly #log: Logger;
  readonly #timing: LeaseTiming;
  /** A rival's lease expires by this process's clock alone, since two nodes' clocks may differ. */
  #seen = { version: "", at: 0 };
  #renewing?: Promise<void>;
  #isResigning = false;

  constructor(api: LeaseApi, namespace: string, identity: string, log: Logger, timing = TIMING) {
    this.#api = api;
    this.#namespace = namespace;
    this.#identity = identity;
    this.#log = log;
    this.#timing = timing;
  }

  /** Resolves once this process leads. `onLost` is called before any rival can take over. */
  async acquire(onLost: () => void): Promise<void> {
    while (!(await this.#claim())) await sleep(this.#timing.retryMs);
    this.#renewing = this.#keepRenewing(onLost);
  }

  /** Lets a rival take over at once. */
  async resign(): Promise<void> {
    this.#isResigning = true;
    if (!this.#renewing) return;
    await this.#renewing;
    const lease = await this.#read();
    if (lease?.spec?.holderIdentity === this.#identity) await this.#write({ ...lease, spec: {} });
  }

  async #keepRenewing(onLost: () => void): Promise<void> {
    // A timer, so that a request that hangs cannot outlast the lease.
    const deadline = setTimeout(onLost, this.#timing.renewWithinMs);
    while (!this.#isResigning) {
      if (await this.#claim()) deadline.refresh();
      await sleep(this.#timing.retryMs);
    }
    clearTimeout(deadline);
  }

  async #claim(): Promise<boolean> {
    try {
      const lease = await this.#read();
      if (lease && this.#isHeldByRival(lease)) return false;
      const leaseDurationSeconds = Math.ceil(this.#timing.durationMs / 1000);
      const spec = { holderIdentity: this.#identity, leaseDurationSeconds, renewTime: new V1MicroTime() };
      return (await this.#write({ metadata: lease?.metadata ?? { name: OPERATOR }, spec })) !== undefined;
    } catch (err) {
      this.#log.warn({ err }, "could not read or write the leader's lease");
      return false;
    }
  }

  #isHeldByRival({ metadata, spec }: V1Lease): boolean {
    if (!spec?.holderIdentity || spec.holderIdentity === this.#identity) return false;
    const version = metadata?.resourceVersion ?? "";
    if (version !== this.#seen.version) this.#seen = { version, at: performance.now() };
    return performance.now() - this.#seen.at < this.#timing.durationMs;
  }

  #read(): Promise<V1Lease | undefined> {
    return unless(404, this.#api.readNamespacedLease({ name: OPERATOR, namespace: this.#namespace }));
  }

  /** Gives nothing if a rival wrote first. */
  #write(body: V1Lease): Promise<V1Lease | undefined> {
    const request = { name: OPERATOR, namespace: this.#namespace, body };
    const exists = body.metadata?.resourceVersion !== undefined;
    return unless(409, exists ? this.#api.replaceNamespacedLease(request) : this.#api.createNamespacedLease(request));
  }
}
