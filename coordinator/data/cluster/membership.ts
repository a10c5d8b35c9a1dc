import pLimit from "p-limit";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { NodeId } from "../../../proto/task.ts";
import { formatAddress, PEER_TIMEOUT_MS, type Endpoint } from "../../../runtime/grpc.ts";
import { SegmentLink, type Lease, type LinkOptions } from "./segment-link.ts";
import { writeTopology, type Topology } from "./topology.ts";

const START_WAIT_MS = 60_000;

export type MembershipOptions = Pick<LinkOptions, "cluster" | "state" | "credentials" | "log"> &
  Readonly<{ mirrors: boolean }>;

/** A query that outlasts this fails when its segment is stopped. */
const LONGEST_DRAIN_MS = 300_000;

/** The cluster's segments: a link to each, who mirrors whom, and who stands in for one that is down. */
export class Membership {
  readonly options: MembershipOptions;
  readonly #changes = pLimit(1);
  /** Each with the time at which its drain began. */
  #draining = new Map<NodeId, number>();
  #topology: Topology;
  #links: readonly SegmentLink[] = [];

  constructor(options: MembershipOptions, topology: Topology) {
    this.options = options;
    this.#topology = topology;
    this.#relink();
  }

  get topology(): Topology {
    return this.#topology;
  }

  get links(): readonly SegmentLink[] {
    return this.#links;
  }

  link(segment: NodeId): SegmentLink {
    if (this.#links[segment]) return this.#links[segment];
    throw new SqlError(SQLSTATE.connectionFailure, `segment ${segment} is not part of the cluster`);
  }

  /** Waits for every segment. A mirrored cluster that has run before can do without one. */
  async meet(isNew: boolean): Promise<void> {
    const mayMissOne = this.options.mirrors && !isNew;
    let missing = 0;
    const meetOne = (link: SegmentLink): Promise<unknown> =>
      link.lease(mayMissOne ? PEER_TIMEOUT_MS : START_WAIT_MS).catch((error: SqlError) => {
        if (!mayMissOne || error.code !== SQLSTATE.connectionFailure || ++missing > 1) throw error;
      });
    await Promise.all(this.#links.map(meetOne));
  }

  /** Changes are made one at a time, and are durable before they take effect. */
  update(change: (topology: Topology) => Topology | Promise<Topology>): Promise<void> {
    return this.#changes(async () => {
      const topology = await change(this.#topology);
      await writeTopology(this.options.state, topology);
      this.#topology = topology;
      this.#relink();
    });
  }

  /** Rejects unless a segment with this number answers at the address, and is this cluster's or nobody's. */
  async probe(segment: NodeId, endpoint: Endpoint): Promise<void> {
    const link = new SegmentLink({ ...this.options, ...endpoint, segment });
    await link.lease().finally(() => link.stop());
  }

  /** The next segment round the ring, or the next in another zone if there is one. */
  mirrorOf(segment: NodeId): NodeId | undefined {
    return this.#successors(segment)[0]?.options.segment;
  }

  /** A segment that is up, to take the second copy of what `segment` writes. */
  liveMirrorOf(segment: NodeId): Lease | undefined {
    return this.#successors(segment).find(({ current }) => current && !this.#draining.has(current.node))?.current;
  }

  /** The process that does the segment's work now. */
  async route(segment: NodeId): Promise<Lease> {
    const link = this.link(segment);
    const own = this.#draining.has(segment) ? undefined : link.current;
    return own ?? this.liveMirrorOf(segment) ?? link.lease();
  }

  /** From now on these segments' mirrors stand in for them, and no others'. */
  drain(segments: readonly NodeId[]): void {
    this.#draining = new Map(segments.map((segment) => [segment, this.#draining.get(segment) ?? performance.now()]));
  }

  drained(isInUse: (segment: NodeId) => boolean): NodeId[] {
    return [...this.#draining]
      .filter(([segment, since]) => !isInUse(segment) || performance.now() - since > LONGEST_DRAIN_MS)
      .map(([segment]) => segment);
  }

  stop(): void {
    for (const link of this.#links) link.stop();
  }

  /** Segments that are leaving take no copies. */
  #successors(segment: NodeId): SegmentLink[] {
    if (!this.options.mirrors) return [];
    const { target } = this.#topology;
    const own = this.link(segment);
    const ring = Array.from({ length: target }, (_, step) => this.#links[(segment + 1 + step) % target]);
    const others = ring.filter((link) => link !== own);
    return [...others.filter(({ zone }) => zone !== own.zone), ...others.filter(({ zone }) => zone === own.zone)];
  }

  #relink(): void {
    const before = this.#links;
    this.#links = this.#topology.segments.map(({ host, port }, segment) =>
      before[segment]?.address === formatAddress(host, port)
        ? before[segment]
        : new SegmentLink({ ...this.options, host, port, segment }),
    );
    for (const link of before) if (!this.#links.includes(link)) link.stop();
  }
}
