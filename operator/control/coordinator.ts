import type { V1Pod } from "@kubernetes/client-node";
import type { AdminClient } from "../../proto/generated/damson/v1/Admin.ts";
import { Admin } from "../../proto/services.ts";
import { dial, formatAddress, request } from "../../runtime/grpc.ts";
import { PORTS } from "../api/names.ts";
import type { Secrets } from "../manifests/secrets.ts";
import { isReady, type CoordinatorState } from "../steps/observed.ts";

/** The coordinator itself waits up to 7 s for a new segment to answer. */
const ANSWER_WITHIN_MS = 10_000;

/** A connection to a cluster's coordinator, for one pass. */
export class CoordinatorClient {
  readonly #client: AdminClient;

  private constructor(client: AdminClient) {
    this.#client = client;
  }

  /** Dials the pod's address, since DNS may still give that of the pod before it. */
  static dial(pod: V1Pod | undefined, { token, peer }: Secrets): CoordinatorClient | undefined {
    const [host, secret] = [pod?.status?.podIP, token?.token];
    const { "ca.crt": ca, "tls.crt": cert, "tls.key": key } = peer ?? {};
    if (!isReady(pod) || !host || !secret || !ca || !cert || !key) return undefined;
    return new CoordinatorClient(dial(Admin, formatAddress(host, PORTS.peer), { secret, peerTls: { ca, cert, key } }));
  }

  status(): Promise<CoordinatorState> {
    return request((done) => this.#client.status({}, { deadline: Date.now() + ANSWER_WITHIN_MS }, done));
  }

  /** A refusal rejects with a `SqlError`. */
  configure(segments: readonly string[], anserWorkers: readonly string[]): Promise<CoordinatorState> {
    const configuration = { segments: [...segments], anserWorkers: [...anserWorkers] };
    return request((done) => this.#client.configure(configuration, { deadline: Date.now() + ANSWER_WITHIN_MS }, done));
  }

  close(): void {
    this.#client.close();
  }
}
