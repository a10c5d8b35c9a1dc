import { toSqlError } from "../../../proto/errors.ts";
import { abortable } from "../../../runtime/abort.ts";
import { answerQuestion, forgetAnswers, isQuestion } from "../../context/host/questions.ts";
import type { Report } from "../../../postgres/wire/reports.ts";
import type { Notice } from "../../context/session.ts";
import type { LiveSession } from "./live-session.ts";

/** Passes a session's notices to its client. Some of the host's are questions, which are answered instead. */
export class Notices {
  readonly #session: LiveSession;
  #isMuted = false;
  #hasAsked = false;

  constructor(session: LiveSession) {
    this.#session = session;
  }

  send(notice: Notice): void {
    if (!this.#isMuted) void this.#session.client?.notice(notice);
  }

  fromHost(report: Report): void | Promise<void> {
    const session = this.#session;
    const { key, directory } = session.services.host;
    if (isQuestion(key, session.id, report)) {
      this.#hasAsked = true;
      const respond = (topic: string, argument: string): unknown => session.services.respond(topic, argument, session);
      answerQuestion(directory, session.id, report, respond).catch((error) => session.cancel(toSqlError(error)));
    } else if (!session.host.absorbs(report) && !this.#isMuted) {
      return this.#untilCancelled(session.client?.notice(report));
    }
  }

  announce(message: Buffer): void | Promise<void> {
    return this.#untilCancelled(this.#session.client?.announce(message));
  }

  async muted<T>(work: () => Promise<T>): Promise<T> {
    this.#isMuted = true;
    return work().finally(() => (this.#isMuted = false));
  }

  async close(): Promise<void> {
    if (this.#hasAsked) await forgetAnswers(this.#session.services.host.directory, this.#session.id);
  }

  #untilCancelled(busy: void | Promise<void>): void | Promise<void> {
    const { isRunning, current } = this.#session;
    return busy && isRunning ? abortable(busy, current.signal) : busy;
  }
}
