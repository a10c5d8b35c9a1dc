// A client that sends exactly the messages it is given, for what no driver would send.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { startup } from "../../postgres/wire/requests.ts";
import { UTF8 } from "../../postgres/wire/encoding.ts";
import * as wire from "../../postgres/wire/frames.ts";
import { readReport } from "../../postgres/wire/reports.ts";
import { readCells } from "../../coordinator/base/wire/rows.ts";

const { cstring, frame, int16, int32, list, nullable } = wire;

type BindOptions = { portal?: string; statement?: string; values?: (string | Buffer | null)[]; results?: number[] };

export const message = {
  query: (sql: string | Buffer) => frame("Q", cstring(sql)),
  parse: (sql: string, name = "", types: number[] = []) => frame("P", cstring(name), cstring(sql), list(types, int32)),
  bind: ({ portal = "", statement = "", values = [], results = [] }: BindOptions = {}) =>
    frame(
      "B",
      cstring(portal),
      cstring(statement),
      list(values, (value) => int16(Buffer.isBuffer(value) ? 1 : 0)),
      list(values, (value) => nullable(value === null ? null : Buffer.from(value))),
      list(results, int16),
    ),
  describe: (kind: "S" | "P", name = "") => frame("D", cstring(kind + name)),
  execute: (portal = "", limit = 0) => frame("E", cstring(portal), int32(limit)),
  close: (kind: "S" | "P", name = "") => frame("C", cstring(kind + name)),
  copyData: (text: string) => frame("d", Buffer.from(text)),
  copyDone: frame("c"),
  copyFail: frame("f", cstring("given up")),
  flush: frame("H"),
  sync: frame("S"),
  /** Parse, Bind and Execute. */
  run: (sql: string): Buffer => Buffer.concat([message.parse(sql), message.bind(), message.execute()]),
};

export class RawClient {
  readonly socket: Socket;
  /** The body of BackendKeyData. */
  key: Buffer = Buffer.alloc(0);
  readonly #input = new wire.ByteQueue();
  readonly #chunks: AsyncIterator<Buffer>;

  constructor(url: string) {
    this.socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => undefined);
    this.#chunks = this.socket[Symbol.asyncIterator]();
  }

  static async logIn(url: string, parameters: Record<string, string> = {}): Promise<RawClient> {
    const { username: user, pathname } = new URL(url);
    const client = new RawClient(url);
    await client.exchange([startup(new Map(Object.entries({ user, database: pathname.slice(1), ...parameters })))]);
    return client;
  }

  /** Sends messages, and describes the replies up to the `count`th of type `last`, or to the connection's end. */
  async exchange(messages: readonly Buffer[], last = "Z", count = 1): Promise<string[]> {
    this.socket.write(Buffer.concat(messages));
    const replies: string[] = [];
    for (let left = count; left > 0;) {
      const reply = await this.#read();
      if (!reply) return [...replies, "closed"];
      const type = wire.typeOf(reply);
      if (type === "K") this.key = reply.subarray(wire.HEADER_BYTES);
      if (type !== "S") replies.push(`${type} ${describe(type, reply)}`.trim());
      if (type === last) left--;
    }
    return replies;
  }

  async cancel(url: string, key = this.key): Promise<void> {
    const { socket } = new RawClient(url);
    await once(socket.end(Buffer.concat([int32(16), int32(80877102), key])).resume(), "close");
  }

  async #read(): Promise<Buffer | undefined> {
    for (;;) {
      const header = this.#input.peek(wire.HEADER_BYTES);
      if (header && this.#input.peek(wire.endOf(header, 0))) return this.#input.take(wire.endOf(header, 0));
      const next = await this.#chunks.next().catch(() => undefined);
      if (!next || next.done) return undefined;
      this.#input.push(next.value);
    }
  }
}

/** Leaves out what differs between any two servers, such as a table's OID. */
function describe(type: string, reply: Buffer): string {
  if (type === "E" || type === "N") {
    const { severity, code, position = "" } = readReport(reply, UTF8);
    return `${severity} ${code} ${position}`;
  }
  if (type === "D") return [...readCells(reply)][0].map((cell) => cell?.toString("latin1") ?? "NULL").join("|");
  if (type !== "T") return reply.toString("latin1", wire.HEADER_BYTES).replace(/^([A-Z].*)\0$/, "$1");
  const reader = new wire.FieldReader(reply);
  return reader.list(() => `${reader.cstring().toString("latin1")}:${reader.bytes(18).toString("hex", 6)}`).join();
}
