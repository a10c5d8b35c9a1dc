import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { Share, TaskResult } from "../../proto/task.ts";
import { pg } from "../../proto/sql.ts";
import { sharedController } from "../../runtime/abort.ts";
import type { Plan } from "../base/plan/physical.ts";
import type { RelationName } from "../base/plan/table.ts";
import type { Statement } from "../base/syntax/parse.ts";

/** Keeps the query ids of one start apart from those of another. */
const START_ID = randomBytes(4).toString("hex");

export function sessionOfQuery(queryId: string): number | undefined {
  return queryId.startsWith(START_ID) ? Number(queryId.split("-")[1]) : undefined;
}

export function userCancel(): SqlError {
  return new SqlError(SQLSTATE.queryCanceled, "canceling statement due to user request");
}

export type TableWork = { scans: number; inserted: number; updated: number; deleted: number };

/** `relid` is 0 for a query, and `totalBytes` unless the source is a file. */
export type CopyProgress = {
  readonly relid: number;
  readonly command: "COPY FROM" | "COPY TO";
  readonly type: "PIPE" | "FILE" | "PROGRAM";
  readonly totalBytes: number;
  bytes: number;
  rows: number;
};

/** A session's work on one statement of its client. */
export class Activity {
  readonly queryId: string;
  readonly startedAt = new Date();
  text: string;
  /** False while a statement is only prepared, and for the later fetches from a portal. */
  isQuery = false;
  isQueued = false;
  queuedMilliseconds = 0;
  motionBytes = 0;
  spillBytes = 0;
  /** The costliest of the plans that the statement has run. */
  plan?: Plan;
  /** Of its resource group, if that has one. */
  share?: Share;
  /** Set once the client's statement starts to run, and its command tag once it has succeeded. */
  statement?: Statement;
  tag?: string;
  readonly tablesRead = new Set<string>();
  readonly tablesWritten = new Set<string>();
  /** By the oid of a table or a leaf partition. */
  readonly tableWork = new Map<number, TableWork>();
  copying?: CopyProgress;
  /** How many scans of external commands it has started. */
  commands = 0;
  endedAt?: Date;
  readonly #controller = sharedController();
  readonly #parentLog: Logger;
  readonly #startTime = performance.now();
  #log?: Logger;
  #timer?: NodeJS.Timeout;

  constructor(sessionId: number, serial: number, text: string, log: Logger) {
    this.queryId = `${START_ID}-${sessionId}-${serial}`;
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

  /** Takes the results of one slice's tasks. Slices mostly follow each other, so their spills do not add up. */
  account(results: readonly TaskResult[]): void {
    for (const { bytesSent } of results) this.motionBytes += bytesSent;
    const spilled = results.reduce((sum, { spillBytes = 0 }) => sum + spillBytes, 0);
    this.spillBytes = Math.max(this.spillBytes, spilled);
  }

  noteTable(use: "read" | "written", { schema, name }: Required<RelationName>): void {
    const parts = [schema.replace(/^pg_temp_\d+$/, "pg_temp"), name];
    const spelled = parts.map((part) => (/^[a-z_][a-z0-9_]*$/.test(part) ? part : pg.identifier(part)));
    (use === "read" ? this.tablesRead : this.tablesWritten).add(spelled.join("."));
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

  end(): void {
    this.endedAt = new Date();
    clearTimeout(this.#timer);
  }
}
