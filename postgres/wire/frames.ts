// The bytes of the wire protocol, for clients and for the host alike.
import { SqlError, SQLSTATE } from "../../proto/errors.ts";

/** A type byte and a length. */
export const HEADER_BYTES = 5;

export function protocolViolation(message: string): SqlError {
  return new SqlError(SQLSTATE.protocolViolation, message);
}

export function frame(type: string, ...parts: readonly Buffer[]): Buffer {
  const message = Buffer.concat([Buffer.allocUnsafe(HEADER_BYTES), ...parts]);
  message[0] = type.charCodeAt(0);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

export function typeOf(message: Buffer): string {
  return String.fromCharCode(message[0]);
}

/** Where the message that starts at `offset` ends. */
export function endOf(messages: Buffer, offset: number): number {
  return offset + 1 + messages.readUInt32BE(offset + 1);
}

export function int16(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(2);
  bytes.writeUInt16BE(value & 0xffff);
  return bytes;
}

export function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value >>> 0);
  return bytes;
}

const TERMINATOR = Buffer.of(0);

export function cstring(text: string | Buffer): Buffer {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  if (bytes.includes(0)) {
    throw new SqlError(SQLSTATE.characterNotInRepertoire, 'invalid byte sequence for encoding "UTF8": 0x00');
  }
  return Buffer.concat([bytes, TERMINATOR]);
}

/** A count and its items. */
export function list<T>(items: readonly T[], encode: (item: T, index: number) => Buffer): Buffer {
  return Buffer.concat([int16(items.length), ...items.map(encode)]);
}

export function nullable(bytes: Buffer | null): Buffer {
  return bytes === null ? int32(-1) : Buffer.concat([int32(bytes.length), bytes]);
}

/** Reads the fields of one message, and never past its end. */
export class FieldReader {
  readonly #message: Buffer;
  #offset: number;

  constructor(message: Buffer, offset = HEADER_BYTES) {
    this.#message = message;
    this.#offset = offset;
  }

  bytes(length: number): Buffer {
    if (length < 0 || this.#offset + length > this.#message.length) {
      throw protocolViolation("insufficient data left in message");
    }
    return this.#message.subarray(this.#offset, (this.#offset += length));
  }

  byte(): number {
    return this.bytes(1)[0];
  }

  int16(): number {
    return this.bytes(2).readInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  oid(): number {
    return this.int32() >>> 0;
  }

  cstring(): Buffer {
    const end = this.#message.indexOf(0, this.#offset);
    if (end < 0) throw protocolViolation("invalid string in message");
    return this.bytes(end + 1 - this.#offset).subarray(0, -1);
  }

  nullable(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.int16() & 0xffff }, read);
  }

  end(): void {
    if (this.#offset !== this.#message.length) throw protocolViolation("invalid message format");
  }
}

/** Bytes that have arrived. Chunks are joined only once enough are there, so a long message costs linear time. */
export class ByteQueue {
  #chunks: Buffer[] = [];
  #length = 0;

  get length(): number {
    return this.#length;
  }

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
  }

  /** At least the first `count` bytes, or undefined until they have arrived. */
  peek(count: number): Buffer | undefined {
    if (this.#length < count) return undefined;
    if (this.#chunks[0].length < count) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0];
  }

  /** Removes bytes that `peek` has shown. */
  take(count: number): Buffer {
    const first = this.#chunks[0];
    if (count === first.length) this.#chunks.shift();
    else this.#chunks[0] = first.subarray(count);
    this.#length -= count;
    return first.subarray(0, count);
  }
}
