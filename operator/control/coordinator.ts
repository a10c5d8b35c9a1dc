import type { V1Pod } from "@kubernetes/client-node";
import type { AdminClient } from "../../proto/generated/damson/v1/Admin.ts";
import { Admin } from "../../proto/services.ts";
import { dial, formatAddress, request, type Credentials } from "../../runtime/grpc.ts";
import { PORTS } from "../api/names.ts";
import type { Secrets } from "../manifests/secrets.ts";
import type { Configuration } from "../steps/action.ts";
import { isReady, type CoordinatorState } from "../steps/observed.ts";

/** The coordinator itself waits up to 7 s for a new segment to answer. */
const ANSWER_WITHIN_MS = 10_000;

/** Undefined until the Secrets have been issued. */
export function credentialsOf({ token, peer }: Secrets): Credentials | undefined {
  const { "ca.crt": ca, "tls.crt": cert, "tls.key": key } = peer ?? {};
  return token?.token && ca && cert && key ? { secret: token.token, peerTls: { ca, cert, key } } : undefined;
}

/** A connection to a cluster's coordinator, for one pass. */
export class CoordinatorClient {
  readonly #client: AdminClient;

  private constructor(client: AdminClient) {
    this.#client = client;
  }

  /** Dials the pod's address, since DNS may still give that of the pod before it. */
  static dial(pod: V1Pod | undefined, credentials: Credentials | undefined): CoordinatorClient | undefined {
    const host = pod?.status?.podIP;
    if (!isReady(pod) || !host || !credentials) return undefined;
    return new CoordinatorClient(dial(Admin, formatAddress(host, PORTS.peer), credentials));
  }

  status(): Promise<CoordinatorState> {
    return request((done) => this.#client.status({}, { deadline: Date.now() + ANSWER_WITHIN_MS }, done));
  }

  /** A refusal rejects with a `SqlError`. */
  configure(configuration: Configuration): Promise<CoordinatorState> {
    return request((done) => this.#client.configure(configuration, { deadline: Date.now() + ANSWER_WITHIN_MS }, done));
  }

  close(): void {
    this.#client.close();
  }
}
