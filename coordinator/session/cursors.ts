import type { Field } from "../host/host.ts";
import type { LiveSession } from "./live-session.ts";

/** A session's cursors over distributed queries. The host keeps the others. */
export class Cursors {
  readonly #session: LiveSession;
  readonly #open = new Map<string, Readonly<{ fields: readonly Field[] }>>();

  constructor(session: LiveSession) {
    this.#session = session;
  }

  find(name: string): Readonly<{ fields: readonly Field[] }> | undefined {
    return this.#open.get(name);
  }
}
