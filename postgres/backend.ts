import { connect, type Socket } from "node:net";
import { SQLSTATE, toSqlError, type SqlError } from "../proto/errors.ts";
import { encodingNamed, UTF8, type Encoding } from "./wire/encoding.ts";
import { ByteQueue, endOf, FieldReader, frame, HEADER_BYTES, typeOf } from "./wire/frames.ts";
import { fatal, isFatal, readReport, ReportedError, type Report } from "./wire/reports.ts";
import { signalProcess } from "./postmaster.ts";
import { startup } from "./wire/requests.ts";

/** Idle, in a transaction, or in one that has failed. */
export type TransactionStatus = "I" | "T" | "E";

/**
 * Gets each reply to one request. A "D" holds one or more DataRows. Nothing more is read until a returned promise
 * settles, and after an error the remaining replies are dropped.
 */
export type ReplyListener = (type: string, message: Buffer) => void | Promise<void>;

/** Here too, a returned promise holds back the backend. */
export interface BackendEvents {
  notice(report: Report): void | Promise<void>;
  /** A ParameterStatus or a NotificationResponse. */
  announce(message: Buffer): void | Promise<void>;
  /** The connection has ended, and not through `close`. */
  lost(error: SqlError): void;
}

type Request = {
  listener: ReplyListener;
  error?: SqlError;
  /** The error of an earlier request, which was still unanswered when this one was sent. */
  cause?: SqlError;
  isInterrupted?: boolean;
  resolve(status: TransactionStatus): void;
  reject(error: SqlError): void;
};

const DATA_ROW = "D".charCodeAt(0);

/** A backend ignores a signal that comes just before it starts on a request. */
const INTERRUPT_AGAIN_MS = 25;

/** One connection to a PostgreSQL. Requests are pipelined, and each ends with a ReadyForQuery. */
export class Backend {
  pid = 0;
  status: TransactionStatus = "I";
  encoding: Encoding = UTF8;
  /** The settings that the host reports whenever they change. */
  readonly reported = new Map<string, string>();
  events?: BackendEvents;
  readonly #socket: Socket;
  readonly #input = new ByteQueue();
  readonly #requests: Request[] = [];
  #lastRequest: Promise<unknown> = Promise.resolve();
  #isHeld = false;
  #ending?: SqlError;

