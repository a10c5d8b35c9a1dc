import type { Logger } from "pino";
import type { Roster } from "../../proto/succession.ts";
import { MEMBERS, RosterSchema } from "../../proto/succession.ts";
import { Authority, describeChange } from "../../runtime/authority.ts";
import { formatAddress, type Credentials } from "../../runtime/grpc.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import { podName, PORTS } from "../api/names.ts";
import { clientService } from "../manifests/network.ts";
import { rosterMap } from "../manifests/workloads.ts";
import { isReady, named, type PairState } from "../steps/observed.ts";
import type { Informers } from "./informers.ts";
import type { Kubernetes } from "./kubernetes.ts";

type Pair = {
  readonly authority: Authority;
  cluster: DamsonCluster;
  credentials: Credentials;
  /** Of the ConfigMap, as this operator last read or wrote it. */
  version?: string;
  /** A write has failed, so the record may not be what the authority has. */
  isInDoubt?: boolean;
};

/** An authority for each cluster that has a standby. They run beside the passes, which may wait for a frozen leader. */
export class Pairs {
  readonly #kubernetes: Kubernetes;
  readonly #informers: Informers;
  readonly #log: Logger;
  readonly #onChange: (cluster: string) => void;
  readonly #pairs = new Map<string, Pair>();

  constructor(kubernetes: Kubernetes, informers: Informers, log: Logger, onChange: (cluster: string) => void) {
    this.#kubernetes = kubernetes;
    this.#informers = informers;
    this.#log = log;
    this.#onChange = onChange;
  }

  /** Starts, updates or stops the cluster's authority. */
  async follow(name: string, cluster: DamsonCluster | undefined, credentials: Credentials | undefined): Promise<void> {
    const pair = this.#pairs.get(name);
    const isWanted = cluster?.spec.coordinator.standby || pair?.authority.roster;
    if (pair && isWanted && !pair.isInDoubt && pair.cluster.metadata.uid === cluster?.metadata.uid) {
      Object.assign(pair, { cluster, credentials: credentials ?? pair.credentials });
      return;
    }
    await this.#stop(name);
    if (cluster && credentials) this.#start(cluster, credentials);
  }

  stateOf(name: string): PairState | undefined {
    const authority = this.#pairs.get(name)?.authority;
    return authority && { roster: authority.roster, sightings: authority.sightings };
  }

  /** A pod has changed. */
  wake(name: string): void {
    this.#pairs.get(name)?.authority.wake();
  }

  handOver(name: string, term: number): void {
    this.#pairs.get(name)?.authority.handOver(term);
  }

  /** Forgets the roster of a cluster whose first coordinator leads alone. */
  async dissolve(name: string): Promise<void> {
    const pair = this.#pairs.get(name);
    await this.#stop(name);
    if (pair) await this.#kubernetes.replace(rosterMap(pair.cluster, undefined), pair.version);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#pairs.keys()].map((name) => this.#stop(name)));
  }

  async #stop(name: string): Promise<void> {
    await this.#pairs.get(name)?.authority.stop();
    this.#pairs.delete(name);
  }

  #start(cluster: DamsonCluster, credentials: Credentials): void {
    const { name } = cluster.metadata;
    const stored = named(this.#informers.list("ConfigMap", name), rosterMap(cluster, undefined).metadata.name);
    const roster = stored?.data?.roster ? RosterSchema.parse(JSON.parse(stored.data.roster)) : undefined;
    if (!roster && !cluster.spec.coordinator.standby) return;
    const own: Omit<Pair, "authority"> = { cluster, credentials, version: stored?.metadata?.resourceVersion };
    const authority: Authority = new Authority({
      roster,
      credentials: () => own.credentials,
      places: () =>
        MEMBERS.map((member) => {
          const pod = named(this.#informers.list("Pod", name), podName(name, "coordinator", member));
          const host = pod?.status?.podIP;
          return { address: host && formatAddress(host, PORTS.succession), isGone: !isReady(pod) };
        }),
      record: async (next) => {
        try {
          own.version = await this.#kubernetes.replace(rosterMap(own.cluster, next), own.version);
        } catch (error) {
          own.isInDoubt = true;
          this.#onChange(name);
          throw error;
        }
      },
      onChange: (previous) => this.#announce(own.cluster, previous, authority.roster),
      log: this.#log.child({ cluster: name }),
    });
    this.#pairs.set(name, Object.assign(own, { authority }));
  }

  async #announce(cluster: DamsonCluster, previous: Roster | undefined, roster: Roster | undefined): Promise<void> {
    this.#onChange(cluster.metadata.name);
    if (!roster || roster === previous) return;
    await this.#kubernetes.apply(clientService(cluster, roster));
    const news = describeChange(previous, roster);
    if (!news) return;
    const { reason, message, isWarning } = news;
    await this.#kubernetes.recordEvent(cluster, { type: isWarning ? "Warning" : "Normal", reason, message });
  }
}
