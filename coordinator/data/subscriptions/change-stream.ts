// A slot's changes, in the order of their commits.
import type { Duplex, DuplexOptions } from "node:stream";
import type { Submittable } from "pg";
import { both as copyBoth } from "pg-copy-streams";
import { PgoutputPlugin, type Pgoutput } from "pg-logical-replication";
import { BinaryReader } from "pg-logical-replication/dist/output-plugins/pgoutput/binary-reader.js";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { quoteEngineLiteral, quoteIdentifier } from "../../../proto/quote.ts";
import { deferred, within } from "../../../runtime/abort.ts";
import { printLsn, type Lsn } from "./lsn.ts";
import { publisherError, type Publisher } from "./publisher.ts";

declare module "pg-copy-streams" {
  export function both(sql: string, options: DuplexOptions & { alignOnCopyDataFrame: boolean }): Duplex & Submittable;
}

// The library's decoder drops a byte order mark from the start of a value.
BinaryReader.prototype.decodeText = (bytes) => (bytes as Buffer).toString();

const REPORT_EVERY_MS = 2_000;
/** A publisher that decodes a large transaction answers only after half of its own timeout, 60 s by default. */
const SILENCE_MS = 60_000;
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);
const DATA_HEADER_BYTES = 25;

/** `progress` says that every transaction that ends by `lsn` has been sent. */
export type StreamMessage = Pgoutput.Message | Readonly<{ tag: "progress"; lsn: Lsn }>;

export type StreamOptions = Readonly<{ slot: string; publications: readonly string[]; origin: string }>;

export class ChangeStream {
  /** Of all messages so far. */
  bytes = 0;
  received?: Lsn;
  heardAt = new Date();
  sentAt?: Date;
  readonly #stream: Duplex;
  readonly #parser = new PgoutputPlugin({ protoVersion: 1, publicationNames: [] });
  #confirmed: Lsn;
  #failure?: unknown;
  #arrival = deferred();

  /** Ends with the publisher's connection. */
  constructor({ client, signal }: Publisher, { slot, publications, origin }: StreamOptions, from: Lsn) {
    this.#confirmed = from;
    // A replication command knows no escapes in its strings.
    const names = quoteEngineLiteral(publications.map(quoteIdentifier).join(","));
    const options = `proto_version '1', publication_names ${names}${origin === "none" ? ", origin 'none'" : ""}`;
    const start = `START_REPLICATION SLOT ${quoteIdentifier(slot)} LOGICAL ${printLsn(from)} (${options})`;
    this.#stream = client.query(copyBoth(start, { alignOnCopyDataFrame: true, objectMode: true }));
    const reports = setInterval(() => this.confirm(this.#confirmed), REPORT_EVERY_MS);
    const fail = (error: unknown): void => {
      clearInterval(reports);
      this.#failure ??= signal.reason ?? publisherError(error);
      this.#arrival.resolve();
    };
    const ended = (): void => fail(new Error("it ended the stream"));
    this.#stream.on("readable", () => this.#arrival.resolve());
    this.#stream.on("error", fail).on("end", ended);
    client.on("end", ended);
  }

  /** Undefined if nothing comes in that time. */
  async next(milliseconds: number): Promise<StreamMessage | undefined> {
    for (const deadline = Date.now() + milliseconds; ;) {
      if (this.#failure) throw this.#failure;
      const frame: Buffer | null = this.#stream.read();
      if (frame) return this.#parse(frame);
      if (Date.now() >= deadline) return undefined;
      this.#arrival = deferred();
      const waitedFrom = Date.now();
      await within(Math.min(deadline - waitedFrom, SILENCE_MS), this.#arrival.promise);
      if (Date.now() - waitedFrom >= SILENCE_MS && this.#stream.readableLength === 0) {
        throw new SqlError(SQLSTATE.connectionFailure, "lost the publisher: it has been silent for a minute");
      }
    }
  }

  /** Lets the publisher forget the changes up to here, and asks it how far it has come. */
  confirm(lsn: Lsn): void {
    this.#confirmed = lsn;
    if (this.#failure) return;
    const report = Buffer.alloc(34, "r");
    for (const writtenFlushedAndApplied of [1, 9, 17]) report.writeBigUInt64BE(lsn, writtenFlushedAndApplied);
    report.writeBigInt64BE(BigInt(Date.now() - POSTGRES_EPOCH_MS) * 1000n, 25);
    report[33] = 1;
    this.#stream.write(report);
  }

  #parse(frame: Buffer): StreamMessage {
    this.bytes += frame.length;
    if (frame[0] === "k".charCodeAt(0)) {
      this.heardAt = new Date();
      this.sentAt = new Date(Number(frame.readBigInt64BE(9) / 1000n) + POSTGRES_EPOCH_MS);
      return { tag: "progress", lsn: (this.received = frame.readBigUInt64BE(1)) };
    }
    const message = this.#parser.parse(frame.subarray(DATA_HEADER_BYTES));
    if (message.tag === "commit") [this.heardAt, this.received] = [new Date(), frame.readBigUInt64BE(1)];
    // Values stay text, which the library would turn into JavaScript's inexact types.
    if (message.tag === "relation") for (const column of message.columns) column.parser = String;
    return message;
  }
}
