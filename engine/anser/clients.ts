import { status } from "@grpc/grpc-js";
import { LRUCache } from "lru-cache";
import type { FailOpenReason, FilterChannel } from "../../proto/anser.ts";
import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { AnserClient } from "../../proto/generated/damson/v1/Anser.ts";
import type { AnserReply__Output } from "../../proto/generated/damson/v1/AnserReply.ts";
import { Anser } from "../../proto/services.ts";
import type { NodeId } from "../../proto/task.ts";
import { dial, request, type Credentials } from "../../runtime/grpc.ts";

/** Workers come and go, and their addresses with them. */
const REMEMBERED_WORKERS = 64;

/** A node's connections to Anser workers. */
export class AnserClients {
  readonly #clients: LRUCache<string, AnserClient>;

  constructor(credentials: Credentials) {
    this.#clients = new LRUCache<string, AnserClient>({
      max: REMEMBERED_WORKERS,
      memoMethod: (address) => dial(Anser, address, credentials),
      dispose: (client) => client.close(),
    });
  }

  async publish(channel: FilterChannel, producer: NodeId, content: Buffer, signal: AbortSignal): Promise<void> {
    const client = this.#clients.memo(channel.address);
    await request((done) => client.publish({ channel: channel.id, producer, content }, limit(channel), done), signal);
  }

  async subscribe(channel: FilterChannel, signal: AbortSignal): Promise<Buffer> {
    const client = this.#clients.memo(channel.address);
    const subscription = { channel: channel.id };
    return (await request<AnserReply__Output>((done) => client.subscribe(subscription, limit(channel), done), signal))
      .content;
  }

  close(): void {
    this.#clients.clear();
  }
}

function limit({ timeoutMilliseconds }: FilterChannel): Readonly<{ deadline: number }> {
  return { deadline: Date.now() + timeoutMilliseconds };
}

export function failOpenReason(error: unknown): FailOpenReason {
  if (error instanceof SqlError && error.code === SQLSTATE.configurationLimitExceeded) return "channels_full";
  return (error as { code?: unknown }).code === status.DEADLINE_EXCEEDED ? "timeout" : "worker_lost";
}
