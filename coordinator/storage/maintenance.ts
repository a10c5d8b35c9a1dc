import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Services } from "../session/session.ts";
import type { Pins } from "./pins.ts";
import { Sweeper } from "./sweeper.ts";

const PAUSE_MS = 5_000;

export class Maintenance {
  readonly #services: Services;
  readonly #sweeper: Sweeper;
  readonly #oneAtATime = pLimit(1);
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(services: Services, pins: Pins) {
    this.#services = services;
    this.#sweeper = new Sweeper(services, pins);
    this.#running = this.#run();
  }

  noteWrite(_database: string): void {}
  leaveDatabase(_database: string): void {}

  async vacuum(_database: string, _relations: readonly number[] | undefined, _signal: AbortSignal): Promise<void> {
    await this.#oneAtATime(() => this.#sweeper.sweep());
    await this.#oneAtATime(() => this.#sweeper.sweep());
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    while (await sleep(PAUSE_MS, true, { signal: this.#stopping.signal }).catch(() => false)) {
      await this.#oneAtATime(() => this.#sweeper.sweep()).catch((err) =>
        this.#services.log.warn({ err }, "could not remove dead files"),
      );
    }
  }
}
