// The operator's I/O: it observes a cluster, asks `steps` what to do, and does it.
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { SqlError } from "../../proto/errors.ts";
import type { AnserPool } from "../api/anser-pool.ts";
import type { DamsonCluster } from "../api/damson-cluster.ts";
import type { Owner } from "../manifests/metadata.ts";
import { secret, secretNames, type Secrets } from "../manifests/secrets.ts";
import type { Action } from "../steps/action.ts";
import { clusterStatus } from "../steps/cluster-status.ts";
import { reconcileCluster } from "../steps/cluster.ts";
import type { Failure } from "../steps/conditions.ts";
import { noticeOfChange } from "../steps/events.ts";
import { leaderName, leaderReport, named, type Observed } from "../steps/observed.ts";
import { poolStatus, reconcilePool } from "../steps/pool.ts";
import { messageOf } from "./api-errors.ts";
import { CoordinatorClient, credentialsOf } from "./coordinator.ts";
import type { Informers } from "./informers.ts";
import { issue } from "./issue.ts";
import type { Kubernetes } from "./kubernetes.ts";
import type { Pairs } from "./pairs.ts";

/** Neither the coordinator's progress nor a Secret's change raises an event, so both are polled. */
const POLL_MS = { changed: 50, unsettled: 500, settled: 5_000 };

export type Tools = Readonly<{ kubernetes: Kubernetes; informers: Informers; pairs: Pairs; log: Logger }>;

type Pass = Tools & Readonly<{ observed: Observed; coordinator?: CoordinatorClient }>;
type Outcome = Readonly<{ failure?: Failure; pollMs: number }>;

/** One pass over a cluster and its pools. Resolves to the time until the next, or to nothing if they are gone. */
export async function reconcile(tools: Tools, name: string): Promise<number | undefined> {
  const { kubernetes, informers, pairs, log } = tools;
  const cluster = await kubernetes.readOwner<DamsonCluster>("DamsonCluster", name);
  const secrets = cluster ? await readSecrets(kubernetes, cluster) : {};
  const credentials = credentialsOf(secrets);
  await pairs.follow(name, cluster, credentials);
  const pair = pairs.stateOf(name);
  const coordinatorPod = named(informers.list("Pod", name), leaderName(name, { pair }));
  const mayServe = !pair?.roster || leaderReport({ pair })?.role === "leading";
  const coordinator = mayServe ? CoordinatorClient.dial(coordinatorPod, credentials) : undefined;
  try {
    const state = await coordinator?.status().catch((error) => {
      log.warn({ cluster: name, reason: messageOf(error) }, "the coordinator did not answer");
      return undefined;
    });
    const observed = {
      ...observeObjects(informers, name),
      now: new Date(),
      secrets,
      coordinator: state,
      pair: pairs.stateOf(name),
    };
    const pass = { ...tools, observed, coordinator };
    const outcomes: Outcome[] = [];
    if (cluster) {
      const decide = (): Action[] => reconcileCluster(cluster, observed);
      outcomes.push(await settle(pass, cluster, decide, (failure) => clusterStatus(cluster, observed, failure)));
    }
    for (const { metadata } of informers.list("AnserPool", name)) {
      const pool = await kubernetes.readOwner<AnserPool>("AnserPool", metadata.name);
      if (!pool) continue;
      const decide = (): Action[] => reconcilePool(pool, cluster, observed);
      outcomes.push(await settle(pass, pool, decide, (failure) => poolStatus(pool, cluster, observed, failure)));
    }
    const failure = outcomes.find((outcome) => outcome.failure)?.failure;
    if (failure) throw new Error(failure.message);
    return cluster && Math.min(...outcomes.map(({ pollMs }) => pollMs));
  } finally {
    coordinator?.close();
  }
}

async function readSecrets(kubernetes: Kubernetes, cluster: DamsonCluster): Promise<Secrets> {
  const names = Object.entries(secretNames(cluster));
  return Object.fromEntries(
    await Promise.all(names.map(async ([purpose, name]) => [purpose, await kubernetes.readSecret(name)])),
  );
}

function observeObjects(informers: Informers, cluster: string): Omit<Observed, "now" | "secrets"> {
  return {
    statefulSets: informers.list("StatefulSet", cluster),
    pods: informers.list("Pod", cluster),
    claims: informers.list("PersistentVolumeClaim", cluster),
    cronJobs: informers.list("CronJob", cluster),
    networkPolicies: informers.list("NetworkPolicy", cluster),
  };
}

/** Decides, acts and reports. One action's failure, such as a volume that cannot grow, does not hold up the others. */
async function settle(
  pass: Pass,
  owner: Owner,
  decide: () => Action[],
  describe: (failure?: Failure) => NonNullable<Owner["status"]>,
): Promise<Outcome> {
  let failure: Failure | undefined;
  const fail = (error: unknown): false => {
    failure ??= { reason: error instanceof SqlError ? "ResizeRefused" : "ReconcileFailed", message: messageOf(error) };
    return false;
  };
  let isOutdated = false;
  try {
    for (const action of decide()) isOutdated = (await perform(pass, owner, action).catch(fail)) || isOutdated;
  } catch (error) {
    fail(error);
  }
  // What was observed before the change must not be reported as the new generation's state.
  if (isOutdated && !failure) return { pollMs: POLL_MS.changed };

  const status = describe(failure);
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(status)), owner.status)) {
    await pass.kubernetes.writeStatus(owner, status);
    const notice = noticeOfChange(owner.status?.conditions, status.conditions);
    if (notice) {
      pass.log.info({ kind: owner.kind, name: owner.metadata.name, reason: notice.reason }, notice.message);
      await pass.kubernetes.recordEvent(owner, notice);
    }
  }
  const isSettled = status.conditions?.every((condition) => condition.status === "True");
  return { failure, pollMs: isSettled ? POLL_MS.settled : POLL_MS.unsettled };
}

/** Resolves to whether the action has made the pass's observations out of date. */
async function perform(pass: Pass, owner: Owner, action: Action): Promise<boolean> {
  const { kubernetes, observed } = pass;
  switch (action.kind) {
    case "apply":
      return kubernetes.apply(action.object);
    case "create":
      await kubernetes.create(action.object);
      return true;
    case "patch":
      await kubernetes.patch(action.object);
      return true;
    case "delete":
      if ((await kubernetes.delete(action.object)) && action.event) {
        await kubernetes.recordEvent(owner, { type: "Normal", reason: "Deleted", message: action.event });
      }
      return true;
    case "issue": {
      const cluster = owner as DamsonCluster;
      const object = secret(cluster, action.purpose, await issue(cluster, action.purpose, observed));
      await kubernetes.apply(object);
      const message = `Wrote the Secret ${object.metadata.name}`;
      await kubernetes.recordEvent(owner, { type: "Normal", reason: "Issued", message });
      return true;
    }
    case "configure": {
      const state = await pass.coordinator!.configure(action);
      const { targetSegments, settingsError } = observed.coordinator!;
      return state.targetSegments !== targetSegments || state.settingsError !== settingsError;
    }
    case "handOver":
      pass.pairs.handOver(owner.metadata.name, action.term);
      return false;
    case "dissolve":
      await pass.pairs.dissolve(owner.metadata.name);
      return true;
  }
}