  constructor(socketPath: string) {
    this.#socket = connect(socketPath);
    this.#socket.on("data", (chunk) => {
      this.#input.push(chunk);
      this.#deliver();
    });
    this.#socket.on("error", () => undefined).on("close", () => this.#deliver());
  }

  get isBusy(): boolean {
    return this.#requests.length > 0;
  }

  get isLost(): boolean {
    return this.#ending !== undefined;
  }

  /** `authenticate` gets each Authentication message, and answers through `write`. */
  async logIn(parameters: ReadonlyMap<string, string>, authenticate?: (message: Buffer) => void): Promise<void> {
    await this.request([startup(parameters)], (type, message) => {
      if (type === "R") authenticate?.(message);
      if (type === "K") this.pid = new FieldReader(message).int32();
    });
  }

  request(messages: readonly Buffer[], listener: ReplyListener = () => undefined): Promise<TransactionStatus> {
    if (this.#ending) return Promise.reject(this.#ending);
    const request = new Promise<TransactionStatus>((resolve, reject) => {
      this.#requests.push({ listener, resolve, reject });
    });
    this.#lastRequest = request.catch(() => undefined);
    for (const message of messages) this.write(message);
    return request;
  }

  /** Messages written in one turn of the event loop leave together. */
  write(message: Buffer): void {
    if (!this.#socket.writableCorked) {
      this.#socket.cork();
      process.nextTick(() => this.#socket.uncork());
    }
    this.#socket.write(message);
  }

  /** Resolves when what was written has left. */
  flushed(): Promise<void> {
    return new Promise((resolve) => this.#socket.write("", () => resolve()));
  }

  async idle(): Promise<void> {
    while (this.isBusy) await this.#lastRequest;
  }

  /** Cancels the requests that have been sent, and none that is sent later. */
  interrupt(): void {
    for (const request of this.#requests) request.isInterrupted = true;
    const signal = (): void => {
      if (!this.#requests[0]?.isInterrupted) return;
      signalProcess(this.pid, "SIGINT");
      setTimeout(signal, INTERRUPT_AGAIN_MS).unref();
    };
    signal();
  }

  close(): void {
    if (this.#ending) return;
    this.events = undefined;
    if (this.isBusy) signalProcess(this.pid, "SIGTERM");
    this.#socket.end(frame("X"));
    this.#end(fatal(SQLSTATE.connectionDoesNotExist, "the session has ended"));
  }

  #deliver(): void {
    while (!this.#isHeld && !this.#ending) {
      const message = this.#nextMessage();
      if (!message) break;
      const busy = this.#dispatch(typeOf(message), message);
      if (busy) this.#holdUntil(busy);
    }
    if (this.#socket.destroyed && !this.#isHeld) {
      this.#end(fatal(SQLSTATE.crashShutdown, "the coordinator's PostgreSQL is restarting", "Connect again shortly."));
    }
  }

  #nextMessage(): Buffer | undefined {
    const header = this.#input.peek(HEADER_BYTES);
    const bytes = header && this.#input.peek(endOf(header, 0));
    if (!bytes) return undefined;
    let end = endOf(bytes, 0);
    while (bytes[0] === DATA_ROW && bytes[end] === DATA_ROW && end + HEADER_BYTES <= bytes.length) {
      if (endOf(bytes, end) > bytes.length) break;
      end = endOf(bytes, end);
    }
    return this.#input.take(end);
  }

  #dispatch(type: string, message: Buffer): void | Promise<void> {
    const request = this.#requests.at(0);
    switch (type) {
      case "N":
        return this.events?.notice(readReport(message, this.encoding));
      case "S":
        this.#readParameterStatus(message);
        return this.events?.announce(message);
      case "A":
        return this.events?.announce(message);
      case "E": {
        const error = new ReportedError(readReport(message, this.encoding));
        if (isFatal(error)) this.#end(error);
        else if (request) request.error ??= (error.code === SQLSTATE.inFailedSqlTransaction && request.cause) || error;
        return;
      }
      case "Z":
        this.status = String.fromCharCode(message[HEADER_BYTES]) as TransactionStatus;
        this.#requests.shift();
        if (request?.error) for (const later of this.#requests) later.cause ??= request.error;
        return request?.error ? request.reject(request.error) : request?.resolve(this.status);
      default:
        return request && !request.error ? this.#tell(request, type, message) : undefined;
    }
  }

  #tell(request: Request, type: string, message: Buffer): void | Promise<void> {
    const fail = (error: unknown): void => {
      request.error ??= toSqlError(error);
      if (this.#requests.length === 1) this.interrupt();
    };
    try {
      return request.listener(type, message)?.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  #holdUntil(busy: Promise<void>): void {
    const resume = (): void => {
      this.#isHeld = false;
      this.#socket.resume();
      this.#deliver();
    };
    this.#isHeld = true;
    this.#socket.pause();
    busy.then(resume, resume);
  }

  #readParameterStatus(message: Buffer): void {
    const reader = new FieldReader(message);
    const [name, value] = [reader.cstring().toString(), reader.cstring().toString()];
    this.reported.set(name, value);
    if (name === "client_encoding") this.encoding = encodingNamed(value);
  }

  #end(error: SqlError): void {
    if (this.#ending) return;
    this.#ending = error;
    this.status = "I";
    this.#socket.destroySoon();
    for (const request of this.#requests.splice(0)) request.reject(error);
    this.events?.lost(error);
  }
}
