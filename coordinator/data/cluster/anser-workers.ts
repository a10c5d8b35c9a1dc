import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { failOpenReason } from "../../../engine/anser/clients.ts";
import type { FailOpenReason, FilterChannel } from "../../../proto/anser.ts";
import type { AnserClient } from "../../../proto/generated/damson/v1/Anser.ts";
import type { AnserReply__Output } from "../../../proto/generated/damson/v1/AnserReply.ts";
import { Anser } from "../../../proto/services.ts";
import { onAbort, within } from "../../../runtime/abort.ts";
import {
  cancelUnlessConnected,
  checked,
  dial,
  formatAddress,
  type Credentials,
  type Endpoint,
} from "../../../runtime/grpc.ts";
import type { ChannelRequest } from "../../context/cluster.ts";

const RECONNECT_INTERVAL_MS = 200;

/** Knows whether one worker answers. */
class WorkerLink {
  readonly address: string;
  /** Set while the worker answers. */
  client?: AnserClient;
  #hangUp?: () => void;
  #isStopped = false;

  constructor(address: string, credentials: Credentials, log: Logger) {
    this.address = address;
    void this.#keepWatching(credentials, log);
  }

  /** Passes the worker over until it has answered again. */
  distrust(): void {
    this.#hangUp?.();
  }

  stop(): void {
    this.#isStopped = true;
    this.#hangUp?.();
  }

  async #keepWatching(credentials: Credentials, log: Logger): Promise<void> {
    while (!this.#isStopped) {
      const client = dial(Anser, this.address, credentials);
      const call = client.watch({});
      this.#hangUp = () => call.cancel();
      cancelUnlessConnected(client, call);
      call.on("data", () => (this.client = client));
      await new Promise((ended) => call.on("error", ended).on("end", ended));
      if (this.client && !this.#isStopped) log.warn({ worker: this.address }, "lost an Anser worker");
      this.client = undefined;
      client.close();
      await sleep(RECONNECT_INTERVAL_MS, undefined, { ref: false });
    }
  }
}

/** Spreads channels over the workers that answer. With none, the coordinator's own service takes them. */
export class AnserWorkers {
  readonly #credentials: Credentials;
  readonly #log: Logger;
  readonly #own: AnserClient;
  #links: readonly WorkerLink[] = [];

  constructor(ownAddress: string, credentials: Credentials, log: Logger) {
    this.#credentials = credentials;
    this.#log = log;
    this.#own = dial(Anser, ownAddress, credentials);
  }

  get up(): number {
    return this.#links.filter(({ client }) => client).length;
  }

  use(workers: readonly Endpoint[]): void {
    const before = this.#links;
    this.#links = [...new Set(workers.map(({ host, port }) => formatAddress(host, port)))].map(
      (address) =>
        before.find((link) => link.address === address) ?? new WorkerLink(address, this.#credentials, this.#log),
    );
    for (const link of before) if (!this.#links.includes(link)) link.stop();
  }

  /** The channel lasts until `signal` aborts. */
  async open(wanted: ChannelRequest, signal: AbortSignal): Promise<FilterChannel | FailOpenReason> {
    const { parts, maxChannels, wordBits, timeoutMilliseconds } = wanted;
    const live = this.#links.filter(({ client }) => client);
    const worker = live.length > 0 ? live[randomInt(live.length)] : undefined;
    const client = worker?.client ?? this.#own;
    const id = randomUUID();
    const call = client.register({ channel: id, parts, maxChannels, bloom: wordBits !== undefined });
    onAbort(signal, () => call.cancel());
    // Segments get the numeric address, since their DNS may still give the worker's last one.
    const opening = new Promise<AnserReply__Output>((resolve, reject) => call.on("data", resolve).on("error", reject))
      .then(checked)
      .then(() => ({ id, address: call.getPeer(), wordBits, timeoutMilliseconds }), failOpenReason);
    const outcome = await within(timeoutMilliseconds, opening);
    if (outcome) return outcome;
    // A frozen worker must cost one query a wait, and not every query until its connection times out.
    worker?.distrust();
    return "timeout";
  }

  stop(): void {
    this.use([]);
    this.#own.close();
  }
}
