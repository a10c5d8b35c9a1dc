import type { Socket } from "node:net";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { deferred, type Deferred } from "../../../runtime/abort.ts";
import { LIMITS } from "../../base/limits.ts";
import { ByteQueue, endOf, HEADER_BYTES, typeOf } from "../../../postgres/wire/frames.ts";
import { fatal } from "../../../postgres/wire/reports.ts";

const READ_AHEAD_BYTES = 2 ** 20;
const SEND_BYTES = 16 * 2 ** 10;
const UNSENT_BYTES = 2 ** 20;
const GOODBYE_MS = 1_000;

const LONG_MESSAGES = "QPBdF";

export function connectionLost(): SqlError {
  return fatal(SQLSTATE.connectionFailure, "connection to client lost");
}

/** A client's socket, as messages in and out, with backpressure both ways. */
export class Channel {
  onClose?: () => void;
  readonly socket: Socket;
  readonly #input = new ByteQueue();
  #arrival?: Deferred<void>;
  #drain?: Deferred<void>;
  #unsent: Buffer[] = [];
  #unsentBytes = 0;
  #isClosed = false;

  constructor(socket: Socket) {
    this.socket = socket;
    socket.on("data", this.#receive).on("drain", this.#drained).on("end", this.#closed).on("close", this.#closed);
    socket.on("error", () => undefined);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get wait(): "ClientRead" | "ClientWrite" | undefined {
    return this.#drain ? "ClientWrite" : this.#arrival && "ClientRead";
  }

  /** Gives the socket up, to TLS. */
  detach(): void {
    if (this.#input.length > 0) throw fatal(SQLSTATE.protocolViolation, "received unencrypted data after SSL request");
    this.socket.off("data", this.#receive).off("end", this.#closed).off("close", this.#closed);
  }

  /** The first message, which has no type byte. */
  async readStartup(): Promise<Buffer> {
    const length = (await this.#peek(4)).readUInt32BE();
    if (length < 8 || length > LIMITS.startupBytes) {
      throw fatal(SQLSTATE.protocolViolation, "invalid length of startup packet");
    }
    await this.#peek(length);
    return this.#input.take(length);
  }

  /** Waits for the next message to be whole, and gives its type. Giving up the wait loses nothing. */
  async nextType(maxBytes: number = LIMITS.messageBytes): Promise<string> {
    const header = await this.#peek(HEADER_BYTES);
    const [type, end] = [typeOf(header), endOf(header, 0)];
    if (end < HEADER_BYTES || (end > LIMITS.startupBytes && !LONG_MESSAGES.includes(type))) {
      throw fatal(SQLSTATE.protocolViolation, "invalid message length");
    }
    if (end > maxBytes) {
      throw fatal(SQLSTATE.programLimitExceeded, `message of ${end} bytes exceeds the limit of ${maxBytes} bytes`);
    }
    await this.#peek(end);
    return type;
  }

  /** The message that `nextType` has waited for. */
  take(): Buffer {
    return this.#input.take(endOf(this.#input.peek(HEADER_BYTES) as Buffer, 0));
  }

  /** The whole messages that have arrived, which stay to be taken. */
  *arrived(): Iterable<Buffer> {
    const bytes = this.#input.length > 0 ? this.#input.peek(this.#input.length)! : Buffer.alloc(0);
    for (let start = 0; start + HEADER_BYTES <= bytes.length;) {
      const end = endOf(bytes, start);
      if (end < start + HEADER_BYTES || end > bytes.length) return;
      yield bytes.subarray(start, end);
      start = end;
    }
  }

  /** The data of that message and of the CopyData that has arrived behind it, since some clients send one a row. */
  takeCopyData(): Buffer {
    const pieces = [this.take().subarray(HEADER_BYTES)];
    for (
      let next = this.#input.peek(HEADER_BYTES);
      next && typeOf(next) === "d";
      next = this.#input.peek(HEADER_BYTES)
    ) {
      const end = endOf(next, 0);
      if (end < HEADER_BYTES || end > next.length) break;
      pieces.push(this.#input.take(end).subarray(HEADER_BYTES));
    }
    return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  }

  /** Returns a promise while the client is behind. */
  write(messages: Buffer): Promise<void> | undefined {
    this.#unsent.push(messages);
    this.#unsentBytes += messages.length;
    return this.#unsentBytes >= SEND_BYTES ? this.flush() : undefined;
  }

  flush(): Promise<void> | undefined {
    const unsent = this.#unsent;
    this.#unsent = [];
    this.#unsentBytes = 0;
    if (this.#isClosed) return undefined;
    if (unsent.length > 0) this.socket.write(unsent.length === 1 ? unsent[0] : Buffer.concat(unsent));
    return this.backlog();
  }

  backlog(): Promise<void> | undefined {
    return !this.#isClosed && this.socket.writableLength > UNSENT_BYTES
      ? (this.#drain ??= deferred()).promise
      : undefined;
  }

  /** A client that does not read its last messages is cut off. */
  close(): void {
    void this.flush();
    this.socket.end().resume();
    setTimeout(() => this.socket.destroy(), GOODBYE_MS).unref();
    this.#closed();
  }

  async #peek(count: number): Promise<Buffer> {
    for (;;) {
      if (this.#isClosed) throw connectionLost();
      const bytes = this.#input.peek(count);
      if (bytes) return bytes;
      this.socket.resume();
      await (this.#arrival ??= deferred()).promise;
    }
  }

  readonly #receive = (chunk: Buffer): void => {
    if (this.#isClosed) return;
    this.#input.push(chunk);
    if (!this.#arrival && this.#input.length > READ_AHEAD_BYTES) this.socket.pause();
    this.#wake();
  };

  readonly #drained = (): void => {
    this.#drain?.resolve();
    this.#drain = undefined;
  };

  readonly #closed = (): void => {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.onClose?.();
    this.#wake();
    this.#drained();
  };

  #wake(): void {
    this.#arrival?.resolve();
    this.#arrival = undefined;
  }
}
