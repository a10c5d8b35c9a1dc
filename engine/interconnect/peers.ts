// The interconnect: frames of rows, and copies of stored files, sent from node to node.
import { createReadStream } from "node:fs";
import type { ClientWritableStream } from "@grpc/grpc-js";
import type { AskReply__Output } from "../../proto/generated/damson/v1/AskReply.ts";
import type { Delivery } from "../../proto/generated/damson/v1/Delivery.ts";
import type { FilePart } from "../../proto/generated/damson/v1/FilePart.ts";
import type { InterconnectClient } from "../../proto/generated/damson/v1/Interconnect.ts";
import type { Receipt__Output } from "../../proto/generated/damson/v1/Receipt.ts";
import { ANSWER, QUESTION } from "../../proto/messages.ts";
import type { Answer, Question } from "../../proto/questions.ts";
import { Interconnect } from "../../proto/services.ts";
import { describeNode, type NodeId } from "../../proto/task.ts";
import { abortable } from "../../runtime/abort.ts";
import { blame, connected, dial, request, type Credentials } from "../../runtime/grpc.ts";
import { StandingCall } from "../../runtime/standing-call.ts";
import { CHUNK_BYTES, followFile } from "../base/follow-file.ts";
import type { WholeFrame } from "./frame.ts";

const IDLE_CALL_MS = 1_000;

export type QueryRef = Readonly<{ lease: string; key: string; id: string; node: NodeId }>;

/** The query on whose behalf this node calls a peer. */
type Sender = Omit<QueryRef, "lease"> & Readonly<{ signal: AbortSignal }>;

export type Peer = Readonly<{ node: NodeId; address: string; lease: string }>;

/** A frame for the spool `name`, or with a checksum the stored file `name`. One that still grows is whole once `rows` answers. */
export type OutgoingFile = Readonly<{
  name: string;
  path: string;
  rows: number | (() => Promise<number>);
  checksum?: string;
}>;

type Link = Readonly<{
  lease: string;
  client: InterconnectClient;
  deliveries: StandingCall<Delivery, Receipt__Output>;
}>;

/** This node's connections to the others, kept open between queries. */
export class Peers {
  readonly #credentials: Credentials;
  readonly #links = new Map<string, Link>();

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  /** Resolves, with the bytes sent, once the peer holds all the files. */
  async push(peer: Peer, query: Sender, files: readonly OutgoingFile[]): Promise<number> {
    const { client } = await this.#connect(peer, query.signal);
    query.signal.throwIfAborted();
    let call!: ClientWritableStream<FilePart>;
    const reply = request((done) => (call = client.push(done)), query.signal).catch((error) => {
      throw blame(describeNode(peer.node), error);
    });
    const send = async (): Promise<number> => {
      let bytes = 0;
      for await (const part of partsOf(files)) {
        bytes += part.content.length;
        const message = { ...part, query: refOn(peer, query) };
        // One part at a time: a stream of objects would buffer sixteen for each peer before it pushed back.
        await Promise.race([new Promise((flushed) => call.write(message, flushed)), reply]);
      }
      call.end();
      return bytes;
    };
    const sending = send();
    sending.catch(() => call.cancel());
    return (await Promise.all([sending, reply]))[0];
  }

  async deliver(peer: Peer, query: Sender, frames: WholeFrame[]): Promise<void> {
    const { deliveries } = await this.#connect(peer, query.signal);
    await abortable(deliveries.run({ query: refOn(peer, query), frames }), query.signal).catch((error) => {
      throw blame(describeNode(peer.node), error);
    });
  }

  async ask(peer: Peer, query: Sender, topic: string, question: Question): Promise<Answer> {
    const { client } = await this.#connect(peer, query.signal);
    const call = { query: refOn(peer, query), from: query.node, topic, question: QUESTION.encode(question) };
    const reply = await request<AskReply__Output>((done) => client.ask(call, done), query.signal).catch((error) => {
      throw blame(describeNode(peer.node), error);
    });
    return ANSWER.decode(reply.answer);
  }

  close(): void {
    for (const link of this.#links.values()) hangUp(link);
    this.#links.clear();
  }

  async #connect({ node, address, lease }: Peer, signal: AbortSignal): Promise<Link> {
    // A new lease may be a new process, which a channel that is backing off would find too late.
    let link = this.#links.get(address);
    if (link?.lease !== lease) {
      if (link) hangUp(link);
      const client = dial(Interconnect, address, this.#credentials);
      link = { lease, client, deliveries: new StandingCall(() => client.deliver(), IDLE_CALL_MS) };
      this.#links.set(address, link);
    }
    await abortable(connected(link.client), signal).catch((error) => {
      throw blame(describeNode(node), error);
    });
    return link;
  }
}

function hangUp({ client, deliveries }: Link): void {
  deliveries.close();
  client.close();
}

function refOn({ lease, node }: Peer, { key, id }: Sender): QueryRef {
  return { lease, node, key, id };
}

async function* partsOf(files: readonly OutgoingFile[]): AsyncIterable<FilePart & { content: Buffer }> {
  for (const { path, rows, ...header } of files) {
    const count = typeof rows === "number" ? rows : rows();
    const contents =
      typeof count === "number"
        ? createReadStream(path, { highWaterMark: CHUNK_BYTES })
        : followFile(path, count, "frame");
    for await (const content of contents) yield { ...header, content };
    yield { ...header, content: Buffer.alloc(0), rows: await count, last: true };
  }
}
