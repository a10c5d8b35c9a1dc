import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import { sharedController } from "../../runtime/abort.ts";

/** Keeps the query ids of one start apart from those of another. */
const START_ID = randomBytes(4).toString("hex");

let started = 0;

export function userCancel(): SqlError {
  return new SqlError(SQLSTATE.queryCanceled, "canceling statement due to user request");
}

/** A session's work on one statement of its client. */
export class Activity {
  readonly queryId = `${START_ID}-${++started}`;
  readonly startedAt = new Date();
  text: string;
  /** False while a statement is only prepared, and for the later fetches from a portal. */
  isQuery = false;
  isQueued = false;
  readonly #controller = sharedController();
  readonly #parentLog: Logger;
  readonly #startTime = performance.now();
  #log?: Logger;
  #timer?: NodeJS.Timeout;

  constructor(text: string, log: Logger) {
    this.text = text;
    this.#parentLog = log;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get log(): Logger {
    return (this.#log ??= this.#parentLog.child({ queryId: this.queryId }));
  }

  get milliseconds(): number {
    return performance.now() - this.#startTime;
  }

  abort(reason: SqlError): void {
    this.#controller.abort(reason);
  }

  /** Counts from the start. The first limit that is set stays, and 0 is none. */
  limitTime(milliseconds: number, onTimeout: (error: SqlError) => void): void {
    if (milliseconds === 0) return;
    this.#timer ??= setTimeout(
      () => onTimeout(new SqlError(SQLSTATE.queryCanceled, "canceling statement due to statement timeout")),
      Math.max(0, milliseconds - this.milliseconds),
    );
  }

  stopClock(): void {
    clearTimeout(this.#timer);
  }
}
