// The Kubernetes operator. `control` observes and acts, `steps` decides, and `manifests` makes the objects.
import { hostname } from "node:os";
import { CoordinationV1Api, KubeConfig } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { Counter, Gauge, type Registry } from "prom-client";
import { messageOf } from "./control/api-errors.ts";
import { Informers } from "./control/informers.ts";
import { Kubernetes } from "./control/kubernetes.ts";
import { Leadership } from "./control/leadership.ts";
import { Pairs } from "./control/pairs.ts";
import { reconcile } from "./control/reconciler.ts";
import { WorkQueue } from "./control/work-queue.ts";

const BACKOFF = { firstMs: 250, longestMs: 15_000 };

export type OperatorOptions = Readonly<{
  namespace: string;
  log: Logger;
  metrics: Registry;
  /** Must end the process at once: another operator may be about to act. */
  onFatal(reason: string): void;
}>;

/** Runs the clusters of one namespace whenever this process is its leader. */
export function startOperator({ namespace, log, metrics, onFatal }: OperatorOptions): { stop(): Promise<void> } {
  const config = new KubeConfig();
  config.loadFromDefault();
  const registers = [metrics];
  const leading = new Gauge({ name: "damson_operator_leader", help: "Whether this operator leads.", registers });
  const passes = new Counter({
    name: "damson_operator_reconciles_total",
    help: "Passes over a cluster.",
    labelNames: ["outcome"],
    registers,
  });

  const informers = new Informers();
  const kubernetes = new Kubernetes(config, namespace, informers);
  const pairs = new Pairs(kubernetes, informers, log, (cluster) => queue.add(cluster));
  const tools = { kubernetes, informers, pairs, log };
  let isStopping = false;
  const work = async (cluster: string): Promise<number | undefined> => {
    if (isStopping) return undefined;
    const delay = await reconcile(tools, cluster);
    passes.inc({ outcome: "ok" });
    return delay;
  };
  const queue: WorkQueue = new WorkQueue(work, BACKOFF, (error, cluster) => {
    passes.inc({ outcome: "failed" });
    log.warn({ cluster }, messageOf(error));
  });

  const leadership = new Leadership(config.makeApiClient(CoordinationV1Api), namespace, hostname(), log);
  const lead = async (): Promise<void> => {
    await leadership.acquire(() => onFatal("could not renew the leader's lease"));
    leading.set(1);
    log.info({ namespace }, "leading");
    await informers.start(config, namespace, log, (cluster) => {
      pairs.wake(cluster);
      queue.add(cluster);
    });
  };
  lead().catch((error) => onFatal(messageOf(error)));
  return {
    async stop() {
      isStopping = true;
      await pairs.stop();
      await leadership.resign();
    },
  };
}
