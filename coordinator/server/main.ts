// The coordinator's process: its host, its link to the cluster, its work in the background, and the clients' listener.
import { join } from "node:path";
import { isCopy } from "../../postgres/copy.ts";
import ms from "ms";
import { replicationService } from "../../postgres/replication.ts";
import type { Door } from "../../runtime/door.ts";
import { SYSTEM_ROLE } from "../context/host/directory.ts";
import { startAdmin } from "../operations/admin/admin.ts";
import { LiveSettings } from "../operations/admin/live-settings.ts";
import {
  beginRestore,
  hasServed,
  HOST_FOLDER,
  markServed,
  refuseLostCatalog,
  type RestoreOptions,
} from "../operations/backup/restore.ts";
import { openClusterState } from "../data/cluster/cluster-state.ts";
import { advanceEpoch } from "../data/cluster/epoch.ts";
import { connectCluster, type ClusterOptions } from "../data/cluster/connect.ts";
import { answerAboutOptimizer } from "../statements/explain/views.ts";
import { serveErrorLogs } from "../data/foreign/error-log.ts";
import { listHandlers } from "./handlers.ts";
import type { Passwords } from "../context/host/install.ts";
import { startHost, type HostServer } from "../context/host/server.ts";
import { History } from "./monitor/history.ts";
import { Sessions } from "./session/sessions.ts";
import { answerAboutSettings } from "../statements/settings/answers.ts";
import { readServerSettings } from "../context/settings/server.ts";
import { Workers } from "../operations/subscriptions/workers.ts";
import { openStorage } from "../operations/upkeep/open.ts";
import { serveClients, type Clients } from "./wire/listener.ts";
import { Logins, type LoginOptions } from "./login/logins.ts";
import { StatementStatistics } from "./monitor/statement-statistics.ts";
import { Recorder } from "./monitor/recorder.ts";
import { answerAboutSessions } from "./monitor/answers.ts";

type Settings = Readonly<Record<string, string>>;

export type CoordinatorOptions = Omit<ClusterOptions, "state"> &
  LoginOptions &
  RestoreOptions &
  Passwords &
  Readonly<{ settings?: Settings; liveSettings?: Settings; door: Door }>;

/** What it takes to lead a pair of coordinators. */
export type Leading = Readonly<{
  /** The catalog is a standby's that has not served yet. */
  isTakingOver: boolean;
  attach(host: HostServer): Promise<void>;
  confirmCommits(): Promise<void>;
}>;

export type RunningCoordinator = Clients;

/** Lets a standby that is restarted go on where it was. */
const HOST_WITH_STANDBY = { wal_keep_size: "64MB" };

type Part = Readonly<{ stop(): Promise<void> }>;

/** The door opens last, so a client that is let in finds the cluster ready. */
export async function startCoordinator(options: CoordinatorOptions, leading?: Leading): Promise<RunningCoordinator> {
  const { log, metrics, dataDirectory } = options;
  const fixedSettings = { ...(leading && HOST_WITH_STANDBY), ...options.settings };
  const settings = readServerSettings(fixedSettings);
  const parts: Part[] = [];
  const started = <T extends Part>(part: T): T => (parts.push(part), part);
  const stop = async (): Promise<void> => {
    for (const part of parts.splice(0).reverse()) {
      await part.stop().catch((err) => log.error({ err }, "a part of the coordinator did not stop cleanly"));
    }
  };
  try {
    const restore = await beginRestore(options);
    refuseLostCatalog(dataDirectory);
    const directory = join(dataDirectory, HOST_FOLDER);
    if (isCopy(directory))
      throw new Error(`"${dataDirectory}" is a standby's folder: start the cluster with its standby`);
    const host = started(
      await startHost({ ...options, settings: settings.host, directory, confirmCommits: leading?.confirmCommits }),
    );
    const liveSettings = new LiveSettings(host, fixedSettings);
    await liveSettings.start(options.liveSettings ?? {});
    await leading?.attach(host);
    // Format 1's mark is one of the files that the state takes in.
    if (hasServed(dataDirectory)) await markServed(dataDirectory);
    const state = await openClusterState(host, dataDirectory);
    await restore?.setState(state);
    if (leading?.isTakingOver) await advanceEpoch(state);
    const replication = replicationService(() => host.socketPath, SYSTEM_ROLE);
    const cluster = started(await connectCluster({ ...options, state }, [replication]));
    await restore?.fillSegments(cluster);
    await markServed(dataDirectory);
    const storage = started(openStorage());
    const { query_history_days: days, query_history_megabytes: megabytes } = settings.coordinator;
    const history = started(
      await History.open(dataDirectory, { milliseconds: ms(`${days}d`), bytes: megabytes * 2 ** 20 }, log),
    );
    const statistics = started(new StatementStatistics(dataDirectory));
    await statistics.load();
    const recorder = new Recorder(metrics, history, statistics);
    const places = {
      long: settings.coordinator.max_running_queries,
      short: settings.coordinator.max_running_short_queries,
    };
    const subscriptions = new Workers();
    const sessions = new Sessions({
      host,
      cluster,
      storage,
      log,
      metrics,
      dataDirectory,
      observer: recorder,
      places,
      handlers: listHandlers(subscriptions),
    });
    answerAboutSessions(sessions, recorder);
    const doorkeeper = await Logins.open(options, sessions);
    answerAboutSettings(sessions);
    answerAboutOptimizer(sessions);
    serveErrorLogs(sessions);
    storage.start(sessions);
    // Subscriptions would take changes from the real cluster, and a resize would read every table.
    if (!options.restorePeek) {
      started(subscriptions).start(sessions);
      const scrubInterval = settings.coordinator.scrub_interval;
      started(await startAdmin({ ...options, liveSettings, scrubInterval }, sessions, cluster, host));
    }
    return { ...started(serveClients(doorkeeper, sessions, options.door)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
