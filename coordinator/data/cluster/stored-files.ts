import { randomUUID } from "node:crypto";
import { Counter } from "prom-client";
import type { Engine } from "../../../engine/execute/engine.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { CheckReply__Output } from "../../../proto/generated/damson/v1/CheckReply.ts";
import type { Chunk__Output } from "../../../proto/generated/damson/v1/Chunk.ts";
import type { DiskUse__Output } from "../../../proto/generated/damson/v1/DiskUse.ts";
import type { FileList__Output } from "../../../proto/generated/damson/v1/FileList.ts";
import type { FileNames__Output } from "../../../proto/generated/damson/v1/FileNames.ts";
import type { Removal__Output } from "../../../proto/generated/damson/v1/Removal.ts";
import { COORDINATOR, describeNode, type DiskUse, type NodeId, type StoredFile } from "../../../proto/task.ts";
import { onAbort } from "../../../runtime/abort.ts";
import { blame, checked, request } from "../../../runtime/grpc.ts";
import type { Canceller } from "./cancellation.ts";
import type { Membership } from "./membership.ts";
import { rethrowFrom, type Lease } from "./segment-link.ts";

export type ListedFile = Readonly<{ file: string; bytes: number }>;

type QueryName = Readonly<{ key: string; id: string }>;

/** Lists, reads, copies and removes the stripes and delete sets that segments hold. */
export class StoredFiles {
  /** Is asked for a missing file before the other segments are. Says whether it has brought it. */
  origin?: (segment: NodeId, file: string) => Promise<boolean>;
  readonly #membership: Membership;
  readonly #engine: Engine;
  readonly #canceller: Canceller;
  readonly #repaired: Counter;
  /** Many queries may miss the same file at once. */
  readonly #fetching = new Map<string, Promise<void>>();

