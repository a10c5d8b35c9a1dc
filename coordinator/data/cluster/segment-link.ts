import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Lease__Output } from "../../../proto/generated/damson/v1/Lease.ts";
import type { SegmentClient } from "../../../proto/generated/damson/v1/Segment.ts";
import { PROTOCOL, Segment } from "../../../proto/services.ts";
import { describeNode, type NodeId } from "../../../proto/task.ts";
import { deferred, sharedController } from "../../../runtime/abort.ts";
import { afterAwake, withinAwake } from "../../../runtime/awake.ts";
import {
  blame,
  checked,
  dial,
  formatAddress,
  otherProtocol,
  PEER_TIMEOUT_MS,
  type Credentials,
} from "../../../runtime/grpc.ts";
import type { ClusterState } from "./cluster-state.ts";
import { epochOf } from "./epoch.ts";
import { StandingCall } from "../../../runtime/standing-call.ts";
import type { RunReply__Output } from "../../../proto/generated/damson/v1/RunReply.ts";
import type { RunRequest } from "../../../proto/generated/damson/v1/RunRequest.ts";

const RECONNECT_INTERVAL_MS = 100;
/** Even a segment that has long been down is given a few tries, so that one that is just back is found. */
const SHORTEST_WAIT_MS = 500;

/** One unbroken attendance on a segment. A query uses a single one, since its spools end with it. */
export type Lease = Readonly<{
  node: NodeId;
  /** Numeric, since another node's DNS may still give the segment's last address. */
  address: string;
  lease: string;
  client: SegmentClient;
  tasks: StandingCall<RunRequest, RunReply__Output>;
  /** Aborts, with an error that names the segment, when it dies, freezes or is cut off. */
  lost: AbortSignal;
}>;

export type LinkOptions = Readonly<{
  segment: NodeId;
  host: string;
  port: number;
  cluster: string;
  state: ClusterState;
  credentials: Credentials;
  log: Logger;
}>;

/** Keeps a lease on one segment, taking a new one whenever the last has ended. */
export class SegmentLink {
  readonly options: LinkOptions;
  readonly address: string;
  dataDirectory = "";
  zone = "";
  #current?: Lease;
  #next = deferred<Lease | SqlError>();
  #downSince = Date.now();
  #failure?: SqlError;
  #hangUp?: () => void;
  #wasAdmitted = false;
  #isStopped = false;

  constructor(options: LinkOptions) {
    this.options = options;
    this.address = formatAddress(options.host, options.port);
    void this.#keepAttending();
  }

  get current(): Lease | undefined {
    return this.#current;
  }

  /** Waits a little for a segment that is restarting. */
  async lease(patience = this.#downSince + PEER_TIMEOUT_MS - Date.now()): Promise<Lease> {
    const found = this.#current ?? (await withinAwake(Math.max(patience, SHORTEST_WAIT_MS), this.#next.promise));
    if (found instanceof SqlError) throw found;
    if (found) return found;
    const message = `${describeNode(this.options.segment)} at ${this.address} is down`;
    throw new SqlError(SQLSTATE.connectionFailure, message, { detail: this.#failure?.fields.detail });
  }

  stop(): void {
    this.#isStopped = true;
    this.#hangUp?.();
  }

  async #keepAttending(): Promise<void> {
    while (!this.#isStopped) {
      await this.#attend();
      await sleep(RECONNECT_INTERVAL_MS, undefined, { ref: !this.#isStopped });
    }
  }

  async #attend(): Promise<void> {
    const { segment, cluster, state, credentials, log } = this.options;
    const client = dial(Segment, this.address, credentials);
    const call = client.attend({ cluster, segment, epoch: epochOf(state), isReturning: this.#wasAdmitted });
    const controller = sharedController();
    const tasks = new StandingCall(() => client.run());
    this.#hangUp = () => call.cancel();
    let failure: unknown = new Error("The segment ended the call.");
    let isSilent = false;
    const silence = afterAwake(PEER_TIMEOUT_MS, () => {
      isSilent = true;
      call.cancel();
    });
    try {
      for await (const reply of call as AsyncIterable<Lease__Output>) {
        silence.restart();
        if (this.#current) continue;
        const { lease, dataDirectory, zone, protocol } = checked(reply);
        if (protocol !== PROTOCOL) throw new Error(otherProtocol(PROTOCOL, protocol));
        this.#wasAdmitted = true;
        this.zone = zone;
        this.dataDirectory = dataDirectory;
        this.#current = { node: segment, address: call.getPeer(), lease, client, tasks, lost: controller.signal };
        this.#announce(this.#current);
        log.debug({ segment }, "segment is up");
      }
    } catch (error) {
      failure = isSilent ? new Error(`It has been silent for ${PEER_TIMEOUT_MS / 1000} s.`) : error;
    }
    silence.stop();
    call.on("error", () => undefined).cancel();
    this.#failure = blame(describeNode(segment), failure);
    if (failure instanceof SqlError) this.#announce(failure);
    if (this.#current) {
      if (!this.#isStopped) log.warn({ segment, reason: this.#failure.fields.detail }, `lost ${describeNode(segment)}`);
      this.#downSince = Date.now();
      this.#current = undefined;
    }
    controller.abort(this.#failure);
    tasks.close();
    client.close();
  }

  #announce(outcome: Lease | SqlError): void {
    this.#next.resolve(outcome);
    this.#next = deferred();
  }
}

export function rethrowFrom(node: NodeId): (error: unknown) => never {
  return (error) => {
    throw blame(describeNode(node), error);
  };
}
