import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { NodeId } from "../../proto/task.ts";
import { deferred } from "../../runtime/abort.ts";

export type Registration = Readonly<{ channel: string; parts: number; bloom: boolean; maxChannels: number }>;

class Channel {
  readonly #registration: Registration;
  readonly #producers = new Set<NodeId>();
  readonly #parts: Buffer[] = [];
  /** Undefined when the channel was cancelled first. */
  readonly merged = deferred<Buffer | undefined>();

  constructor(registration: Registration) {
    this.#registration = registration;
  }

  add(producer: NodeId, content: Buffer): void {
    const { bloom, parts } = this.#registration;
    // Counting a part twice would complete the filter without another producer's keys.
    if (this.#producers.has(producer)) return;
    if (bloom && content.length > 0 && this.#parts.length > 0) orInto(this.#parts[0], content);
    else if (content.length > 0) this.#parts.push(Buffer.from(content));
    this.#producers.add(producer);
    if (this.#producers.size === parts) this.merged.resolve(Buffer.concat(this.#parts.splice(0)));
  }
}

function orInto(target: Buffer, part: Buffer): void {
  if (part.length !== target.length) {
    throw new SqlError(SQLSTATE.protocolViolation, "the parts of a bloom filter differ in size");
  }
  for (let index = 0; index < part.length; index++) target[index] |= part[index];
}

/** The open channels of one worker. */
export class Channels {
  readonly #open = new Map<string, Channel>();

  get size(): number {
    return this.#open.size;
  }

  register(registration: Registration): void {
    if (this.#open.size >= registration.maxChannels) {
      throw new SqlError(SQLSTATE.configurationLimitExceeded, "too many Anser channels are open");
    }
    this.#open.set(registration.channel, new Channel(registration));
  }

  /** An empty part says that its producer saw no keys. */
  publish(channel: string, producer: NodeId, content: Buffer): void {
    this.#find(channel).add(producer, content);
  }

  async subscribe(channel: string): Promise<Buffer> {
    const merged = await this.#find(channel).merged.promise;
    if (!merged) throw notOpen();
    return merged;
  }

  cancel(channel: string): void {
    this.#open.get(channel)?.merged.resolve(undefined);
    this.#open.delete(channel);
  }

  #find(channel: string): Channel {
    const found = this.#open.get(channel);
    if (!found) throw notOpen();
    return found;
  }
}

function notOpen(): SqlError {
  return new SqlError(SQLSTATE.undefinedObject, "the Anser channel is not open");
}