  constructor(membership: Membership, engine: Engine, canceller: Canceller) {
    this.#membership = membership;
    this.#engine = engine;
    this.#canceller = canceller;
    this.#repaired = new Counter({
      name: "damson_repaired_files_total",
      help: "Damaged copies of files that were replaced by a good one.",
      registers: [engine.options.metrics],
    });
  }

  async diskUse(segment: NodeId): Promise<DiskUse> {
    const { client, lease, lost } = await this.#lease(segment);
    return request<DiskUse__Output>((done) => client.readDisk({ lease }, done), lost).catch(rethrowFrom(segment));
  }

  async list(segment: NodeId): Promise<readonly ListedFile[]> {
    const { client, lease, lost } = await this.#lease(segment);
    const listing = request<FileList__Output>((done) => client.listFiles({ lease }, done), lost);
    return (await listing.catch(rethrowFrom(segment))).files;
  }

  async takeNew(segment: NodeId): Promise<readonly string[]> {
    const { client, lease, lost } = await this.#lease(segment);
    const taking = request<FileNames__Output>((done) => client.takeNewFiles({ lease }, done), lost);
    return (await taking.catch(rethrowFrom(segment))).files;
  }

  async remove(segment: NodeId, files: readonly string[]): Promise<number> {
    const { client, lease, lost } = await this.#lease(segment);
    const removal = request<Removal__Output>((done) => client.removeFiles({ lease, files: [...files] }, done), lost);
    return (await removal.catch(rethrowFrom(segment))).bytes;
  }

  async *read(segment: NodeId, file: string): AsyncIterable<Buffer> {
    const { client, lease, lost } = await this.#lease(segment);
    const call = client.readStored({ lease, file });
    // Cancelling makes the stream emit an error, which may come after the loop has stopped listening.
    call.on("error", () => undefined);
    const stopListening = onAbort(lost, () => call.cancel());
    try {
      for await (const chunk of call as AsyncIterable<Chunk__Output>) yield checked(chunk).content;
    } catch (error) {
      throw blame(describeNode(segment), error);
    } finally {
      stopListening();
      call.cancel();
    }
  }

  /** Stores the coordinator's file at `path` on the segment, which checks its checksum. */
  async write(segment: NodeId, { file, checksum }: StoredFile, path: string): Promise<void> {
    const target = await this.#lease(segment);
    await this.#asQuery([target], (name) => {
      const query = this.#engine.query({ ...name, lease: this.#engine.lease, node: COORDINATOR });
      return this.#engine.peers.push(target, query, [{ name: file, checksum, path, rows: 0 }]);
    });
  }

  async isWhole(segment: NodeId, { file, checksum }: StoredFile): Promise<boolean> {
    const { client, lease, lost } = await this.#lease(segment);
    const check = request<CheckReply__Output>((done) => client.checkStored({ lease, file, checksum }, done), lost);
    return (await check.catch(rethrowFrom(segment))).isWhole;
  }

  /** Repairs the segment's copy unless it is whole. */
  async scrub(segment: NodeId, stored: StoredFile): Promise<void> {
    if (!(await this.isWhole(segment, stored))) await this.repair(segment, stored.file, stored.checksum);
  }

  /** Replaces the segment's damaged copy by a good one. */
  async repair(segment: NodeId, file: string, checksum: string): Promise<void> {
    await this.fetch(segment, file, checksum);
    this.#repaired.inc();
    this.#membership.options.log.warn({ segment, file }, "repaired a damaged file from another segment's copy");
  }

  /** Copies the file to the segment from whichever other one has it. */
  fetch(segment: NodeId, file: string, checksum: string): Promise<void> {
    const key = `${segment}/${file}`;
    const fetching = this.#fetching.get(key) ?? this.#fetch(segment, file, checksum);
    this.#fetching.set(key, fetching);
    return fetching.finally(() => this.#fetching.delete(key));
  }

  async #fetch(segment: NodeId, file: string, checksum: string): Promise<void> {
    if (await this.origin?.(segment, file)) return;
    const target = await this.#lease(segment);
    const others = this.#membership.links.filter((link) => link.options.segment !== segment);
    let failure: SqlError | undefined;
    const down: string[] = [];
    for (const { current: source, options } of others) {
      if (!source) {
        down.push(describeNode(options.segment));
        continue;
      }
      try {
        return await this.#copy(source, target, file, checksum);
      } catch (error) {
        const found = blame(describeNode(source.node), error);
        if (found.code !== SQLSTATE.undefinedFile) failure = found;
      }
    }
    if (failure) throw failure;
    const message = `file "${file}" is missing on ${describeNode(segment)}`;
    // With mirrors the file may be safe on a segment that will be back.
    if (down.length > 0 && this.#membership.options.mirrors) {
      throw new SqlError(
        SQLSTATE.connectionFailure,
        `${message}, and ${down.join(" and ")} cannot be asked for a copy`,
      );
    }
    throw new SqlError(SQLSTATE.undefinedFile, message, {
      detail: "No other segment that is up has a copy.",
      hint: "Bring back the segment's volume, or restore a backup.",
    });
  }

  async #copy(source: Lease, target: Lease, file: string, checksum: string): Promise<void> {
    await this.#asQuery([source, target], (name) => {
      const query = { ...name, lease: source.lease, node: source.node };
      const to = { node: target.node, address: target.address, lease: target.lease };
      return request((done) => source.client.sendStored({ query, file, checksum, to }, done), target.lost);
    });
  }

  /** A file in transit lies in a query's scratch space, so that a failure leaves nothing. */
  async #asQuery(leases: readonly Lease[], work: (name: QueryName) => Promise<unknown>): Promise<void> {
    const name = { key: randomUUID(), id: "file copy" };
    try {
      await work(name);
    } finally {
      await this.#engine.close(name.key);
      this.#canceller.release(leases, name);
    }
  }

  #lease(segment: NodeId): Promise<Lease> {
    return this.#membership.link(segment).lease();
  }
}
